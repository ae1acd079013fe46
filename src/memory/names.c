#include "memory/names.h"

#include "text/words.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

bool name_is_view(const char *name, size_t *length, enum scalar_type *type)
{
	const char *at = strrchr(name, '@');

	if (!at || at == name || !scalar_type_from_name(at + 1, strlen(at + 1), type))
		return false;
	*length = at - name;
	return true;
}

struct buffer *buffer_find(struct context *context, const char *path, size_t length,
			   struct error *err)
{
	struct entry *entry = entry_find(context->buffers, path, length);
	int shown = (int)MIN(length, 200);

	if (entry && entry->kind == ENTRY_BUFFER)
		return entry->object;
	if (entry)
		error_set(err, EINVAL, "'%.*s' is a directory, not a buffer", shown, path);
	else
		error_set(err, ENOENT, "there is no buffer '%.*s'%s", shown, path,
			  *path == '/' || g_str_has_prefix(path, "buffers/")
				  ? ": give its path inside buffers/"
				  : "");
	return NULL;
}

bool name_suits_buffer(const struct entry *folder, const char *name, struct error *err)
{
	const struct entry *taken = entry_child(folder, name);
	enum scalar_type type;
	size_t length;

	if (strlen(name) > NAME_MAX)
		return fail(err, E2BIG, "a name may have at most %d bytes", NAME_MAX);
	if (!*name || !strcmp(name, ".") || !strcmp(name, "..") || (taken && taken->children))
		return fail(err, EINVAL, "'%s' is a directory, not a buffer", name);
	if (name_is_view(name, &length, &type))
		return fail(err, EINVAL, "'%s' is the name of a text view: leave out @%s", name,
			    scalar_name(type));
	return true;
}

struct entry *buffer_find_folder(struct context *context, const char *path, const char **name,
				 struct error *err)
{
	const char *slash = strrchr(path, '/');
	size_t length = slash ? slash - path : 0;
	struct entry *folder = entry_find(context->buffers, path, length);

	*name = slash ? slash + 1 : path;
	if (!folder || !folder->children) {
		error_set(err, ENOENT, "there is no directory '%.*s' for buffers",
			  (int)MIN(length, 200), path);
		return NULL;
	}
	return name_suits_buffer(folder, *name, err) ? folder : NULL;
}

static void append_buffer(struct entry *entry, void *text)
{
	const struct buffer *buffer = entry->object;
	const struct storage *storage = buffer->contents.storage;
	g_autofree char *path = entry_path(entry, buffer->context->buffers);
	char address[24] = "-";

	if (buffer_is_lost(buffer))
		g_strlcpy(address, "lost", sizeof(address));
	else if (buffer->contents.size && storage->address)
		g_snprintf(address, sizeof(address), "0x%" PRIx64, storage->address);
	g_string_append_printf(text, "%14" PRIu64 " %18s  ", buffer->contents.size, address);
	text_append_escaped(text, path);
	g_string_append_c(text, '\n');
}

void context_append_memory(GString *text, const struct context *context)
{
	const struct engine *engine = context_live_engine(context);
	struct pool_figures figures =
		engine ? pool_figures(engine->pool) : (struct pool_figures){ 0 };

	g_string_append_printf(text,
			       "kind: %s\nlive: %" PRIu64 "\ncached: %" PRIu64 "\npeak: %" PRIu64
			       "\nallocations: %" PRIu64 "\nhit_rate: %.1f%%\n",
			       memory_model_names[context->settings.memory], figures.live,
			       figures.cached, figures.peak, figures.requests,
			       100.0 * (double)figures.hits / (double)MAX(figures.requests, 1));
	g_string_append_printf(text, "\n%14s %18s  %s\n", "size", "address", "buffer");
	entry_walk(context->buffers, append_buffer, text);
}
