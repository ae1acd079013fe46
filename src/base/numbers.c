/*
 * White space and semicolons part the text into words, and commas part a word into numbers.
 * A word such as "1,5" or "1,000" could also be one number. It is taken as two only if another
 * word can be nothing but a list, and comes by the end of a piece that ends a line. To wait for the
 * end of the text would be too late: a shell's echo and printf never learn how their close went.
 */
#include "base/numbers.h"

#include "base/words.h"

#include <inttypes.h>
#include <string.h>

/* A word any longer is no single number, so it can be cut at a comma. */
#define LONGEST_NUMBER 1200
/* A first piece any shorter is no full buffer, so it is most likely all the text. */
#define SMALLEST_BUFFER 512

struct number_parser {
	enum scalar_type type;
	GString *rest;
	uint64_t line;
	bool started, in_comment, after_return, after_hash;
	bool in_long_word, is_fork;
	bool commas_separate;
	bool line_has_semicolon, line_has_tab;
	bool cell_filled;   /* a number has come since the last separator */
	bool cell_skipped;  /* this line has an empty cell */
	struct error doubt; /* the first word that can be read two ways; code 0 if none */

	char *out;
};

enum { ENDS_WORD = 1, IS_SPECIAL = 2 };

static const unsigned char classes[256] = {
	[' '] = ENDS_WORD,  ['\t'] = ENDS_WORD, ['\n'] = ENDS_WORD,
	['\r'] = ENDS_WORD, ['\f'] = ENDS_WORD, [';'] = ENDS_WORD,
	['#'] = ENDS_WORD,  [','] = IS_SPECIAL, ['"'] = IS_SPECIAL,
};

struct number_parser *number_parser_create(enum scalar_type type)
{
	struct number_parser *parser = g_new0(struct number_parser, 1);

	parser->type = type;
	parser->rest = g_string_new(NULL);
	parser->line = 1;
	return parser;
}

void number_parser_destroy(struct number_parser *parser)
{
	if (!parser)
		return;
	g_string_free(parser->rest, TRUE);
	g_free(parser);
}

static void copy_state(struct number_parser *to, const struct number_parser *from)
{
	GString *rest = g_string_truncate(to->rest, 0);

	*to = *from;
	to->rest = g_string_append_len(rest, from->rest->str, (gssize)from->rest->len);
}

struct number_parser *number_parser_fork(const struct number_parser *parser, bool new_line)
{
	struct number_parser *fork = number_parser_create(parser->type);

	if (!new_line)
		copy_state(fork, parser);
	fork->started |= new_line;
	fork->is_fork = true;
	fork->commas_separate = parser->commas_separate;
	fork->line = 1;
	return fork;
}

void number_parser_join(struct number_parser *parser, const struct number_parser *fork)
{
	uint64_t line = parser->line + fork->line - 1;
	bool commas_separate = parser->commas_separate || fork->commas_separate;

	copy_state(parser, fork);
	parser->is_fork = false;
	parser->line = line;
	parser->commas_separate = commas_separate;
}

static bool is_in_doubt(const struct number_parser *parser)
{
	return parser->doubt.code && !parser->commas_separate;
}

static bool has_no_doubt(const struct number_parser *parser, struct error *err)
{
	if (is_in_doubt(parser))
		*err = parser->doubt;
	return !is_in_doubt(parser);
}

bool number_parser_has_rest(const struct number_parser *parser)
{
	return parser->rest->len > 0 || is_in_doubt(parser);
}

static bool take_number(struct number_parser *parser, const char *text, const char *end,
			struct error *err)
{
	if (parser->cell_skipped)
		return fail(err, EINVAL, "a cell before '%.*s' is empty: fill it in",
			    (int)MIN(end - text, 80), text);
	if (!scalar_parse(parser->type, text, end - text, parser->out, err)) {
		if (memchr(text, '\0', end - text))
			error_set(err, EINVAL, "this is binary data or UTF-16, not UTF-8 text");
		else if (parser->line == 1)
			error_append(err, "%s",
				     g_ascii_isalpha(*text)
					     ? " (remove a heading, or start it with #)"
					     : "");
		return false;
	}
	parser->out += scalar_size(parser->type);
	parser->cell_filled = true;
	return true;
}

static void take_separator(struct number_parser *parser)
{
	parser->cell_skipped |= !parser->cell_filled;
	parser->cell_filled = false;
}

