#include "step.h"

#include "format/template.h"
#include "sweep.h"

#include <string.h>

#define BRACES "\\{(?:[^{}]|(?R))*\\}"
#define FILE_START "(?<![^=:,(])((?:in|out|inout|expect):"
/* A file's name ends at its details, and within a list at a comma too. */
#define FILE_NAME FILE_START "(?:(?!,out:|,expect:)[^:])*)"
#define LISTED_FILE_NAME FILE_START "[^:,]*)"
#define LIST_START "^(uses=|(\\w+=)?\\()"

DEFINE_AUTO(step, step_destroy)

/* What the names in a step's expressions stand for. */
struct meanings {
	const struct step *step;
	const GPtrArray *operands; /* of the job so far; NULL for the kernel's name */
	bool is_too_early;	   /* a shape was asked for that may yet come */
};

static bool find_name(void *data, const char *name, struct quantity *value)
{
	const GArray *sweeps = ((struct meanings *)data)->step->sweeps;

	*value = (struct quantity){ QUANTITY_TEXT,
				    .text = sweeps ? sweeps_value(sweeps, name) : NULL };
	return value->text != NULL;
}

/* The step's own parameters come first, and then those of the latest kernel before it. */
static const struct operand *find_operand(const struct meanings *meanings, const char *name)
{
	const struct plan *plan = &meanings->step->plan;

	for (unsigned i = plan->earlier + plan->operands->len; i--;) {
		const struct operand *operand = meanings->operands->pdata[i];

		if (!g_strcmp0(operand->parameter, name) || !g_strcmp0(operand->temporary, name))
			return operand;
	}
	return NULL;
}

static bool find_shape(void *data, const char *name, struct shape *shape, struct error *err)
{
	struct meanings *meanings = data;

	if (!meanings->operands)
		return fail(err, EINVAL, "a kernel is built before any file is read");

	/* Which parameters get files is known only once there is a plan. */
	bool has_plan = meanings->step->plan.operands != NULL;
	const struct operand *operand = has_plan ? find_operand(meanings, name) : NULL;
	if (has_plan && !operand)
		return fail(err, EINVAL, "no parameter named '%s' is given a file", name);
	if (!operand || !operand->has_shape) {
		meanings->is_too_early = true;
		return fail(err, EINVAL, "the shape of '%s' is not known yet: give it one", name);
	}
	*shape = operand->shape;
	if (operand->element.size)
		shape->count = operand_size(operand) / operand->element.size;
	return true;
}

/* Appends the text with its values, or else with a 1 for each if they have to wait. */
static bool append_expanded(GString *word, const char *text, struct meanings *meanings,
			    struct error *err)
{
	const struct expression_scope scope = { find_name, find_shape, meanings };
	g_autofree char *expanded = word_expand(text, &scope, err);

	if (!expanded && meanings->is_too_early) {
		g_autoptr(GRegex) braces = g_regex_new(BRACES, G_REGEX_RAW, 0, NULL);

		expanded = g_regex_replace_literal(braces, text, -1, 0, "1", 0, NULL);
	}
	if (expanded)
		g_string_append(word, expanded);
	return expanded != NULL;
}

/* Braces in the name of a file are part of that name. */
static char *expand(const char *given, struct meanings *meanings, struct error *err)
{
	if (!word_is_template(given))
		return g_strdup(given);

	bool is_list = g_regex_match_simple(LIST_START, given, G_REGEX_RAW, 0);
	g_auto(GStrv) parts =
		g_regex_split_simple(is_list ? LISTED_FILE_NAME : FILE_NAME, given, G_REGEX_RAW, 0);
	g_autoptr(GString) word = g_string_new(NULL);

	for (unsigned i = 0; parts[i]; i++)
		if (i % 2)
			g_string_append(word, parts[i]);
		else if (!append_expanded(word, parts[i], meanings, err))
			return NULL;
	return g_string_free(g_steal_pointer(&word), FALSE);
}

bool step_evaluate(const struct step *step, const GPtrArray *all, const char *text, double *value,
		   struct error *err)
{
	const struct expression_scope scope = { find_name, find_shape,
						&(struct meanings){ step, all } };
	AUTO(expression) expression = expression_parse(text, strlen(text), err);
	struct quantity number;

	if (!expression || !expression_evaluate(expression, &scope, &number, err) ||
	    (number.kind == QUANTITY_TEXT &&
	     !quantity_parse(number.text, strlen(number.text), &number, err)))
		return false;
	*value = quantity_as_real(number);
	return true;
}

bool is_launch_word(const char *word)
{
	g_autofree char *name = g_strndup(word, value_name_length(word));

	return descriptor_has_keyword(name);
}

bool is_kernel_name(const char *word)
{
	size_t start = strcspn(word, "<{");

	/* What follows the start of a template's arguments, or of an expression, may be anything.
	 */
	return start && value_form(word, start) == VALUE_BUFFER && !memchr(word, '=', start) &&
	       !is_operand(word) && !g_str_has_prefix(word, "ro:") &&
	       !g_str_has_prefix(word, "any:") && !g_str_has_prefix(word, "sampler:") &&
	       !texture_value_kind(word, strlen(word)) &&
	       (word[start] != '{' || g_ascii_isalpha(*word) || *word == '_');
}

struct step *step_create(GPtrArray *given, const GArray *sweeps, struct error *err)
{
	AUTO(step) step = g_new0(struct step, 1);
	struct words words = { (char **)given->pdata, given->len };
	bool has_name = words.count && is_kernel_name(words.list[0]);

	step->given = g_ptr_array_ref(given);
	step->words = has_name ? words_after(words, 1) : words;
	step->sweeps = sweeps;
	if (has_name && !(step->wanted = expand(words.list[0], &(struct meanings){ step }, err)))
		return NULL;
	return g_steal_pointer(&step);
}

void step_destroy(struct step *step)
{
	plan_finish(&step->plan);
	signature_destroy(step->kernel);
	g_ptr_array_unref(step->given);
	g_free(step->wanted);
	g_free(step);
}

static unsigned count_copies(const char *text, const char *part)
{
	unsigned count = 0;

	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

bool step_plan(struct step *step, GPtrArray *all, struct error *err)
{
	g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
	g_autofree bool *waits = g_new0(bool, step->words.count);

	step->unknown.code = 0;
	step->size_is_unknown = false;
	for (unsigned i = 0; i < step->words.count; i++) {
		struct meanings meanings = { step, all };
		struct error cause;
		char *word = expand(step->words.list[i], &meanings, &cause);

		if (!word) {
			*err = cause;
			return false;
		}
		g_ptr_array_add(words, word);
		waits[i] = meanings.is_too_early;
		if (waits[i] && !step->unknown.code)
			step->unknown = cause;
		step->size_is_unknown |= waits[i] && is_launch_word(word);
	}
	if (!plan_make(&step->plan, step->kernel,
		       (struct words){ (char **)words->pdata, words->len }, all, err))
		return false;
	for (unsigned i = 0; i < step->plan.operands->len; i++) {
		struct operand *operand = step->plan.operands->pdata[i];
		unsigned index = operand->word_index;

		/* A member that reads as it was given does not wait for the rest of its struct. */
		operand->must_wait =
			waits[index] && count_copies(step->words.list[index], operand->word) !=
						count_copies(words->pdata[index], operand->word);
	}
	return true;
}
