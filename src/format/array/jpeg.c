/* JPEG, by TurboJPEG. */
#include "base/library.h"
#include "format/array/picture.h"

#include <string.h>
#include <turbojpeg.h>

/* clang-format off */
#define JPEG_FUNCTIONS(F) \
	F(tjInitDecompress) F(tjDecompressHeader3) F(tjDecompress2) F(tjInitCompress) \
	F(tjCompress2) F(tjGetErrorStr2) F(tjFree) F(tjDestroy)
/* clang-format on */
DEFINE_LIBRARY(turbojpeg, JPEG_FUNCTIONS, "libturbojpeg.so.0")

#define LONGEST_SIDE 65500
#define USUAL_QUALITY 95
/* Below this, colour is stored at half the resolution. */
#define FULL_COLOUR_QUALITY 90

static bool recognise_jpeg(const uint8_t *head, size_t size)
{
	return size > 3 && !memcmp(head, "\xff\xd8\xff", 3) && head[3] >= 0xc0;
}

static int pixel_format(const struct picture *picture)
{
	return picture->channels == 1 ? TJPF_GRAY : picture->channels == 3 ? TJPF_RGB : TJPF_RGBX;
}

static bool fail_decoding(tjhandle decoder, struct error *err)
{
	return fail(err, EINVAL, "the picture cannot be decoded: %s",
		    turbojpeg.tjGetErrorStr2(decoder));
}

static bool decode(tjhandle decoder, struct array_file *file, GBytes *bytes, struct error *err)
{
	size_t size;
	const uint8_t *data = g_bytes_get_data(bytes, &size);
	int width = 0, height = 0, subsampling, colours = 0;

	if (turbojpeg.tjDecompressHeader3(decoder, data, size, &width, &height, &subsampling,
					  &colours))
		return fail_decoding(decoder, err);
	if (!width || !height)
		return fail(err, EINVAL, "it holds no picture");
	if (colours == TJCS_CMYK || colours == TJCS_YCCK)
		return fail(err, EINVAL, "its colours are CMYK, for printing: save it as RGB");

	struct picture picture = { height, width, colours == TJCS_GRAY ? 1 : 3, SCALAR_U8 };
	/* A progressive file is first decoded to two bytes for each sample. */
	uint8_t *pixels = array_file_reserve(file, 2 * picture_row_size(&picture) * height, err)
				  ? picture_add(file, &picture, err)
				  : NULL;
	/* A warning means that pixels are missing, and would be made up. */
	return pixels && (!turbojpeg.tjDecompress2(decoder, data, size, pixels, width, 0, height,
						   pixel_format(&picture),
						   TJFLAG_STOPONWARNING | TJFLAG_LIMITSCANS) ||
			  fail_decoding(decoder, err));
}

static bool read_jpeg(struct array_file *file, const struct source *source, struct error *err)
{
	g_autoptr(GBytes) bytes = turbojpeg_load(err) ? array_file_whole(file, source, err) : NULL;

	if (!bytes)
		return false;

	tjhandle decoder = turbojpeg.tjInitDecompress();
	bool decoded = decode(decoder, file, bytes, err);
	turbojpeg.tjDestroy(decoder);
	return decoded;
}

static bool read_quality(const struct array_request *request, guint64 *quality, struct error *err)
{
	const char *given = request_detail(request, "quality");

	*quality = USUAL_QUALITY;
	return !given || g_ascii_string_to_unsigned(given, 10, 1, 100, quality, NULL) ||
	       fail(err, EINVAL, "quality=%.40s: expected a number from 1 to 100", given);
}

static bool check_jpeg(const struct array *array, const struct array_request *request,
		       struct error *err)
{
	guint64 quality;

	if (!picture_check(array, request, err) || !read_quality(request, &quality, err))
		return false;

	struct picture picture = picture_of(array);
	if (picture.channels == 2 || MAX(picture.width, picture.height) > LONGEST_SIDE)
		return fail(err, EINVAL,
			    "JPEG holds grey or colour, and at most %d pixels on a side: use .png",
			    LONGEST_SIDE);
	return turbojpeg_load(err);
}

static bool write_jpeg(const GPtrArray *arrays, const struct array_request *request,
		       struct sink *sink, struct error *err)
{
	struct picture picture = picture_of(arrays->pdata[0]);
	g_autoptr(GBytes) pixels = array_bytes(arrays->pdata[0], err);
	unsigned char *packed = NULL;
	unsigned long size = 0;
	guint64 quality;

	if (!pixels || !read_quality(request, &quality, err))
		return false;

	int subsampling = picture.channels == 1		  ? TJSAMP_GRAY
			  : quality < FULL_COLOUR_QUALITY ? TJSAMP_420
							  : TJSAMP_444;
	tjhandle encoder = turbojpeg.tjInitCompress();
	bool written =
		turbojpeg.tjCompress2(encoder, g_bytes_get_data(pixels, NULL), (int)picture.width,
				      0, (int)picture.height, pixel_format(&picture), &packed,
				      &size, subsampling, (int)quality, TJFLAG_ACCURATEDCT)
			? fail(err, EIO, "%s", turbojpeg.tjGetErrorStr2(encoder))
			: sink_write(sink, packed, size, err);
	turbojpeg.tjFree(packed);
	turbojpeg.tjDestroy(encoder);
	return written;
}

const struct array_format jpeg_format = {
	.name = "jpeg",
	.description = "a JPEG picture",
	.suffixes = ".jpg .jpeg",
	.recognise = recognise_jpeg,
	.read = read_jpeg,
	.check = check_jpeg,
	.write = write_jpeg,
	.write_details = "quality",
	.types = TYPE_BIT(SCALAR_U8),
	.is_lossy = true,
	PICTURE_FORMAT,
};
