/*
 * What every stress client needs. Each is a process of its own, with a device's directory as its
 * working directory. Whatever goes wrong ends it, with the seed and its last steps.
 */
#pragma once

#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

extern struct options {
	int seed, count, clients;
	int seconds;   /* after which it stops short of the count; 0 for never */
	int server;    /* its PID */
	char *image;   /* kernels.cl, ready to build */
	char *scratch; /* a directory outside the mount */
	gboolean tamper;
} options;

/* Each prints its figures. */
void run_exercise(void);
void run_crowd(void);
void run_storm(void);
void run_faults(void);
void run_cycles(void);
void run_stalls(void);

/* Prints the longest that the server's thread was held, and judges it. */
bool stalls_were_short(void);

/* Makes this process a client, whose choices follow from the seed and this number. */
void client_init(unsigned number);

/* Returns the PID of a new client, which ends when `run` returns, or with this process. */
pid_t client_start(unsigned number, void (*run)(unsigned number));

/* The client must succeed, or with `killed_by` die of that signal, and end without delay. */
void client_await(pid_t child, int killed_by);

/* Runs clients numbered from `first` on, side by side, until all have ended or one fails. */
void clients_run(unsigned first, unsigned count, void (*run)(unsigned number));

/* Whether there is time left for the first `done` of `total` equal shares of the work. */
bool has_time(unsigned done, unsigned total);

/* Zeroed memory that is shared with the clients that start later. */
void *shared_with_clients(size_t size);

/* Records a step. A client that goes long without one counts as hung, and ends the server. */
void note(const char *format, ...) G_GNUC_PRINTF(1, 2);

G_NORETURN void give_up(const char *format, ...) G_GNUC_PRINTF(1, 2);

#define require(condition, ...) ((condition) ? (void)0 : give_up(__VA_ARGS__))

/* For calls that return a negative number on failure. Has the call's value. */
#define must(call) succeeded(call, #call)
ssize_t succeeded(ssize_t result, const char *call);

#define must_fail(code, call) failed_with(code, call, #call)
void failed_with(int code, ssize_t result, const char *call);

uint64_t below(uint64_t limit);

static inline bool one_in(unsigned count)
{
	return !below(count);
}

#define ANY_OF(array) (array)[below(G_N_ELEMENTS(array))]

/* Points to `size` random bytes, of at most NOISE_SIZE. */
#define NOISE_SIZE (8 * MIB)
const uint8_t *noise(size_t size);

/* Lasts for the next 15 calls. */
const char *text_of(const char *format, ...) G_GNUC_PRINTF(1, 2);
