/* NumPy's archives: a .npy file for each array, in a zip file. */
#include "base/library.h"
#include "format/array/formats.h"
#include "format/array/npy.h"

#include <inttypes.h>
#include <string.h>
#include <zip.h>

#define SUFFIX ".npy"
/* Each thread opens the archive for itself, which pays for so many bytes. */
#define LEAST_FOR_A_THREAD (4 * MIB)
#define MOST_READERS 16
#define PIECE MIB

/* clang-format off */
#define ZIP_FUNCTIONS(F) \
	F(zip_close) F(zip_discard) F(zip_error_fini) F(zip_error_strerror) F(zip_error_to_data) \
	F(zip_fclose) F(zip_file_add) F(zip_file_strerror) F(zip_fopen_index) F(zip_fread) \
	F(zip_get_num_entries) F(zip_open_from_source) F(zip_set_file_compression) \
	F(zip_source_buffer_create) F(zip_source_close) F(zip_source_free) \
	F(zip_source_function_create) F(zip_source_keep) F(zip_source_open) F(zip_source_read) \
	F(zip_source_seek_compute_offset) F(zip_stat_index) F(zip_strerror)
/* clang-format on */
DEFINE_LIBRARY(libzip, ZIP_FUNCTIONS, "libzip.so.5", "libzip.so.4")

static void discard_archive(zip_t *archive)
{
	libzip.zip_discard(archive);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_t, discard_archive)

/* What the library reads as one file: a header, if there is one, and an array's bytes. */
struct zip_input {
	GString *header;
	const struct array *array;
	uint64_t size, position;
	zip_error_t zip_error;
	struct error *err; /* gets the cause of a failure */
};

static zip_int64_t read_input(struct zip_input *input, char *data, uint64_t size)
{
	uint64_t header_size = input->header ? input->header->len : 0;
	bool is_header = input->position < header_size;

	size = MIN(size, (is_header ? header_size : input->size) - input->position);
	if (is_header)
		memcpy(data, input->header->str + input->position, size);
	else if (!array_read(input->array, input->position - header_size, size, data, input->err))
		input->zip_error.zip_err = ZIP_ER_READ;
	input->position += size;
	return input->zip_error.zip_err == ZIP_ER_READ ? -1 : (zip_int64_t)size;
}

static zip_int64_t serve_input(void *state, void *data, zip_uint64_t size, zip_source_cmd_t command)
{
	struct zip_input *input = state;
	zip_int64_t position;

	switch (command) {
	case ZIP_SOURCE_OPEN:
		input->position = 0;
		return 0;
	case ZIP_SOURCE_READ:
		return read_input(input, data, size);
	case ZIP_SOURCE_SEEK:
		position = libzip.zip_source_seek_compute_offset(input->position, input->size, data,
								 size, &input->zip_error);
		input->position = MAX(position, 0);
		return MIN(position, 0);
	case ZIP_SOURCE_TELL:
		return (zip_int64_t)input->position;
	case ZIP_SOURCE_STAT:
		((zip_stat_t *)data)->valid |= ZIP_STAT_SIZE;
		((zip_stat_t *)data)->size = input->size;
		return sizeof(zip_stat_t);
	case ZIP_SOURCE_ERROR:
		return libzip.zip_error_to_data(&input->zip_error, data, size);
	case ZIP_SOURCE_SUPPORTS:
		return ZIP_SOURCE_SUPPORTS_SEEKABLE;
	case ZIP_SOURCE_FREE:
		if (input->header)
			g_string_free(input->header, TRUE);
		g_free(input);
		return 0;
	default:
		return 0;
	}
}

/* Takes over the header, which may be NULL. */
static zip_source_t *input_create(GString *header, const struct array *array, struct error *err)
{
	struct zip_input input = { header, array,
				   (header ? header->len : 0) + array_size(&array->type),
				   .err = err };

	return libzip.zip_source_function_create(serve_input, g_memdup2(&input, sizeof(input)),
						 NULL);
}

/* Takes over the source. */
static zip_t *open_archive(zip_source_t *source, int flags, struct error *err)
{
	zip_error_t error = { 0 };
	zip_t *archive = libzip.zip_open_from_source(source, flags, &error);

	if (!archive) {
		libzip.zip_source_free(source);
		error_set(err, EINVAL, "it is damaged or cut short: %s",
			  libzip.zip_error_strerror(&error));
	}
	libzip.zip_error_fini(&error);
	return archive;
}

struct member {
	uint64_t index, size;
	char *name, *content;
};

struct unpacking {
	struct array whole; /* the archive's bytes */
	GArray *members;    /* those that are wanted */
	unsigned next;	    /* atomic */
};

static void clear_member(void *data)
{
	g_free(((struct member *)data)->name);
	g_free(((struct member *)data)->content);
}

static bool unpack_member(zip_t *archive, const struct member *member, struct error *err)
{
	zip_file_t *stream = libzip.zip_fopen_index(archive, member->index, 0);
	uint64_t done = 0;
	zip_int64_t got = 1;

	if (!stream)
		return fail(err, EINVAL, "%.200s: %s", member->name, libzip.zip_strerror(archive));
	/* Only a read at the end checks the sum, so there is room for a byte more. */
	while (got > 0 && done <= member->size) {
		got = libzip.zip_fread(stream, member->content + done,
				       MIN(member->size + 1 - done, PIECE));
		done += MAX(got, 0);
	}

	bool is_whole = !got && done == member->size;
	if (!is_whole)
		error_set(err, EINVAL, "%.200s is damaged: %s", member->name,
			  got < 0 ? libzip.zip_file_strerror(stream)
				  : "it is not of the size that it claims");
	libzip.zip_fclose(stream);
	return is_whole;
}

