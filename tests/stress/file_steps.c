/* Steps that treat buffers as ordinary files. */
#include "model.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* Inside the buffer, at its end or past it, and within the largest size. */
static struct range any_target(struct slot *slot, size_t size)
{
	size_t offset = one_in(4)   ? slot_size(slot)
			: one_in(8) ? any_size()
				    : below(slot_size(slot));

	return (struct range){ slot, MIN(offset, model.largest - size), size };
}

/* A buffer, or a name that may have none yet. */
static struct slot *any_to_write(void)
{
	struct side *side = any_side();
	struct slot *slot = &ANY_OF(side->slots);

	return slot->path || slot->buffer.bytes ? slot : any_name(side);
}

bool step_write(void)
{
	struct slot *slot = any_to_write();
	struct range to = any_target(slot, any_size());
	const uint8_t *data = noise(to.size);

	note("write %zu at %zu of %s", to.size, to.offset, slot_title(slot));
	require(must(pwrite(slot_fd(slot), data, to.size, (off_t)to.offset)) == (ssize_t)to.size,
		"the write fell short");
	slot_store(slot, to.offset, data, to.size);
	return true;
}

bool step_read(void)
{
	struct slot *slot = any_buffer(any_side(), false);

	if (slot && one_in(8))
		slot_check(slot);
	else if (slot)
		range_check(one_in(8) ? any_target(slot, any_size()) : any_range(slot, 1));
	return slot != NULL;
}

/* Reads in sequence, so that the server reads ahead, while other steps may change the buffer. */
bool step_stream(void)
{
	struct slot *slot = any_buffer(any_side(), false);
	size_t size = (4 + below(252)) * KIB;

	if (!slot)
		return false;
	for (size_t offset = 0; offset < slot_size(slot); offset += size) {
		range_check((struct range){ slot, offset, size });
		if (one_in(4))
			(void)(one_in(2) ? step_commands() : step_write());
	}
	return true;
}

bool step_append(void)
{
	struct slot *slot = any_buffer(any_side(), false);
	size_t size = any_size();

	if (!slot || slot_size(slot) + size > model.largest)
		return false;

	const uint8_t *data = noise(size);
	note("append %zu to %s", size, slot_title(slot));
	must(fcntl(slot_fd(slot), F_SETFL, O_APPEND));
	file_write(slot_fd(slot), data, size);
	must(fcntl(slot_fd(slot), F_SETFL, 0));
	slot_store(slot, slot_size(slot), data, size);
	return true;
}

bool step_replace(void)
{
	struct slot *slot = any_name(any_side());
	size_t size = any_size();
	const uint8_t *data = noise(size);

	slot_check_sometimes(slot);
	note("open with O_TRUNC, and write %zu to %s", size, slot_title(slot));
	file_replace(slot->side->context, slot->path, data, size);
	slot_resize(slot, 0);
	slot_store(slot, 0, data, size);
	return true;
}

bool step_truncate(void)
{
	struct slot *slot = any_to_write();
	size_t size = one_in(3) ? below(slot_size(slot)) : any_size();

	note("truncate %s to %zu", slot_title(slot), size);
	must(ftruncate(slot_fd(slot), (off_t)size));
	slot_resize(slot, size);
	return true;
}

bool step_fallocate(void)
{
	struct slot *slot = any_to_write();
	struct range to = any_target(slot, any_size());
	int mode = one_in(3) ? FALLOC_FL_KEEP_SIZE : 0;

	if (!to.size)
		return false;
	note("fallocate %zu at %zu of %s, mode %d", to.size, to.offset, slot_title(slot), mode);
	must(fallocate(slot_fd(slot), mode, (off_t)to.offset, (off_t)to.size));
	slot_resize(slot, MAX(slot_size(slot), mode ? 0 : to.offset + to.size));
	return true;
}

