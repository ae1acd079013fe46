/*
 * Tasks: pieces of work that take turns on the server's one thread, each on a stack of its own.
 *
 * A task runs undisturbed until it calls a function that is marked WAITS.
 */
#pragma once

#include "async/waits.h"
#include "base/error.h"

#include <stdint.h>

/* So many can be formatted, copied or freed without holding the thread for long. */
#define FEW_BYTES 65536

struct task;

/* Tasks that wait for the same thing. Starts zeroed, and must outlive them. */
struct waiters {
	GQueue tasks;
};

/* Excludes other tasks across waits. Starts zeroed. */
struct lock {
	bool held;
	struct waiters waiters;
};

void tasks_init(void);
void tasks_finish(void);

/* Threads do not survive a fork. While one is to come, their work is done on the spot instead. */
void tasks_expect_fork(bool is_to_come);
bool tasks_may_start_threads(void);

/* Runs every task that is ready, then one turn of the event loop. */
void tasks_turn(void);

/* Turns until no task is left. */
void tasks_drain(void);

/* The task starts after the current one waits or ends. */
void task_start(WAITS void (*run)(void *data), void *data);

struct task *task_current(void);

/* Waits until woken. */
WAITS void task_wait(struct waiters *waiters);

/* Waits until woken, or fails with EINTR once the task is cancelled. */
WAITS bool task_wait_cancellable(struct waiters *waiters, struct error *err);

/* The same, but unless `microseconds` is 0 it also returns once they have passed. */
WAITS bool task_wait_cancellable_for(struct waiters *waiters, int64_t microseconds,
				     struct error *err);

void task_wake_all(struct waiters *waiters);

/* Says that nobody wants the task's result any more. */
void task_cancel(struct task *task);

/* Cancels every task that there is now. */
void tasks_cancel_all(void);

/* From now on the current task is not cancelled. */
void task_see_through(void);

/* Fails with EINTR if the current task is cancelled. */
bool task_is_wanted(struct error *err);

/* Waits while everything else gets a turn. */
WAITS void task_yield(void);

/* Waits likewise, but only if the task has held the thread for a while. For long loops. */
WAITS void task_yield_if_due(void);

/* Waits until woken (true), or until the time is up, which wakes all these waiters. */
WAITS bool task_wait_at_most(struct waiters *waiters, int64_t microseconds);

/* Waits until `fd` is readable (true) or the time is up. */
WAITS bool task_wait_readable(int fd, int64_t microseconds);

/* Waits while another thread calls `run`, which must not touch the server's state. */
WAITS void task_offload(void (*run)(void *data), void *data);

/* Waits likewise, unless the work is on few bytes and can be done on the spot. */
WAITS void task_offload_sized(void (*run)(void *data), void *data, size_t size);

WAITS void lock_acquire(struct lock *lock);
void lock_release(struct lock *lock);
