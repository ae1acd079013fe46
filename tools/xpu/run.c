/* xpu run */
#include "io.h"
#include "job.h"
#include "progress.h"
#include "transfer.h"

#include <stdio.h>

/* Says how each kernel is called, or the one that was named. */
static bool fail_with_usage(const struct job *job, struct error *err)
{
	g_auto(GStrv) names =
		job->wanted ? g_strsplit(job->wanted, "\n", 1) : job_list_kernels(job, err);

	for (char **name = names; name && *name; name++) {
		g_autoptr(GString) text = job_read_kernel(job, *name, err);
		g_autoptr(GString) sample = g_string_new(NULL);
		g_autofree char *quoted = g_shell_quote(*name);

		if (!text)
			return false;

		struct signature *signature = kernel_parse(*name, text->str);
		kernel_append_sample(sample, signature, text->str);
		signature_destroy(signature);

		const char *end = g_strrstr(text->str, "sample: ");
		fprintf(stderr, "%.*ssample: xpu run %s %s %s\n\n",
			end ? (int)(end - text->str) : 0, text->str, job->image.path,
			strpbrk(*name, "<>( ") ? quoted : *name, sample->str);
	}
	return names && fail(err, EINVAL, "expected a descriptor, as in the sample above");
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
