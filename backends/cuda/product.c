/*
 * Matrix products, by cuBLASLt. It counts by columns, where a matrix that lies in rows is its own
 * transpose. So it is asked for the transposed result, with the factors exchanged.
 */
#include "routines.h"

#include "base/scalar_type.h"
#include "base/units.h"

#include <cublasLt.h>

/* What NVIDIA advises for its latest GPUs. */
#define MOST_WORKSPACE (32 * MIB)

struct product {
	struct routine_plan plan;
	bool is_double;
	cublasLtMatmulDesc_t description;
	cublasLtMatrixLayout_t layouts[ROUTINE_ARRAYS];
	cublasLtMatmulHeuristicResult_t choice;
};

static const struct types {
	cudaDataType_t stored, scale;
} types[SCALAR_TYPE_COUNT] = {
	[SCALAR_F16] = { CUDA_R_16F, CUDA_R_32F }, [SCALAR_BF16] = { CUDA_R_16BF, CUDA_R_32F },
	[SCALAR_F32] = { CUDA_R_32F, CUDA_R_32F }, [SCALAR_F64] = { CUDA_R_64F, CUDA_R_64F },
	[SCALAR_C64] = { CUDA_C_32F, CUDA_C_32F }, [SCALAR_C128] = { CUDA_C_64F, CUDA_C_64F },
};

static cublasLtHandle_t library;

static bool check_status(cublasStatus_t status, const char *call, struct error *err)
{
	return !status || fail(err, status == CUBLAS_STATUS_ALLOC_FAILED ? ENOSPC : EIO, "%s (%s)",
			       DRIVER_FUNCTION(cublasLtGetStatusString)(status), call);
}

#define ASK(function, ...) check_status(DRIVER(function, __VA_ARGS__), #function, err)
#define SET(function, object, attribute, type, value)                                              \
	ASK(function, object, attribute, &(type){ value }, sizeof(type))

static bool start_library(struct error *err)
{
	static GMutex lock;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	return load_for_routine("cublasLt", "libcublas", err) &&
	       (library || ASK(cublasLtCreate, &library));
}

static enum outcome run(struct routine_plan *plan, struct lane *lane,
			const struct routine_command *command, struct error *err)
{
	static const float one[2] = { 1, 0 };
	static const double double_one[2] = { 1, 0 }, zero[2];
	const struct product *product = (struct product *)plan;
	const cublasLtMatrixLayout_t *layouts = product->layouts;
	void *out = place_pointer(command->arrays[ROUTINE_OUT]);

	/* The trace cannot show so many arguments. */
	cublasStatus_t status = DRIVER_FUNCTION(cublasLtMatmul)(
		library, product->description, product->is_double ? (const void *)double_one : one,
		place_pointer(command->arrays[ROUTINE_SECOND]), layouts[ROUTINE_SECOND],
		place_pointer(command->arrays[ROUTINE_FIRST]), layouts[ROUTINE_FIRST], zero, out,
		layouts[ROUTINE_OUT], out, layouts[ROUTINE_OUT], &product->choice.algo,
		place_pointer(command->workspace), product->choice.workspaceSize, lane->stream);
	return check_status(status, "cublasLtMatmul", err) ? ACCEPTED : judge_routine(lane, err);
}

static void destroy(struct routine_plan *plan)
{
	struct product *product = (struct product *)plan;

	for (int i = 0; i < ROUTINE_ARRAYS; i++)
		if (product->layouts[i])
			DRIVER(cublasLtMatrixLayoutDestroy, product->layouts[i]);
	if (product->description)
		DRIVER(cublasLtMatmulDescDestroy, product->description);
	g_free(product);
}

static bool lay_out(cublasLtMatrixLayout_t *layout, const struct routine *routine, uint64_t rows,
		    uint64_t columns, struct factor factor, struct error *err)
{
	uint64_t width = factor.is_transposed ? rows : columns;

	return ASK(cublasLtMatrixLayoutCreate, layout, types[routine->type].stored, width,
		   rows * columns / width, (int64_t)width) &&
	       SET(cublasLtMatrixLayoutSetAttribute, *layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
		   int32_t, routine->batches) &&
	       SET(cublasLtMatrixLayoutSetAttribute, *layout,
		   CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t,
		   factor.is_shared ? 0 : rows * columns);
}

static bool describe(struct product *product, const struct routine *routine, struct error *err)
{
	uint64_t rows = routine->sizes[0], columns = routine->sizes[1], terms = routine->sizes[2];
	const struct factor *factors = routine->factors;

	return ASK(cublasLtMatmulDescCreate, &product->description,
		   product->is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F,
		   types[routine->type].scale) &&
	       SET(cublasLtMatmulDescSetAttribute, product->description,
		   CUBLASLT_MATMUL_DESC_TRANSA, int32_t,
		   factors[1].is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N) &&
	       SET(cublasLtMatmulDescSetAttribute, product->description,
		   CUBLASLT_MATMUL_DESC_TRANSB, int32_t,
		   factors[0].is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N) &&
	       lay_out(&product->layouts[ROUTINE_OUT], routine, rows, columns, (struct factor){ 0 },
		       err) &&
	       lay_out(&product->layouts[ROUTINE_FIRST], routine, rows, terms, factors[0], err) &&
	       lay_out(&product->layouts[ROUTINE_SECOND], routine, terms, columns, factors[1], err);
}

/* Partial sums are kept in the type that they are computed in, and added in a fixed order. */
static bool choose_kernel(struct product *product, const struct routine *routine, struct error *err)
{
	const cublasLtMatrixLayout_t *layouts = product->layouts;
	cublasLtMatmulPreference_t wishes;
	int found = 0;

	if (!ASK(cublasLtMatmulPreferenceCreate, &wishes))
		return false;

	bool asked = SET(cublasLtMatmulPreferenceSetAttribute, wishes,
			 CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t, MOST_WORKSPACE) &&
		     SET(cublasLtMatmulPreferenceSetAttribute, wishes,
			 CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, uint32_t,
			 CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
	for (int i = CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES;
	     asked && i <= CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES; i++)
		asked = SET(cublasLtMatmulPreferenceSetAttribute, wishes, i, uint32_t,
			    routine->alignment);
	asked = asked && ASK(cublasLtMatmulAlgoGetHeuristic, library, product->description,
			     layouts[ROUTINE_SECOND], layouts[ROUTINE_FIRST], layouts[ROUTINE_OUT],
			     layouts[ROUTINE_OUT], wishes, 1, &product->choice, &found);
	DRIVER(cublasLtMatmulPreferenceDestroy, wishes);
	return asked &&
	       (found || fail(err, EIO, "cuBLASLt has no kernel for this product on this device"));
}

struct routine_plan *cuda_plan_product(const struct routine *routine, uint64_t *workspace,
				       struct error *err)
{
	if (!start_library(err))
		return NULL;

	struct product *product = g_new(struct product, 1);
	*product = (struct product){ { run, destroy }, scalar_part(routine->type) == SCALAR_F64 };
	if (!describe(product, routine, err) || !choose_kernel(product, routine, err)) {
		destroy(&product->plan);
		return NULL;
	}
	*workspace = product->choice.workspaceSize;
	return &product->plan;
}
