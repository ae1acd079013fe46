/* The words of a command, a descriptor or a line of options. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <string.h>

#define MAX_WORDS 1024

struct words {
	char **list;
	unsigned count;
};

/*
 * Splits `line` in place as a shell would, with quotes, backslashes and "#" comments.
 * `words->list` has room for MAX_WORDS.
 */
bool words_split(char *line, struct words *words, struct error *err);

/*
 * The same for words that are to be expanded; see format/template.h. A brace in single quotes or
 * after a backslash is doubled, and so stays text. The words lie in the result, which the caller
 * frees.
 */
char *words_split_templates(const char *line, struct words *words, struct error *err);

static inline bool is_name_character(char character)
{
	return g_ascii_isalnum(character) || character == '_';
}

static inline struct words words_after(struct words words, unsigned skipped)
{
	return (struct words){ words.list + skipped, words.count - skipped };
}

/* Reads a count that may end in K, M or G. */
bool size_parse(const char *text, size_t length, uint64_t *size, struct error *err);

static inline bool size_parse_word(const char *word, uint64_t *size, struct error *err)
{
	return size_parse(word, strlen(word), size, err);
}

/* Appends a size as size_parse() reads it. */
void size_append(GString *text, uint64_t size);

/* For lines of commands: steps over the byte-order mark of UTF-8, and refuses any other by name. */
bool text_skip_mark(const char **text, size_t *length, struct error *err);

/* A line ends in LF, CR LF or CR. Returns the first of those bytes, or NULL. */
const char *text_line_end(const char *text, const char *end);

/* Calls `take` with the words of each line that has any. An error names the file and the line. */
bool text_each_line(GBytes *content, const char *name,
		    bool (*take)(struct words words, void *data, struct error *err), void *data,
		    struct error *err);

/* Appends `raw` as one line of UTF-8: control characters and stray bytes become \xNN. */
void text_append_escaped(GString *text, const char *raw);

/* The same, in place, for text that keeps its newlines and tabs. */
void text_make_plain(GString *text);
