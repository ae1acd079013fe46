#include "base/scalar.h"

#include "base/charconv.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Values are moved as the low bytes of a uint64_t. */
G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

enum outcome { PARSED, NOT_A_NUMBER, NOT_WHOLE, OUT_OF_RANGE };

static uint64_t sign_bit(const struct layout *layout)
{
	return UINT64_C(1) << (layout->bits - 1);
}

static uint64_t fraction_mask(const struct layout *layout)
{
	return (UINT64_C(1) << layout->fraction_bits) - 1;
}

static uint64_t quiet_nan_fraction(const struct layout *layout)
{
	return layout->lacks_infinity ? fraction_mask(layout) : fraction_mask(layout) / 2 + 1;
}

/* The pattern after the largest number's: infinity, or NaN where there is none. */
static uint64_t overflow_bits(const struct layout *layout)
{
	return (sign_bit(layout) - 1) & ~(layout->lacks_infinity ? 0 : fraction_mask(layout));
}

static int lowest_exponent(const struct layout *layout)
{
	return 2 - (1 << (layout->bits - layout->fraction_bits - 2));
}

static uint64_t largest_integer(const struct layout *layout)
{
	return scalar_largest(layout - scalar_layouts);
}

/* Rounds a magnitude to a format of up to 16 bits, ties to even. */
static uint64_t narrow(const struct layout *layout, double magnitude)
{
	if (isinf(magnitude))
		return overflow_bits(layout);

	int exponent = MAX(ilogb(magnitude), lowest_exponent(layout));
	uint64_t digits = llrint(scalbn(magnitude, layout->fraction_bits - exponent));
	uint64_t bits = ((uint64_t)(exponent - lowest_exponent(layout)) << layout->fraction_bits);

	return MIN(bits + digits, overflow_bits(layout));
}

static double widen(const struct layout *layout, uint64_t bits)
{
	int steps = MAX((int)(bits >> layout->fraction_bits), 1) - 1;
	uint64_t digits = bits - ((uint64_t)steps << layout->fraction_bits);

	return scalbn((double)digits, steps + lowest_exponent(layout) - layout->fraction_bits);
}

double scalar_widen(enum scalar_type type, uint64_t bits)
{
	const struct layout *layout = &scalar_layouts[type];
	uint64_t magnitude = bits & (sign_bit(layout) - 1), overflow = overflow_bits(layout);
	double size = magnitude < overflow				 ? widen(layout, magnitude)
		      : magnitude == overflow && !layout->lacks_infinity ? INFINITY
									 : NAN;

	return bits & sign_bit(layout) ? -size : size;
}

static bool parse_hex(const char *text, const char *end, uint64_t *value, bool *overflow)
{
	if (end - text < 3 || text[0] != '0' || g_ascii_tolower(text[1]) != 'x')
		return false;
	*value = 0;
	for (text += 2; text < end && g_ascii_isxdigit(*text); text++) {
		*overflow |= *value >> 60 != 0;
		*value = *value << 4 | g_ascii_xdigit_value(*text);
	}
	return text == end;
}

static enum outcome parse_nan(const struct layout *layout, const char *text, const char *end,
			      uint64_t *bits)
{
	uint64_t fraction = quiet_nan_fraction(layout);
	bool overflow = false;

	if (text < end &&
	    (*text != '(' || end[-1] != ')' || !parse_hex(text + 1, end - 1, &fraction, &overflow)))
		return NOT_A_NUMBER;
	if (overflow || !fraction || fraction > fraction_mask(layout) ||
	    (layout->lacks_infinity && fraction != fraction_mask(layout)))
		return OUT_OF_RANGE;
	*bits = overflow_bits(layout) | fraction;
	return PARSED;
}

