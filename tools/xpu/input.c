#include "transfer.h"

#include "base/numbers.h"
#include "io.h"
#include "npy.h"
#include "progress.h"
#include "rows.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

/* This is enough for any header that NumPy itself reads. */
#define HEAD_SIZE (16 * KIB)

struct input {
	struct session *session;
	struct operand *operand;
	const char *name;
	int fd;
	uint64_t file_size; /* 0 if not known */
	char *block;
	size_t start, end; /* the part of the block that has not been used yet */
	bool is_last;
	uint64_t size; /* of the buffer so far */
};

static bool read_block(struct input *input, size_t size, struct error *err)
{
	ssize_t got = read_all(input->fd, input->block, size, "cannot read it", err);

	if (got < 0)
		return false;
	input->start = 0;
	input->end = got;
	input->is_last = (size_t)got < size;
	progress_advance(got);
	return true;
}

/* With a parser, the file is text, and its rows are counted. */
static bool pass_through(struct input *input, struct number_parser *parser, struct rows *rows,
			 struct error *err)
{
	struct session *session = input->session;
	g_autofree char *path = g_strconcat("buffers/", input->operand->buffer, NULL);
	g_auto(owned_fd) buffer =
		open_at(session->directory, path, O_WRONLY | O_CREAT | O_TRUNC, err);
	g_autoptr(GByteArray) values = g_byte_array_new();

	if (buffer < 0)
		return false;
	/* A buffer that grows may have to be copied, and then needs its room twice. */
	if (!parser && input->file_size >= SMALLEST_DIRECT &&
	    ftruncate(buffer, (off_t)(input->file_size - input->start))) {
		(void)fail_errno(err, path);
		return session_explain(session, err);
	}
	for (;;) {
		const char *data = input->block + input->start;
		size_t size = input->end - input->start;

		if (parser) {
			if (!number_parser_feed(parser, data, size, input->is_last,
						g_byte_array_set_size(values, 0), err))
				return false;
			rows_feed(rows, data, size);
			data = (const char *)values->data;
			size = values->len;
		}
		if (size && !write_all(buffer, data, size, path, err))
			return session_explain(session, err);
		input->size += size;
		if (input->is_last)
			return true;
		if (!read_block(input, BLOCK_SIZE, err))
			return false;
	}
}

static bool read_bytes(struct input *input, struct error *err)
{
	g_autoptr(GString) path = g_string_new(NULL);

	if (input->file_size < SMALLEST_DIRECT || session_contains(input->session, input->fd))
		return pass_through(input, NULL, NULL, err);
	input->size = input->file_size - input->start;
	append_word(path, "", input->operand->in.path);
	progress_start("loading", input->name, input->size);
	progress_follow(input->session->directory);
	return session_control(input->session, err, "load %s%s %zu", input->operand->buffer,
			       path->str, input->start);
}

static bool looks_like_text(const struct input *input)
{
	const unsigned char *head = (const unsigned char *)input->block;
	bool is_utf16 = input->end >= 4 && head[0] == 0xff && head[1] == 0xfe &&
			g_ascii_isprint(head[2]) && !head[3];
	size_t ascii = 0;

	for (size_t i = 0; i < input->end; i++) {
		if (g_ascii_iscntrl(head[i]) && !g_ascii_isspace(head[i]))
			return is_utf16;
		ascii += head[i] < 0x80;
	}
	return ascii > input->end / 2;
}

static bool read_raw(struct input *input, struct error *err)
{
	struct operand *operand = input->operand;
	size_t number = scalar_size(operand->type);

	if (!operand->in.is_format_given && !(operand->has_type && number == 1) &&
	    looks_like_text(input))
		return fail(err, EINVAL,
			    "it looks like text: add :text to read numbers, or :raw for its bytes");
	if (!read_bytes(input, err))
		return false;
	if (input->size % number)
		return fail(err, EINVAL, "its %" PRIu64 " bytes are no whole number of %s",
			    input->size, scalar_name(operand->type));
	return shape_extend(&operand->shape, input->size / number, err);
}

