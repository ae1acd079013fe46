#include "format/json.h"

#include "base/words.h"

json_t *json_from_text(const char *raw)
{
	g_autoptr(GString) line = g_string_new(NULL);

	text_append_escaped(line, raw);
	return json_stringn(line->str, line->len);
}

static int append_piece(const char *piece, size_t size, void *text)
{
	g_string_append_len(text, piece, (gssize)size);
	return 0;
}

void text_append_json(GString *text, json_t *value)
{
	json_dump_callback(value, append_piece, text, JSON_ENCODE_ANY);
	json_decref(value);
}
