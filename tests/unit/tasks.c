/* Tasks, locks, the event loop and work that is shared out. */
#include "async/loop.h"
#include "async/parallel.h"

#include "check.h"

#include <sys/eventfd.h>
#include <unistd.h>

#define NEVER (INT64_C(3600) * G_USEC_PER_SEC)

/* What has happened, a letter for each event. */
static GString *events;

static void note(char letter)
{
	g_string_append_c(events, letter);
}

static void drain_and_expect(const char *expected)
{
	tasks_drain();
	g_assert_cmpstr(events->str, ==, expected);
	g_string_truncate(events, 0);
}

static void note_twice(void *letters)
{
	note(((char *)letters)[0]);
	task_yield();
	note(((char *)letters)[1]);
}

static void test_turns(void)
{
	task_start(note_twice, "aA");
	task_start(note_twice, "bB");
	g_assert_cmpstr(events->str, ==, "");
	drain_and_expect("abAB");
}

struct sleeper {
	struct waiters waiters;
	struct task *task;
	bool sees_through;
	int64_t microseconds;
};

static void sleep_cancellably(void *data)
{
	struct sleeper *sleeper = data;
	struct error err = { 0 };

	sleeper->task = task_current();
	if (sleeper->sees_through)
		task_see_through();

	bool wanted = task_wait_cancellable_for(&sleeper->waiters, sleeper->microseconds, &err);
	g_assert_cmpint(err.code, ==, wanted ? 0 : EINTR);
	g_assert_cmpuint(sleeper->waiters.tasks.length, ==, 0);
	note(wanted ? 'w' : 'c');
}

static void sleep_plainly(void *data)
{
	struct sleeper *sleeper = data;
	struct error err;

	sleeper->task = task_current();
	task_wait(&sleeper->waiters);
	note(task_wait_cancellable(&sleeper->waiters, &err) ? 'w' : 'c');
}

static void cancel_then_wake(void *data)
{
	struct sleeper *sleeper = data;

	task_cancel(sleeper->task);
	task_yield();
	note('-');
	task_wake_all(&sleeper->waiters);
}

static void run_sleeper(void (*sleep)(void *data), struct sleeper sleeper, const char *expected)
{
	task_start(sleep, &sleeper);
	task_start(cancel_then_wake, &sleeper);
	drain_and_expect(expected);
}

static void test_cancellation(void)
{
	run_sleeper(sleep_cancellably, (struct sleeper){ 0 }, "c-");
	run_sleeper(sleep_cancellably, (struct sleeper){ .microseconds = NEVER }, "c-");
	run_sleeper(sleep_cancellably, (struct sleeper){ .sees_through = true }, "-w");
	/* A plain wait goes on, and the next cancellable one fails at once. */
	run_sleeper(sleep_plainly, (struct sleeper){ 0 }, "-c");
}

static void test_time_limit(void)
{
	task_start(sleep_cancellably, &(struct sleeper){ .microseconds = 1000 });
	drain_and_expect("w");
}

static struct {
	struct lock lock;
	unsigned asked, served, holders;
} counter;

static void yield_at_random(void)
{
	for (unsigned count = random_below(4); count; count--)
		task_yield();
}

static void take_turns_at_lock(G_GNUC_UNUSED void *data)
{
	for (int round = 0; round < 100; round++) {
		unsigned ticket = counter.asked++;

		lock_acquire(&counter.lock);
		g_assert_cmpuint(++counter.holders, ==, 1);
		g_assert_cmpuint(counter.served++, ==, ticket);
		yield_at_random();
		counter.holders--;
		lock_release(&counter.lock);
		yield_at_random();
	}
}

static void test_lock(void)
{
	for (int i = 0; i < 40; i++)
		task_start(take_turns_at_lock, NULL);
	tasks_drain();
	g_assert_cmpuint(counter.served, ==, 4000);
	g_assert_false(counter.lock.held);
}

/* Ends only if the state thread goes on meanwhile. */
static void read_doorbell(void *fd)
{
	eventfd_t rings;

	g_assert_cmpint(eventfd_read(*(int *)fd, &rings), ==, 0);
}

static void offload_read(void *fd)
{
	task_offload(read_doorbell, fd);
	note('r');
}

static void await_doorbell(void *fd)
{
	note(task_wait_readable(*(int *)fd, 1000) ? '!' : 't');
	eventfd_write(*(int *)fd, 1);
}

static void test_offload(void)
{
	int fd = eventfd(0, 0);

	task_start(offload_read, &fd);
	task_start(await_doorbell, &fd);
	drain_and_expect("tr");
	close(fd);
}

