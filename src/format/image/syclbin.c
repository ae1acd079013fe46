/* SYCLBIN: headers, then a table of property sets as text, then a table of images. */
#include "format/image/readers.h"

#include "base/units.h"

#include <string.h>

struct range {
	uint64_t offset, size;
};

struct file_header {
	uint32_t magic, version, module_count, portable_count, native_count, padding;
	uint64_t text_size, images_size;
	struct range properties;
};

/* Images that have the same kernels. */
struct module_header {
	struct range properties;
	uint32_t portable_count, first_portable, native_count, first_native;
};

struct image_header {
	struct range properties, code;
};

struct syclbin {
	GBytes *file, *text, *images;
	uint64_t image_headers; /* their offset */
};

/* Base 64, but with the low bits first. An array starts with its size, which is left out. */
static GBytes *decode_array(const char *text)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	GByteArray *bytes = g_byte_array_new();
	unsigned bits = 0, count = 0;

	for (const char *digit; *text && (digit = strchr(digits, *text)); text++) {
		bits |= (digit - digits) << count;
		if ((count += 6) >= 8) {
			g_byte_array_append(bytes, &(uint8_t){ bits }, 1);
			bits >>= 8;
			count -= 8;
		}
	}
	return g_byte_array_free_to_bytes(
		g_byte_array_remove_range(bytes, 0, MIN(bytes->len, sizeof(uint64_t))));
}

/* "[SET]", and then lines of "KEY=1|NUMBER" or "KEY=2|ARRAY". */
static bool read_properties(const struct syclbin *syclbin, struct range range,
			    GPtrArray *properties)
{
	g_autoptr(GBytes) bytes = bytes_slice(syclbin->text, range.offset, range.size);
	g_autofree char *text = bytes ? bytes_text(bytes) : NULL;
	const char *set = "";

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		char *bar = strrchr(line, '|');

		if (*line == '[') {
			*strchrnul(line, ']') = '\0';
			set = line + 1;
		} else if (bar && bar - line >= 2 && bar[-2] == '=') {
			g_autoptr(GBytes) array = bar[-1] == '2' ? decode_array(bar + 1) : NULL;

			bar[-2] = '\0';
			properties_add(properties, set, line, g_ascii_strtoull(bar + 1, NULL, 10),
				       array);
		}
	}
	return bytes != NULL;
}

static bool read_image(struct description *description, const struct syclbin *syclbin,
		       const struct module_header *module, uint64_t index, struct error *err)
{
	g_autoptr(GPtrArray) properties = properties_create(), symbols = g_ptr_array_new();
	g_autofree char *target = NULL;
	struct image_header image;
	g_autoptr(GBytes) code =
		BYTES_READ(syclbin->file, syclbin->image_headers + index * sizeof(image), image)
			? bytes_slice(syclbin->images, image.code.offset, image.code.size)
			: NULL;

	if (!code || !read_properties(syclbin, module->properties, properties) ||
	    !read_properties(syclbin, image.properties, properties))
		return fail_damaged(err, "the SYCLBIN");
	for (unsigned i = 0; i < properties->len; i++) {
		const struct property *property = properties->pdata[i];

		if (!strcmp(property->set, "SYCL/kernel names"))
			g_ptr_array_add(symbols, property->key);
		if (!target && property->bytes && g_str_has_prefix(property->set, "SYCLBIN/") &&
		    !strcmp(property->key, "target"))
			target = bytes_text(property->bytes);
	}
	return read_nested(description, code,
			   &(struct label){ target, .properties = properties, .symbols = symbols,
					    .is_sycl = true },
			   err);
}

bool read_syclbin(struct description *description, GBytes *file, struct error *err)
{
	struct file_header header;
	struct module_header module;

	if (!BYTES_READ(file, 0, header))
		return fail_damaged(err, "the SYCLBIN");
	if (header.version != 1)
		return fail_version(err, "the SYCLBIN", header.version);

	uint64_t image_headers = sizeof(header) + header.module_count * sizeof(module);
	uint64_t tables = image_headers + ((uint64_t)header.portable_count + header.native_count) *
						  sizeof(struct image_header);
	g_autoptr(GBytes) text = bytes_slice(file, tables, header.text_size);
	g_autoptr(GBytes) images =
		text ? bytes_slice(file, tables + round_up(header.text_size, 8), header.images_size)
		     : NULL;
	const struct syclbin syclbin = { file, text, images, image_headers };

	if (!images)
		return fail_damaged(err, "the SYCLBIN");
	for (uint64_t at = sizeof(header); at < image_headers && BYTES_READ(file, at, module);
	     at += sizeof(module)) {
		for (uint64_t i = 0; i < module.portable_count; i++)
			if (!read_image(description, &syclbin, &module, module.first_portable + i,
					err))
				return false;
		for (uint64_t i = 0; i < module.native_count; i++)
			if (!read_image(description, &syclbin, &module,
					(uint64_t)header.portable_count + module.first_native + i,
					err))
				return false;
	}
	return true;
}
