#include <sycl/sycl.hpp>

void multiply(sycl::queue &queue, float *x)
{
    queue.single_task<class Multiply>([=] { x[0] *= x[1]; });
}
