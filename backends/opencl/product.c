/* Matrix products, by CLBlast. It builds its kernels for each type at the first run. */
#include "routines.h"

#include "base/library.h"
#include "base/scalar_type.h"

#include <clblast_c.h>

#define CLBLAST_FUNCTIONS(F)                                                                       \
	F(CLBlastSgemmStridedBatched)                                                              \
	F(CLBlastDgemmStridedBatched) F(CLBlastCgemmStridedBatched) F(CLBlastZgemmStridedBatched)
DEFINE_LIBRARY(clblast, CLBLAST_FUNCTIONS, "libclblast.so.1")

struct product {
	struct routine_plan plan;
	struct routine routine;
};

/* In elements. */
struct matrix {
	cl_mem buffer;
	size_t offset, row, stride;
	CLBlastTranspose transpose;
};

static bool find_matrix(struct matrix *matrix, struct place place, const struct routine *routine,
			uint64_t rows, uint64_t columns, struct factor factor, struct error *err)
{
	*matrix = (struct matrix){
		buffer_for_region(place, err), place.offset / scalar_size(routine->type),
		factor.is_transposed ? rows : columns, factor.is_shared ? 0 : rows * columns,
		factor.is_transposed ? CLBlastTransposeYes : CLBlastTransposeNo
	};
	return matrix->buffer != NULL;
}

static bool multiply(struct lane *lane, const struct routine *routine, const struct place *places,
		     struct error *err)
{
	uint64_t rows = routine->sizes[0], columns = routine->sizes[1], terms = routine->sizes[2];
	struct matrix a, b, c;

	if (!find_matrix(&a, places[ROUTINE_FIRST], routine, rows, terms, routine->factors[0],
			 err) ||
	    !find_matrix(&b, places[ROUTINE_SECOND], routine, terms, columns, routine->factors[1],
			 err) ||
	    !find_matrix(&c, places[ROUTINE_OUT], routine, rows, columns, (struct factor){ 0 },
			 err))
		return false;

#define GEMM(letter, one, zero)                                                                    \
	clblast.CLBlast##letter##gemmStridedBatched(                                               \
		CLBlastLayoutRowMajor, a.transpose, b.transpose, rows, columns, terms, one,        \
		a.buffer, a.offset, a.row, a.stride, b.buffer, b.offset, b.row, b.stride, zero,    \
		c.buffer, c.offset, c.row, c.stride, routine->batches, &lane->queue, NULL)

	CLBlastStatusCode status = routine->type == SCALAR_F32	 ? GEMM(S, 1, 0)
				   : routine->type == SCALAR_F64 ? GEMM(D, 1, 0)
				   : routine->type == SCALAR_C64
					   ? GEMM(C, (cl_float2){ { 1 } }, (cl_float2){ { 0 } })
					   : GEMM(Z, (cl_double2){ { 1 } }, (cl_double2){ { 0 } });
	return check(status, "CLBlast's GEMM", err);
}

static enum outcome run(struct routine_plan *plan, struct lane *lane,
			const struct routine_command *command, struct error *err)
{
	routine_begin(lane);
	return routine_end(lane,
			   multiply(lane, &((struct product *)plan)->routine, command->arrays, err),
			   err);
}

static void destroy(struct routine_plan *plan)
{
	g_free(plan);
}

struct routine_plan *opencl_plan_product(const struct routine *routine, uint64_t *workspace,
					 struct error *err)
{
	const struct product product = { { run, destroy }, *routine };

	*workspace = 0;
	if (clblast_load(err))
		return g_memdup2(&product, sizeof(product));
	error_append(err, "; its package is libclblast1");
	return NULL;
}
