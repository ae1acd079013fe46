/*
 * std::to_chars and std::from_chars, for C. The C library cannot print the shortest text that reads
 * back to the same bits, and it parses several times more slowly.
 */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

enum chars_format { CHARS_SCIENTIFIC, CHARS_FIXED };

struct chars_result {
	const char *end;
	int error; /* 0, EINVAL or ERANGE */
};

/* These write no NUL, and return the end of the text. */
char *float_to_chars(char *first, char *last, float value, enum chars_format format);
char *double_to_chars(char *first, char *last, double value, enum chars_format format);
char *double_to_rounded_chars(char *first, char *last, double value, int digits_after_point);

struct chars_result float_from_chars(const char *first, const char *last, float *value);
struct chars_result double_from_chars(const char *first, const char *last, double *value);

#ifdef __cplusplus
}
#endif