/* Parses a float with no sign. */
static enum outcome parse_float(const struct layout *layout, const char *text, const char *end,
				uint64_t *bits)
{
	float single = 0;
	double wide = 0;

	if (end - text >= 3 && *text > '9' && !g_ascii_strncasecmp(text, "nan", 3))
		return parse_nan(layout, text + 3, end, bits);
	if (text == end || !(g_ascii_isalnum(*text) || *text == '.'))
		return NOT_A_NUMBER;

	struct chars_result result = layout->bits == 32 ? float_from_chars(text, end, &single)
							: double_from_chars(text, end, &wide);
	if (result.error || result.end != end) {
		/* Hexadecimal, too large or too small: strtod tells them apart. */
		g_autofree char *copy = g_strndup(text, end - text);
		char *stop;

		if (layout->bits == 32)
			single = strtof(copy, &stop);
		else
			wide = strtod(copy, &stop);
		if (stop - copy != end - text)
			return NOT_A_NUMBER;
	}

	*bits = 0;
	if (layout->bits == 32)
		memcpy(bits, &single, sizeof(single));
	else if (layout->bits == 64)
		memcpy(bits, &wide, sizeof(wide));
	else
		*bits = narrow(layout, wide);

	bool is_infinity = g_ascii_isalpha(*text) && !layout->lacks_infinity;
	return *bits == overflow_bits(layout) && !is_infinity ? OUT_OF_RANGE : PARSED;
}

/* Reads "2.0" or "1e+06" exactly, where a double would round. The syntax has been checked. */
static enum outcome parse_whole_decimal(const char *text, const char *end, uint64_t *value)
{
	const char *digits_end = text;
	int64_t whole_digits = 0;
	bool overflow = false;

	for (bool fraction = false; digits_end < end && g_ascii_tolower(*digits_end) != 'e';
	     digits_end++) {
		fraction |= *digits_end == '.';
		whole_digits += !fraction;
	}
	if (digits_end < end) {
		g_autofree char *exponent = g_strndup(digits_end + 1, end - digits_end - 1);
		int64_t shift = g_ascii_strtoll(exponent, NULL, 10);

		whole_digits += CLAMP(shift, -100000, 100000);
	}

	*value = 0;
	while (text < digits_end || (whole_digits > 0 && *value && !overflow)) {
		int digit = text < digits_end ? *text++ - '0' : 0;

		if (digit == '.' - '0')
			continue;
		if (whole_digits-- > 0)
			overflow |= __builtin_mul_overflow(*value, 10, value) ||
				    __builtin_add_overflow(*value, digit, value);
		else if (digit)
			return NOT_WHOLE;
	}
	return overflow ? OUT_OF_RANGE : PARSED;
}

/* Takes no more than are sure to fit. */
static const char *take_digits(const char *text, const char *end, uint64_t *value)
{
	uint64_t sum = 0;

	for (end = MIN(end, text + 19); text < end && (unsigned)(*text - '0') <= 9; text++)
		sum = sum * 10 + (*text - '0');
	*value = sum;
	return text;
}

/* Turns a magnitude into an integer. Returns whether that fits. */
static bool give_sign(const struct layout *layout, bool negative, uint64_t *bits)
{
	bool fits = *bits <=
		    (negative ? layout->is_signed * sign_bit(layout) : largest_integer(layout));

	*bits = negative ? -*bits : *bits;
	return fits;
}

static enum outcome parse_magnitude(const char *text, const char *end, uint64_t *value)
{
	const char *next = take_digits(text, end, value);
	bool overflow = false;

	if (next == end)
		return next == text ? NOT_A_NUMBER : PARSED;
	if (parse_hex(text, end, value, &overflow))
		return overflow ? OUT_OF_RANGE : PARSED;
	if (parse_float(&scalar_layouts[SCALAR_F64], text, end, value) == NOT_A_NUMBER)
		return NOT_A_NUMBER;
	if (g_ascii_isalpha(*text) || (end - text > 1 && g_ascii_tolower(text[1]) == 'x'))
		return NOT_WHOLE;
	return parse_whole_decimal(text, end, value);
}

