/* Arrays in the layout of DLPack 1.1, whose header Debian 12 has only in a much older version. */
#include "library.h"

#include "base/scalar_type.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { DEVICE_CPU = 1, DEVICE_CUDA = 2 };
enum { INT, UINT, FLOAT, BFLOAT = 4, COMPLEX, BOOLEAN, FLOAT8_E4M3FN = 10, FLOAT8_E5M2 = 12 };

static const uint8_t type_codes[SCALAR_TYPE_COUNT] = {
	[SCALAR_I8] = INT,
	[SCALAR_U8] = UINT,
	[SCALAR_I16] = INT,
	[SCALAR_U16] = UINT,
	[SCALAR_I32] = INT,
	[SCALAR_U32] = UINT,
	[SCALAR_I64] = INT,
	[SCALAR_U64] = UINT,
	[SCALAR_F16] = FLOAT,
	[SCALAR_BF16] = BFLOAT,
	[SCALAR_F32] = FLOAT,
	[SCALAR_F64] = FLOAT,
	[SCALAR_E4M3] = FLOAT8_E4M3FN,
	[SCALAR_E5M2] = FLOAT8_E5M2,
	[SCALAR_BOOL] = BOOLEAN,
	[SCALAR_C64] = COMPLEX,
	[SCALAR_C128] = COMPLEX,
};

struct tensor {
	void *data;
	int32_t device_type, device;
	int32_t rank;
	uint8_t code, bits;
	uint16_t lanes;
	int64_t *shape, *strides;
	uint64_t byte_offset;
};

struct unversioned {
	struct tensor tensor;
	void *context;
	void (*deleter)(void *managed);
};

struct versioned {
	uint32_t major, minor;
	void *context;
	void (*deleter)(void *managed);
	uint64_t flags;
	struct tensor tensor;
};

struct managed {
	union {
		struct unversioned unversioned;
		struct versioned versioned;
	};
	struct xpu_attachment *attachment;
	int64_t shape[CLIENT_MAX_RANK], strides[CLIENT_MAX_RANK];
};

static void delete_managed(void *managed)
{
	xpu_detach(((struct managed *)managed)->attachment);
	free(managed);
}

void *xpu_to_dlpack(struct xpu_attachment *attachment, size_t index, int versioned)
{
	const struct xpu_array *array = xpu_array_at(attachment, index);
	enum scalar_type scalar = SCALAR_U8;
	uint64_t stride = 1;

	if (!array)
		return NULL;
	if (array->memory == XPU_LEVEL_ZERO) {
		set_error(ENOTSUP,
			  "DLPack has no name for a context of Level Zero: use the address");
		return NULL;
	}

	struct managed *managed = allocate(sizeof(*managed));
	if (!managed)
		return NULL;
	scalar_type_from_name(array->type, strlen(array->type), &scalar);
	for (unsigned axis = array->rank; axis--; stride *= array->shape[axis]) {
		managed->shape[axis] = (int64_t)array->shape[axis];
		managed->strides[axis] = (int64_t)stride;
	}

	const struct tensor tensor = { .data = array->data,
				       .device_type =
					       array->memory == XPU_HOST ? DEVICE_CPU : DEVICE_CUDA,
				       .device = array->device,
				       .rank = (int32_t)array->rank,
				       .code = type_codes[scalar],
				       .bits = 8 * scalar_size(scalar),
				       .lanes = 1,
				       .shape = managed->shape,
				       .strides = managed->strides };
	if (versioned)
		managed->versioned = (struct versioned){ 1, 1, managed, delete_managed, 0, tensor };
	else
		managed->unversioned = (struct unversioned){ tensor, managed, delete_managed };
	managed->attachment = attachment;
	attachment_ref(attachment);
	return managed;
}

/* Whoever takes the tensor renames the capsule. Python calls this, so it has these functions. */
void xpu_destroy_capsule(void *capsule)
{
	const char *(*get_name)(void *) = dlsym(RTLD_DEFAULT, "PyCapsule_GetName");
	void *(*get_pointer)(void *, const char *) = dlsym(RTLD_DEFAULT, "PyCapsule_GetPointer");
	const char *name = get_name(capsule);

	if (name && !strncmp(name, "dltensor", strlen("dltensor")))
		delete_managed(get_pointer(capsule, name));
}

static const char *type_name(const struct tensor *tensor)
{
	for (int scalar = 0; scalar < SCALAR_TYPE_COUNT && tensor->lanes == 1; scalar++)
		if (type_codes[scalar] == tensor->code && 8 * scalar_size(scalar) == tensor->bits)
			return scalar_name(scalar);
	return NULL;
}

static bool has_no_gaps(const struct tensor *tensor)
{
	int64_t stride = 1;

	for (int axis = tensor->rank; tensor->strides && axis-- > 0; stride *= tensor->shape[axis])
		if (tensor->shape[axis] > 1 && stride && tensor->strides[axis] != stride)
			return false;
	return true;
}

struct xpu_loan *xpu_lend_dlpack(const char *path, const void *dlpack_tensor)
{
	const struct tensor *tensor = dlpack_tensor;
	const struct xpu_array array = { (char *)tensor->data + tensor->byte_offset,
					 type_name(tensor), tensor->rank,
					 (const uint64_t *)tensor->shape };

	if (tensor->device_type != DEVICE_CUDA)
		set_error(ENOTSUP, "only CUDA memory and memory files can be lent; for a host "
				   "array, attach a buffer of host/ and work in that");
	else if (!array.type)
		set_error(EINVAL, "no buffer has the array's type");
	else if (!has_no_gaps(tensor))
		set_error(EINVAL, "the array is not contiguous in C order");
	else
		return xpu_lend(path, &array);
	return NULL;
}
