/*
 * std::to_chars and std::from_chars of the C++ runtime, by their ABI names (GLIBCXX_3.4.29).
 * The C library has no shortest round-trip printing, and parses several times more slowly.
 */
#pragma once

enum chars_format { CHARS_SCIENTIFIC = 1, CHARS_FIXED = 2, CHARS_GENERAL = 3 };

struct chars_result {
	char *end;
	int error;
};

struct chars_result
float_to_chars(char *first, char *last, float value,
	       enum chars_format format) __asm__("_ZSt8to_charsPcS_fSt12chars_format");
struct chars_result
double_to_chars(char *first, char *last, double value,
		enum chars_format format) __asm__("_ZSt8to_charsPcS_dSt12chars_format");
struct chars_result
double_to_rounded_chars(char *first, char *last, double value, enum chars_format format,
			int precision) __asm__("_ZSt8to_charsPcS_dSt12chars_formati");
struct chars_result
float_from_chars(const char *first, const char *last, float *value,
		 enum chars_format format) __asm__("_ZSt10from_charsPKcS0_RfSt12chars_format");
struct chars_result
double_from_chars(const char *first, const char *last, double *value,
		  enum chars_format format) __asm__("_ZSt10from_charsPKcS0_RdSt12chars_format");
