/*
 * A node is what the kernel gets for a lookup, and its type is the table of what can be done to it.
 *
 * A file that can be written gets a fresh node for each lookup. A write that waits holds the lock
 * of the kernel's inode, and with one node it would keep other writers, and `rm`, waiting where no
 * signal reaches them.
 */
#pragma once

#include "async/waits.h"
#include "base/scalar.h"
#include "context/context.h"

#include <sys/stat.h>

struct file;
struct fuse_pollhandle;
struct node;
struct request;

/* A name that every directory of a type has. */
struct fixed_file {
	const char *name;
	const struct node_type *type;
};

struct listed {
	char *name;
	uint64_t ino;
	mode_t mode;
};

/* Handlers return false or NULL with the error set. Those that are NULL refuse or do nothing. */
struct node_type {
	mode_t mode;
	bool stored;   /* the entry is the node's own, and has its permissions */
	bool fleeting; /* its name may go without the kernel knowing */
	bool verbatim; /* what it shows need not be text */

	/* Directories. */
	const struct fixed_file *fixed; /* ends in an empty row */
	bool awaits_build;		/* its names are those of a program's build */
	/* For the top of a tree of stored names: its entry. */
	struct entry *(*top)(struct context *context);
	/* For a directory of stored names: the type of one of them. */
	const struct node_type *(*type_of)(const struct entry *entry);
	WAITS struct node *(*lookup)(struct node *directory, const char *name, struct error *err);
	WAITS bool (*list)(struct node *directory, GArray *listing, struct error *err);
	/* Only for what is stored. The kernel holds the directory's lock meanwhile. */
	WAITS struct node *(*create)(struct request *request, const char *name, mode_t mode);
	bool (*remove)(struct request *request, struct node *child);
	WAITS bool (*rename)(struct request *request, struct node *child, struct node *directory,
			     const char *name);

	/* The content of a generated file, taken at each open, or the target of a link. */
	WAITS bool (*show)(struct node *node, GString *text, struct error *err);

	/* Brings the attributes up to date. */
	WAITS bool (*settle)(struct request *request);
	void (*stat)(const struct node *node, struct stat *status);
	WAITS bool (*truncate)(struct request *request, uint64_t size);
	void (*touched)(struct request *request);

	/* Open files. A read or a write that succeeds has replied. */
	WAITS bool (*open)(struct request *request);
	WAITS bool (*read)(struct request *request, uint64_t offset, size_t size);
	WAITS bool (*write)(struct request *request, uint64_t offset, const char *data,
			    size_t size);
	WAITS bool (*flush)(struct request *request);
	/* After the last descriptor has gone. The request has been answered. */
	WAITS void (*closed)(struct request *request);
	WAITS bool (*sync)(struct request *request);
	/* Returns the events that are ready. May take the handle, to tell of more later. */
	unsigned (*poll)(struct request *request, struct fuse_pollhandle **handle);
	void (*release)(struct file *file);
};

struct node {
	const struct node_type *type;
	struct context *context; /* referenced; NULL above the devices */
	struct entry *entry;	 /* watched: its own, or that of what it belongs to */
	uint64_t ino;
	char *name;		 /* of a fixed file, or a placeholder */
	char *kernel;		 /* of a kernel's file */
	enum scalar_type scalar; /* of a text view */
	uint64_t text_size;	 /* of a text view, as it was last told */
	bool created;		 /* by the request that made the node */
	unsigned open_files;
	unsigned sizeless_readers;     /* open files that have more to read than its size says */
	uint32_t large_sizes_reported; /* see page_cache_report_large_size() */
	uint64_t lookups;	       /* that the kernel has not forgotten */
};

/* Numbers below this tell fixed files and views from the entry that they belong to. */
#define FIRST_FREE_SLOT 256
#define MAP_SLOT (FIRST_FREE_SLOT - 1)
#define PENDING_SLOT (FIRST_FREE_SLOT - 2)
#define PLACEHOLDER_SLOT (FIRST_FREE_SLOT - 3)

static inline uint64_t node_number(const struct entry *entry, uint32_t slot)
{
	return entry->id | (uint64_t)slot << 40;
}

static inline uint32_t node_slot(const struct node *node)
{
	return node->ino >> 40;
}

struct node *node_create(const struct node_type *type, struct context *context, struct entry *entry,
			 uint32_t slot);
struct node *node_ref(struct node *node);
void node_unref(struct node *node);
DEFINE_AUTO(node, node_unref)

/* These know the fixed files as well. */
WAITS struct node *node_lookup(struct node *directory, const char *name, struct error *err);
WAITS GArray *node_list(struct node *directory, struct error *err);
bool node_has_fixed(const struct node *directory, const char *name);

void listing_add(GArray *listing, const char *name, uint64_t ino, mode_t mode);
/* Does nothing with NULL. */
void listing_destroy(GArray *listing);

void node_stat(const struct node *node, struct stat *status);
uint64_t node_size(const struct node *node);

/* An error that the errno tells well enough, and that stays out of the log. */
#define fail_plainly(err, errno_value) ((err)->code = (errno_value), (err)->text[0] = '\0', false)

/* The kernel's side: which nodes it holds, and by what numbers. */

void nodes_init(struct node *root);
void nodes_finish(void);

struct node *node_from_id(uint64_t id);

/* Whether one node serves for every lookup. */
bool node_is_cacheable(const struct node *node);

/* Counts a lookup, and returns the number of `node` or of an earlier one that stands for it. */
uint64_t node_hand_out(struct node *node);
void node_forget(struct node *node, uint64_t lookups);

/* The kernel thinks that the node is gone, so the next lookup must give another. */
void node_retire(const struct node *node);
