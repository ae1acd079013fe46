/* PNG, read by libpng. The samples are as stored: neither gamma nor a profile is applied. */
#include "base/library.h"
#include "format/array/deflate.h"
#include "format/array/picture.h"
#include "format/array/png_writer.h"

#include <inttypes.h>
#include <png.h>
#include <string.h>

/* clang-format off */
#define PNG_FUNCTIONS(F) \
	F(png_create_read_struct) F(png_create_info_struct) F(png_destroy_read_struct) \
	F(png_set_read_fn) F(png_get_io_ptr) F(png_get_error_ptr) F(png_set_user_limits) \
	F(png_set_keep_unknown_chunks) F(png_read_info) F(png_get_rowbytes) \
	F(png_get_image_width) F(png_get_image_height) F(png_get_channels) F(png_get_bit_depth) \
	F(png_set_expand) F(png_set_swap) F(png_set_interlace_handling) F(png_read_update_info) \
	F(png_read_row) F(png_read_end)
/* clang-format on */
DEFINE_LIBRARY(libpng, PNG_FUNCTIONS, "libpng16.so.16")

/* libpng keeps two rows, with up to eight bytes for a pixel. */
#define WORK_FOR_A_COLUMN 16

struct reader {
	struct array_file *file;
	const uint8_t *next, *end;
	struct error *err;
	jmp_buf on_error;
	png_structp png;
	png_infop info;
};

static bool recognise_png(const uint8_t *head, size_t size)
{
	return size >= PNG_SIGNATURE_SIZE && !memcmp(head, PNG_SIGNATURE, PNG_SIGNATURE_SIZE);
}

static G_NORETURN void on_error(png_structp png, const char *message)
{
	struct reader *reader = libpng.png_get_error_ptr(png);

	error_set(reader->err, EINVAL, "the picture is damaged: %s", message);
	longjmp(reader->on_error, 1);
}

static void on_warning(G_GNUC_UNUSED png_structp png, G_GNUC_UNUSED const char *message)
{
}

static void give_bytes(png_structp png, uint8_t *data, size_t size)
{
	struct reader *reader = libpng.png_get_io_ptr(png);

	if (size > (size_t)(reader->end - reader->next))
		on_error(png, "it is cut short");
	memcpy(data, reader->next, size);
	reader->next += size;
}

/* A palette becomes its colours, transparency an alpha channel, and a few bits of grey a byte. */
static bool decode(struct reader *reader)
{
	png_structp png = reader->png;
	png_infop info = reader->info;

	libpng.png_set_read_fn(png, reader, give_bytes);
	libpng.png_set_user_limits(png, INT32_MAX, INT32_MAX);
	libpng.png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
	libpng.png_read_info(png, info);

	struct picture picture = { libpng.png_get_image_height(png, info),
				   libpng.png_get_image_width(png, info) };
	if (libpng.png_get_rowbytes(png, info) >
	    (reader->end - reader->next) * DEFLATE_LARGEST_GROWTH / picture.height)
		return fail(reader->err, EINVAL,
			    "it is too short for the %" PRIu64 "x%" PRIu64
			    " pixels that its header tells of",
			    picture.height, picture.width);
	if (!array_file_reserve(reader->file, picture.width * WORK_FOR_A_COLUMN, reader->err))
		return false;
	libpng.png_set_expand(png);
	libpng.png_set_swap(png);

	int passes = libpng.png_set_interlace_handling(png);
	libpng.png_read_update_info(png, info);
	picture.channels = libpng.png_get_channels(png, info);
	picture.scalar = libpng.png_get_bit_depth(png, info) > 8 ? SCALAR_U16 : SCALAR_U8;

	uint8_t *pixels = picture_add(reader->file, &picture, reader->err);
	if (!pixels)
		return false;
	for (int pass = 0; pass < passes; pass++)
		for (uint64_t row = 0; row < picture.height; row++)
			libpng.png_read_row(png, pixels + row * picture_row_size(&picture), NULL);
	libpng.png_read_end(png, NULL);
	return true;
}

static bool try_decoding(struct reader *reader)
{
	if (setjmp(reader->on_error))
		return false;
	reader->png =
		libpng.png_create_read_struct(PNG_LIBPNG_VER_STRING, reader, on_error, on_warning);
	reader->info = libpng.png_create_info_struct(reader->png);
	return reader->info ? decode(reader) : fail(reader->err, ENOMEM, "libpng did not start");
}

static bool read_png(struct array_file *file, const struct source *source, struct error *err)
{
	g_autoptr(GBytes) bytes = libpng_load(err) ? array_file_whole(file, source, err) : NULL;

	if (!bytes)
		return false;

	const uint8_t *start = g_bytes_get_data(bytes, NULL);
	struct reader reader = { file, start, start + source->size, err };
	bool decoded = try_decoding(&reader);
	libpng.png_destroy_read_struct(&reader.png, &reader.info, NULL);
	return decoded;
}

const struct array_format png_format = {
	.name = "png",
	.description = "a PNG picture",
	.suffixes = ".png",
	.recognise = recognise_png,
	.read = read_png,
	.check = picture_check,
	.write = write_png,
	.types = TYPE_BIT(SCALAR_U8) | TYPE_BIT(SCALAR_U16),
	PICTURE_FORMAT,
};
