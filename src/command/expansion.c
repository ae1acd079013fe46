#include "command/expansion.h"

#include "base/units.h"
#include "memory/names.h"

#include <inttypes.h>

/* For a line. */
#define MAX_EXPANDED (128 * KIB)
#define MAX_MEASURED 512

struct surroundings {
	const struct bindings *bindings;
	GArray *measurements;
	struct memory_space *space; /* NULL if no more is to be measured */
};

static bool bindings_find(const struct bindings *bindings, const char *name, struct quantity *value)
{
	size_t length = strlen(name);

	if (!strcmp(name, ROUND_NAME)) {
		*value = (struct quantity){ QUANTITY_WHOLE, .whole = (int64_t)bindings->round };
		return true;
	}
	for (unsigned i = 0; i < bindings->words.count; i++) {
		const char *word = bindings->words.list[i];

		if (!strncmp(word, name, length) && word[length] == '=') {
			*value = (struct quantity){ QUANTITY_TEXT, .text = word + length + 1 };
			return true;
		}
	}
	return false;
}

static bool find_name(void *data, const char *name, struct quantity *value)
{
	const struct surroundings *surroundings = data;

	return surroundings->bindings && bindings_find(surroundings->bindings, name, value);
}

/* A buffer with no type is a list of bytes. */
static struct shape buffer_shape(const struct buffer *buffer)
{
	return buffer_array(buffer) ? buffer_array(buffer)->shape
				    : array_type_of_list(SCALAR_U8, buffer->contents.size).shape;
}

bool measurement_holds(const struct measurement *measurement)
{
	const struct buffer *buffer = measurement->entry->object;

	if (!buffer)
		return false;

	const struct shape shape = buffer_shape(buffer);
	return shapes_equal(&shape, &measurement->shape);
}

static void measurement_finish(void *data)
{
	struct measurement *measurement = data;

	g_free(measurement->name);
	entry_unwatch(measurement->entry);
}

static bool find_shape(void *data, const char *name, struct shape *shape, struct error *err)
{
	struct surroundings *surroundings = data;
	unsigned count = surroundings->measurements ? surroundings->measurements->len : 0;

	for (unsigned i = 0; i < count; i++) {
		const struct measurement *known =
			&g_array_index(surroundings->measurements, struct measurement, i);

		if (!strcmp(known->name, name)) {
			*shape = known->shape;
			return true;
		}
	}
	if (!surroundings->space || count == MAX_MEASURED)
		return fail(err, E2BIG, "a line may measure at most %d buffers", MAX_MEASURED);

	const struct buffer *buffer = buffer_find(surroundings->space, name, strlen(name), err);
	if (!buffer)
		return false;
	*shape = buffer_shape(buffer);
	if (!count) {
		surroundings->measurements = g_array_new(FALSE, FALSE, sizeof(struct measurement));
		g_array_set_clear_func(surroundings->measurements, measurement_finish);
	}

	const struct measurement measurement = { g_strdup(name), *shape,
						 entry_watch(buffer->entry) };
	g_array_append_val(surroundings->measurements, measurement);
	return true;
}

static void word_finish(void *data)
{
	struct expanded_word *word = data;

	template_destroy(word->template);
	g_free(word->text);
}

struct expansion *words_expand(struct words words, struct memory_space *space,
			       const struct bindings *bindings, struct error *err)
{
	AUTO(expansion) expansion = g_new0(struct expansion, 1);
	struct surroundings surroundings = { bindings, .space = space };
	const struct expression_scope scope = { find_name, find_shape, &surroundings };
	g_autoptr(GString) text = g_string_new(NULL);
	size_t size = 0;

	expansion->words = g_array_new(FALSE, FALSE, sizeof(struct expanded_word));
	g_array_set_clear_func(expansion->words, word_finish);
	for (unsigned i = 0; i < words.count; i++) {
		if (!word_is_template(words.list[i]))
			continue;

		struct expanded_word word = { template_parse(words.list[i], err) };
		bool is_filled = word.template && template_fill(word.template, &scope,
								g_string_truncate(text, 0), err);

		words.list[i] = word.text = g_strdup(text->str);
		g_array_append_val(expansion->words, word);
		expansion->measurements = surroundings.measurements;
		size += text->len;
		if (is_filled && size > MAX_EXPANDED)
			is_filled =
				fail(err, E2BIG,
				     "a line's expressions may come to at most %" PRIu64 " bytes",
				     MAX_EXPANDED);
		if (!is_filled)
			return NULL;
	}
	return g_steal_pointer(&expansion);
}

void expansion_destroy(struct expansion *expansion)
{
	g_array_unref(expansion->words);
	g_clear_pointer(&expansion->measurements, g_array_unref);
	g_free(expansion);
}

bool expansion_refill(const struct expansion *expansion, unsigned index,
		      const struct bindings *bindings, GString *text, struct error *err)
{
	struct surroundings surroundings = { bindings, expansion->measurements };
	const struct expression_scope scope = { find_name, find_shape, &surroundings };

	return template_fill(g_array_index(expansion->words, struct expanded_word, index).template,
			     &scope, text, err);
}
