#include "operand.h"

#include "base/auto.h"
#include "npy.h"

#include <string.h>
#include <sys/stat.h>

#define THEN_OUT ",out:"

DEFINE_AUTO(operand, operand_destroy)

static const char *const format_names[] = { "raw", "text", "npy" };

static const struct {
	const char *suffix;
	enum file_format format;
	char separator;
} suffixes[] = {
	{ ".txt", FORMAT_TEXT }, { ".csv", FORMAT_TEXT, ',' }, { ".tsv", FORMAT_TEXT, '\t' },
	{ ".npy", FORMAT_NPY },	 { ".bin", FORMAT_RAW },       { ".raw", FORMAT_RAW },
};

static bool has_any_prefix(const char *text, const char *const *prefixes)
{
	while (*prefixes && !g_str_has_prefix(text, *prefixes))
		prefixes++;
	return *prefixes != NULL;
}

bool is_operand(const char *text)
{
	return has_any_prefix(text, (const char *[]){ "in:", "out:", "inout:", "tmp:", NULL });
}

/* The shell opened what /dev/stdout leads to, so even a regular file there is not replaced. */
static bool is_stream(const char *path)
{
	struct stat status;

	return !strcmp(path, "-") ||
	       has_any_prefix(path,
			      (const char *[]){ "/dev/std", "/dev/fd/", "/proc/self/fd/", NULL }) ||
	       (!stat(path, &status) && !S_ISREG(status.st_mode));
}

static void follow_name(struct endpoint *endpoint)
{
	g_autofree char *name = g_ascii_strdown(endpoint->path, -1);
	enum file_format usual = endpoint->is_stream ? FORMAT_TEXT : FORMAT_RAW;

	endpoint->separator = ' ';
	for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
		if (!g_str_has_suffix(name, suffixes[i].suffix))
			continue;
		usual = suffixes[i].format;
		if (suffixes[i].separator)
			endpoint->separator = suffixes[i].separator;
	}
	if (!endpoint->is_format_given)
		endpoint->format = usual;
}

static bool is_shape(const char *text)
{
	return g_ascii_isdigit(*text) && !text[strspn(text, "0123456789xeKMGkmg")];
}

/* Sets `*taken` to false if the text is no detail, but a part of the file's name. */
static bool take_detail(struct operand *operand, struct endpoint *endpoint, const char *detail,
			bool *taken, struct error *err)
{
	enum scalar_type type;

	*taken = true;
	if (scalar_type_from_name(detail, strlen(detail), &type)) {
		if (operand->has_type && operand->type != type)
			return fail(err, EINVAL, "one buffer has one type, not %s and %s", detail,
				    scalar_name(operand->type));
		operand->has_type = true;
		operand->type = type;
		return true;
	}
	if (is_shape(detail))
		return endpoint->shape.is_known ? fail(err, EINVAL, "the shape is given twice")
						: shape_parse(detail, &endpoint->shape, err);
	for (size_t i = 0; i < G_N_ELEMENTS(format_names); i++) {
		if (strcmp(detail, format_names[i]) != 0)
			continue;
		if (endpoint->is_format_given)
			return fail(err, EINVAL, "the format is given twice");
		endpoint->is_format_given = true;
		endpoint->format = i;
		return true;
	}
	*taken = false;
	return true;
}

/* Cuts the details off the end of `text`. It stops at an empty one, as in "take:2:". */
static bool take_details(struct operand *operand, struct endpoint *endpoint, char *text,
			 struct error *err)
{
	bool taken = true;

	for (char *colon; taken && (colon = strrchr(text, ':'));) {
		if (!take_detail(operand, endpoint, colon + 1, &taken, err))
			return false;
		if (taken || !colon[1])
			*colon = '\0';
	}
	return true;
}

