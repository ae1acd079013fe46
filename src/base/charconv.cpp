#include "base/charconv.h"

#include <charconv>

static std::chars_format notation(enum chars_format format)
{
	return format == CHARS_FIXED ? std::chars_format::fixed : std::chars_format::scientific;
}

static chars_result plain(std::from_chars_result result)
{
	return { result.ptr, static_cast<int>(result.ec) };
}

char *float_to_chars(char *first, char *last, float value, enum chars_format format)
{
	return std::to_chars(first, last, value, notation(format)).ptr;
}

char *double_to_chars(char *first, char *last, double value, enum chars_format format)
{
	return std::to_chars(first, last, value, notation(format)).ptr;
}

char *double_to_rounded_chars(char *first, char *last, double value, int digits_after_point)
{
	return std::to_chars(first, last, value, std::chars_format::scientific, digits_after_point)
		.ptr;
}

chars_result float_from_chars(const char *first, const char *last, float *value)
{
	return plain(std::from_chars(first, last, *value));
}

chars_result double_from_chars(const char *first, const char *last, double *value)
{
	return plain(std::from_chars(first, last, *value));
}
