#pragma once

#include <glib.h>
#include <signal.h>

/* Starts a thread that takes no signals, so that the main thread can hold them off at times. */
static inline GThread *thread_start(const char *name, GThreadFunc run, void *data)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	GThread *thread = g_thread_new(name, run, data);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return thread;
}
