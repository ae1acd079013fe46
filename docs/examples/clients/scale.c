/* Multiplies numbers by the first.     cc -o scale scale.c && xpu with ./scale 2.5 1 2 3 4 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char source[] =
	"kernel void scale(float a, global float *x) { x[get_global_id(0)] *= a; }";

static FILE *start(const char *path, const char *mode)
{
	FILE *file = fopen(path, mode);

	if (!file)
		err(EXIT_FAILURE, "%s", path);
	return file;
}

/* stdio buffers what is written, so a failure may show only here. */
static void finish(FILE *file)
{
	char reason[1024];

	if (ferror(file) || fclose(file))
		err(EXIT_FAILURE, "%s",
		    fscanf(start("error", "r"), "%1023[^\n]", reason) == 1 ? reason : "write");
}

int main(int argc, char **argv)
{
	const char *gpu = getenv("XPU_CONTEXT");
	float number;

	if (argc < 3 || !gpu || chdir(gpu))
		errx(EXIT_FAILURE, "usage: xpu with %s FACTOR NUMBER...", argv[0]);

	mkdir("programs/scale", 0755);
	FILE *file = start("programs/scale/image", "w");
	fputs(source, file);
	finish(file);

	file = start("buffers/x", "w");
	for (int i = 2; i < argc; i++) {
		number = strtof(argv[i], NULL);
		fwrite(&number, sizeof(number), 1, file);
	}
	finish(file);

	file = start("programs/scale/kernels/scale", "w");
	fprintf(file, "global=%d %s x\n", argc - 2, argv[1]);
	finish(file);

	file = start("buffers/x", "r");
	while (fread(&number, sizeof(number), 1, file) == 1)
		printf("%g\n", number);
	finish(file);
	return EXIT_SUCCESS;
}
