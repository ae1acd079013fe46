#include "model.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

struct model model;
struct model_totals *model_totals;

void model_totals_init(void)
{
	model_totals = shared_with_clients(sizeof(*model_totals));
}

void model_totals_print(void)
{
	printf("%" PRIu64 " operations by %d at once; %" PRIu64
	       " MiB compared, with no wrong byte\n",
	       model_totals->steps, options.clients, model_totals->compared_bytes / MIB);
}

static void side_init(struct side *side, int context)
{
	static const char *const folders[NAME_COUNT] = { "buffers", "buffers", "buffers", "buffers",
							 "buffers", "host",    "host",	  "host",
							 "shared",  "shared" };
	g_autoptr(GString) settings = file_read(context, "settings", SIZE_MAX);

	*side = (struct side){ context, 1, .files = g_ptr_array_new() };
	if (strstr(settings->str, "memory cl_mem\n"))
		side->alignment = file_number(context, "info", "\nalignment:");
	for (unsigned i = 0; i < SLOT_COUNT; i++)
		side->slots[i].side = side;
	for (unsigned i = 0; i < NAME_COUNT; i++) {
		struct slot *slot = &side->slots[i];
		const char *folder = slot->folder = folders[i];

		if (!i || folder != folders[i - 1])
			must(mkdirat(context, text_of("%s/c%u", folder, model.client), 0755));
		slot->path = g_strdup_printf("%s/c%u%c%c", folder, model.client, i % 2 ? '/' : '-',
					     'a' + i);
		slot->word = slot->path + (folder == folders[0] ? strlen("buffers/") : 0);
	}
	side->ctl = file_open(context, "ctl", O_WRONLY);
	side->kernel = file_open(context, "programs/stress/kernels/mix", O_WRONLY);
	for (unsigned i = 0; i < QUEUE_COUNT; i++)
		side->queues[i] = file_open(context, text_of("queues/c%u-%u", model.client, i),
					    O_WRONLY | O_CREAT);
}

void model_init(unsigned client, const int contexts[SIDE_COUNT], size_t largest)
{
	model = (struct model){ client, largest };
	for (unsigned i = 0; i < SIDE_COUNT; i++)
		side_init(&model.sides[i], contexts[i]);
}

void model_finish(void)
{
	for (struct side *side = model.sides; side < model.sides + SIDE_COUNT; side++) {
		side_drain(side);
		for (struct slot *slot = side->slots; slot < side->slots + SLOT_COUNT; slot++) {
			if (slot->buffer.bytes)
				slot_check(slot);
			if (slot->path && slot->buffer.bytes)
				must(unlinkat(side->context, slot->path, 0));
			if (slot->path)
				must_fail(ENOENT, faccessat(side->context, slot->path, F_OK, 0));
		}
	}
}

void side_drain(struct side *side)
{
	note("fsync the queues of side %td", side - model.sides);
	for (unsigned i = 0; side->has_queued && i < QUEUE_COUNT; i++)
		must(fsync(side->queues[i]));
	side->has_queued = false;
	while (side->files->len) {
		g_autofree struct outside_file *file = g_ptr_array_steal_index(side->files, 0);
		g_autoptr(GString) actual = file_read(AT_FDCWD, file->path, SIZE_MAX);

		require_same(file->path, 0, actual->str, actual->len,
			     g_bytes_get_data(file->bytes, NULL), g_bytes_get_size(file->bytes));
		must(unlink(file->path));
		g_bytes_unref(file->bytes);
		g_free(file->path);
	}
}

size_t any_size(void)
{
	unsigned bits = one_in(150) ? 21 + below(3) : one_in(12) ? 15 + below(6) : 2 + below(13);
	size_t limit = MIN((size_t)1 << bits, model.largest);

	/* Pages, stages and size classes end at powers of two. */
	size_t size = one_in(4) ? limit - 1 + below(3) : below(limit);
	return MIN(size, model.largest);
}

struct side *any_side(void)
{
	return &model.sides[one_in(4)];
}

struct slot *any_name(struct side *side)
{
	return &side->slots[below(NAME_COUNT)];
}

