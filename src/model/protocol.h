/*
 * How the server talks to a worker program. Both come from the same build.
 *
 *   WORKER drivers              writes the names of the installed drivers, one a line
 *   WORKER list DRIVER          writes a struct device_info for each device
 *   WORKER build DRIVER INDEX   makes one build after another until the socket closes
 *   WORKER serve DRIVER INDEX   answers calls and runs batches until the socket closes
 *
 * The server trusts nothing that it reads back. Handles mean something to the worker alone.
 */
#pragma once

#include "base/error.h"
#include "model/info.h"
#include "model/routine.h"
#include "model/stored_signature.h"

#include <limits.h>
#include <stdalign.h>
#include <stdatomic.h>

/* Standard output and error are the driver's own, so results go elsewhere. */
enum { TRACE_FD = 3 };
enum { RESULT_FD = 4, REQUEST_FD = 5 };
enum { SOCKET_FD = 4, CHANNEL_FD = 5, DOORBELL_FD = 6 };
enum { BUILD_SOCKET_FD = 6 };

/*
 * The format and the code of the image and of those to link it with; the user's compile and link
 * options; those that were stored with the image; constants; and the one instance of a template
 * that is wanted, or nothing.
 */
#define BUILD_REQUEST "(a(uay)aayaayayaya(uay)ay)"
/*
 * Whether it built, the compiler's log, the native code, the kernels, the globals, and the paths of
 * what the compiler is known to have read.
 */
#define BUILD_RESULT "(bayay" SIGNATURES_VARIANT GLOBALS_VARIANT "aay)"

/*
 * The packet that starts a build, once REQUEST_FD holds the BUILD_REQUEST. When RESULT_FD holds the
 * BUILD_RESULT, the compiler answers with a bool that tells whether it is fit for another build.
 */
struct build_call {
	char directory[PATH_MAX];  /* to work in; it has the program's headers */
	char headers[80];	   /* a checksum of all that the source may include; or empty */
	bool traces;		   /* a line for each call of the driver goes to TRACE_FD */
	struct device_info device; /* with no `api_version`, the compiler finds or assumes one */
};

/* Calls: one packet each way on the socket, answered in any order. */

/* In groups: those that give a region, others on memory, and those on programs. */
enum call_kind {
	CALL_OPEN_LANE, /* index */
	CALL_ALLOCATE,	/* size, model, shared, exportable -> region, address */
	CALL_GROW,	/* region, size -> region, address */
	CALL_JOIN,	/* an exported piece, size, a region to extend or 0 -> region, address */
	CALL_IMPORT,	/* a memory file, size -> region, address */
	CALL_RELEASE,	/* region */
	CALL_EXPORT,	/* region, index of a piece -> a descriptor, size */
	CALL_READ,	/* a file, file_offset, region, offset, size; only where host_visible */
	CALL_WRITE,	/* the same */
	CALL_ALLOW,	/* index of an enum allowance, size */
	CALL_LOAD,	/* a memory file of native code -> module */
	CALL_UNLOAD,	/* module */
	CALL_KERNEL,	/* module, a memory file with the symbol -> kernel */
	CALL_GLOBAL,	/* the same -> region, address */
	CALL_RECORD,	/* a memory file of commands -> graph */
	CALL_FORGET,	/* graph */
	CALL_CREATE_TEXTURE,  /* region, offset, a memory file with its format -> texture, value */
	CALL_DESTROY_TEXTURE, /* texture */
	CALL_BORROW,	      /* a memory file with a struct lent_memory, size -> region, address */
	CALL_PLAN_ROUTINE, /* a memory file with a struct routine -> plan, the size of its workspace
			    */
	CALL_FORGET_ROUTINE, /* plan */
};

struct call {
	uint64_t id;
	uint32_t kind;
	uint32_t index;
	uint32_t model;
	uint16_t shared, exportable;
	uint64_t handle;
	uint64_t size;
	uint64_t offset, file_offset;
};

/* How `error` starts when no command has failed, and the driver has told of something wrong. */
#define DRIVER_REPORT "the driver reports: "
#define ASSERTION_REPORT "an assertion failed: "

/* Set under a debugging tool, which loses findings unless each process ends in the usual way. */
#define TOOL_VARIABLE "XPUFS_UNDER_TOOL"

/* A worker's last words have this id. */
#define FAULT_ID 0

struct answer {
	uint64_t id;
	uint64_t handle;
	uint64_t address;
	uint64_t size;
	int fd;		    /* that came with it, which is then the caller's; or -1 */
	bool host_visible;  /* the worker's own threads can use the region */
	struct error error; /* code 0 on success */
};

/* Commands: in batches, through shared memory. */

enum command_kind {
	COMMAND_LAUNCH,
	COMMAND_COPY,
	COMMAND_FILL,
	COMMAND_REPLAY,
	COMMAND_VERIFY,
	COMMAND_ROUTINE,
	/* Only among those that are recorded; see model/replay.h. */
	COMMAND_VALUES,
	COMMAND_END_ROUND,
};

