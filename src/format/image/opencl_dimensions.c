/*
 * Which kernels of OpenCL C source are one-dimensional. No preprocessor runs, so this errs towards
 * too much: every branch of a condition counts, and every kernel is taken to run all the code that
 * is neither a macro nor a kernel's body. Those count where their names are mentioned.
 */
#include "format/image/dimensions.h"

#include "format/image/bytes.h"
#include "format/image/syntax.h"

#include <string.h>

/* There is one for each distinct token. */
struct word {
	const char *text;
	bool is_kernel, is_macro;
	unsigned questions; /* of its definitions */
	GPtrArray *users;   /* the words whose definitions mention it; NULL if there are none */
};

struct scan {
	GHashTable *words;
	GPtrArray *code;     /* the tokens of all texts, without directives */
	struct word *shared; /* stands for the code that every kernel may run */
	int depth;	     /* of braces */
	GArray *depths;	     /* at the start of each open #if */
	bool has_odd_braces; /* so that the end of a kernel's body cannot be found */
};

static void word_destroy(void *data)
{
	struct word *word = data;

	g_clear_pointer(&word->users, g_ptr_array_unref);
	g_free(word);
}

static struct word *intern(struct scan *scan, const char *text, size_t length)
{
	g_autofree char *key = g_strndup(text, length);
	struct word *word = g_hash_table_lookup(scan->words, key);

	if (!word) {
		word = g_new0(struct word, 1);
		word->text = key;
		g_hash_table_insert(scan->words, g_steal_pointer(&key), word);
	}
	return word;
}

static bool is_in_identifier(char character)
{
	return g_ascii_isalnum(character) || character == '_' || character == '$';
}

static GPtrArray *split_tokens(struct scan *scan, const char *line, const char *end)
{
	GPtrArray *tokens = g_ptr_array_new();

	for (const char *stop; line < end; line = stop) {
		stop = line + (line[0] == '#' && line[1] == '#' ? 2 : 1);
		while (is_in_identifier(*line) && is_in_identifier(*stop))
			stop++;
		if (!g_ascii_isspace(*line))
			g_ptr_array_add(tokens, intern(scan, line, stop - line));
	}
	return tokens;
}

static const char *text_at(const GPtrArray *tokens, unsigned index)
{
	return index < tokens->len ? ((struct word *)tokens->pdata[index])->text : "";
}

static bool is_at(const GPtrArray *tokens, unsigned index, const char *text)
{
	return !strcmp(text_at(tokens, index), text);
}

/* These reach the ids by other ways than OpenCL C's own functions. */
static bool is_back_door(const char *name)
{
	static const char *const starts[] = { "__asm",	     "_Z",	     "__spirv",
					      "__nvvm_read", "__builtin_IB", "__builtin_amdgcn",
					      "__ockl_get" };

	for (size_t i = 0; *name == '_' && i < G_N_ELEMENTS(starts); i++)
		if (g_str_has_prefix(name, starts[i]))
			return true;
	return !strcmp(name, "asm");
}

static unsigned question_at(const GPtrArray *tokens, unsigned index)
{
	static const char *const zeros[] = { "0", "0u", "0U", NULL };
	const char *name = text_at(tokens, index);
	unsigned question = is_back_door(name) ? ASKS_OTHER : built_in_question(name);

	if (question != ASKS_FIRST)
		return question;
	return is_at(tokens, index + 1, "(") &&
			       g_strv_contains(zeros, text_at(tokens, index + 2)) &&
			       is_at(tokens, index + 3, ")")
		       ? ASKS_FIRST
		       : ASKS_OTHER;
}

static void mention(struct word *word, struct word *user)
{
	if (!word->users)
		word->users = g_ptr_array_new();
	if (!word->users->len || word->users->pdata[word->users->len - 1] != user)
		g_ptr_array_add(word->users, user);
}