static bool reads_as_one_number(enum scalar_type type, const char *word, size_t length)
{
	static GRegex *decimal_comma, *padded_comma, *grouped;
	static gsize compiled;

	if (g_once_init_enter(&compiled)) {
		decimal_comma =
			g_regex_new("^[-+]?(\\d+|[1-9]\\d?\\d?(\\.\\d{3})+),\\d+([eE][-+]?\\d+)?$",
				    G_REGEX_RAW, 0, NULL);
		padded_comma = g_regex_new("^[-+]?\\d+,0\\d+$", G_REGEX_RAW, 0, NULL);
		grouped = g_regex_new("^[-+]?[1-9]\\d?\\d?(,\\d{3})+(\\.\\d+)?$", G_REGEX_RAW, 0,
				      NULL);
		g_once_init_leave(&compiled, 1);
	}
	/* "1,5" is no integer, but "1,00" is one. No byte has thousands. */
	if (g_regex_match_full(scalar_is_integer(type) ? padded_comma : decimal_comma, word,
			       (gssize)length, 0, 0, NULL, NULL))
		return true;
	return scalar_size(type) > 1 &&
	       g_regex_match_full(grouped, word, (gssize)length, 0, 0, NULL, NULL);
}

static bool fail_two_ways(const char *word, size_t length, struct error *err)
{
	return fail(err, EINVAL,
		    "'%.*s' can be read two ways: write a decimal point for a decimal comma, leave "
		    "out thousands separators, or put a space after a comma between numbers",
		    (int)MIN(length, 80), word);
}

static bool weigh_commas(struct number_parser *parser, const char *word, size_t length,
			 struct error *err)
{
	/* Where something else parts the columns, a comma between digits belongs to a number. */
	bool other_separator = parser->line_has_semicolon || parser->line_has_tab;

	if (parser->commas_separate && !other_separator)
		return true;
	while (length && word[length - 1] == ',')
		length--;
	if (!memchr(word, ',', length))
		return true;
	if (parser->line_has_semicolon)
		return fail_two_ways(word, length, err);
	if (parser->in_long_word || !reads_as_one_number(parser->type, word, length)) {
		parser->commas_separate = true;
		return true;
	}
	if (other_separator)
		return fail_two_ways(word, length, err);
	if (!parser->doubt.code) {
		fail_two_ways(word, length, &parser->doubt);
		error_prefix(&parser->doubt, "line %" PRIu64, parser->line);
	}
	return true;
}

/* Takes a word that has commas or quotes. */
static bool take_list(struct number_parser *parser, const char *word, const char *end,
		      struct error *err)
{
	if (!weigh_commas(parser, word, end - word, err))
		return false;
	while (word < end) {
		const char *close = *word == '"' ? memchr(word + 1, '"', end - word - 1) : NULL;
		const char *from = close ? close : word;
		const char *comma = memchr(from, ',', end - from);
		const char *stop = comma ? comma : end;

		if (close && close + 1 == stop) {
			word++;
			stop--;
			if (memchr(word, ',', stop - word))
				return fail_two_ways(word, stop - word, err);
		}
		if (stop > word && !take_number(parser, word, stop, err))
			return false;
		if (!comma)
			break;
		take_separator(parser);
		word = comma + 1;
	}
	return true;
}

/* Takes the word after a "#". As a comment, a spreadsheet's error would drop its row unseen. */
static bool take_comment_start(const char *word, size_t length, struct error *err)
{
	static const char *const errors[] = { "N/A",  "DIV/0!", "VALUE!", "REF!",  "NAME?",
					      "NUM!", "NULL!",	"SPILL!", "CALC!", "ERROR!" };

	for (size_t i = 0; i < G_N_ELEMENTS(errors); i++)
		if (length >= strlen(errors[i]) && !memcmp(word, errors[i], strlen(errors[i])))
			return fail(err, EINVAL, "'#%s' is a spreadsheet's error, not a number",
				    errors[i]);
	return true;
}

static void take_delimiter(struct number_parser *parser, char delimiter)
{
	parser->after_hash = delimiter == '#' && !parser->in_comment;
	if (delimiter == '\n' || delimiter == '\r') {
		parser->line += !(delimiter == '\n' && parser->after_return);
		parser->in_comment = parser->cell_filled = parser->cell_skipped = false;
		parser->line_has_semicolon = parser->line_has_tab = false;
	} else if (delimiter == '#') {
		parser->in_comment = true;
	} else if (delimiter == ';') {
		take_separator(parser);
	}
	parser->after_return = delimiter == '\r';
}