/* As in C, hexadecimal gives the bits of a signed integer too. */
static bool parse_bit_pattern(const struct layout *layout, const char *text, const char *end,
			      uint64_t *bits)
{
	bool overflow = false;

	return parse_hex(text, end, bits, &overflow) && !overflow &&
	       *bits >> layout->is_signed <= largest_integer(layout);
}

static enum outcome parse(const struct layout *layout, const char *text, size_t length,
			  uint64_t *bits)
{
	const char *end = text + length;
	bool negative = length && *text == '-';

	if (!layout->fraction_bits && scalar_is_truth(text, length)) {
		*bits = g_ascii_tolower(*text) == 't';
		return PARSED;
	}
	if (!layout->fraction_bits && parse_bit_pattern(layout, text, end, bits))
		return PARSED;
	*bits = 0;
	text += negative || (length && *text == '+');
	if (layout->fraction_bits) {
		enum outcome outcome = parse_float(layout, text, end, bits);

		*bits |= negative ? sign_bit(layout) : 0;
		return outcome;
	}

	enum outcome outcome = parse_magnitude(text, end, bits);
	return outcome == PARSED && !give_sign(layout, negative, bits) ? OUT_OF_RANGE : outcome;
}

const char *scalar_parse_usual(enum scalar_type type, const char *text, const char *end,
			       void *value)
{
	const struct layout *layout = &scalar_layouts[type];
	const char *digits = text + (*text == '-');
	uint64_t bits;

	if (digits == end || (unsigned)(*digits - '0') > 9)
		return NULL;
	if (type == SCALAR_F32 || type == SCALAR_F64) {
		struct chars_result result = type == SCALAR_F32
						     ? float_from_chars(text, end, value)
						     : double_from_chars(text, end, value);

		return result.error ? NULL : result.end;
	}

	const char *stop = take_digits(digits, end, &bits);
	if (layout->fraction_bits || !give_sign(layout, digits > text, &bits))
		return NULL;
	memcpy(value, &bits, layout->bits / 8);
	return stop;
}

bool scalar_is_truth(const char *text, size_t length)
{
	return (length == 4 && !g_ascii_strncasecmp(text, "true", length)) ||
	       (length == 5 && !g_ascii_strncasecmp(text, "false", length));
}

bool scalar_is_number(const char *text, size_t length)
{
	uint64_t bits;

	/* Most names are told by their first letter. */
	if (!length || (g_ascii_isalpha(*text) && (length < 3 || !strchr("iInN", *text))))
		return false;
	return parse(&scalar_layouts[SCALAR_F64], text, length, &bits) != NOT_A_NUMBER;
}

static enum outcome parse_complex(const struct layout *part, const char *text, size_t length,
				  uint64_t *bits)
{
	if (length > 2 && *text == '(' && text[length - 1] == ')') {
		text++;
		length -= 2;
	}
	if (!length || g_ascii_tolower(text[length - 1]) != 'j')
		return parse(part, text, length, &bits[0]);

	size_t split = --length;
	while (split && !((text[split] == '+' || text[split] == '-') &&
			  g_ascii_tolower(text[split - 1]) != 'e'))
		split--;

	enum outcome real = split ? parse(part, text, split, &bits[0]) : PARSED;
	return real == PARSED ? parse(part, text + split, length - split, &bits[1]) : real;
}

bool scalar_parse(enum scalar_type type, const char *text, size_t length, void *value,
		  struct error *err)
{
	const struct layout *layout = &scalar_layouts[type];
	const struct layout *part = &scalar_layouts[scalar_part(type)];
	int shown = (int)MIN(length, 80);
	uint64_t bits[2] = { 0 };

