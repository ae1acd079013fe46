/* The kernel of --reference, which takes the arguments of the one that it is to check. */
#include "checking.h"

#include "io.h"
#include "sweep.h"

#include <string.h>

static bool is_geometry(const char *word)
{
	return is_launch_word(word) && !g_str_has_prefix(word, "uses=");
}

/* Cuts ":KERNEL" off, and returns the kernel's name, or NULL. */
static char *cut_kernel(char *image)
{
	char *slash = strrchr(image, '/'), *colon = strchr(slash ? slash : image, ':');

	if (!colon || !access(image, F_OK))
		return NULL;
	*colon = '\0';
	return colon + 1;
}

/* `geometry` replaces that of the launch, unless it is empty. */
static GPtrArray *rewrite_launch(const GPtrArray *given, const GArray *sweeps, const char *kernel,
				 bool keeps_name, char **geometry)
{
	g_autoptr(GPtrArray) words = sweeps ? sweeps_apply(sweeps, given) : NULL;
	const GPtrArray *source = words ? words : given;
	GPtrArray *launch = g_ptr_array_new_with_free_func(g_free);

	if (kernel)
		g_ptr_array_add(launch, g_strdup(kernel));
	for (unsigned i = 0; i < source->len; i++) {
		const char *word = source->pdata[i];

		if (!i && is_kernel_name(word) ? keeps_name : !*geometry || !is_geometry(word))
			g_ptr_array_add(launch, g_strdup(word));
	}
	for (; *geometry; geometry++)
		g_ptr_array_add(launch, g_strdup(*geometry));
	return launch;
}

static bool list_steps(struct job *job, const GArray *sweeps, const char *kernel, char **geometry,
		       struct error *err)
{
	const GPtrArray *launches = job->invocation->launches;

	if (launches->len > 1 && (kernel || *geometry))
		return fail(err, EINVAL,
			    "with --then, give only an image that has the same kernels");
	for (char **word = geometry; *word; word++)
		if (!is_geometry(*word))
			return fail(err, EINVAL, "'%s' is no size of a launch, such as global=1K",
				    *word);
	for (unsigned i = 0; i < launches->len; i++) {
		g_autoptr(GPtrArray) words = rewrite_launch(launches->pdata[i], sweeps, kernel,
							    launches->len > 1, geometry);
		struct step *step = step_create(words, sweeps, err);

		if (!step)
			return false;
		g_ptr_array_add(job->steps, step);
	}
	return true;
}

static bool run(struct job *job, struct invocation *invocation, const struct job *checked,
		const GArray *sweeps, char **words, struct error *err)
{
	const char *kernel = cut_kernel(words[0]);
	g_autoptr(GString) info = read_text_at(checked->session.directory, "info", err);
	g_autoptr(GString) macros = g_string_new(NULL);

	g_ptr_array_add(invocation->operands, words[0]);
	if (!strcmp(words[0], checked->image.path)) {
		g_ptr_array_extend(invocation->prepended, checked->invocation->prepended, NULL,
				   NULL);
		g_ptr_array_extend(invocation->libraries, checked->invocation->libraries, NULL,
				   NULL);
	}
	if (!job_read(job, invocation, err) || !info ||
	    !list_steps(job, sweeps, kernel, words + 1, err))
		return false;
	job->where.root = g_strdup(checked->where.root);
	invocation->device = image_suits(&job->image, info->str) ? checked->where.device : NULL;
	if (sweeps)
		sweeps_append_macros(sweeps, macros);
	if (!job_connect(job, "check=on", err))
		return false;
	if (!job_build(job, macros->str, err)) {
		job_print_log(job, err);
		return false;
	}
	return job_plan(job, err) && job_refuse_pipes(job, err) && job_stage(job, err) &&
	       job_launch(job, 1, err) && job_clear(job, "output", err);
}

GPtrArray *reference_run(const struct job *checked, const GArray *sweeps, struct error *err)
{
	const char *given = checked->invocation->tuning.reference;
	g_autoptr(GPtrArray) operands = g_ptr_array_new(), prepended = g_ptr_array_new(),
			     libraries = g_ptr_array_new();
	struct invocation invocation = *checked->invocation;
	g_auto(GStrv) words = NULL;
	struct job job;

	if (!access(given, F_OK) || !g_shell_parse_argv(given, NULL, &words, NULL))
		words = g_strdupv((char *[]){ (char *)given, NULL });
	invocation.operands = operands;
	invocation.prepended = prepended;
	invocation.libraries = libraries;

	GPtrArray *outputs = run(&job, &invocation, checked, sweeps, words, err)
				     ? job_keep_outputs(&job, err)
				     : NULL;
	job_close(&job);
	if (!outputs)
		error_prefix(err, "--reference");
	return outputs;
}
