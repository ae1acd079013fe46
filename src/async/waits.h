/*
 * WAITS stands before each function that can let other tasks run, and before each pointer that may
 * hold one. Anything may have changed when such a call returns, so the caller holds references and
 * looks again at what it relies on. Only a task can make such a call, and so no callback of the
 * loop.
 *
 * tools/lint checks this through the call graph. For it the marker is a calling convention, which
 * makes it a part of the function's type.
 */
#pragma once

#ifdef CHECKING_WAITS
#define WAITS __attribute__((preserve_most))
/* Hands such a function to a library that calls it only within a task. */
#define CALLED_IN_TASK(function) ((void *)(function))
#else
#define WAITS
#define CALLED_IN_TASK(function) (function)
#endif
