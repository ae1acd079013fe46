#include "library.h"

#include "base/scalar_type.h"

#include <stdlib.h>
#include <string.h>

struct xpu_loan {
	struct connection connection;
};

static bool describe_array(const struct xpu_array *array, struct client_array *described)
{
	enum scalar_type scalar;

	if (!scalar_type_from_name(array->type, strlen(array->type), &scalar))
		return fail(EINVAL, "expected a type such as f32, not '%s'", array->type);
	if (array->rank > CLIENT_MAX_RANK)
		return fail(EINVAL, "an array may have at most %d dimensions", CLIENT_MAX_RANK);
	*described = (struct client_array){ scalar, array->rank };
	for (unsigned i = 0; i < array->rank; i++) {
		if (!array->shape[i])
			return fail(EINVAL, "an empty array has no memory to lend");
		described->shape[i] = array->shape[i];
	}
	return true;
}

static struct xpu_loan *lend(const char *path, struct client_request *request, int fd)
{
	struct xpu_loan *loan = allocate(sizeof(*loan));
	struct client_reply reply;

	if (!loan || connection_open_in_parent(&loan->connection, path, request, fd, &reply, NULL))
		return loan;
	connection_close(&loan->connection, false);
	free(loan);
	return NULL;
}

struct xpu_loan *xpu_lend(const char *path, const struct xpu_array *array)
{
	struct client_request request = { REQUEST_LEND };

	if (!cuda_describe_loan) {
		set_error(ENOTSUP, "this libxpu was built without CUDA");
		return NULL;
	}
	if (!describe_array(array, &request.array) ||
	    !cuda_describe_loan(array->data, &request.loan))
		return NULL;
	return lend(path, &request, -1);
}

struct xpu_loan *xpu_lend_file(const char *path, const struct xpu_array *array, int fd,
			       uint64_t offset)
{
	struct client_request request = { REQUEST_LEND, .loan = { EXPORT_HOST, .offset = offset } };

	return describe_array(array, &request.array) ? lend(path, &request, fd) : NULL;
}

void xpu_take_back(struct xpu_loan *loan)
{
	if (loan)
		connection_close(&loan->connection, true);
	free(loan);
}
