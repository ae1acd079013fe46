/* CUDA's formats as units. The worker reads them again, once it knows what suits its device. */
#include "format/image/readers.h"

#include "base/units.h"
#include "format/image/cuda.h"

static void list_ptx(struct unit *unit, GBytes *code)
{
	g_autofree char *ptx = bytes_text(code);

	ptx_read(ptx, unit->signatures);
	mangled_refine(unit->signatures);
}

static bool list_cubin(struct unit *unit, GBytes *code, struct error *err)
{
	if (!cubin_read(code, unit->signatures, unit->globals, err))
		return false;
	mangled_refine(unit->signatures);
	return true;
}

void read_ptx(struct description *description, GBytes *file)
{
	list_ptx(unit_add(description, IMAGE_PTX, file), file);
}

bool read_cubin(struct description *description, GBytes *file, struct error *err)
{
	return list_cubin(unit_add(description, IMAGE_CUBIN, file), file, err);
}

/* All entries of a fat binary have the same kernels, so one is unpacked: a cubin if there is one.
 */
static bool read_fatbin(struct description *description, GBytes *fatbin, struct error *err)
{
	g_autoptr(GArray) entries = fatbin_entries(fatbin, err);
	const struct fatbin_entry *chosen = NULL;

	for (unsigned i = 0; entries && i < entries->len; i++)
		if (!chosen ||
		    (chosen->is_ptx && !g_array_index(entries, struct fatbin_entry, i).is_ptx))
			chosen = &g_array_index(entries, struct fatbin_entry, i);
	if (!chosen)
		return entries != NULL;

	g_autoptr(GBytes) code = chosen->is_packed ? unpack_nested(description, chosen->packing,
								   chosen->data, chosen->size, err)
						   : g_bytes_ref(chosen->data);
	struct unit *unit = unit_add(description, IMAGE_FATBIN, fatbin);
	g_free(unit->target);
	unit->target = fatbin_targets(entries);
	if (code && chosen->is_ptx)
		list_ptx(unit, code);
	return code && (chosen->is_ptx || list_cubin(unit, code, err));
}

bool read_fatbins(struct description *description, GBytes *file, struct error *err)
{
	uint64_t word;

	for (uint64_t at = 0, size = g_bytes_get_size(file); at < size;) {
		g_autoptr(GBytes) rest = bytes_slice(file, at, size - at);
		g_autoptr(GBytes) fatbin = fatbin_cut(rest);

		/* A linker pads between them. */
		if (BYTES_READ(rest, 0, word) && !word) {
			at += sizeof(word);
			continue;
		}
		if (!fatbin)
			return fail_damaged(err, "the fat binary");
		if (!read_fatbin(description, fatbin, err))
			return false;
		at += round_up(g_bytes_get_size(fatbin), sizeof(word));
	}
	return true;
}
