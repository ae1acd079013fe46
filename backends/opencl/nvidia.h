/* Mends faults of NVIDIA's OpenCL compiler. These work on text, and call no driver. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Asked to describe a kernel that has no parameters, it writes empty lists that its own assembler
 * refuses. Says whether the log shows that, and takes the complaint out.
 */
bool nvidia_take_complaint(GString *log);

/* The PTX of that failed build, without those lists and the descriptions that use them. */
GBytes *nvidia_mend_ptx(GBytes *ptx);

/*
 * It ignores #line, and warns of every kernel about an attribute that it added itself. Returns the
 * log without those warnings, and with the places that the directives in `source` give. That
 * serves for Oclgrind too.
 */
char *nvidia_mend_log(const char *log, const char *source);
