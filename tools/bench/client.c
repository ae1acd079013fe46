/*
 * client FILE LINE COUNT each|buffered: xpufs from C. Writes the line so many times, and prints the
 * seconds that this took.
 */
#include "timing.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
	static char buffer[1 << 20];
	FILE *file = argc == 5 ? fopen(argv[1], "w") : NULL;

	if (!file)
		errx(EXIT_FAILURE, "usage: client FILE LINE COUNT each|buffered");
	setvbuf(file, buffer, strcmp(argv[4], "each") ? _IOFBF : _IOLBF, sizeof(buffer));

	double start = now();
	for (long left = strtol(argv[3], NULL, 10); left; left--)
		fprintf(file, "%s\n", argv[2]);
	if (ferror(file) || fflush(file))
		err(EXIT_FAILURE, "%s", argv[1]);
	printf("%.9f\n", now() - start);
	return fclose(file) ? EXIT_FAILURE : EXIT_SUCCESS;
}