bool step_copy_range(void)
{
	struct slot *source = any_buffer(any_side(), false), *target = any_to_write();

	if (!source)
		return false;

	struct range from = any_range(source, 1), to = any_target(target, from.size);
	if (source == target && to.offset < from.offset + from.size &&
	    from.offset < to.offset + to.size)
		return false;
	note("copy_file_range %zu at %zu of %s to %zu of %s", from.size, from.offset,
	     slot_title(source), to.offset, slot_title(target));

	/* As cp does. Linux cuts the copy to the size that it last saw, and asks for none. */
	must(fstat(slot_fd(source), &(struct stat){ 0 }));

	int fd = slot_fd(target);
	off_t in = (off_t)from.offset, out = (off_t)to.offset;
	for (size_t left = from.size, copied; left; left -= copied) {
		copied = must(copy_file_range(slot_fd(source), &in, fd, &out, left, 0));
		require(copied, "the copy ended %zu bytes early", left);
	}

	g_autofree void *bytes = g_memdup2(range_bytes(from), from.size);
	slot_store(target, to.offset, bytes, to.size);
	return true;
}

bool step_rename(void)
{
	struct side *side = any_side();
	struct slot *from = any_buffer(side, true), *to = any_name(side);

	if (!from || from == to || from->folder != to->folder)
		return false;
	slot_check_sometimes(to);
	note("rename %s to %s", slot_title(from), slot_title(to));
	must(renameat(side->context, from->path, side->context, to->path));
	slot_vacate(to);
	to->buffer = from->buffer;
	from->buffer = (struct buffer){ 0 };
	return true;
}

bool step_remove(void)
{
	struct slot *slot = any_buffer(any_side(), true);

	if (!slot)
		return false;
	slot_check_sometimes(slot);
	note("remove %s", slot_title(slot));
	must(unlinkat(slot->side->context, slot->path, 0));
	slot_vacate(slot);
	return true;
}

bool step_reopen(void)
{
	struct slot *slot = any_buffer(any_side(), true);

	if (!slot || !slot->buffer.fd)
		return false;
	note("close %s", slot_title(slot));
	if (one_in(2))
		must(fsync(slot->buffer.fd));
	must(close(slot->buffer.fd));
	slot->buffer.fd = 0;
	return true;
}

static void map_afresh(struct slot *slot)
{
	struct buffer *buffer = &slot->buffer;
	int fd = file_open(slot->side->context, text_of("map%s", strchr(slot->path, '/')), O_RDWR);

	if (buffer->mapped)
		must(munmap(buffer->mapped, buffer->mapped_size));
	buffer->mapped_size = must(lseek(fd, 0, SEEK_END));
	require(buffer->mapped_size >= slot_size(slot), "the link's file has only %zu bytes",
		buffer->mapped_size);
	buffer->mapped = mmap(NULL, buffer->mapped_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	require(buffer->mapped != MAP_FAILED, "mmap: %s", g_strerror(errno));
	must(close(fd));
}

/* The mapping is kept, so it must follow its buffer through all other steps. */
bool step_map(void)
{
	static const uint8_t zeros[4 * KIB];
	struct slot *slot = any_buffer(any_side(), true);

	if (!slot || strcmp(slot->folder, "host") != 0 || !slot_size(slot))
		return false;

	const struct buffer *buffer = &slot->buffer;
	const char *title = text_of("the mapping of %s", slot_title(slot));
	struct range seen = any_range(slot, 1), stored = any_range(slot, 1);
	side_drain(slot->side);
	note("check %zu at %zu, and store %zu at %zu of %s", seen.size, seen.offset, stored.size,
	     stored.offset, title);
	if (buffer->mapped_size < slot_size(slot))
		map_afresh(slot);

	size_t past_end = MIN(buffer->mapped_size - slot_size(slot), sizeof(zeros));
	require_same(title, seen.offset, buffer->mapped + seen.offset, seen.size, range_bytes(seen),
		     seen.size);
	require_same(title, slot_size(slot), buffer->mapped + slot_size(slot), past_end, zeros,
		     past_end);
	memcpy(range_bytes(stored), noise(stored.size), stored.size);
	memcpy(buffer->mapped + stored.offset, range_bytes(stored), stored.size);
	return true;
}
