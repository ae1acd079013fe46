/*
 * What CUDA's formats tell of kernels. A cubin has the sizes of the parameters, PTX their kinds, a
 * C++ name their types, and only the source their names. Any input may be malformed.
 */
#pragma once

#include "base/error.h"
#include "program/signature.h"

/* Adds the kernels and the globals, under their symbols. */
bool cubin_read(GBytes *cubin, GPtrArray *signatures, GPtrArray *globals, struct error *err);

/* Tells more of the untold parameters of those kernels that the PTX has. */
void ptx_refine(const char *ptx, GPtrArray *signatures);

/* Names kernels and globals as their source does, and tells the types that their symbols hold. */
void mangled_refine(GPtrArray *signatures, GPtrArray *globals);

/* Tells the types from a symbol whose last parameter list, or function type, is the kernel's. */
void mangled_refine_from(struct signature *signature, const char *symbol);

/* Names the parameters, where all that look like the kernel's declaration agree. */
void cuda_source_refine(const char *source, GPtrArray *signatures);

/*
 * Picks from a fat binary what suits a device of this architecture (90 for sm_90), and unpacks it.
 * Either may be left NULL, but not both.
 */
bool fatbin_choose(GBytes *fatbin, unsigned architecture, GBytes **cubin, GBytes **ptx,
		   struct error *err);
