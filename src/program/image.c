#include "program/image.h"

#include "text/words.h"

#include <elf.h>
#include <string.h>

static const struct {
	const char *magic;
	const char *name;
} unsupported[] = {
	{ "\x03\x02\x23\x07", "SPIR-V" },
	{ "\x07\x23\x02\x03", "SPIR-V" },
	{ "BC\xc0\xde", "LLVM bitcode" },
	{ ELFMAG, "an ELF file for another machine" },
};

/* Ends the error with the first device that passes the test. */
static void name_taker(const struct device *device,
		       bool (*takes)(const void *what, const struct device *device),
		       const void *what, struct error *err)
{
	for (unsigned i = 0; i < device->all->len; i++) {
		const struct device *other = device->all->pdata[i];

		if (takes(what, other)) {
			error_append(err, ": %s takes it", other->directory);
			return;
		}
	}
	error_append(err, ", which no device here takes");
}

static bool takes_binary(const void *binary, const struct device *device)
{
	return binary_suits(binary, device);
}

static bool takes_format(const void *image, const struct device *device)
{
	return device->info.image_formats & 1U << ((const struct image *)image)->format;
}

static bool takes_language(const void *language, const struct device *device)
{
	return device_builds(device, language);
}

static bool open_binary(struct image *image, GBytes *content, const struct device *device,
			struct error *err)
{
	struct binary *binary = binary_unpack(content, err);

	if (!binary)
		return false;
	*image = (struct image){ IMAGE_NATIVE, g_bytes_ref(binary->native), binary };
	if (binary_suits(binary, device))
		return true;
	error_set(err, ENOEXEC, "this binary is for %s (%s)", binary->device, binary->platform);
	name_taker(device, takes_binary, binary, err);
	return false;
}

static bool is_cubin(const char *data, size_t size)
{
	Elf64_Ehdr header;

	if (size < sizeof(header))
		return false;
	memcpy(&header, data, sizeof(header));
	return !memcmp(header.e_ident, ELFMAG, SELFMAG) && header.e_machine == EM_CUDA;
}

static bool is_ptx(const char *text, size_t size)
{
	g_autoptr(GRegex) start = NULL;

	if (!memmem(text, size, ".target", strlen(".target")))
		return false;
	start = g_regex_new("(?:\\s|//[^\\n]*\\n|/\\*.*?\\*/)*+\\.version\\s",
			    G_REGEX_RAW | G_REGEX_DOTALL | G_REGEX_ANCHORED, 0, NULL);
	return g_regex_match_full(start, text, (gssize)size, 0, 0, NULL, NULL);
}

/* Sets the format, and steps over what is no part of the code. */
static bool recognize(enum image_format *format, const char **data, size_t *size, struct error *err)
{
	*format = is_cubin(*data, *size) ? IMAGE_CUBIN : IMAGE_FATBIN;
	if (*format == IMAGE_CUBIN || (*size >= 4 && !memcmp(*data, "\x50\xed\x55\xba", 4)))
		return true;
	for (size_t i = 0; i < G_N_ELEMENTS(unsupported); i++)
		if (*size >= 4 && !memcmp(*data, unsupported[i].magic, 4))
			return fail(err, ENOEXEC,
				    "the image is %s: see image_formats in info for what it can be",
				    unsupported[i].name);
	if (!text_skip_mark(data, size, err))
		return fail(err, ENOEXEC, "the image is UTF-16 text: save it as UTF-8");

	/* A compiler's library gives PTX with its NUL. */
	while (*size && !(*data)[*size - 1] && is_ptx(*data, *size))
		(*size)--;
	*format = is_ptx(*data, *size) ? IMAGE_PTX : IMAGE_SOURCE;
	return !memchr(*data, '\0', *size) ||
	       fail(err, ENOEXEC,
		    "the image has NUL bytes, so it is neither UTF-8 source nor a known binary");
}

bool image_open(struct image *image, GBytes *content, const struct device *device,
		struct error *err)
{
	size_t size;
	const char *start = g_bytes_get_data(content, &size), *data = start;

	if (binary_has_magic(content))
		return open_binary(image, content, device, err);
	if (!recognize(&image->format, &data, &size, err))
		return false;
	image->code = g_bytes_new_from_bytes(content, data - start, size);
	if (takes_format(image, device))
		return true;
	error_set(err, ENOEXEC, "the image is %s", image_format_names[image->format]);
	name_taker(device, takes_format, image, err);
	return false;
}

static bool has_word(const struct image *image, const char *word)
{
	size_t size;
	const char *text = g_bytes_get_data(image->code, &size);

	return size && memmem(text, size, word, strlen(word));
}

void image_suggest_device(const struct image *image, const struct device *device, struct error *err)
{
	if (image->format != IMAGE_SOURCE || has_word(image, device->backend->telltale))
		return;
	for (unsigned i = 0; i < backend_kind_count; i++) {
		if (has_word(image, backend_kinds[i].telltale)) {
			error_append(err, "; this looks like %s", backend_kinds[i].language);
			name_taker(device, takes_language, backend_kinds[i].language, err);
		}
	}
}

void image_finish(struct image *image)
{
	g_clear_pointer(&image->code, g_bytes_unref);
	g_clear_pointer(&image->binary, binary_unref);
}
