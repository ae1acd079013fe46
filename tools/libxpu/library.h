/* What the files of libxpu share. It uses the C library alone, so that any process can load it. */
#pragma once

#include "xpu.h"

#include "model/clients.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <sys/types.h>

/* Sets errno and xpu_error(). */
void set_error(int code, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define fail(...) (set_error(__VA_ARGS__), false)
#define fail_errno(what) fail(errno, "%s: %m", what)

/* Zeroed memory; or NULL, with the error set. */
void *allocate(size_t size);

struct connection {
	int socket;  /* -1 if there is none */
	pid_t owner; /* a child of fork() must not end its parent's connection */
};

/*
 * Sends the request, about the open `file`, with `fd` unless that is -1, and receives the first
 * reply. The connection needs closing even if this fails.
 */
bool connection_open(struct connection *connection, int file, const char *path,
		     struct client_request *request, int fd, struct client_reply *reply,
		     int *reply_fd);

/* The same for a request that names `path` in its directory. */
bool connection_open_in_parent(struct connection *connection, const char *path,
			       struct client_request *request, int fd, struct client_reply *reply,
			       int *reply_fd);

bool connection_send(const struct connection *connection, enum client_request_kind kind);

/* Fails for a reply that tells of an error. `fd` may be NULL; `*fd` is -1 if none has come. */
bool connection_receive(const struct connection *connection, struct client_reply *reply, int *fd);

/* With `waits`, it returns only once the server has let go. It leaves errno alone. */
void connection_close(struct connection *connection, bool waits);

/* Leaves errno alone, and does nothing with -1. */
void close_quietly(int fd);

/* Where an attachment's pieces are, which all lie on one device. */
struct range {
	char *start; /* NULL if no addresses are set aside */
	uint64_t size, used;
	int device;
	/* Level Zero chooses an address for each piece. */
	void *context, *device_handle;
	void **allocations;
	size_t allocation_count;
};

/* How one kind of memory gets into this process. */
struct mapper {
	enum xpu_memory memory;
	/* Finds the device, and sets addresses aside if the range has a size. */
	bool (*begin)(struct range *range, const uint8_t *uuid);
	/* Maps a piece behind those that are there. Returns its address, or NULL. */
	char *(*map)(struct range *range, uint64_t size, int fd);
	/* Unmaps all. It leaves xpu_error() alone, which may tell why the range is being given up.
	 */
	void (*end)(struct range *range);
};

/* A build that lacks a driver's headers has no such mapper, and then its address is NULL. */
extern const struct mapper host_mapper;
extern const struct mapper cuda_mapper __attribute__((weak)),
	level_zero_mapper __attribute__((weak));

/*
 * Calls a function of a driver that dlopen() has given, or gives `absent`. Each place looks it up
 * once. The driver's header may rename it.
 */
#define TEXT_OF(name) #name
#define SYMBOL_OF(function) TEXT_OF(function)
#define CALL_LOADED(driver, absent, function, ...)                                                 \
	({                                                                                         \
		static void *_Atomic found;                                                        \
		if (!found)                                                                        \
			found = dlsym(driver, SYMBOL_OF(function));                                \
		found ? ((__typeof__(&(function)))atomic_load(&found))(__VA_ARGS__) : (absent);    \
	})

/* What xpu_use_level_zero() was given last. */
extern void *_Atomic level_zero_context;

/* Describes the allocation that holds these bytes, once this process's work there is done. */
bool cuda_describe_loan(const void *data, struct lent_memory *loan) __attribute__((weak));

/* xpu_detach() gives the reference back. */
void attachment_ref(struct xpu_attachment *attachment);