	switch ((part == layout ? parse : parse_complex)(part, text, length, bits)) {
	case PARSED:
		memcpy(value, &bits[0], part->bits / 8);
		if (part != layout)
			memcpy((char *)value + part->bits / 8, &bits[1], part->bits / 8);
		return true;
	case NOT_A_NUMBER:
		return fail(err, EINVAL, "'%.*s' is not a number", shown, text);
	case NOT_WHOLE:
		return fail(err, EINVAL, "%.*s is not a whole number, as %s needs", shown, text,
			    layout->name);
	default:
		error_set(err, EINVAL, "%.*s does not fit %s", shown, text, layout->name);
		if (!layout->fraction_bits)
			error_append(err, " (%" PRId64 " to %" PRIu64 ")",
				     (int64_t)(0 - layout->is_signed * sign_bit(layout)),
				     largest_integer(layout));
		return false;
	}
}

static char *format_magnitude(uint64_t value, char *text)
{
	char digits[20];
	char *first = digits + sizeof(digits);

	do {
		*--first = (char)('0' + value % 10);
	} while (value /= 10);
	return mempcpy(text, first, digits + sizeof(digits) - first);
}

/* The double with the fewest digits that a format of up to 16 bits rounds to these bits. */
static double shortest_standing_for(const struct layout *layout, uint64_t bits)
{
	double exact = widen(layout, bits), rounded = exact;

	for (int decimals = 0; decimals < 5; decimals++) {
		char text[SCALAR_TEXT_MAX];
		char *end = double_to_rounded_chars(text, text + sizeof(text), exact, decimals);

		double_from_chars(text, end, &rounded);
		if (narrow(layout, rounded) == bits)
			break;
	}
	/* A whole number prints in full in any case, so it may as well be the right one. */
	return exact == floor(exact) && exact < 1e5 ? exact : rounded;
}

static enum chars_format notation(double magnitude)
{
	return magnitude == 0 || (magnitude >= 1e-4 && magnitude < 1e16) ? CHARS_FIXED
									 : CHARS_SCIENTIFIC;
}

/* Formats a float whose sign has been written. */
static char *format_float(const struct layout *layout, uint64_t bits, char *text)
{
	char *last = text + SCALAR_TEXT_MAX / 2 - 2;
	uint64_t fraction = bits & fraction_mask(layout);
	float single;
	double wide;

	if (bits == overflow_bits(layout) && !layout->lacks_infinity)
		return mempcpy(text, "inf", 3);
	if (bits >= overflow_bits(layout) && fraction == quiet_nan_fraction(layout))
		return mempcpy(text, "nan", 3);
	if (bits > overflow_bits(layout))
		return text + snprintf(text, last - text, "nan(0x%" PRIx64 ")", fraction);
	if (layout->bits == 32) {
		memcpy(&single, &bits, sizeof(single));
		return float_to_chars(text, last, single, notation(single));
	}
	if (layout->bits == 64)
		memcpy(&wide, &bits, sizeof(wide));
	else
		wide = shortest_standing_for(layout, bits);
	return double_to_chars(text, last, wide, notation(wide));
}

static char *format_complex(enum scalar_type part, const char *value, char *text)
{
	const char *imaginary = value + scalar_size(part);

	text = scalar_format(part, value, text);
	if (!(imaginary[scalar_size(part) - 1] & 0x80))
		*text++ = '+';
	return mempcpy(scalar_format(part, imaginary, text), "j", 1);
}

char *scalar_format(enum scalar_type type, const void *value, char *text)
{
	const struct layout *layout = &scalar_layouts[type];
	uint64_t bits = 0;

	if (type == SCALAR_C64 || type == SCALAR_C128)
		return format_complex(scalar_part(type), value, text);
	memcpy(&bits, value, layout->bits / 8);
	if (type == SCALAR_BOOL)
		bits = bits != 0;

	bool negative = layout->is_signed && (bits & sign_bit(layout));
	if (negative)
		*text++ = '-';
	if (layout->fraction_bits)
		return format_float(layout, bits & ~sign_bit(layout), text);
	return format_magnitude(negative ? 2 * sign_bit(layout) - bits : bits, text);
}
