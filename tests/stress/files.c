#include "files.h"

#include <sys/stat.h>

int file_open(int context, const char *path, int flags)
{
	int fd = (int)TEMP_FAILURE_RETRY(openat(context, path, flags, 0644));

	require(fd >= 0, "cannot open %s: %s", path, g_strerror(errno));
	return fd;
}

void file_write(int fd, const void *data, size_t size)
{
	require(must(write(fd, data, size)) == (ssize_t)size, "a write of %zu bytes fell short",
		size);
}

void file_replace(int context, const char *path, const void *data, size_t size)
{
	int fd = file_open(context, path, O_WRONLY | O_CREAT | O_TRUNC);

	file_write(fd, data, size);
	must(close(fd));
}

GString *file_read(int context, const char *path, size_t enough)
{
	int fd = file_open(context, path, O_RDONLY);
	GString *text = g_string_new(NULL);
	char piece[64 * KIB];
	ssize_t size;

	while (text->len < enough &&
	       (size = must(TEMP_FAILURE_RETRY(read(fd, piece, sizeof(piece))))))
		g_string_append_len(text, piece, size);
	must(close(fd));
	return text;
}

uint64_t file_number(int context, const char *path, const char *label)
{
	g_autoptr(GString) text = file_read(context, path, SIZE_MAX);
	const char *found = g_strrstr(text->str, label);

	return found ? g_ascii_strtoull(found + strlen(label), NULL, 10) : 0;
}

void require_value(int context, const char *path, uint32_t expected)
{
	g_autoptr(GString) bytes = file_read(context, path, sizeof(expected));
	uint32_t value;

	require(bytes->len >= sizeof(value), "%s has only %zu bytes", path, bytes->len);
	memcpy(&value, bytes->str, sizeof(value));
	require(value == expected, "%s holds %u, not %u", path, value, expected);
}

ssize_t lines_write(int fd, const char *lines)
{
	size_t size = strlen(lines);

	note("write %s", lines);

	ssize_t written = write(fd, lines, size);
	require(written < 0 || written == (ssize_t)size, "a write of lines fell short");
	return written;
}

ssize_t lines_send(int context, const char *path, const char *lines)
{
	int fd = file_open(context, path, O_WRONLY | O_CREAT);
	ssize_t written = lines_write(fd, lines);
	int code = errno;

	must(close(fd));
	errno = code;
	return written;
}

void await_status(int context, const char *word)
{
	note("wait until the status is %s", word);
	for (;; g_usleep(1000)) {
		g_autoptr(GString) status = file_read(context, "status", SIZE_MAX);

		if (g_str_has_prefix(status->str, word))
			return;
	}
}

void program_make(int context, const char *name)
{
	g_autoptr(GString) source = file_read(AT_FDCWD, options.image, SIZE_MAX);

	note("build programs/%s", name);
	must(mkdirat(context, text_of("programs/%s", name), 0755));
	file_replace(context, text_of("programs/%s/image", name), source->str, source->len);
}

static int context_prepare(const char *path)
{
	int context = file_open(AT_FDCWD, path, O_RDONLY | O_DIRECTORY);

	program_make(context, "stress");
	return context;
}

int context_make(const char *name)
{
	g_autofree char *path = g_build_filename("contexts", name, NULL);

	note("mkdir %s", path);
	must(mkdir(path, 0755));

	int context = context_prepare(path);
	/* It has its parent's settings, and with either of these a write to a queue would wait. */
	ctl(context, "owner %d\nset sync off\nset check off\n", getpid());
	return context;
}

int context_of_device(void)
{
	return context_prepare(".");
}
