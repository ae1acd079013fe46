/* For libFuzzer: the planning of eval's expressions, on each kind of device. */
#include "command/eval/evaluation.h"

#include "fuzz.h"

#define MOST_QUESTIONS 8

/* Each letter names an array. */
static bool find_array(G_GNUC_UNUSED void *data, const char *name, struct array_type *type,
		       struct error *err)
{
	static const char *const types[] = { "f32:7",	  "f64:3x7",	   "i64:7",  "u8:3x1x7",
					     "bool:3x7",  "f16:0x7",	   "i32:()", "c64:7x3",
					     "u64:1x1x1", "bf16:100000x7", "i8:1T" };

	if (!*name || name[1])
		return fail(err, ENOENT, "there is no such array");
	return array_type_parse(types[(uint8_t)(*name - 'a') % G_N_ELEMENTS(types)], type, err);
}

/* The server allocates an array for the first pass that uses it. */
static void check_result(const struct evaluation *evaluation)
{
	const struct stored *result = evaluation->result;

	g_assert_null(result->name);
	if (result->type.shape.count)
		g_assert_cmpuint(result->first_pass, ==, evaluation->passes->len);
	if (evaluation->is_question)
		g_assert_cmpuint(array_size(&result->type), ==, sizeof(int64_t));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const int64_t replies[] = { 2, 0, -1, 1000, INT64_MAX, INT64_MIN };
	static struct device_info device = { .max_group = 1024, .max_group_sizes = { 1024 } };
	struct input input = { (const char *)data, size };
	unsigned traits = choose(&input, 16);
	int64_t reply = replies[choose(&input, G_N_ELEMENTS(replies))];
	g_autofree char *text = g_strndup(input.size ? input.text : "", input.size);
	g_autoptr(GArray) answers = g_array_new(FALSE, FALSE, sizeof(int64_t));
	const struct evaluation_input given = { text, &device, 1, find_array, NULL, answers };
	struct error err = { 0 };
	AUTO(expression) expression = expression_parse_numpy(text, strlen(text), &err);

	device.kind = traits & 1 ? DEVICE_CPU : DEVICE_GPU;
	device.warp_size = traits & 2 ? 32 : 0;
	device.has_fp64 = !(traits & 4);
	device.has_fft = !(traits & 8);
	device.product_types = traits & 8 ? 0 : 1U << SCALAR_F32;
	while (explained(expression, &err) && answers->len < MOST_QUESTIONS) {
		AUTO(evaluation) evaluation = evaluation_plan(&given, expression, &err);

		if (!explained(evaluation, &err))
			break;
		check_result(evaluation);
		if (!evaluation->is_question)
			break;
		g_array_append_val(answers, reply);
	}
	return 0;
}
