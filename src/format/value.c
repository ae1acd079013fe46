#include "format/value.h"

#include "base/units.h"
#include "base/words.h"

#include <string.h>

#define MAX_STRUCT_DEPTH 16
#define ADDRESS_SIZE 8

static bool has_prefix(const char *text, size_t length, const char *prefix)
{
	return length >= strlen(prefix) && !memcmp(text, prefix, strlen(prefix));
}

static size_t length_to_comma(const char *text, const char *end)
{
	const char *comma = memchr(text, ',', end - text);

	return (comma ? comma : end) - text;
}

const char *value_split_type(const char *text, size_t length, enum scalar_type *type)
{
	const char *colon = memchr(text, ':', length);

	return colon && scalar_type_from_name(text, colon - text, type) ? colon + 1 : NULL;
}

size_t value_name_length(const char *word)
{
	size_t length = 0;

	while (is_name_character(word[length]))
		length++;
	return word[length] == '=' ? length : 0;
}

enum value_form value_form(const char *text, size_t length)
{
	enum scalar_type type;

	if (has_prefix(text, length, "("))
		return VALUE_STRUCT;
	if (has_prefix(text, length, "hex:"))
		return VALUE_BYTES;
	if (has_prefix(text, length, "local:"))
		return VALUE_LOCAL;
	if (length == 4 && has_prefix(text, length, "null"))
		return VALUE_NULL;
	if (value_split_type(text, length, &type))
		return VALUE_TYPED;
	if (scalar_is_number(text, length_to_comma(text, text + length)))
		return VALUE_NUMBERS;
	return VALUE_BUFFER;
}

bool value_check_type(enum scalar_type given, enum scalar_type wanted, struct error *err)
{
	/* Integers may differ in sign, as long as the value fits both. */
	bool alike = scalar_is_integer(given) && scalar_is_integer(wanted) &&
		     scalar_size(given) == scalar_size(wanted);

	return given == wanted || alike ||
	       fail(err, EINVAL, "expected %s, not %s", scalar_name(wanted), scalar_name(given));
}

bool value_is_pattern(const char *number)
{
	return !g_ascii_strncasecmp(number, "0x", 2);
}

void values_init(struct values *values, bool cuda_vectors)
{
	values->byte_count = values->reference_count = values->texture_count = 0;
	values->cuda_vectors = cuda_vectors;
	values->names_files = false;
	values->numbers = NULL;
}

uint8_t *values_extend(struct values *values, size_t size, struct error *err)
{
	uint8_t *start = values->bytes + values->byte_count;

	if (size > MAX_VALUE_BYTES - values->byte_count) {
		error_set(err, E2BIG, "the values of a line may take at most %d bytes",
			  MAX_VALUE_BYTES);
		return NULL;
	}
	values->byte_count += size;
	return memset(start, 0, size);
}

bool values_add_numbers(struct values *values, enum scalar_type type, bool any_sign,
			const char *text, size_t length, unsigned *count, struct error *err)
{
	const char *end = text + length;

	for (*count = 0; text <= end; (*count)++) {
		size_t size = length_to_comma(text, end);
		uint8_t *slot = values_extend(values, scalar_size(type), err);

		if (!slot || !scalar_parse(any_sign ? scalar_type_for_sign(type, text) : type, text,
					   size, slot, err))
			return false;
		if (values->numbers && !(scalar_is_integer(type) && value_is_pattern(text)))
			g_array_append_val(values->numbers,
					   ((struct placed_number){ slot - values->bytes, type }));
		text += size + 1;
	}
	return *count != 3 || values->cuda_vectors || values_extend(values, scalar_size(type), err);
}

static bool add_hex(struct values *values, const char *digits, size_t length, struct error *err)
{
	uint8_t *bytes = values_extend(values, length / 2, err);
	bool valid = length && length % 2 == 0;

	if (!bytes)
		return false;
	for (size_t i = 0; valid && i < length; i++) {
		valid = g_ascii_isxdigit(digits[i]);
		bytes[i / 2] = bytes[i / 2] << 4 | (g_ascii_xdigit_value(digits[i]) & 15);
	}
	return valid || fail(err, EINVAL, "expected pairs of hexadecimal digits after hex:");
}

static bool skip_mark(struct reference *reference, const char *mark)
{
	size_t length = has_prefix(reference->name, reference->length, mark) ? strlen(mark) : 0;

	reference->name += length;
	reference->length -= length;
	return length > 0;
}

bool reference_parse(const char *text, size_t length, struct reference *reference,
		     struct error *err)
{
	*reference = (struct reference){ text, length, .parameter = -1, .address_at = -1 };
	reference->read_only = skip_mark(reference, "ro:");
	reference->any_type = skip_mark(reference, "any:");
	reference->read_only = reference->read_only || skip_mark(reference, "ro:");

	const char *end = text + length;
	const char *plus = memrchr(reference->name, '+', reference->length);
	if (plus && plus + 1 < end && g_ascii_isdigit(plus[1])) {
		reference->length = plus - reference->name;
		if (!size_parse(plus + 1, end - plus - 1, &reference->offset, err))
			return false;
	}
	return reference->length || fail(err, EINVAL, "expected the name of a buffer");
}