/* Counts the tokens from `start` to before `end` as part of the definition of `owner`. */
static void define(struct word *owner, const GPtrArray *tokens, unsigned start, unsigned end)
{
	for (unsigned i = start; i < end; i++) {
		owner->questions |= question_at(tokens, i);
		mention(tokens->pdata[i], owner);
	}
}

static int count_open_braces(const GPtrArray *tokens)
{
	int count = 0;

	for (unsigned i = 0; i < tokens->len; i++)
		count += is_at(tokens, i, "{") - is_at(tokens, i, "}");
	return count;
}

static void take_directive(struct scan *scan, const GPtrArray *tokens)
{
	const char *name = text_at(tokens, 1);
	GArray *depths = scan->depths;

	if (!strcmp(name, "define") && tokens->len > 2) {
		((struct word *)tokens->pdata[2])->is_macro = true;
		define(tokens->pdata[2], tokens, 3, tokens->len);
		scan->has_odd_braces |= count_open_braces(tokens) != 0;
	} else if (g_str_has_prefix(name, "if")) {
		g_array_append_val(depths, scan->depth);
	} else if ((g_str_has_prefix(name, "el") || !strcmp(name, "endif")) && depths->len) {
		scan->has_odd_braces |= g_array_index(depths, int, depths->len - 1) != scan->depth;
		g_array_set_size(depths, depths->len - !strcmp(name, "endif"));
	}
}

/* Joins continued lines, and gives every line the same ending. */
static char *join_lines(const char *text)
{
	GString *joined = g_string_sized_new(strlen(text));

	for (; *text; text++) {
		const char *end = *text == '\\' ? text + 1 + strspn(text + 1, " \t") : "";

		if (*end == '\n' || *end == '\r')
			text = end + g_str_has_prefix(end, "\r\n");
		else
			g_string_append_c(joined, *text == '\r' ? '\n' : *text);
	}
	return g_string_free(joined, FALSE);
}

static void take_text(struct scan *scan, const char *text)
{
	g_autofree char *joined = join_lines(text), *code = strip_comments(joined);

	/* Trigraphs and digraphs are other spellings of "#", "\\" and the braces. */
	if (strstr(joined, "?\?/") || strstr(code, "??") || strstr(code, "%:") ||
	    strstr(code, "<%"))
		scan->shared->questions |= ASKS_OTHER;
	for (const char *line = code, *end; *line; line = end + (*end != '\0')) {
		end = strchrnul(line, '\n');

		g_autoptr(GPtrArray) tokens = split_tokens(scan, line, end);
		if (is_at(tokens, 0, "#")) {
			take_directive(scan, tokens);
			continue;
		}
		scan->depth += count_open_braces(tokens);
		g_ptr_array_extend(scan->code, tokens, NULL, NULL);
	}
	scan->has_odd_braces |= scan->depth != 0;
}

static void take_options(struct scan *scan, const char *const *options)
{
	for (; *options; options++) {
		const char *macro = !strcmp(*options, "-D") && options[1] ? *++options
				    : g_str_has_prefix(*options, "-D")	  ? *options + 2
									  : NULL;
		/* A macro that is given in another way counts for every kernel. */
		g_autofree char *line = macro ? g_strconcat("#define ", macro, NULL)
					      : g_strdup(strchrnul(*options, '='));

		take_text(scan, line);
	}
}

/* Returns the index after the bracket that closes the one at `start`, or 0. */
static unsigned skip_brackets(const GPtrArray *tokens, unsigned start, const char *open,
			      const char *close)
{
	int depth = 0;

	for (unsigned i = start; i < tokens->len && is_at(tokens, start, open); i++)
		if (!(depth += is_at(tokens, i, open) - is_at(tokens, i, close)))
			return i + 1;
	return 0;
}

/* Returns the index after the body, if a kernel's name, parameters and body start here, or 0. */
static unsigned skip_kernel(const struct scan *scan, unsigned start)
{
	const struct word *name = scan->code->pdata[start];
	unsigned body = name->is_kernel && !name->is_macro && !scan->has_odd_braces
				? skip_brackets(scan->code, start + 1, "(", ")")
				: 0;

	return body ? skip_brackets(scan->code, body, "{", "}") : 0;
}

