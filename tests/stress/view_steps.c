/* Steps that use buffers as text. */
#include "model.h"

/* Text is slow, so most views cover no more than this. */
#define USUAL_BYTES (2 * KIB)

struct view {
	unsigned width;
	bool is_signed;
};

/* One that a buffer of this size holds whole values of. */
static struct view any_view(size_t size)
{
	unsigned width = 1U << below(4);

	while (size % width)
		width /= 2;
	return (struct view){ width, one_in(2) };
}

static const char *view_path(const struct slot *slot, struct view view)
{
	return text_of("%s@%c%u", slot->path, view.is_signed ? 'i' : 'u', 8 * view.width);
}

static GString *as_text(struct view view, const uint8_t *bytes, size_t size, char separator)
{
	GString *text = g_string_new(NULL);
	unsigned spare_bits = 64 - 8 * view.width;
	char number[24];

	for (size_t offset = 0; offset < size; offset += view.width) {
		uint64_t value = 0;

		memcpy(&value, bytes + offset, view.width);
		if (view.is_signed)
			g_snprintf(number, sizeof(number), "%" PRId64 "%c",
				   (int64_t)(value << spare_bits) >> spare_bits, separator);
		else
			g_snprintf(number, sizeof(number), "%" PRIu64 "%c", value, separator);
		g_string_append(text, number);
	}
	return text;
}

static size_t affordable(size_t size)
{
	return one_in(20) ? size : MIN(size, USUAL_BYTES);
}

bool step_read_view(void)
{
	struct slot *slot = any_buffer(any_side(), true);

	if (!slot)
		return false;

	struct view view = any_view(slot_size(slot));
	size_t size = affordable(slot_size(slot));
	bool whole = size == slot_size(slot);
	const char *path = view_path(slot, view);
	note("read %zu bytes of %s as %s", size, slot_title(slot), path);

	g_autoptr(GString) expected = as_text(view, slot->buffer.bytes->data, size, '\n');
	g_autoptr(GString) text = file_read(slot->side->context, path, expected->len + whole);
	require_same(path, 0, text->str, whole ? text->len : MIN(text->len, expected->len),
		     expected->str, expected->len);
	return true;
}

/* The text comes in two pieces, cut anywhere. A word after it must undo both. */
bool step_write_view(void)
{
	struct slot *slot = any_name(any_side());
	bool extends = one_in(2), spoiled = one_in(6);
	size_t kept = extends ? slot_size(slot) : 0, size = affordable(any_size());
	struct view view = any_view(kept);

	size -= size % view.width;
	if (kept + size > model.largest)
		return false;
	if (!extends)
		slot_check_sometimes(slot);

	const uint8_t *bytes = noise(size);
	g_autoptr(GString) text = as_text(view, bytes, size, one_in(4) ? ' ' : '\n');
	const char *path = view_path(slot, view);
	if (one_in(4) && text->len)
		g_string_truncate(text, text->len - 1); /* closing ends the last number */
	note("write %zu bytes as text%s to %s with %s %s", size, spoiled ? ", then a word," : "",
	     slot_title(slot), extends ? ">>" : ">", path);

	int fd = file_open(slot->side->context, path,
			   O_WRONLY | O_CREAT | (extends ? O_APPEND : O_TRUNC));
	size_t cut = below(text->len);
	file_write(fd, text->str, cut);
	file_write(fd, text->str + cut, text->len - cut);
	if (spoiled)
		must_fail(EINVAL, lines_write(fd, " word\n"));
	must(close(fd));
	if (!spoiled) {
		slot_resize(slot, kept);
		slot_store(slot, kept, bytes, size);
	}
	return true;
}
