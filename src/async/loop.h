/* The event loop of the server's one state-owning thread. Its callbacks never wait. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct watch {
	int fd;
	void (*readable)(void *data);
	void *data;
};

struct timer {
	void (*expired)(void *data);
	void *data;
	int64_t deadline; /* 0 when stopped */
	GList link;
};

/* A source of events that has no descriptor, asked on every turn of the loop. */
struct poller {
	/* Returns whether anything happened. With `before_sleep` it also arranges to be woken. */
	bool (*poll)(void *data, bool before_sleep);
	void *data;
	GList link;
};

void loop_init(void);
void loop_finish(void);

void loop_watch(struct watch *watch);
void loop_unwatch(struct watch *watch);

/* Also closes its descriptor, unless that is -1 already. */
void loop_close_watch(struct watch *watch);

void timer_start(struct timer *timer, int64_t microseconds);
void timer_stop(struct timer *timer);

/* A poller may remove itself while it is polled, but no other. */
void loop_add_poller(struct poller *poller);
void loop_remove_poller(struct poller *poller);

/* Keeps the loop awake for so long, because an event is expected. */
void loop_spin(int64_t microseconds);

/*
 * While the loop is kept awake it calls `try_read` again and again, which saves asking epoll first.
 * That returns whether it found anything. NULL ends this.
 */
void loop_read_eagerly(bool (*try_read)(void));

/*
 * The next event is expected in shared memory. Until one comes from a descriptor, a loop that is
 * kept awake makes few system calls, since each would delay its pollers.
 */
void loop_favour_pollers(void);

/* Handles pending events. With `may_sleep` it waits for one. */
void loop_turn(bool may_sleep);
