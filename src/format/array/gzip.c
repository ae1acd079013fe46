/* gzip, around any format. */
#include "base/library.h"
#include "format/array/deflate.h"
#include "format/array/unpacked.h"

#include <isa-l/igzip_lib.h>
#include <string.h>
#include <zlib.h>

#define ISAL_FUNCTIONS(F) F(isal_inflate_init) F(isal_inflate)
DEFINE_LIBRARY(isal, ISAL_FUNCTIONS, "libisal.so.2")

#define PIECE (512 * KIB)
#define PIECES 32

/* Deflate, with no name and no time, from Unix. */
static const uint8_t header[] = { 0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3 };

struct packer {
	struct sink sink, *target;
	GByteArray *waiting;
	struct deflated pieces[PIECES];
	uint32_t checksums[PIECES];
	uint32_t checksum, size; /* of all so far, as the file's end has them */
};

static bool recognise_gzip(const uint8_t *head, size_t size)
{
	return size > 3 && !memcmp(head, header, 3) && head[3] < 0x20;
}

static bool unpack_member(const uint8_t **next, const uint8_t *end, struct unpacked *unpacked,
			  struct error *err)
{
	g_autofree struct inflate_state *state = g_new(struct inflate_state, 1);

	isal.isal_inflate_init(state);
	state->crc_flag = ISAL_GZIP;
	while (state->block_state != ISAL_BLOCK_FINISH) {
		if (!unpacked_make_room(unpacked, err))
			return false;
		state->next_in = (uint8_t *)*next;
		state->avail_in = MIN((size_t)(end - *next), GIB);
		state->next_out = unpacked->data + unpacked->size;
		state->avail_out = unpacked->capacity - unpacked->size;
		if (isal.isal_inflate(state) < 0)
			return fail(err, EINVAL, "its gzip data is damaged");
		*next = state->next_in;
		unpacked->size = state->next_out - unpacked->data;
		if (state->block_state != ISAL_BLOCK_FINISH && state->avail_out && *next == end)
			return fail(err, EINVAL, "it is cut short");
	}
	return true;
}

/* Several files may have been joined, and a tape's block filled up with zeros. */
static bool unpack_gzip(struct array_file *file, const struct source *source,
			struct source *content, struct error *err)
{
	g_autoptr(GBytes) packed = isal_load(err) ? array_file_whole(file, source, err) : NULL;
	struct unpacked unpacked = { file };
	bool is_whole = true;

	if (!packed)
		return false;
	for (const uint8_t *next = g_bytes_get_data(packed, NULL), *end = next + source->size;
	     is_whole && next < end;) {
		is_whole = unpack_member(&next, end, &unpacked, err);
		while (next < end && !*next)
			next++;
	}
	return unpacked_finish(&unpacked, is_whole, content);
}

static size_t piece_size(const struct packer *packer, size_t index)
{
	return MIN(packer->waiting->len - index * PIECE, PIECE);
}

static bool pack_piece(void *data, size_t index, struct error *err)
{
	struct packer *packer = data;
	const uint8_t *start = packer->waiting->data + index * PIECE;

	packer->checksums[index] = crc32_z(0, start, piece_size(packer, index));
	return deflate_piece(start, piece_size(packer, index), &packer->pieces[index], err);
}

static bool write_waiting(struct packer *packer, struct error *err)
{
	size_t count = divide_up(packer->waiting->len, PIECE);
	bool written = run_in_parallel(count, pack_piece, packer, err);

	for (size_t i = 0; i < count; i++) {
		struct deflated *piece = &packer->pieces[i];

		written = written && sink_write(packer->target, piece->data, piece->size, err);
		packer->checksum = crc32_combine(packer->checksum, packer->checksums[i],
						 (z_off_t)piece_size(packer, i));
		g_clear_pointer(&piece->data, g_free);
	}
	packer->size += packer->waiting->len;
	g_byte_array_set_size(packer->waiting, 0);
	return written;
}

static bool write_gzip(struct sink *sink, const void *data, size_t size, struct error *err)
{
	struct packer *packer = (struct packer *)sink;

	for (size_t done = 0, part; done < size; done += part) {
		part = MIN(size - done, PIECES * PIECE - packer->waiting->len);
		g_byte_array_append(packer->waiting, (const uint8_t *)data + done, part);
		if (packer->waiting->len == PIECES * PIECE && !write_waiting(packer, err))
			return false;
	}
	return true;
}

static bool close_gzip(struct sink *sink, bool is_whole, struct error *err)
{
	g_autofree struct packer *packer = (struct packer *)sink;
	bool closed = !is_whole ||
		      (write_waiting(packer, err) &&
		       sink_write(packer->target, DEFLATE_END, DEFLATE_END_SIZE, err) &&
		       sink_write(packer->target, (uint32_t[]){ packer->checksum, packer->size },
				  2 * sizeof(uint32_t), err));

	g_byte_array_unref(packer->waiting);
	return closed;
}

static struct sink *pack_gzip(struct sink *target, struct error *err)
{
	if (!sink_write(target, header, sizeof(header), err))
		return NULL;

	struct packer packer = { { write_gzip, close_gzip }, target, g_byte_array_new() };
	return g_memdup2(&packer, sizeof(packer));
}

const struct array_format gzip_format = {
	.name = "gzip",
	.description = "gzip",
	.suffixes = ".gz",
	.recognise = recognise_gzip,
	.unpack = unpack_gzip,
	.pack = pack_gzip,
};
