/*
 * mapper FILE STEP...: maps the file, and takes each step in turn.
 *   store:TEXT   stores the text at the start
 *   show:COUNT   prints so many bytes, with a dot for a zero
 *   sh:COMMAND   runs a shell command
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

int main(int argc, char **argv)
{
	char *memory =
		mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, open(argv[1], O_RDWR), 0);

	if (memory == MAP_FAILED)
		err(EXIT_FAILURE, "%s", argv[1]);
	for (int i = 2; i < argc; i++) {
		const char *rest = strchr(argv[i], ':') + 1;

		if (!strncmp(argv[i], "store:", 6)) {
			for (size_t j = 0; rest[j]; j++)
				memory[j] = rest[j];
		} else if (!strncmp(argv[i], "show:", 5)) {
			for (long j = 0; j < strtol(rest, NULL, 10); j++)
				putchar(memory[j] ? memory[j] : '.');
			putchar('\n');
		} else if (system(rest)) {
			errx(EXIT_FAILURE, "failed: %s", rest);
		}
	}
	return EXIT_SUCCESS;
}
