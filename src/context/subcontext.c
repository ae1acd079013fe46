#include "context/subcontext.h"

#include "async/child.h"

/* In the whole mount. */
#define MAX_SUBCONTEXTS 1024

static unsigned count;

struct entry *subcontext_add(struct context *parent, const char *name, mode_t permissions,
			     struct error *err)
{
	if (count == MAX_SUBCONTEXTS) {
		error_set(err, E2BIG, "a mount may have at most %d contexts", MAX_SUBCONTEXTS);
		return NULL;
	}

	struct context *context = context_create(parent->supervisor->device, parent->cache);
	context->supervisor->settings = parent->supervisor->settings;
	context->identity->permissions = permissions;
	entry_link(parent->contexts, name, context->identity);
	count++;
	return context->identity;
}

static void disown(struct context *context)
{
	timer_stop(&context->expiry);
	if (context->owner.readable)
		loop_close_watch(&context->owner);
}

void subcontext_remove(struct context *context, const char *why)
{
	disown(context);
	entry_remove(context->identity);
	context_close(context, why);
	context_unref(context);
	count--;
}

static void owner_ended(void *context)
{
	subcontext_remove(context, "the context's owner ended");
}

static bool is_removable(const struct context *context, struct error *err)
{
	return supervisor_is_open(context->supervisor, err) &&
	       (context->identity->parent ||
		fail(err, EINVAL, "a device's own directory stays: mkdir contexts/NAME"));
}

bool subcontext_set_owner(struct context *context, pid_t owner, struct error *err)
{
	if (!is_removable(context, err))
		return false;

	int pidfd = owner ? process_open(owner) : -1;
	if (owner && pidfd < 0)
		return fail(err, EINVAL, "cannot watch process %d: %s", owner, g_strerror(errno));
	disown(context);
	context->owner = (struct watch){ pidfd, owner_ended, context };
	if (owner)
		loop_watch(&context->owner);
	return true;
}

static void expire(void *context)
{
	subcontext_remove(context, "the context expired");
}

bool subcontext_set_expiry(struct context *context, unsigned seconds, struct error *err)
{
	if (!is_removable(context, err))
		return false;
	disown(context);
	context->expiry = (struct timer){ .expired = expire, .data = context };
	timer_start(&context->expiry, (int64_t)seconds * G_USEC_PER_SEC);
	return true;
}
