#include "kernel.h"

#include <string.h>

/* The words of the line "sample: ": the size, and then one for each parameter. */
static GStrv sample_words(const char *text)
{
	const char *line = g_strrstr(text, "\nsample: ");
	g_autofree char *words = g_strdup(line ? line + strlen("\nsample: ") : "global=1");

	return g_strsplit(g_strchomp(words), " ", -1);
}

static bool skip(const char **text, const char *prefix)
{
	bool has = g_str_has_prefix(*text, prefix);

	*text += has ? strlen(prefix) : 0;
	return has;
}

static uint32_t take_number(const char **text)
{
	return g_ascii_strtoull(*text, (char **)text, 10);
}

/* From "8-byte structs", or "[signed or unsigned ]TYPE[xWIDTH][ in SIZE bytes]". */
static struct element parse_element(const char *text)
{
	struct element element = { .any_sign = skip(&text, "signed or unsigned ") };
	size_t length = strcspn(text, "x, ");

	if (!scalar_type_from_name(text, length, &element.type))
		return (struct element){ take_number(&text), .type = SCALAR_U8 };
	text += length;
	element.width = skip(&text, "x") ? take_number(&text) : 1;
	element.size = skip(&text, " in ") ? take_number(&text)
					   : element.width * scalar_size(element.type);
	return element;
}

/* The line is "DECLARATION: NOTE". Only the sample tells a name from the last word of a type. */
static void parse_parameter(struct parameter *parameter, char *line, const char *sample)
{
	char *note = g_strrstr(line, ": ");
	g_autofree char *name = g_strndup(sample, strchr(sample, '=') ? strcspn(sample, "=") : 0);

	if (!note)
		return;
	*note = '\0';
	note += strlen(": ");
	parameter->read_only = g_str_has_suffix(note, ", only read");
	if (g_str_has_prefix(note, "a buffer") && !g_str_has_prefix(note, "a buffer or"))
		parameter->kind = PARAMETER_BUFFER;
	if (g_str_has_prefix(note, "a buffer of "))
		parameter->element = parse_element(note + strlen("a buffer of "));
	if (g_str_has_suffix(line, name))
		line[strlen(line) - strlen(name)] = '\0';
	parameter_set_names(parameter, name, g_strchomp(line));
}

struct signature *kernel_parse(const char *name, const char *text)
{
	g_auto(GStrv) samples = sample_words(text);
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	g_auto(GStrv) group = g_strsplit_set(samples[0], "=,", -1);
	unsigned count = MIN(g_strv_length(samples) - 1, MAX_PARAMETERS), next = 0;
	struct signature *signature = signature_create(name, name, count);

	for (char **line = lines; *line; line++) {
		char *rest = strstr(*line, ": ");

		if (g_str_has_prefix(*line, "note: OpenMP"))
			signature->traits |= KERNEL_OPENMP;
		if (g_str_has_prefix(*line, "argument ") && rest && next < count) {
			parse_parameter(&signature->parameters[next], rest + strlen(": "),
					samples[next + 1]);
			next++;
		}
	}
	for (unsigned axis = 0; axis < 3 && g_strv_length(group) == 4; axis++)
		signature->required_group[axis] = g_ascii_strtoull(group[axis + 1], NULL, 10);
	return signature;
}

void kernel_append_sample(GString *sample, const struct signature *signature, const char *text)
{
	g_auto(GStrv) words = sample_words(text);

	g_string_append(sample, signature->required_group[0] ? words[0] : "global=1024");
	for (unsigned i = 0; i < signature->parameter_count; i++) {
		const struct parameter *parameter = &signature->parameters[i];
		const char *name = parameter->name;
		g_autofree char *file = *name ? g_strdup(name) : g_strdup_printf("file%u", i + 1);

		if (parameter->kind != PARAMETER_BUFFER) {
			g_string_append_printf(sample, " %s", words[i + 1]);
			continue;
		}
		g_string_append_printf(sample, " %s%s%s:%s.txt%s", name, *name ? "=" : "",
				       parameter->read_only ? "in" : "inout", file,
				       parameter->element.width ? "" : ":TYPE");
	}
}
