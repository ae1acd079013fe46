/* Intel's OpenMP container: an ELF file with a section for each image, and notes about them. */
#include "format/image/host_file.h"

#include <string.h>

#define OWNER "INTELONEOMPOFFLOAD"

enum { NOTE_VERSION = 1, NOTE_COUNT, NOTE_IMAGE };
enum { FIELD_INDEX, FIELD_FORMAT, FIELD_COMPILE_OPTIONS, FIELD_LINK_OPTIONS, FIELD_COUNT };

/* The note's fields have NULs between them. The format is told from the content. */
static bool read_image(struct description *description, const struct elf_file *elf,
		       const char *note, size_t size, struct error *err)
{
	g_autoptr(GString) text = g_string_new_len(note, (gssize)size);
	const char *fields[FIELD_COUNT], *next = text->str;

	for (int i = 0; i < FIELD_COUNT; i++) {
		fields[i] = next;
		next = MIN(next + strlen(next) + 1, text->str + text->len);
	}

	g_autofree char *name = g_strconcat("__openmp_offload_spirv_", fields[FIELD_INDEX], NULL);
	const struct section *section = elf_section_named(elf, name);
	if (!section)
		return fail_damaged(err, "the OpenMP container");
	return read_nested(
		description, section->data,
		&(struct label){ NULL, fields[FIELD_COMPILE_OPTIONS], fields[FIELD_LINK_OPTIONS] },
		err);
}

/* Native code has no table of its own: its kernels are those of the portable code beside it. */
static void share_symbols(const struct description *description, unsigned first)
{
	const struct unit *portable = NULL;

	for (unsigned i = first; !portable && i < description->units->len; i++)
		if (((struct unit *)description->units->pdata[i])->format == IMAGE_SPIRV)
			portable = description->units->pdata[i];
	for (unsigned i = first; portable && i < description->units->len; i++) {
		struct unit *unit = description->units->pdata[i];

		if (unit->format == IMAGE_VENDOR) {
			g_ptr_array_unref(unit->signatures);
			unit->signatures = g_ptr_array_ref(portable->signatures);
		}
	}
}

bool read_openmp_container(struct description *description, const struct elf_file *elf,
			   struct error *err)
{
	Elf_Data *notes = elf_getdata(elf_section_named(elf, OPENMP_NOTES)->handle, NULL);
	unsigned first = description->units->len;
	size_t name, value;
	GElf_Nhdr note;

	for (size_t at = 0;
	     notes && notes->d_buf && (at = gelf_getnote(notes, at, &note, &name, &value));) {
		const char *text = (const char *)notes->d_buf + value;

		if (note.n_namesz != sizeof(OWNER) ||
		    memcmp((const char *)notes->d_buf + name, OWNER, sizeof(OWNER)) != 0)
			continue;
		if (note.n_type == NOTE_VERSION &&
		    (note.n_descsz < 2 || memcmp(text, "1.", 2) != 0))
			return fail(err, ENOEXEC,
				    "the OpenMP container has version %.*s, which this xpufs does "
				    "not know",
				    (int)MIN(note.n_descsz, 20), text);
		if (note.n_type == NOTE_IMAGE &&
		    !read_image(description, elf, text, note.n_descsz, err))
			return false;
	}
	share_symbols(description, first);
	return true;
}
