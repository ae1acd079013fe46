#include "async/loop.h"

#include "async/stalls.h"

#include <errno.h>
#include <sched.h>
#include <sys/epoll.h>
#include <unistd.h>

/* A loop that is kept awake asks epoll and yields its core after each event, and then so often. */
#define LOOK_AROUND_MICROSECONDS 10
#define RARE_LOOK_AROUND_MICROSECONDS 50

static struct {
	int epoll;
	GQueue timers; /* soonest first */
	GQueue pollers;
	int64_t spin_until;
	int64_t next_look_around;
	bool (*try_read)(void);
	bool favours_pollers;
} loop;

void loop_init(void)
{
	loop.epoll = epoll_create1(EPOLL_CLOEXEC);
	if (loop.epoll < 0)
		g_error("epoll_create1: %s", g_strerror(errno));
}

void loop_finish(void)
{
	close(loop.epoll);
}

void loop_watch(struct watch *watch)
{
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = watch };

	if (epoll_ctl(loop.epoll, EPOLL_CTL_ADD, watch->fd, &event) < 0)
		g_error("epoll_ctl: %s", g_strerror(errno));
}

void loop_unwatch(struct watch *watch)
{
	epoll_ctl(loop.epoll, EPOLL_CTL_DEL, watch->fd, NULL);
}

void loop_close_watch(struct watch *watch)
{
	if (watch->fd < 0)
		return;
	loop_unwatch(watch);
	close(g_steal_fd(&watch->fd));
}

void timer_start(struct timer *timer, int64_t microseconds)
{
	timer_stop(timer);
	timer->deadline = g_get_monotonic_time() + microseconds;
	timer->link.data = timer;

	GList *earlier = loop.timers.tail;
	while (earlier && ((struct timer *)earlier->data)->deadline > timer->deadline)
		earlier = earlier->prev;
	g_queue_insert_after_link(&loop.timers, earlier, &timer->link);
}

void timer_stop(struct timer *timer)
{
	if (timer->deadline)
		g_queue_unlink(&loop.timers, &timer->link);
	timer->deadline = 0;
}

void loop_add_poller(struct poller *poller)
{
	poller->link.data = poller;
	g_queue_push_tail_link(&loop.pollers, &poller->link);
}

void loop_remove_poller(struct poller *poller)
{
	g_queue_unlink(&loop.pollers, &poller->link);
}

void loop_spin(int64_t microseconds)
{
	loop.spin_until = MAX(loop.spin_until, g_get_monotonic_time() + microseconds);
}

void loop_read_eagerly(bool (*try_read)(void))
{
	loop.try_read = try_read;
}

void loop_favour_pollers(void)
{
	loop.favours_pollers = true;
}

static bool run_pollers(bool before_sleep)
{
	bool happened = false;

	slice_begin();
	for (GList *link = loop.pollers.head, *next; link; link = next) {
		struct poller *poller = link->data;

		next = link->next;
		happened |= poller->poll(poller->data, before_sleep);
	}
	slice_end();
	return happened;
}

static void call(void (*callback)(void *data), void *data)
{
	slice_begin();
	callback(data);
	slice_end();
}

void loop_turn(bool may_sleep)
{
	int64_t now = g_get_monotonic_time();
	struct timer *timer = g_queue_peek_head(&loop.timers);

	if (timer && timer->deadline <= now) {
		timer_stop(timer);
		call(timer->expired, timer->data);
		return;
	}

	bool sleep = may_sleep && now >= loop.spin_until;
	bool spins = may_sleep && !sleep;
	bool is_brief = spins && loop.try_read && now < loop.next_look_around;

	/* Whoever waited for it goes first, unless tasks are hogging the thread. */
	if ((run_pollers(sleep) && may_sleep) ||
	    (is_brief && !loop.favours_pollers && loop.try_read())) {
		if (!loop.favours_pollers)
			loop.next_look_around = 0;
		return;
	}
	if (is_brief)
		return;
	loop.next_look_around = 0;

	int timeout = 0;
	timer = g_queue_peek_head(&loop.timers);
	if (sleep)
		timeout =
			timer ? (int)CLAMP((timer->deadline - now + 999) / 1000, 0, G_MAXINT) : -1;

	/* One event at a time, since its handler may destroy any other watch. */
	struct epoll_event event;
	if (epoll_wait(loop.epoll, &event, 1, timeout) == 1) {
		struct watch *watch = event.data.ptr;

		loop.favours_pollers = false;
		call(watch->readable, watch->data);
	} else if (spins) {
		sched_yield(); /* spinning must take the core from nobody */
		loop.next_look_around = now + (loop.favours_pollers ? RARE_LOOK_AROUND_MICROSECONDS
								    : LOOK_AROUND_MICROSECONDS);
	}
}