/* Of a word that the piece cuts off, takes what it must and keeps the rest for later. */
static bool keep_rest(struct number_parser *parser, const char *word, const char *end,
		      struct error *err)
{
	if (end - word > LONGEST_NUMBER) {
		const char *comma = memrchr(word, ',', end - word);

		if (!comma || end - comma > LONGEST_NUMBER)
			return fail(err, EINVAL, "'%.40s...' is not a number",
				    comma ? comma + 1 : word);
		parser->in_long_word = true;
		if (!take_list(parser, word, comma + 1, err))
			return false;
		word = comma + 1;
	}
	g_string_append_len(parser->rest, word, end - word);
	return true;
}

/* Takes a run of plain numbers, each with one plain delimiter after it. Returns where that ends. */
static const char *take_usual(struct number_parser *parser, const char *text, const char *end)
{
	size_t size = scalar_size(parser->type);

	while (text < end && !parser->in_comment && !parser->cell_skipped) {
		const char *stop = scalar_parse_usual(parser->type, text, end, parser->out);

		if (!stop || stop == end || !(*stop == '\n' || *stop == '\r' || *stop == ' '))
			break;
		parser->out += size;
		parser->cell_filled = true;
		parser->after_return = parser->in_long_word = false;
		take_delimiter(parser, *stop);
		text = stop + 1;
	}
	return text;
}

static bool take_text(struct number_parser *parser, const char *text, const char *end, bool last,
		      struct error *err)
{
	while (text < end) {
		const char *word = take_usual(parser, text, end);
		unsigned seen = 0;

		text = word;
		while (text < end && classes[(unsigned char)*text] != ENDS_WORD)
			seen |= classes[(unsigned char)*text++];
		if (text < end) {
			parser->line_has_semicolon |= *text == ';';
			parser->line_has_tab |=
				*text == '\t' && (text > word || parser->cell_filled);
		}
		if (text > word) {
			parser->after_return = false;
			if (text == end && !last &&
			    (!parser->in_comment ||
			     (parser->after_hash && text - word < LONGEST_NUMBER)))
				return keep_rest(parser, word, end, err);
			if (parser->after_hash && !take_comment_start(word, text - word, err))
				return false;
			parser->after_hash = false;
			if (!parser->in_comment &&
			    !(seen ? take_list : take_number)(parser, word, text, err))
				return false;
		}
		parser->in_long_word = false;
		if (text < end)
			take_delimiter(parser, *text++);
	}
	return true;
}

bool number_parser_feed(struct number_parser *parser, const char *text, size_t length, bool last,
			GByteArray *values, struct error *err)
{
	g_autoptr(GString) joined = NULL;

	if (parser->rest->len) {
		joined = g_string_append_len(parser->rest, text, (gssize)length);
		parser->rest = g_string_new(NULL);
		text = joined->str;
		length = joined->len;
	}
	/* It may be the start of a byte-order mark. */
	if (!parser->started && length && length < 3 && !last && (unsigned char)*text >= 0xef &&
	    (unsigned char)text[length - 1] >= 0x80) {
		g_string_append_len(parser->rest, text, (gssize)length);
		return true;
	}
	if (!parser->started && !text_skip_mark(&text, &length, err))
		return false;
	if (!length)
		return !last || has_no_doubt(parser, err);

	/* A fork cannot name the line of its doubt, so it does not pass one on. */
	bool more_follows = !last && !parser->is_fork && text[length - 1] != '\n' &&
			    (parser->started || length >= SMALLEST_BUFFER);
	parser->started = true;

	size_t filled = values->len;
	g_byte_array_set_size(values, filled + (length / 2 + 2) * scalar_size(parser->type));
	parser->out = (char *)values->data + filled;

	bool taken = take_text(parser, text, text + length, last, err);
	g_byte_array_set_size(values, parser->out - (char *)values->data);
	if (!taken)
		return fail_within(err, "line %" PRIu64, parser->line);
	return more_follows || has_no_doubt(parser, err);
}

void numbers_format(enum scalar_type type, const void *values, size_t count, GString *text)
{
	size_t filled = text->len, size = scalar_size(type);

	g_string_set_size(text, filled + count * (SCALAR_TEXT_MAX + 1));

	char *out = text->str + filled;
	for (size_t i = 0; i < count; i++) {
		out = scalar_format(type, (const char *)values + i * size, out);
		*out++ = '\n';
	}
	g_string_truncate(text, out - text->str);
}