struct slot *any_buffer(struct side *side, bool needs_name)
{
	for (unsigned tries = 0; tries < 4; tries++) {
		struct slot *slot = needs_name ? any_name(side) : &ANY_OF(side->slots);

		if (slot->buffer.bytes)
			return slot;
	}
	return NULL;
}

struct range any_range(struct slot *slot, size_t alignment)
{
	size_t offset = one_in(3) ? 0 : below(slot_size(slot)) / alignment * alignment;
	size_t rest = slot_size(slot) - offset, size = one_in(4) ? rest : any_size();

	return (struct range){ slot, offset, MIN(size, rest) };
}

const char *slot_title(const struct slot *slot)
{
	return text_of("%td:%s (%zu bytes)", slot->side - model.sides,
		       slot->path ? slot->path : "removed", slot_size(slot));
}

int slot_fd(struct slot *slot)
{
	if (!slot->buffer.fd)
		slot->buffer.fd = file_open(slot->side->context, slot->path,
					    O_RDWR | (slot->buffer.bytes ? 0 : O_CREAT | O_EXCL));
	return slot->buffer.fd;
}

void slot_resize(struct slot *slot, size_t size)
{
	size_t before = slot_size(slot);

	if (!slot->buffer.bytes)
		slot->buffer.bytes = g_byte_array_sized_new(1);
	g_byte_array_set_size(slot->buffer.bytes, size);
	if (size > before)
		memset(slot->buffer.bytes->data + before, 0, size - before);
}

void slot_store(struct slot *slot, size_t offset, const void *data, size_t size)
{
	slot_resize(slot, MAX(slot_size(slot), size ? offset + size : 0));
	if (size)
		memmove(slot->buffer.bytes->data + offset, data, size);
}

static void buffer_finish(struct buffer *buffer)
{
	if (buffer->fd)
		must(close(buffer->fd));
	if (buffer->mapped)
		must(munmap(buffer->mapped, buffer->mapped_size));
	if (buffer->bytes)
		g_byte_array_unref(buffer->bytes);
}

void slot_vacate(struct slot *slot)
{
	struct buffer *removed = &slot->side->slots[NAME_COUNT].buffer;

	if (slot->buffer.fd && one_in(4)) {
		buffer_finish(removed);
		*removed = slot->buffer;
	} else {
		buffer_finish(&slot->buffer);
	}
	slot->buffer = (struct buffer){ 0 };
}

void require_same(const char *what, size_t offset, const void *actual, size_t actual_size,
		  const void *expected, size_t size)
{
	const uint8_t *found = actual, *wanted = expected;
	size_t first = 0, count = 0;

	require(actual_size == size, "%s gave %zu bytes from offset %zu, not %zu", what,
		actual_size, offset, size);
	model_totals->compared_bytes += size;
	if (!size || !memcmp(actual, expected, size))
		return;
	for (size_t i = 0; i < size; i++)
		if (found[i] != wanted[i] && !count++)
			first = i;
	give_up("wrong byte at offset %zu of %s: 0x%02x, not 0x%02x; %zu of %zu differ",
		offset + first, what, found[first], wanted[first], count, size);
}

void range_check(struct range range)
{
	static uint8_t actual[NOISE_SIZE + 1];
	size_t rest = slot_size(range.slot) - MIN(range.offset, slot_size(range.slot));
	const char *title = slot_title(range.slot);

	note("read %zu at %zu of %s", range.size, range.offset, title);

	size_t size = must(pread(slot_fd(range.slot), actual, range.size, (off_t)range.offset));
	require_same(title, range.offset, actual, size, rest ? range_bytes(range) : NULL,
		     MIN(range.size, rest));
}

void slot_check(struct slot *slot)
{
	struct stat status;

	range_check((struct range){ slot, 0, slot_size(slot) + 1 });
	must(fstat(slot_fd(slot), &status));
	require((size_t)status.st_size == slot_size(slot), "%s reports a size of %jd",
		slot_title(slot), (intmax_t)status.st_size);
}

void slot_check_sometimes(struct slot *slot)
{
	if (slot->buffer.bytes && !one_in(3))
		slot_check(slot);
}
