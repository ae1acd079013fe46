/* Kernels whose names start with "one" have one dimension, and the others may have more. */
__attribute__((noinline)) size_t column(void) { return get_global_id(0); }
__attribute__((noinline)) size_t row(void) { return get_global_id(1); }

kernel void one_plain(global int *x) { x[get_global_id(0)] = get_global_size(0); }
kernel void one_helper(global int *x) { x[column()] = 1; }
kernel void one_linear(global int *x) { x[get_global_linear_id()] = 1; }
kernel void one_without_ids(global int *x) { x[0] = 1; }
kernel void rows(global int *x) { x[get_global_id(1)] = get_global_id(0); }
kernel void layers(global int *x) { x[get_group_id(2)] = 1; }
kernel void helper(global int *x) { x[row()] = 1; }
kernel void variable(global int *x, uint axis) { x[get_global_id(axis)] = 1; }
kernel void linear_in_rows(global int *x) { x[get_global_linear_id()] = get_global_id(0); }
kernel void asks_rank(global int *x) { x[0] = get_work_dim(); }