struct command {
	alignas(8) uint32_t size; /* of the whole command; a multiple of 8 */
	uint16_t kind;
	bool essential; /* runs even after an earlier command was refused */
};

struct place {
	uint64_t region;
	uint64_t offset;
};

/* The ranges do not overlap. */
struct copy_command {
	struct command head;
	struct place to, from;
	uint64_t size;
};

#define MAX_PATTERN 128

/* The pattern's size is a power of two that divides the offset and the size. */
struct fill_command {
	struct command head;
	struct place to;
	uint64_t size;
	uint32_t pattern_size;
	uint8_t pattern[MAX_PATTERN];
};

/* A plan is in one lane at a time. The result overlaps no input. */
struct routine_command {
	struct command head;
	uint64_t plan;
	struct place arrays[ROUTINE_ARRAYS], workspace;
};

/* Whether all groups are made to run at once, so that they can wait for each other. */
enum cooperation { COOPERATES_NEVER, COOPERATES_IF_IT_FITS, COOPERATES };

struct geometry {
	uint64_t groups[3];
	uint64_t offset[3];
	uint32_t local[3];
	uint32_t dimensions;
	bool driver_chooses; /* the group size; `groups` then counts work-items */
	bool fills_device;   /* the worker raises `groups` to as many as run at once */
	uint8_t cooperation;
	uint8_t cluster[3];  /* zeros without clusters */
	uint32_t missing[3]; /* work-items that the last group lacks */
	uint32_t scratch;    /* bytes for each group, for the first hidden parameter */
	uint64_t shared;     /* bytes of dynamic shared memory */
};

enum argument_kind {
	ARGUMENT_BYTES,
	ARGUMENT_POINTER,
	ARGUMENT_LOCAL,
	ARGUMENT_TEXTURE, /* its handle is the place's offset */
	ARGUMENT_SAMPLER, /* which is the size */
};

struct argument {
	uint32_t kind;
	/* Of the bytes or the local array; or what the buffer has from `place` on, at most 4G - 1.
	 */
	uint32_t size;
	/* A pointer, null if the region is 0. For bytes, the offset counts from the command. */
	struct place place;
};

/* The versions name what its buffer holds before the launch and after it, unless they are 0. */
struct texture_use {
	uint64_t texture;
	uint64_t version, next_version;
	bool writes;
};

/* After the arguments come the regions reached through stored addresses, the textures, and bytes.
 */
struct launch_command {
	struct command head;
	uint64_t kernel;
	struct geometry geometry;
	uint32_t argument_count;
	uint16_t reached_count, texture_count;
	struct argument arguments[];
};

static inline const uint64_t *launch_reached(const struct launch_command *launch)
{
	return (const uint64_t *)&launch->arguments[launch->argument_count];
}

static inline const struct texture_use *launch_textures(const struct launch_command *launch)
{
	return (const struct texture_use *)&launch_reached(launch)[launch->reached_count];
}

#define MAX_GUARD_BYTES 16384

/* Bytes that were filled with a mark, which repeats from the start of their region on. */
struct guard {
	struct place place;
	uint8_t mark[4];
	uint32_t size;
	/* The worker's findings: the bytes from `first` up to `end` hold all that has changed. */
	uint32_t first, end;
};

/* Waits for the commands before it, and is refused if they have changed a guard. */
struct verify_command {
	struct command head;
	uint32_t count;
	struct guard guards[];
};

#define LANE_COUNT 16
#define LANE_SLOTS 64
#define BATCH_BYTES 61440

/* What came of a batch's last replay, if that had a test. */
struct loop_result {
	uint32_t rounds;
	uint32_t has_ended;
};

struct batch_slot {
	alignas(4096) uint32_t size;
	/* How many slots back the same queue's previous batch is; 0 if that has completed. */
	uint32_t follows;
	bool skip; /* an earlier batch of the queue was refused */
	bool timed;

	/* The result: which command the driver refused, if `error.code` is set. */
	uint32_t refused;
	struct loop_result loop;
	struct error error;
	/* If timed: by clock_nanoseconds(), and by the device's own clock. */
	int64_t submitted_at, finished_at;
	uint64_t device_time;

	alignas(64) uint8_t commands[BATCH_BYTES];
};

/* A lane runs its batches in order, and beside other lanes. The counts wrap. */
struct lane_ring {
	alignas(64) _Atomic uint32_t submitted; /* also the futex that the lane sleeps on */
	_Atomic uint32_t asleep;
	alignas(64) _Atomic uint32_t completed;
	struct batch_slot slots[LANE_SLOTS];
};

struct channel {
	_Atomic uint32_t server_asleep; /* whoever clears it rings the doorbell */
	alignas(64) _Atomic uint32_t tracing;
	struct lane_ring lanes[LANE_COUNT];
};

/* How long either side stays awake for the next step of a GPU's work. */
#define SPIN_MICROSECONDS 1500
