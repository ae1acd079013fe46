#include "peak.h"

#include "io.h"
#include "timing.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#define NAME "peak"
#define TRIES 5
#define CHAINS 8
#define STEPS_IN_A_ROUND 16
#define CPU_VECTOR 16
/* For each compute unit. */
#define GPU_ITEMS 8192
#define CPU_ITEMS 64
/* A launch has to be so long for its start not to count. */
#define SHORTEST_MICROSECONDS 2000
#define MOST_ROUNDS (1 << 20)

/* Each chain waits only for itself. The sum is never negative, but no compiler knows that. */
static const char chains[] = "void chains(float a, int rounds, GLOBAL V *out)\n"
			     "{\n"
			     "	V x[CHAINS], sum = 0;\n"
			     "#pragma unroll\n"
			     "	for (int i = 0; i < CHAINS; i++)\n"
			     "		x[i] = START + i;\n"
			     "	for (int round = 0; round < rounds; round++)\n"
			     "#pragma unroll\n"
			     "		for (int i = 0; i < CHAINS * STEPS; i++)\n"
			     "			x[i % CHAINS] = x[i % CHAINS] * a + 1;\n"
			     "#pragma unroll\n"
			     "	for (int i = 0; i < CHAINS; i++)\n"
			     "		sum += x[i];\n"
			     "	if (IS_NEGATIVE)\n"
			     "		*out = sum;\n"
			     "}\n";

/* Runs the line several times, and gives the least time of that kind of work. */
static bool time_line(struct job *job, const char *line, const char *kind, double *least,
		      struct error *err)
{
	g_autoptr(GString) lines = g_string_new(line);

	for (int i = 1; i < TRIES; i++)
		g_string_append_printf(lines, "\n%s", line);
	if (!job_clear(job, "profile", err) ||
	    !session_control(&job->session, err, "%s", lines->str))
		return false;

	g_autoptr(json_t) profile = profile_read(job, err);
	g_autoptr(GArray) times = profile_list_times(profile, kind, "");
	*least = times->len ? timing_summarize(times).least : 0;
	return profile != NULL;
}

bool peak_of_bandwidth(struct job *job, uint64_t size, double *peak, struct error *err)
{
	g_autofree char *copy =
		g_strdup_printf("copy " NAME " " NAME "+%" PRIu64 " %" PRIu64, size, size);
	double least;

	job->session.held += 2 * size;
	if (!session_control(&job->session, err, "alloc " NAME " %" PRIu64 "\nfill " NAME " u8:1",
			     2 * size) ||
	    !time_line(job, copy, "copy", &least, err) ||
	    !session_control(&job->session, err, "free " NAME))
		return fail_within(err, "measuring the peak for --bytes");
	*peak = least > 0 ? 2.0 * (double)size / least / 1000 : 0;
	return true;
}

static bool time_chains(struct job *job, uint64_t items, unsigned width, double *peak,
			struct error *err)
{
	double least = 0;

	for (unsigned rounds = 4; least < SHORTEST_MICROSECONDS && rounds < MOST_ROUNDS;
	     rounds *= 4) {
		g_autofree char *line = g_strdup_printf(
			"run " NAME "/chains global=%" PRIu64 " 0.5 %u null", items, rounds);

		if (!time_line(job, line, "launch", &least, err))
			return false;
		*peak = least > 0 ? 2.0 * CHAINS * STEPS_IN_A_ROUND * rounds * width *
					    (double)items / least / 1000
				  : 0;
	}
	return true;
}

bool peak_of_arithmetic(struct job *job, const char *info, double *peak, struct error *err)
{
	g_autofree char *backend = line_after(info, "backend: "),
			*kind = line_after(info, "kind: "),
			*units = line_after(info, "compute_units: ");
	bool is_cpu = !g_strcmp0(kind, "cpu");
	g_autofree char *source = g_strconcat(
		"#define CHAINS " G_STRINGIFY(CHAINS) "\n#define STEPS " G_STRINGIFY(
			STEPS_IN_A_ROUND) "\n",
		is_cpu ? "#define V float16\n#define IS_NEGATIVE any(sum < 0)\n"
			 "#define START (V)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) "
			 "+ get_global_id(0)\n"
		       : "#define V float\n#define IS_NEGATIVE sum < 0\n#define START ITEM\n",
		g_strcmp0(backend, "cuda")
			? "#define GLOBAL global\n#define ITEM get_local_id(0)\nkernel "
			: "#define GLOBAL\n#define ITEM threadIdx.x\nextern \"C\" __global__ ",
		chains, NULL);
	uint64_t items = g_ascii_strtoull(units, NULL, 10) * (is_cpu ? CPU_ITEMS : GPU_ITEMS);

	mkdirat(job->session.directory, "programs/" NAME, 0755);

	bool measured = write_file_at(job->session.directory, "programs/" NAME "/image", source,
				      strlen(source), err)
				? time_chains(job, items, is_cpu ? CPU_VECTOR : 1, peak, err)
				: err->code == ENOEXEC;
	unlinkat(job->session.directory, "programs/" NAME, AT_REMOVEDIR);
	return measured || fail_within(err, "measuring the peak for --flops");
}
