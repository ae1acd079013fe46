/* xpu run */
#include "io.h"
#include "job.h"
#include "kernel.h"
#include "progress.h"
#include "transfer.h"

#include <stdio.h>
#include <string.h>

/* Prints the kernel's file, with a sample for xpu in place of the one on its last line. */
static bool print_usage(const struct job *job, const struct signature *kernel, struct error *err)
{
	g_autofree char *path = g_strconcat(PROGRAM_DIRECTORY "/kernels/", kernel->name, NULL);
	g_autoptr(GString) text = read_text_at(job->session.directory, path, err);
	g_autofree char *quoted = g_shell_quote(kernel->name);

	if (!text)
		return false;

	const char *last_break = strrchr(g_strchomp(text->str), '\n');
	g_string_truncate(text, last_break ? last_break + 1 - text->str : 0);
	g_string_append_printf(text, "sample: xpu run %s %s ", job->image.path,
			       strpbrk(kernel->name, "<>( ") ? quoted : kernel->name);
	kernel_append_sample(text, kernel);
	fprintf(stderr, "%s\n\n", text->str);
	return true;
}

/* Says how each kernel is called, or the one that was named. */
static bool fail_with_usage(const struct job *job, struct error *err)
{
	g_autoptr(GPtrArray) kernels =
		kernels_read(&job->session, job->image.path, job->wanted, err);

	for (unsigned i = 0; kernels && i < kernels->len; i++)
		if (!print_usage(job, kernels->pdata[i], err))
			return false;
	return kernels && fail(err, EINVAL, "expected a descriptor, as in the sample above");
}

/* This also runs after a failed launch, since what was printed may explain the failure. */
static bool relay_printed(const struct job *job, struct error *err)
{
	g_autoptr(GString) text = read_text_at(job->session.directory, "output", err);
	bool is_taken = outputs_use_stdout(job->plan.operands);

	progress_stop();
	return text &&
	       (!text->len || (job_clear(job, "output", err) &&
			       (write_all(is_taken ? STDERR_FILENO : STDOUT_FILENO, text->str,
					  text->len, "what the kernel printed", err) ||
				err->code == EPIPE)));
}

static bool run(struct job *job, struct error *err)
{
	struct error ignored;

	if (!job_build(job, "", err))
		return false;
	job_print_log(job, NULL);
	if (!job->words.count)
		return fail_with_usage(job, err);
	if (!job_plan(job, job->words, err) || !job_stage(job, err) ||
	    !outputs_check(job->plan.operands, err))
		return false;

	progress_start("running", job->kernel->name, 0);
	bool launched = job_launch(job, 1, err);
	return relay_printed(job, launched ? err : &ignored) && launched &&
	       outputs_save(&job->session, job->plan.operands, err);
}

int command_run(const struct invocation *invocation, struct error *err)
{
	struct job job;
	/* `check` makes a launch fail if a size that xpu chose was too small for the kernel. */
	int status =
		exit_status(job_open(&job, invocation, "check=on", err) && run(&job, err), err);

	if (status == EXIT_NOT_BUILT)
		job_print_log(&job, err);
	job_close(&job);
	return status;
}
