// Kernels whose names are local to a function, and a bool constant.
#include <sycl/sycl.hpp>

constexpr sycl::specialization_id<bool> negate{false};

void submit(sycl::queue &queue, float *x) {
  queue.single_task([x] { *x = sycl::sqrt(*x); });
  queue.submit([&](sycl::handler &handler) {
    handler.single_task<class Signed>([x](sycl::kernel_handler kernel) {
      if (kernel.get_specialization_constant<negate>())
        *x = -*x;
    });
  });
}
