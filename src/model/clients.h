/*
 * How libxpu talks to the server. A client opens a file or a directory of the mount, and gets a
 * ticket for it by ioctl(). It connects to the socket that the ticket names, and makes one request.
 * What that sets up lasts as long as the connection. The server trusts nothing that a client sends.
 */
#pragma once

#include "model/exports.h"

#include <limits.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <sys/ioctl.h>

/* Raise it with any change here. Library and server may come from different builds. */
#define CLIENT_PROTOCOL 2

struct ticket {
	char socket[40]; /* for user_socket_connect() */
	uint64_t file;	 /* good for as long as the file is open */
};

#define GET_TICKET _IOR(0xc7, CLIENT_PROTOCOL, struct ticket)

#define CLIENT_MAX_RANK 32

struct client_array {
	uint32_t scalar; /* an enum scalar_type */
	uint32_t rank;
	uint64_t shape[CLIENT_MAX_RANK];
};

enum client_request_kind {
	REQUEST_ATTACH, /* name, or none for the directory -> REPLY_ARRAY and REPLY_PIECE, DONE */
	REQUEST_LEND,	/* name, array, loan; a descriptor for host memory -> DONE */
	REQUEST_RING,	/* -> DONE with a memory file, which holds a struct command_ring */
	/* These follow one of those. */
	REQUEST_GO_ON, /* after each REPLY_WINDOW replies, and to wake the server for a ring */
	REQUEST_END,   /* the server lets go, and then closes the connection */
};

struct client_request {
	uint32_t kind;
	uint64_t file;
	char name[NAME_MAX + 1];
	struct client_array array;
	struct lent_memory loan;
};

/* So many fit in a socket. */
#define REPLY_WINDOW 16

enum client_reply_kind {
	REPLY_DONE,    /* with an error's code and text, if it has failed */
	REPLY_ARRAY,   /* the text is its path from the directory */
	REPLY_PIECE,   /* a descriptor, and its size; an array's pieces lie end to end */
	REPLY_WAKE_UP, /* for a client that sleeps on its ring */
};

/* The packet ends with the text's NUL. */
struct client_reply {
	uint32_t kind;
	int32_t code;
	uint32_t memory; /* an enum export_kind */
	uint8_t device[UUID_SIZE];
	uint64_t size;
	uint64_t offset; /* of the array in its pieces */
	uint64_t extent; /* of the pieces of all arrays together, each in whole pages */
	struct client_array array;
	char text[PATH_MAX];
};

#define RING_TEXT_SIZE (1 << 20)

/*
 * The client stores whole lines and raises `submitted`. The server runs them, stores the result,
 * and raises `completed` to match. Whoever clears the other side's `asleep` sends it a packet.
 */
struct command_ring {
	alignas(64) _Atomic uint32_t submitted;
	_Atomic uint32_t size;
	_Atomic uint32_t client_asleep;
	alignas(64) _Atomic uint32_t completed;
	_Atomic uint32_t server_asleep;
	uint32_t may_spin; /* the client takes no core from the device by doing so */
	int32_t code;
	char error[1024];
	alignas(64) char text[RING_TEXT_SIZE];
};
