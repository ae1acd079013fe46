#include "command/named_queue.h"

#include <inttypes.h>

/* Past so many failures that nobody waits for, new ones go to the log and count as reported. */
#define MAX_UNREPORTED 1024

static void log_failure(const struct named_queue *named, const struct failure *failure)
{
	struct error err = failure_error(failure);

	error_prefix(&err, "%s", named->queue->title);
	journal_error(&named->context->supervisor->journal, 0, &err);
}

static void start_queue(struct named_queue *named, const char *title)
{
	AUTO(queue) old = named->queue;

	named->queue = queue_create(QUEUE_NAMED);
	named->queue->title = g_strdup(title);
}

struct queue *named_queue_current(struct named_queue *named)
{
	struct failure *failure = named->queue->failure;

	if (failure && named->unreported.length == MAX_UNREPORTED) {
		log_failure(named, failure);
		failure_report(failure);
	} else if (failure) {
		g_queue_push_tail(&named->unreported, failure_ref(failure));
	}
	if (failure) {
		start_queue(named, named->queue->title);
		named->was_reset = false;
	}
	if (named->entry->parent == named->context->queues &&
	    (!named->queue->title || named->entry->named_at != named->titled_at)) {
		g_free(named->queue->title);
		named->queue->title = g_strconcat("queues/", named->entry->name, NULL);
		named->titled_at = named->entry->named_at;
	}
	return named->queue;
}

/* A failure may also be reported through a queue that waited for this one. */
static struct failure *first_unreported(struct named_queue *named)
{
	GQueue *failures = &named->unreported;

	named_queue_current(named);
	while (failures->length && ((struct failure *)failures->head->data)->reported_at)
		failure_unref(g_queue_pop_head(failures));
	return g_queue_peek_head(failures);
}

static void report_all(struct named_queue *named)
{
	for (struct failure *failure; (failure = first_unreported(named));)
		failure_report(failure);
}

static void named_queue_free(void *data)
{
	struct named_queue *named = data;

	g_queue_unlink(&named->context->all_queues, &named->link);
	g_queue_clear_full(&named->unreported, (GDestroyNotify)failure_unref);
	queue_unref(named->queue);
	g_free(named);
}

static bool is_removed(const struct named_queue *named)
{
	return named->entry->parent == named->context->removed_queues;
}

static void settle_removed(void *data, G_GNUC_UNUSED bool succeeded)
{
	AUTO(entry) entry = data;
	struct named_queue *named = entry->object;
	const struct failure *failure = first_unreported(named);

	if (failure)
		log_failure(named, failure);
	if (failure && !named->was_reset && named->context->removed_queues->below <= MAX_UNREPORTED)
		return;
	report_all(named);
	entry_remove(entry);
}

/* Its name and its open files are gone. It stays until its work is done and has been heard of. */
static void keep_removed(void *data)
{
	struct named_queue *named = data;
	struct context *context = named->context;

	if (context->supervisor->closed || (!first_unreported(named) && !named->queue->last)) {
		named_queue_free(named);
		return;
	}
	named->entry = entry_create(ENTRY_QUEUE, 0, named, named_queue_free);

	g_autofree char *name = g_strdup_printf("%" PRIu64, named->entry->id);
	entry_link(context->removed_queues, name, named->entry);
	queue_observe(named->queue, settle_removed, named->entry);
}

struct entry *named_queue_create(struct context *context, mode_t permissions)
{
	struct named_queue *named = g_new0(struct named_queue, 1);

	named->context = context;
	named->link.data = named;
	named->entry = entry_create(ENTRY_QUEUE, permissions, named, keep_removed);
	start_queue(named, NULL);
	g_queue_push_tail_link(&context->all_queues, &named->link);
	return named->entry;
}

/* Fails with the oldest of its unreported failures, and counts them all as reported. */
static bool report(struct named_queue *named, struct error *err)
{
	const struct failure *failure = first_unreported(named);

	if (!failure)
		return true;
	*err = failure_error(failure);
	error_prefix(err, "%s", named->queue->title);
	report_all(named);
	if (is_removed(named))
		entry_remove(named->entry);
	return false;
}

WAITS bool named_queue_await(struct named_queue *named, struct error *err)
{
	AUTO(queue) queue = queue_ref(named->queue);

	return (queue_await(queue, err) || task_is_wanted(err)) && report(named, err);
}

WAITS bool named_queues_await(struct context *context, struct error *err)
{
	g_autoptr(GPtrArray) batches = NULL;

	for (GList *link = context->all_queues.head; link; link = link->next) {
		struct batch *last = ((struct named_queue *)link->data)->queue->last;

		if (last)
			batch_list_add(&batches, last);
	}
	if (!batches_await(batches, err))
		return false;
	for (GList *link = context->all_queues.head; link; link = link->next)
		if (!report(link->data, err))
			return false;
	return true;
}

void named_queues_precede(struct context *context, struct named_queue *named, struct queue *queue,
			  uint64_t line)
{
	g_autoptr(GPtrArray) others = g_ptr_array_new();
	struct named_queue *failed = NULL;

	for (GList *link = named ? &named->link : context->all_queues.head; link;
	     link = named ? NULL : link->next) {
		struct named_queue *other = link->data;

		if (other->queue == queue)
			continue;
		if (first_unreported(other) && !failed)
			failed = other;
		g_ptr_array_add(others, other->queue);
	}
	queue_follow(queue, (struct queue **)others->pdata, others->len, line);
	if (failed)
		queue_follow_failure(queue, failed->queue, first_unreported(failed), line);
}

void named_queues_note_reset(struct context *context)
{
	for (GList *link = context->all_queues.head, *next; link; link = next) {
		struct named_queue *named = link->data;

		next = link->next;
		named->was_reset = first_unreported(named);
		if (!is_removed(named) || !named->was_reset)
			continue;
		report_all(named);
		entry_remove(named->entry);
	}
}