static bool unpack_members(void *data, G_GNUC_UNUSED size_t thread, struct error *err)
{
	struct unpacking *work = data;
	g_autoptr(zip_t) archive =
		open_archive(input_create(NULL, &work->whole, err), ZIP_RDONLY, err);

	for (unsigned i; archive && (i = g_atomic_int_add(&work->next, 1)) < work->members->len;)
		if (!unpack_member(archive, &g_array_index(work->members, struct member, i), err))
			return false;
	return archive != NULL;
}

/* Sets the memory aside for all members, so that a bomb is refused before any is unpacked. */
static bool list_members(struct array_file *file, struct unpacking *work, struct error *err)
{
	g_autoptr(zip_t) archive =
		open_archive(input_create(NULL, &work->whole, err), ZIP_RDONLY, err);

	for (zip_int64_t i = 0; archive && i < libzip.zip_get_num_entries(archive, 0); i++) {
		zip_stat_t status;

		if (libzip.zip_stat_index(archive, i, 0, &status))
			return fail(err, EINVAL, "it is damaged: %s", libzip.zip_strerror(archive));
		if (g_str_has_suffix(status.name, "/data.pkl"))
			return fail_unread(&torch_format, err);
		if (!g_str_has_suffix(status.name, SUFFIX))
			return fail(err, EINVAL, "it is a zip file, whose '%.200s' is no .npy file",
				    status.name);

		g_autofree char *name =
			g_strndup(status.name, strlen(status.name) - strlen(SUFFIX));
		if (!array_file_wants(file, name))
			continue;

		char *content = array_file_allocate(file, MIN(status.size, INT64_MAX) + 1, err);
		if (!content)
			return false;
		g_array_append_vals(
			work->members,
			&(struct member){ i, status.size, g_steal_pointer(&name), content }, 1);
	}
	return archive != NULL;
}

static bool read_npz(struct array_file *file, const struct source *source, struct error *err)
{
	g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(struct member));
	struct unpacking work = {
		{ .type = array_type_of_list(SCALAR_U8, source->size), .data = *source }, members
	};

	g_array_set_clear_func(members, clear_member);
	if (!libzip_load(err) || !list_members(file, &work, err) ||
	    !run_in_parallel(MIN(MIN(members->len, MOST_READERS),
				 divide_up(file->in_use, LEAST_FOR_A_THREAD)),
			     unpack_members, &work, err))
		return false;
	for (unsigned i = 0; i < members->len; i++) {
		struct member *member = &g_array_index(members, struct member, i);
		AUTO_SOURCE content = source_from_memory(
			g_bytes_new_take(g_steal_pointer(&member->content), member->size));

		if (!npy_read(file, member->name, &content, err))
			return fail_within(err, "%.200s", member->name);
	}
	return true;
}

static bool add_member(zip_t *archive, const struct array *array,
		       const struct array_request *request, struct error *err)
{
	g_autofree char *name = g_strconcat(array->name, SUFFIX, NULL);
	GString *header = g_string_new(NULL);

	npy_append_header(array, request, header);

	zip_source_t *input = input_create(header, array, err);
	zip_int64_t index = libzip.zip_file_add(archive, name, input, 0);
	if (index < 0)
		libzip.zip_source_free(input);
	return (index >= 0 && !libzip.zip_set_file_compression(archive, index, ZIP_CM_STORE, 0)) ||
	       fail(err, EINVAL, "%.200s: %s", array->name, libzip.zip_strerror(archive));
}

static bool make_archive(zip_source_t *memory, const GPtrArray *arrays,
			 const struct array_request *request, struct error *err)
{
	libzip.zip_source_keep(memory);

	g_autoptr(zip_t) archive = open_archive(memory, ZIP_TRUNCATE, err);
	for (unsigned i = 0; archive && i < arrays->len; i++)
		if (!add_member(archive, arrays->pdata[i], request, err))
			return false;
	if (!archive)
		return false;
	err->code = 0;
	if (libzip.zip_close(archive))
		return err->code ? false : fail(err, EIO, "%s", libzip.zip_strerror(archive));
	return g_steal_pointer(&archive);
}

/* The library seeks in what it writes, so the archive is made in memory. */
static bool write_npz(const GPtrArray *arrays, const struct array_request *request,
		      struct sink *sink, struct error *err)
{
	if (!libzip_load(err))
		return false;

	zip_source_t *memory = libzip.zip_source_buffer_create(NULL, 0, 0, NULL);
	g_autofree char *piece = g_malloc(PIECE);
	bool written = make_archive(memory, arrays, request, err);
	zip_int64_t got = written && !libzip.zip_source_open(memory) ? 1 : -1;

	while (written && got > 0 && (got = libzip.zip_source_read(memory, piece, PIECE)) > 0)
		written = sink_write(sink, piece, got, err);
	libzip.zip_source_close(memory);
	libzip.zip_source_free(memory);
	return written && (!got || fail(err, EIO, "the archive was lost in memory"));
}

static bool recognise_zip(const uint8_t *head, size_t size)
{
	return size >= 4 && (!memcmp(head, "PK\3\4", 4) || !memcmp(head, "PK\5\6", 4));
}

const struct array_format npz_format = {
	.name = "npz",
	.description = "a NumPy archive",
	.suffixes = ".npz",
	.recognise = recognise_zip,
	.read = read_npz,
	.write = write_npz,
	.has_names = true,
	.has_records = true,
};
