#ifdef __CUDACC__
#define KERNEL __global__
#define GLOBAL
#define ITEM (blockIdx.x * (size_t)blockDim.x + threadIdx.x)
#define get_num_groups(axis) ((axis) == 0 ? gridDim.x : (axis) == 1 ? gridDim.y : gridDim.z)
#define get_local_size(axis) ((axis) == 0 ? blockDim.x : (axis) == 1 ? blockDim.y : blockDim.z)
typedef unsigned char uchar;
typedef unsigned int uint;
typedef unsigned long ulong;
#else
#define KERNEL kernel
#define GLOBAL global
#define ITEM get_global_id(0)
#endif