bool reference_give_to(struct reference *reference, const struct parameter *pointer,
		       struct error *err)
{
	reference->pointer = pointer;
	reference->read_only |= pointer->read_only;
	return !pointer->alignment || reference->offset % pointer->alignment == 0 ||
	       fail(err, EINVAL, "the offset is in bytes, and must be a multiple of %u",
		    pointer->alignment);
}

struct reference *values_add_reference(struct values *values, const char *text, size_t length,
				       struct error *err)
{
	if (values->reference_count == MAX_REFERENCES) {
		error_set(err, E2BIG, "a line may name at most %d buffers", MAX_REFERENCES);
		return NULL;
	}

	struct reference *reference = &values->references[values->reference_count++];
	return reference_parse(text, length, reference, err) ? reference : NULL;
}

/* A member runs to the next comma outside brackets; a typed one takes the bare numbers after it. */
static size_t member_length(const char *text, const char *end)
{
	bool typed = value_form(text, length_to_comma(text, end)) == VALUE_TYPED;
	const char *next = text;

	for (int depth = 0; next < end; next++) {
		depth += (*next == '(') - (*next == ')');
		if (*next == ',' && depth <= 0 &&
		    !(typed && scalar_is_number(next + 1, length_to_comma(next + 1, end))))
			break;
	}
	return next - text;
}

/* Inserts padding before the member that was appended last. */
static bool shift_member(struct values *values, unsigned start, unsigned first_reference,
			 unsigned padding, struct error *err)
{
	unsigned size = values->byte_count - start;

	if (!values_extend(values, padding, err))
		return false;
	memmove(values->bytes + start + padding, values->bytes + start, size);
	memset(values->bytes + start, 0, padding);
	for (unsigned i = first_reference; i < values->reference_count; i++)
		values->references[i].address_at += (int)padding;
	for (unsigned i = values->numbers ? values->numbers->len : 0; i--;) {
		struct placed_number *number =
			&g_array_index(values->numbers, struct placed_number, i);

		if (number->at < start)
			break;
		number->at += padding;
	}
	return true;
}

static bool add(struct values *values, const char *text, size_t length, int depth,
		unsigned *alignment, struct error *err);

static bool add_struct(struct values *values, const char *text, size_t length, int depth,
		       unsigned *alignment, struct error *err)
{
	const char *end = text + length - 1;
	unsigned base = values->byte_count;

	if (length < 3 || *end != ')')
		return fail(err, EINVAL,
			    "expected a struct such as (i32:1,f64:2.5), with no spaces");
	if (depth == MAX_STRUCT_DEPTH)
		return fail(err, E2BIG, "structs may nest at most %d deep", MAX_STRUCT_DEPTH);

	for (text++; text <= end;) {
		size_t size = member_length(text, end);
		unsigned start = values->byte_count, first_reference = values->reference_count;
		unsigned wanted;

		if (!add(values, text, size, depth + 1, &wanted, err) ||
		    !shift_member(values, start, first_reference,
				  round_up(start - base, wanted) - (start - base), err))
			return false;
		*alignment = MAX(*alignment, wanted);
		text += size + 1;
	}

	unsigned size = values->byte_count - base;
	return values_extend(values, round_up(size, *alignment) - size, err);
}

static bool add_typed(struct values *values, const char *text, size_t length, unsigned *alignment,
		      struct error *err)
{
	enum scalar_type type = 0;
	const char *numbers = value_split_type(text, length, &type);
	unsigned count;

	if (!values_add_numbers(values, type, false, numbers, text + length - numbers, &count, err))
		return false;
	count += count == 3 && !values->cuda_vectors;
	/* A count that no vector has makes an array. */
	*alignment =
		scalar_size(type) *
		(count <= (values->cuda_vectors ? 4 : 16) && is_power_of_two(count) ? count : 1);
	if (values->cuda_vectors)
		*alignment = MIN(*alignment, 16);
	return true;
}

static bool add(struct values *values, const char *text, size_t length, int depth,
		unsigned *alignment, struct error *err)
{
	struct reference *reference;

	*alignment = 1;
	switch (value_form(text, length)) {
	case VALUE_TYPED:
		return add_typed(values, text, length, alignment, err);
	case VALUE_STRUCT:
		return add_struct(values, text, length, depth, alignment, err);
	case VALUE_BYTES:
		return add_hex(values, text + 4, length - 4, err);
	case VALUE_BUFFER:
		if (depth && value_name_length(text))
			return fail(err, EINVAL,
				    "the image does not tell this struct's members: give typed "
				    "values in their order, such as (i32:1,f32:2.5)");
		if (texture_value_kind(text, length)) {
			*alignment = ADDRESS_SIZE;
			return texture_member_parse(text, length, values, err);
		}
		reference = values_add_reference(values, text, length, err);
		if (!reference)
			return false;
		reference->address_at = (int)values->byte_count;
		G_GNUC_FALLTHROUGH;
	case VALUE_NULL:
		*alignment = ADDRESS_SIZE;
		return values_extend(values, ADDRESS_SIZE, err);
	case VALUE_LOCAL:
		return fail(err, EINVAL, "local memory can only be a whole argument");
	default:
		return fail(
			err, EINVAL,
			"the type of %.*s is not known: write it as i32:%.*s, f32:%.*s or the like",
			(int)length, text, (int)length, text, (int)length, text);
	}
}

bool values_add(struct values *values, const char *text, size_t length, struct error *err)
{
	unsigned alignment;

	return add(values, text, length, 0, &alignment, err);
}
