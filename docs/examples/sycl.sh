#!/bin/sh
# Runs a kernel out of a SYCL library, with no SYCL runtime.     xpu with ./sycl.sh libsaxpy.so
# The library's source has:
#     q.parallel_for<Saxpy>(range, [=](sycl::nd_item<1> item) {
#         size_t i = item.get_global_id(0);
#         if (i < n)
#             y[i] = a * x[i] + y[i];
#     });
set -eu
gpu=$XPU_CONTEXT

mkdir -p "$gpu/programs/sycl"
cp "$1" "$gpu/programs/sycl/image"
seq 1 5 >"$gpu/buffers/x@f32"
seq 100 100 500 >"$gpu/buffers/y@f32"

# The arguments are what the lambda captures, in the order of first use: n, y, a, x.
echo 'cover=5 5 y 2.5 x' >"$gpu/programs/sycl/kernels/Saxpy"
cat "$gpu/buffers/y@f32"