#define TIMER_COUNT 200

static struct alarm {
	struct timer timer;
	int64_t deadline; /* 0 if it must not ring */
} alarms[TIMER_COUNT];
static int64_t last_deadline;

static void ring(void *data)
{
	struct alarm *alarm = data;

	g_assert_cmpint(alarm->deadline, >=, MAX(last_deadline, 1));
	g_assert_cmpint(alarm->deadline, <=, g_get_monotonic_time());
	last_deadline = alarm->deadline;
	alarm->deadline = 0;
}

static void test_timers(void)
{
	for (int step = 0; step < 5 * TIMER_COUNT; step++) {
		struct alarm *alarm = &alarms[random_below(TIMER_COUNT)];

		alarm->timer.expired = ring;
		alarm->timer.data = alarm;
		if (random_below(4))
			timer_start(&alarm->timer, random_below(20000));
		else
			timer_stop(&alarm->timer);
		alarm->deadline = alarm->timer.deadline;
	}
	for (struct alarm *alarm = alarms; alarm < alarms + TIMER_COUNT; alarm++)
		while (alarm->deadline)
			loop_turn(true);
	g_assert_cmpint(last_deadline, >, 0);
}

static struct watch rivals[2];

static void close_both(G_GNUC_UNUSED void *data)
{
	note('x');
	loop_close_watch(&rivals[0]);
	loop_close_watch(&rivals[1]);
}

static void test_closed_watch(void)
{
	for (int i = 0; i < 2; i++) {
		rivals[i] = (struct watch){ eventfd(1, 0), close_both };
		loop_watch(&rivals[i]);
	}
	loop_turn(true);
	loop_turn(false);
	drain_and_expect("x");
}

static bool poll_until_sleep(void *poller, bool before_sleep)
{
	note(before_sleep ? 's' : 'p');
	if (before_sleep)
		loop_remove_poller(poller);
	return before_sleep;
}

static void test_poller(void)
{
	struct poller poller = { poll_until_sleep, &poller };

	loop_add_poller(&poller);
	loop_turn(false);
	loop_turn(true);
	loop_turn(false);
	drain_and_expect("ps");
}

struct range {
	struct parallel parallel;
	uint8_t visits[1000];
	uint64_t bad_offset;
};

static bool visit_chunks(struct parallel *parallel, struct error *err)
{
	struct range *range = (struct range *)parallel;

	for (uint64_t offset, size;
	     parallel_next_chunk(parallel, 1 + random_below(20), &offset, &size);) {
		yield_at_random();
		if (offset <= range->bad_offset && range->bad_offset < offset + size)
			return fail(err, EIO, "a bad chunk");
		while (size--)
			range->visits[offset++]++;
	}
	return true;
}

static void share_out(G_GNUC_UNUSED void *data)
{
	struct range whole = { { .size = sizeof(whole.visits) }, .bad_offset = UINT64_MAX };
	struct range broken = { { .size = sizeof(whole.visits) }, .bad_offset = 100 };
	struct error err;

	assert_succeeds(parallel_run(&whole.parallel, visit_chunks, 7, &err), err);
	for (size_t i = 0; i < sizeof(whole.visits); i++)
		g_assert_cmpuint(whole.visits[i], ==, 1);
	assert_fails(parallel_run(&broken.parallel, visit_chunks, 2, &err), err, EIO, "bad chunk");
	g_assert_cmpuint(broken.parallel.running, ==, 0);
	g_assert_cmpuint(broken.visits[sizeof(broken.visits) - 1], ==, 0);
	note('d');
}

static void test_parallel(void)
{
	task_start(share_out, NULL);
	drain_and_expect("d");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/tasks/take-turns", test_turns);
	g_test_add_func("/tasks/cancellation", test_cancellation);
	g_test_add_func("/tasks/time-limit", test_time_limit);
	g_test_add_func("/tasks/lock-is-exclusive-and-fair", test_lock);
	g_test_add_func("/tasks/offload", test_offload);
	g_test_add_func("/tasks/parallel", test_parallel);
	g_test_add_func("/loop/timers-ring-in-order", test_timers);
	g_test_add_func("/loop/closed-watch-is-not-called", test_closed_watch);
	g_test_add_func("/loop/poller", test_poller);
	events = g_string_new(NULL);
	tasks_init();

	int status = g_test_run();
	tasks_finish();
	g_string_free(events, TRUE);
	return status;
}
