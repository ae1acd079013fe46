#include "npy.h"

#include "base/units.h"

#include <inttypes.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
#define MAGIC_SIZE (sizeof(MAGIC) - 1)
#define LENGTH_AT (MAGIC_SIZE + 2)
#define DATA_ALIGNMENT 64

static const struct {
	const char *code, *name;
} types[SCALAR_TYPE_COUNT] = {
	[SCALAR_I8] = { "i1", "int8" },	    [SCALAR_U8] = { "u1", "uint8" },
	[SCALAR_I16] = { "i2", "int16" },   [SCALAR_U16] = { "u2", "uint16" },
	[SCALAR_I32] = { "i4", "int32" },   [SCALAR_U32] = { "u4", "uint32" },
	[SCALAR_I64] = { "i8", "int64" },   [SCALAR_U64] = { "u8", "uint64" },
	[SCALAR_F16] = { "f2", "float16" }, [SCALAR_F32] = { "f4", "float32" },
	[SCALAR_F64] = { "f8", "float64" },
};

static const struct {
	const char *letters, *what;
} unsupported[] = {
	{ "c", "complex numbers: save a.view('float32') or a.view('float64')" },
	{ "O", "Python objects" },
	{ "SUa", "strings" },
	{ "Mm", "dates or times" },
};

const char *npy_type_name(enum scalar_type type)
{
	return types[type].name;
}

bool npy_has_magic(const char *head, size_t size)
{
	return size >= MAGIC_SIZE && !memcmp(head, MAGIC, MAGIC_SIZE);
}

static bool parse_type(const char *text, enum scalar_type *type, struct error *err)
{
	const char *code = text + (*text && strchr("<>|=", *text));

	for (*type = 0; *type < SCALAR_TYPE_COUNT; (*type)++)
		if (!g_strcmp0(types[*type].code, strcmp(code, "b1") != 0 ? code : "u1"))
			return *text != '>' || scalar_size(*type) == 1 ||
			       fail(err, EINVAL, "the array is big-endian: save a.astype('<%s')",
				    code);
	for (size_t i = 0; *code && i < G_N_ELEMENTS(unsupported); i++)
		if (strchr(unsupported[i].letters, *code))
			return fail(err, EINVAL, "the array holds %s", unsupported[i].what);
	return fail(err, EINVAL, "the dtype '%.20s' is not supported", text);
}

/* The header is a Python dictionary. Returns where the key's value starts, or "". */
static const char *find_value(const char *header, const char *key)
{
	g_autofree char *quoted = g_strdup_printf("'%s'", key);
	const char *found = strstr(header, quoted);

	return found ? found + strlen(quoted) + strspn(found + strlen(quoted), ": \t\n") : "";
}

static bool parse_shape(const char *text, struct shape *shape, struct error *err)
{
	*shape = SHAPE_SCALAR;
	for (text += strspn(text, " "); g_ascii_isdigit(*text);) {
		char *end;

		if (!shape_extend(shape, g_ascii_strtoull(text, &end, 10), err))
			return false;
		text = end + strspn(end, "L, "); /* Python 2 wrote 3L */
	}
	return *text == ')' || fail(err, EINVAL, "the shape in its header is damaged");
}

/* With at most one dimension above 1, both orders are the same. */
static bool order_matters(const struct shape *shape)
{
	unsigned longer = 0;

	for (unsigned i = 0; i < shape->rank; i++)
		longer += shape->sizes[i] > 1;
	return longer > 1;
}

static bool parse_dictionary(char *header, struct npy *npy, struct error *err)
{
	g_strdelimit(header, "\"", '\'');

	const char *type = find_value(header, "descr"), *shape = find_value(header, "shape");
	const char *order = find_value(header, "fortran_order");
	bool is_fortran = g_str_has_prefix(order, "True");

	if (*type == '[')
		return fail(err, EINVAL, "the array holds records: save a.view('uint8')");
	if (*type != '\'' || *shape != '(' || (!is_fortran && !g_str_has_prefix(order, "False")))
		return fail(err, EINVAL, "its header is damaged");

	g_autofree char *code = g_strndup(type + 1, strcspn(type + 1, "'"));
	return parse_type(code, &npy->type, err) && parse_shape(shape + 1, &npy->shape, err) &&
	       (!is_fortran || !order_matters(&npy->shape) ||
		fail(err, EINVAL,
		     "the array is in Fortran order: save numpy.ascontiguousarray(a)"));
}

bool npy_parse(const char *head, size_t size, struct npy *npy, struct error *err)
{
	uint32_t length = 0;

	if (!npy_has_magic(head, size) || size < LENGTH_AT + sizeof(length))
		return fail(err, EINVAL, "it does not start as a .npy file does");

	unsigned version = (unsigned char)head[MAGIC_SIZE];
	if (version < 1 || version > 3)
		return fail(err, EINVAL, "version %u of the .npy format is not supported", version);

	size_t length_size = version == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
	memcpy(&length, head + LENGTH_AT, length_size);
	npy->start = LENGTH_AT + length_size + length;
	if (npy->start > size)
		return fail(err, EINVAL, "its header is cut short, or too long");

	g_autofree char *header = g_strndup(head + LENGTH_AT + length_size, length);
	return parse_dictionary(header, npy, err);
}

void npy_append_header(GString *header, enum scalar_type type, const struct shape *shape)
{
	g_autoptr(GString) text = g_string_new(NULL);
	size_t before = LENGTH_AT + sizeof(uint16_t);

	g_string_printf(text, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
			scalar_size(type) > 1 ? '<' : '|', types[type].code);
	for (unsigned i = 0; i < shape->rank; i++)
		g_string_append_printf(text, "%s%" PRIu64, i ? ", " : "", shape->sizes[i]);
	g_string_append(text, shape->rank == 1 ? ",), }" : "), }");

	uint16_t length = round_up(before + text->len + 1, DATA_ALIGNMENT) - before;
	g_string_append_len(header, MAGIC "\1\0", LENGTH_AT);
	g_string_append_len(header, (const char *)&length, sizeof(length));
	g_string_append_printf(header, "%-*s\n", length - 1, text->str);
}
