/* What became of one variant. A result is a JSON object, with the keys that docs/xpu.md lists. */
#pragma once

#include "base/error.h"
#include "format/json.h"

/* These give "" and 0 for a key that is missing. */
const char *result_text(const json_t *result, const char *key);
double result_number(const json_t *result, const char *key);

bool result_is_ok(const json_t *result);
bool result_is_failure(const json_t *result);

/* The variant's name, or the kernel's where there is no sweep. */
const char *result_name(const json_t *result);

/* Whether the medians of two timed results differ by more than their uncertainties. */
bool results_differ(const json_t *a, const json_t *b);

/* For containers that own results. */
void result_release(void *result);

GPtrArray *results_create(void);

/* Puts the fastest first, and those without a time last. */
void results_sort(GPtrArray *results);

/* Appends those of a file's text. Lines that their writer did not finish are left out. */
bool results_parse(GPtrArray *results, const char *text, const char *path, struct error *err);
bool results_read(GPtrArray *results, const char *path, struct error *err);

/* With its newline. The caller frees it. */
char *result_line(const json_t *result);
