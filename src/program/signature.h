/* What a kernel takes, whatever the format of its image. */
#pragma once

#include "text/scalar_type.h"

#include <glib.h>
#include <stdint.h>

#define MAX_PARAMETERS 512

/* Stored in program binaries: add to the end. */
enum parameter_kind {
	PARAMETER_UNTOLD, /* at most its size is known */
	PARAMETER_NUMBER, /* a scalar or a vector */
	PARAMETER_STRUCT,
	PARAMETER_BUFFER,
	PARAMETER_LOCAL,
	PARAMETER_UNSUPPORTED,
	PARAMETER_INTEGER, /* of a known size; with 8 bytes it may be an address */
	PARAMETER_KIND_COUNT,
};

struct parameter {
	char *name;	 /* empty if not known */
	char *type_name; /* as in the source; empty if not known */
	enum parameter_kind kind;
	enum scalar_type type; /* of a number */
	uint32_t width;	       /* of a number: 1 for a scalar */
	uint32_t size;	       /* of a value; 0 if not known */
	uint32_t alignment;    /* of what a buffer holds; 0 if not known */
	bool read_only;
};

struct signature {
	char *name;
	char *symbol;
	struct parameter *parameters;
	uint32_t parameter_count;
	uint32_t required_group[3]; /* zeros if any size will do */
	uint32_t max_group;
	uint64_t local_bytes; /* what the kernel declares itself */
	bool cuda_vectors;    /* vectors are laid out as CUDA does, not as OpenCL */
};

/* A variable that lives on the device for as long as its program is loaded. */
struct global {
	char *name;
	char *symbol;
	uint64_t size;
	bool constant; /* kernels cannot change it */
};

/* Its parameters are untold. */
struct signature *signature_create(const char *name, const char *symbol, unsigned parameter_count);
void signature_destroy(struct signature *signature);

/* An array that owns its signatures. */
GPtrArray *signatures_create(void);

void parameter_set_names(struct parameter *parameter, const char *name, const char *type_name);
void parameter_set_number(struct parameter *parameter, enum scalar_type type, unsigned width);

/* Append "float a" and "saxpy(float a, ...)". */
void parameter_append(GString *text, const struct parameter *parameter);
void signature_append(GString *text, const struct signature *signature);

#define SIGNATURES_VARIANT "a(ss(uuu)utba(ssuuuuub))"
#define GLOBALS_VARIANT "a(sstb)"

GVariant *signatures_pack(const GPtrArray *signatures);

/* The variant may come from anywhere. Returns NULL if it makes no sense. */
GPtrArray *signatures_unpack(GVariant *variant);

/* An array that owns its globals. */
GPtrArray *globals_create(void);
void globals_add(GPtrArray *globals, const char *name, const char *symbol, uint64_t size,
		 bool constant);
GVariant *globals_pack(const GPtrArray *globals);
GPtrArray *globals_unpack(GVariant *variant);
