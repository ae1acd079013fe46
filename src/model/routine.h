/* Work that a back end hands to a library: a matrix product or a Fourier transform. Plain data. */
#pragma once

#include <stdint.h>

#define MAX_FFT_RANK 3
/* No library asks more of an address. */
#define ROUTINE_ALIGNMENT 256

/* No transform divides by the number of points. */
enum routine_kind {
	ROUTINE_PRODUCT,
	ROUTINE_FFT,
	ROUTINE_INVERSE_FFT,
	ROUTINE_REAL_FFT,	  /* gives the first n / 2 + 1 numbers along the last axis */
	ROUTINE_INVERSE_REAL_FFT, /* takes those, and may write over them */
};

/* Its arrays lie in C order with no gaps, and none is empty. It has no padding. */
struct routine {
	uint32_t kind;
	uint32_t type;	    /* an enum scalar_type; a transform's is complex */
	uint32_t alignment; /* of all its addresses */
	uint32_t rank;	    /* of a transform */
	/* Of a transform, each at least 2. Of a product: its rows, its columns, and a sum's terms.
	 */
	uint64_t sizes[MAX_FFT_RANK];
	uint64_t batches;
	struct factor {
		uint32_t is_transposed;
		uint32_t is_shared; /* by all batches */
	} factors[2];
};

/* A routine's arrays, in this order. A transform has one input. */
enum { ROUTINE_OUT, ROUTINE_FIRST, ROUTINE_SECOND, ROUTINE_ARRAYS };