static bool read_text(struct input *input, struct error *err)
{
	struct operand *operand = input->operand;
	bool may_be_raw = !operand->in.is_format_given &&
			  (scalar_size(operand->type) == 1 || !looks_like_text(input));
	bool is_table = !operand->in.is_format_given && operand->in.separator != ' ';
	struct rows rows = { 0 };

	if (!operand_check_format(operand, FORMAT_TEXT, err))
		return false;

	struct number_parser *parser = number_parser_create(operand->type);
	bool parsed = pass_through(input, parser, &rows, err);
	number_parser_destroy(parser);
	if (!parsed && may_be_raw && err->code == EINVAL)
		error_append(err, " (add :raw to take the file's bytes)");
	return parsed && rows_end(&rows, input->size / scalar_size(operand->type), is_table,
				  &operand->shape, err);
}

static bool read_npy(struct input *input, struct error *err)
{
	struct operand *operand = input->operand;
	struct npy npy;

	if (!npy_parse(input->block, input->end, &npy, err) ||
	    (operand->has_type && !operand_check_format(operand, FORMAT_NPY, err)))
		return false;
	if (operand->has_type && !element_is(operand->element, npy.type))
		return fail(err, EINVAL,
			    "the array is %s, and the kernel takes %s: save a.astype('%s')",
			    npy_type_name(npy.type), npy_type_name(operand->type),
			    npy_type_name(operand->type));
	operand->has_type = true;
	operand->type = npy.type;
	operand->shape = npy.shape;
	input->start = npy.start;
	return read_bytes(input, err) &&
	       (input->size == operand_size(operand) ||
		fail(err, EINVAL, "its header tells of %" PRIu64 " bytes, but %" PRIu64 " follow",
		     operand_size(operand), input->size));
}

static bool read_input(struct input *input, struct error *err)
{
	struct operand *operand = input->operand;
	struct endpoint *in = &operand->in;
	struct stat status;

	if (!in->is_stream && !fstat(input->fd, &status))
		input->file_size = status.st_size;
	if (isatty(input->fd))
		progress_stop();
	else
		progress_start("reading", input->name, input->file_size);
	if (!read_block(input, HEAD_SIZE, err))
		return false;
	if (!in->is_format_given && npy_has_magic(input->block, input->end))
		in->format = FORMAT_NPY;
	if (operand->is_in_place)
		operand->out.format = in->format;

	operand->shape = SHAPE_SCALAR;
	if (in->format == FORMAT_NPY)
		return read_npy(input, err);
	return in->format == FORMAT_TEXT ? read_text(input, err) : read_raw(input, err);
}

static bool take_given_shape(struct operand *operand, const struct shape *given, struct error *err)
{
	if (!given->is_known)
		return true;
	if (given->count != operand->shape.count)
		return fail(err, EINVAL, "it holds %" PRIu64 " %s, not %" PRIu64,
			    operand->shape.count, operand->has_type ? "numbers" : "bytes",
			    given->count);
	operand->shape = *given;
	return true;
}

static bool check_elements(const struct operand *operand, struct error *err)
{
	unsigned size = operand->element.size;

	if (!operand->shape.count)
		return fail(err, EINVAL, "it holds no data");
	if (operand->element.width == 3 && size % 3 && operand->in.format != FORMAT_RAW &&
	    shape_columns(&operand->shape) != 4)
		return fail(
			err, EINVAL,
			"a vector of three takes the room of four: give it rows of four numbers");
	return !size || operand_size(operand) % size == 0 ||
	       fail(err, EINVAL, "its %" PRIu64 " numbers do not fill whole elements of %u bytes",
		    operand->shape.count, size);
}

bool input_load(struct session *session, struct operand *operand, struct error *err)
{
	bool is_standard = !strcmp(operand->in.path, "-");
	g_auto(owned_fd) fd = is_standard ? -1 : open_at(AT_FDCWD, operand->in.path, O_RDONLY, err);
	g_autofree char *block = g_malloc(BLOCK_SIZE);
	struct input input = { session, operand, is_standard ? "standard input" : operand->in.path,
			       is_standard ? STDIN_FILENO : fd, .block = block };

	if (input.fd < 0)
		return false;

	bool loaded =
		read_input(&input, err) && take_given_shape(operand, &operand->in.shape, err) &&
		check_elements(operand, err) && take_given_shape(operand, &operand->out.shape, err);
	/* After a failure the buffer may exist all the same, and must then be freed too. */
	g_autofree char *path = g_strconcat("buffers/", operand->buffer, NULL);
	if (loaded || !faccessat(session->directory, path, F_OK, 0))
		session_hold(session, operand->buffer, input.size);
	return loaded || fail_within(err, "%s", input.name);
}