/* The text is what follows "in:" or "out:". */
static bool parse_endpoint(struct operand *operand, struct endpoint *endpoint, const char *text,
			   struct error *err)
{
	endpoint->path = g_strdup(text);
	if (!take_details(operand, endpoint, endpoint->path, err))
		return false;
	if (!*endpoint->path)
		return fail(err, EINVAL, "expected the name of a file, or -");

	/* A last word after a colon is more likely a misspelt detail than a file's name. */
	const char *colon = strrchr(endpoint->path, ':');
	if (colon && !g_str_has_suffix(text, ":") && !strstr(text, "::") && !strpbrk(colon, "./") &&
	    access(endpoint->path, F_OK))
		return fail(
			err, EINVAL,
			"'%s' is no format, type or shape; if it is part of the name, add a colon",
			colon + 1);
	if (!endpoint->is_format_given && g_str_has_suffix(endpoint->path, ".npz"))
		return fail(err, EINVAL, "an .npz archive is not supported: use one .npy file");
	endpoint->is_stream = is_stream(endpoint->path);
	follow_name(endpoint);
	return true;
}

static bool parse_endpoints(struct operand *operand, char *text, struct error *err)
{
	char *rest = strchr(text, ':') + 1, *then = strstr(text, THEN_OUT);

	if (g_str_has_prefix(text, "tmp:"))
		return take_details(operand, &operand->out, text, err) &&
		       ((!strcmp(text, "tmp") && operand->out.shape.is_known) ||
			fail(err, EINVAL, "expected tmp:SHAPE, such as tmp:1M"));
	if (g_str_has_prefix(text, "out:"))
		return parse_endpoint(operand, &operand->out, rest, err);
	operand->is_in_place = g_str_has_prefix(text, "inout:");
	if (operand->is_in_place)
		return parse_endpoint(operand, &operand->in, rest, err) &&
		       parse_endpoint(operand, &operand->out, rest, err);
	if (then)
		*then = '\0';
	return parse_endpoint(operand, &operand->in, rest, err) &&
	       (!then || parse_endpoint(operand, &operand->out, then + strlen(THEN_OUT), err));
}

bool element_is(struct element element, enum scalar_type type)
{
	return element.type == type || (element.any_sign && scalar_is_integer(type) &&
					scalar_size(type) == scalar_size(element.type));
}

/* Kernels take packed pixels as integers, and anything as bytes. Nothing is ever converted. */
static bool may_stand_for(struct element element, enum scalar_type type)
{
	size_t size = scalar_size(element.type);

	return element.type == type ||
	       (scalar_is_integer(element.type) && (size == 1 || size >= scalar_size(type)));
}

struct operand *operand_parse(const char *text, size_t length, struct element element,
			      struct error *err)
{
	AUTO(operand) operand = g_new0(struct operand, 1);
	g_autofree char *copy = g_strndup(text, length);

	*operand = (struct operand){ g_strdup(copy), .element = element, .type = SCALAR_U8 };
	if (!parse_endpoints(operand, copy, err))
		return NULL;
	if (element.width && operand->has_type && !may_stand_for(element, operand->type)) {
		error_set(err, EINVAL, "the kernel takes %s, not %s", scalar_name(element.type),
			  scalar_name(operand->type));
		return NULL;
	}
	if (operand->has_type) {
		operand->element.type = operand->type;
		operand->element.any_sign = false;
	} else if (element.width) {
		operand->has_type = true;
		operand->type = element.type;
	}
	return g_steal_pointer(&operand);
}

void operand_destroy(struct operand *operand)
{
	g_free(operand->in.path);
	g_free(operand->out.path);
	g_free(operand->word);
	g_free(operand);
}

bool operand_check_format(const struct operand *operand, enum file_format format, struct error *err)
{
	if (format != FORMAT_RAW && !operand->has_type)
		return fail(
			err, EINVAL,
			"the image does not tell the type of its numbers: add :f32 or the like");
	return format != FORMAT_NPY || npy_type_name(operand->type) ||
	       fail(err, EINVAL, "NumPy has no %s: use :raw or :text", scalar_name(operand->type));
}