static void divide_code(struct scan *scan)
{
	const GPtrArray *code = scan->code;
	int depth = 0;

	for (unsigned i = 0, end; i < code->len; i = end) {
		/* Inside brackets a macro could give the body to a function of another name. */
		end = depth ? 0 : skip_kernel(scan, i);
		if (end) {
			define(code->pdata[i], code, i + 1, end);
			continue;
		}
		end = i + 1;
		define(scan->shared, code, i, end);
		depth += is_at(code, i, "(") + is_at(code, i, "{") - is_at(code, i, ")") -
			 is_at(code, i, "}");
	}
}

/* Whether two or more of the texts' tokens, end to end, spell the name. */
static bool can_be_pasted(const struct scan *scan, const char *name)
{
	size_t length = strlen(name);
	g_autofree bool *reached = g_new0(bool, length + 1);
	g_autofree char *piece = g_strdup(name);

	reached[0] = true;
	for (size_t start = 0; start < length; start++) {
		for (size_t end = start + 1; reached[start] && end <= length - !start; end++) {
			piece[end] = '\0';
			reached[end] |= g_hash_table_contains(scan->words, piece + start);
			piece[end] = name[end];
		}
	}
	return reached[length];
}

/* A macro that uses "##" may mention any name that can be pasted together. */
static void define_pasting(struct scan *scan)
{
	struct word *paste = g_hash_table_lookup(scan->words, "##"), *word;
	GHashTableIter iterator;

	if (!paste)
		return;
	for (unsigned i = 0; built_in_with_question(i); i++)
		if (can_be_pasted(scan, built_in_with_question(i)))
			paste->questions |= ASKS_OTHER;
	g_hash_table_iter_init(&iterator, scan->words);
	while (g_hash_table_iter_next(&iterator, NULL, (void **)&word))
		if ((word->is_macro || word->is_kernel) && can_be_pasted(scan, word->text))
			mention(word, paste);
}

static void spread_questions(const struct scan *scan)
{
	GQueue changed = G_QUEUE_INIT;
	GHashTableIter iterator;
	struct word *word;

	g_hash_table_iter_init(&iterator, scan->words);
	while (g_hash_table_iter_next(&iterator, NULL, (void **)&word))
		if (word->questions)
			g_queue_push_tail(&changed, word);
	while ((word = g_queue_pop_head(&changed))) {
		for (unsigned i = 0; word->users && i < word->users->len; i++) {
			struct word *user = word->users->pdata[i];

			if (word->questions & ~user->questions)
				g_queue_push_tail(&changed, user);
			user->questions |= word->questions;
		}
	}
}

static struct word *word_of(struct scan *scan, const struct signature *signature)
{
	return intern(scan, signature->symbol, strlen(signature->symbol));
}

void opencl_mark_one_dimensional(const GPtrArray *texts, const char *const *options,
				 GPtrArray *signatures)
{
	g_autoptr(GHashTable) words =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, word_destroy);
	g_autoptr(GPtrArray) code = g_ptr_array_new();
	g_autoptr(GArray) depths = g_array_new(FALSE, FALSE, sizeof(int));
	struct scan scan = { words, code, .depths = depths };

	scan.shared = intern(&scan, "", 0);
	take_options(&scan, options);
	for (unsigned i = 0; i < texts->len; i++) {
		g_autofree char *text = bytes_text(texts->pdata[i]);

		take_text(&scan, text);
	}
	for (unsigned i = 0; i < signatures->len; i++)
		word_of(&scan, signatures->pdata[i])->is_kernel = true;
	divide_code(&scan);
	define_pasting(&scan);
	spread_questions(&scan);
	for (unsigned i = 0; i < signatures->len; i++) {
		struct signature *signature = signatures->pdata[i];

		if (is_one_dimensional(word_of(&scan, signature)->questions |
				       scan.shared->questions))
			signature->traits |= KERNEL_ONE_DIMENSION;
	}
}
