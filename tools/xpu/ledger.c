#include "ledger.h"

#include "fingerprint.h"
#include "io.h"
#include "progress.h"
#include "sweep.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static void set_text(json_t *object, const char *key, const char *text)
{
	json_object_set_new(object, key, json_from_text(text ? text : ""));
}

static void set_field(json_t *object, const char *key, const char *info, const char *start)
{
	g_autofree char *field = line_after(info, start);

	set_text(object, key, field);
}

static void make_label(json_t *label, const struct job *job, const char *info)
{
	const struct invocation *invocation = job->invocation;
	const GPtrArray *first = invocation->launches->pdata[0];
	g_autofree char *sweep = fingerprint_sweep(job), *files = fingerprint_files(job);
	g_autofree char *launch = g_strjoinv(" ", (char **)invocation->operands->pdata);

	set_text(label, "sweep", sweep);
	set_text(label, "files", files);
	set_text(label, "image", job->image.path);
	set_text(label, "kernel",
		 first->len && is_kernel_name(first->pdata[0]) ? first->pdata[0] : "the kernel");
	set_text(label, "launch", launch);
	set_field(label, "device", info, "name: ");
	set_field(label, "platform", info, "platform: ");
	set_field(label, "driver", info, "driver_version: ");
	set_text(label, "host", g_get_host_name());
	json_object_set_new(label, "shard", json_integer(invocation->tuning.shard));
	json_object_set_new(label, "shards", json_integer(invocation->tuning.shards));
}

static bool is_of_this_sweep(const struct ledger *ledger, const json_t *result)
{
	static const char *const keys[] = { "sweep", "files", "device", "platform", "driver" };

	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		if (strcmp(result_text(result, keys[i]), result_text(ledger->label, keys[i])) != 0)
			return false;
	return true;
}

static bool open_file(struct ledger *ledger, const char *path, struct error *err)
{
	g_autoptr(GPtrArray) results = results_create();
	struct stat status;

	if (!strcmp(path, "-") || (!stat(path, &status) && !S_ISREG(status.st_mode)))
		return fail(err, EINVAL, "--resume %s: expected a regular file", path);
	ledger->file = open_at(AT_FDCWD, path, O_WRONLY | O_CREAT | O_APPEND, err);

	g_autoptr(GString) text = ledger->file >= 0 ? read_text_at(AT_FDCWD, path, err) : NULL;
	if (!text || !results_parse(results, text->str, path, err))
		return false;
	for (unsigned i = 0; i < results->len; i++)
		if (is_of_this_sweep(ledger, results->pdata[i]))
			g_hash_table_insert(ledger->earlier,
					    GUINT_TO_POINTER((unsigned)result_number(
						    results->pdata[i], "index")),
					    json_incref(results->pdata[i]));
	return !text->len || text->str[text->len - 1] == '\n' ||
	       write_all(ledger->file, "\n", 1, path, err);
}

bool ledger_init(struct ledger *ledger, const struct job *job, const GArray *sweeps,
		 unsigned variants, unsigned share, struct error *err)
{
	const struct tuning_options *options = &job->invocation->tuning;
	g_autoptr(GString) info = read_text_at(job->session.directory, "info", err);
	g_autoptr(GString) widest = sweeps_name(sweeps, true);

	*ledger = (struct ledger){ job->invocation,
				   sweeps,
				   json_object(),
				   results_create(),
				   g_hash_table_new_full(NULL, NULL, NULL, result_release),
				   -1 };
	if (!info)
		return false;
	ledger->table = (struct table){ (int)widest->len, options->bytes, options->flops,
					strstr(info->str, "\nbackend: cuda\n") };
	make_label(ledger->label, job, info->str);
	json_object_set_new(ledger->label, "variants", json_integer(variants));
	json_object_set_new(ledger->label, "share", json_integer(share));
	return !options->resumed || open_file(ledger, options->resumed, err);
}

void ledger_finish(struct ledger *ledger)
{
	if (!ledger->label)
		return;
	if (ledger->file >= 0)
		close(ledger->file);
	g_hash_table_unref(ledger->earlier);
	g_ptr_array_unref(ledger->results);
	json_decref(ledger->label);
}

void ledger_name_reference(struct ledger *ledger, const char *name)
{
	set_text(ledger->label, "reference", name);
}

bool ledger_show(struct ledger *ledger, struct candidate *candidate, json_t *result,
		 struct error *err)
{
	g_autofree char *line = result_line(result);

	candidate->time = result_is_ok(result) ? result_number(result, "median_us") : INFINITY;
	g_ptr_array_add(ledger->results, result);
	progress_stop();
	if (ledger->invocation->json) {
		fputs(line, stdout);
	} else {
		if (ledger->results->len == 1) {
			table_fit(&ledger->table, result);
			table_print_heading(&ledger->table, ledger->sweeps->len);
		}
		table_print_row(&ledger->table, result);
	}
	return !fflush(stdout) || fail_errno(err, "standard output");
}

bool ledger_recall(struct ledger *ledger, struct candidate *candidate, struct error *err)
{
	json_t *result = g_hash_table_lookup(ledger->earlier, GUINT_TO_POINTER(candidate->index));

	return !result || result_is_failure(result) ||
	       ledger_show(ledger, candidate, json_incref(result), err);
}

json_t *ledger_keep(const struct ledger *ledger, const struct candidate *candidate, json_t *figures,
		    struct error *err)
{
	g_autoptr(GArray) variant = sweeps_at(ledger->sweeps, candidate->combination);
	g_autoptr(GString) name = sweeps_name(variant, false);
	g_autoptr(json_t) result = json_copy(ledger->label);

	json_object_set_new(result, "index", json_integer(candidate->index));
	set_text(result, "variant", name->str);
	json_object_set_new(result, "values", sweeps_to_json(variant));
	json_object_update_new(result, figures);

	/* One write, so that a line is whole or is the last. */
	g_autofree char *line = result_line(result);
	bool is_known = result_is_failure(result) &&
			g_hash_table_contains(ledger->earlier, GUINT_TO_POINTER(candidate->index));
	if (ledger->file >= 0 && !is_known &&
	    !write_all(ledger->file, line, strlen(line), ledger->invocation->tuning.resumed, err))
		return NULL;
	return g_steal_pointer(&result);
}

void ledger_conclude(struct ledger *ledger)
{
	progress_stop();
	results_sort(ledger->results);
	if (!ledger->invocation->json)
		table_print_summary(ledger->results);
	fflush(stdout);
}
