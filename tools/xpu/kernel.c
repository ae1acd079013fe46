#include "kernel.h"

#include "image/builtin_types.h"

#include <string.h>

/* The words of the line "sample: ": the size, and then one for each parameter. */
static GStrv sample_words(const char *text)
{
	const char *line = g_strrstr(text, "\nsample: ");
	g_autofree char *words = g_strdup(line ? line + strlen("\nsample: ") : "global=1");

	return g_strsplit(g_strchomp(words), " ", -1);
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

/* SPIR-V's names: f32, int32 and f32x4. */
static bool parse_spirv_type(const char *name, struct parameter *number)
{
	g_autoptr(GString) text = g_string_new(name);
	enum scalar_type type;

	g_string_replace(text, "int", "i", 1);

	const char *times = strchrnul(text->str, 'x');
	if (!scalar_type_from_name(text->str, times - text->str, &type))
		return false;
	parameter_set_number(number, type, *times ? g_ascii_strtoull(times + 1, NULL, 10) : 1);
	return true;
}

struct element element_of(const struct parameter *parameter, bool is_source)
{
	/* What is left is a name of OpenCL C's, or of SPIR-V's. */
	static const char *const spellings[][2] = {
		{ "global ", "" },	 { "constant ", "" },	      { "const ", "" },
		{ "volatile ", "" },	 { "unsigned ", "u" },	      { "signed ", "" },
		{ "long long", "long" }, { "longlong", "long" },      { "__half", "half" },
		{ "atomic_", "" },	 { "__nv_bfloat16", "bf16" },
	};
	const char *declared = parameter->type_name, *star = strchr(declared, '*');
	bool is_cuda =
		!g_str_has_prefix(declared, "global ") && !g_str_has_prefix(declared, "constant ");
	struct parameter number = { 0 };

	if (parameter->kind != PARAMETER_BUFFER || !star || strchr(star + 1, '*'))
		return (struct element){ 0 };

	g_autoptr(GString) name = g_string_new_len(declared, star - declared);
	for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
		g_string_replace(name, spellings[i][0], spellings[i][1], 1);
	g_strchomp(name->str);

	/* In a compiled image, int16 may be sixteen integers or one of 16 bits. */
	if (!is_source && !strcmp(name->str, "int16"))
		return (struct element){ 0 };

	/* In source, any other name is a typedef, whatever it looks like. */
	bool is_builtin = parameter_from_builtin(&number, name->str);
	if (!is_builtin && ((is_source && !strstr(declared, "__nv_bfloat16")) ||
			    !parse_spirv_type(name->str, &number)))
		return (struct element){ 0 };
	return (struct element){ is_cuda ? scalar_size(number.type) * number.width : number.size,
				 number.type, !is_builtin && scalar_is_integer(number.type),
				 !is_cuda && number.width == 3 };
}

void kernel_append_sample(GString *sample, const struct signature *signature, const char *text,
			  bool is_source)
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
				       element_of(parameter, is_source).size ? "" : ":TYPE");
	}
}
