#include "program/image.h"

#include "program/binary.h"
#include "text/words.h"

#include <string.h>

static const struct {
	const char *magic;
	const char *name;
} unsupported[] = {
	{ "\x03\x02\x23\x07", "SPIR-V" },
	{ "\x07\x23\x02\x03", "SPIR-V" },
	{ "BC\xc0\xde", "LLVM bitcode" },
	{ "\177ELF", "an ELF file" },
	{ "\x50\xed\x55\xba", "a CUDA fat binary" },
};

static bool open_binary(struct image *image, GBytes *content, const struct device *device,
			struct error *err)
{
	AUTO(binary) binary = binary_unpack(content, err);

	if (!binary)
		return false;
	if (!binary_suits(binary, device)) {
		error_set(err, ENOEXEC, "this binary is for %s (%s)", binary->device,
			  binary->platform);
		for (unsigned i = 0; i < device->all->len; i++) {
			const struct device *other = device->all->pdata[i];

			if (binary_suits(binary, other)) {
				error_append(err, ": %s takes it", other->directory);
				return false;
			}
		}
		error_append(err, ", which is not here: build from source");
		return false;
	}
	*image = (struct image){ IMAGE_NATIVE, g_bytes_ref(binary->native),
				 g_ptr_array_ref(binary->signatures) };
	return true;
}

bool image_open(struct image *image, GBytes *content, const struct device *device,
		struct error *err)
{
	size_t size;
	const char *start = g_bytes_get_data(content, &size), *text = start;

	if (binary_has_magic(content))
		return open_binary(image, content, device, err);
	for (size_t i = 0; i < G_N_ELEMENTS(unsupported); i++)
		if (size >= 4 && !memcmp(text, unsupported[i].magic, 4))
			return fail(err, ENOEXEC, "the image is %s; %s takes %s or its own binary",
				    unsupported[i].name, device->directory,
				    device->backend->language);
	if (!text_skip_mark(&text, &size, err))
		return fail(err, ENOEXEC, "the image is UTF-16 text: save it as UTF-8");
	if (memchr(text, '\0', size))
		return fail(err, ENOEXEC,
			    "the image has NUL bytes, so it is neither UTF-8 source nor a known "
			    "binary");
	if (!(device->info.image_formats & 1U << IMAGE_SOURCE))
		return fail(err, ENOEXEC, "%s has no compiler", device->directory);
	*image = (struct image){ .format = IMAGE_SOURCE,
				 .code = g_bytes_new_from_bytes(content, text - start, size) };
	return true;
}

void image_finish(struct image *image)
{
	g_clear_pointer(&image->code, g_bytes_unref);
	g_clear_pointer(&image->signatures, g_ptr_array_unref);
}
