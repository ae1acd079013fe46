#include "program_copy.h"

#include "caller.h"
#include "descriptors.h"
#include "program/program.h"
#include "types.h"

#include <string.h>
#include <sys/syscall.h>

/* Stands for a file of `kernels/` or `globals/`, which cannot be known before the build. */
static const struct node_type placeholder_type = { S_IFREG | 0644, .fleeting = true };

void program_copy_allow(const struct request *request, struct entry *program)
{
	((struct program *)program->object)->making =
		(struct making){ .thread = request->pid, .since = entry_clock() };
}

static void identify(struct making *making)
{
	/* These do nothing but copy. */
	static const char *const tools[] = { "cp", "mv", "tar", "gtar", "bsdtar", "cpio", NULL };
	g_autofree char *program = caller_program(making->thread);

	making->is_identified = true;
	making->is_copy_tool = g_strv_contains(tools, program);
	/* It never copies, and is spared the time that it takes to ask. */
	if (!strcmp(program, "xpu"))
		making->thread = 0;
}

/* NULL unless `entry` is a program, and the request is its maker's. */
static struct making *making_of(const struct request *request, struct entry *entry)
{
	if (!entry || entry->kind != ENTRY_PROGRAM || !request->pid)
		return NULL;

	struct making *making = &((struct program *)entry->object)->making;
	if (making->thread == request->pid && !making->is_identified)
		identify(making);
	return making->thread == request->pid ? making : NULL;
}

/* Any other program is copying a file if it is reading one of the same name. */
static WAITS bool is_copying(const struct making *making, const char *name)
{
	return making->is_copy_tool || descriptors_read_name(making->thread, name);
}

static WAITS bool is_making_directory(pid_t thread)
{
	long call = caller_system_call(thread);

#ifdef SYS_mkdir
	if (call == SYS_mkdir)
		return true;
#endif
	return call == SYS_mkdirat;
}

/* Each fixed file of the program has one. */
static uint64_t bit_of(const struct node *node)
{
	return UINT64_C(1) << node_slot(node) % 64;
}

static bool is_being_filled(const struct making *making, const struct node *directory)
{
	return directory->type->awaits_build &&
	       making->created & ~making->finished & bit_of(directory);
}

/* The node of a name that the program was born with, if nobody has created or filled it. */
static WAITS struct node *find_untouched(struct request *request, const struct making *making,
					 const char *name)
{
	AUTO(node)
	node = request->node->type->stored ? node_lookup(request->node, name, &request->error)
					   : NULL;
	const struct entry *entry = node ? node->entry : NULL;

	if (!node)
		return NULL;
	if (node->type->stored ? entry->named_at > making->since ||
					 (entry->children ? entry->below : node_size(node))
			       : making->created & bit_of(node))
		return NULL;
	return g_steal_pointer(&node);
}

static struct node *placeholder(const struct request *request, const char *name)
{
	struct node *node = node_create(&placeholder_type, request->node->context, request->entry,
					PLACEHOLDER_SLOT);

	node->name = g_strdup(name);
	return node;
}

WAITS bool program_copy_lookup(struct request *request, const char *name, struct node **node)
{
	struct making *making = making_of(request, request->entry);

	if (!making)
		return false;
	*node = NULL;
	if (is_being_filled(making, request->node)) {
		/* Others set a file's times by its name, so for them it must exist. */
		if (!making->is_copy_tool)
			*node = placeholder(request, name);
	} else {
		AUTO(node) found = find_untouched(request, making, name);

		if (!found || !(making->is_copy_tool ||
				(S_ISDIR(found->type->mode) && is_making_directory(request->pid))))
			return false;
	}
	(void)fail_plainly(&request->error, ENOENT);
	return true;
}

WAITS struct node *program_copy_create(struct request *request, const char *name, mode_t mode)
{
	struct making *making = making_of(request, request->entry);

	if (!making)
		return NULL;
	if (is_being_filled(making, request->node))
		return S_ISREG(mode) ? placeholder(request, name) : NULL;

	AUTO(node) node = find_untouched(request, making, name);
	if (!node || (node->type->mode & S_IFMT) != (mode & S_IFMT))
		return NULL;
	if (node->type->stored)
		return request->node->type->create(request, name, mode);
	making->created |= bit_of(node);
	return g_steal_pointer(&node);
}

WAITS bool program_copy_open(struct request *request, bool only_writes, bool *discards)
{
	const struct node *node = request->node;
	struct making *making = making_of(request, request->entry);
	bool is_placeholder = node->type == &placeholder_type;

	*discards = making && only_writes && node->name && !node->type->write &&
		    (node->created || is_copying(making, node->name));
	if (*discards || !is_placeholder)
		return true;
	if (making)
		making->finished = UINT64_MAX;
	return pending_send_back(request);
}

WAITS bool program_copy_is_under_way(const struct request *request)
{
	struct making *making = making_of(request, request->entry->parent);

	if (!making || is_copying(making, request->entry->name))
		return making != NULL;
	making->thread = 0;
	return false;
}

void program_copy_leave(const struct request *request)
{
	struct making *making = making_of(request, request->entry);

	if (making && request->node->type->awaits_build)
		making->finished |= bit_of(request->node);
}
