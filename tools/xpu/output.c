#include "transfer.h"

#include "base/numbers.h"
#include "base/outside.h"
#include "io.h"
#include "npy.h"
#include "progress.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

static const int ending_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ };

/* The new files, for the signal handler. They change only while signals are held off. */
static struct replacement *pending;
static unsigned pending_count;
static const char *saving_context;

static void remove_pending(int number)
{
	/* Removing the context stops a `save`, which would otherwise make its file again. */
	if (pending_count)
		rmdir(saving_context);
	for (unsigned i = 0; i < pending_count; i++)
		if (pending[i].temporary)
			unlink(pending[i].temporary);
	signal(number, SIG_DFL);
	raise(number);
}

static void catch_signals(void)
{
	for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++)
		if (signal(ending_signals[i], remove_pending) == SIG_IGN)
			signal(ending_signals[i], SIG_IGN);
}

static void hold_signals(bool held)
{
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++)
		sigaddset(&set, ending_signals[i]);
	pthread_sigmask(held ? SIG_BLOCK : SIG_UNBLOCK, &set, NULL);
}

static bool is_standard(const struct endpoint *out)
{
	return !g_strcmp0(out->path, "-") || !g_strcmp0(out->path, "/dev/stdout");
}

static const char *name_of(const struct operand *operand)
{
	return is_standard(&operand->out) ? "standard output" : operand->out.path;
}

bool outputs_use_stdout(const GPtrArray *operands)
{
	for (unsigned i = 0; i < operands->len; i++)
		if (is_standard(&((struct operand *)operands->pdata[i])->out))
			return true;
	return false;
}

static bool check_file(const char *path, GHashTable *targets, struct error *err)
{
	struct replacement trial;

	hold_signals(true);
	bool usable = replacement_start(&trial, getpid(), path, err) &&
		      (g_hash_table_add(targets, g_strdup(trial.target)) ||
		       fail(err, EINVAL, "%s is given for two outputs", path));
	replacement_finish(&trial);
	hold_signals(false);
	return usable;
}

bool outputs_check(const GPtrArray *operands, struct error *err)
{
	g_autoptr(GHashTable) targets =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (unsigned i = 0; i < operands->len; i++) {
		const struct operand *operand = operands->pdata[i];
		const struct endpoint *out = &operand->out;

		if (!out->path)
			continue;
		if (!operand_check_format(operand, out->format, err))
			return fail_within(err, "'%s'", operand->word);
		if (out->is_stream && !is_standard(out) &&
		    g_file_test(out->path, G_FILE_TEST_IS_DIR))
			return fail(err, EISDIR, "%s: %s", out->path, g_strerror(EISDIR));
		if (!out->is_stream && !check_file(out->path, targets, err))
			return false;
	}
	return true;
}

/* `first` is the index of the first of these numbers in the whole array. */
static void format_rows(const struct operand *operand, const void *values, size_t count,
			uint64_t first, GString *text)
{
	uint64_t columns = shape_columns(&operand->shape);

	numbers_format(operand->type, values, count, g_string_truncate(text, 0));
	for (char *end = text->str; columns > 1 && (end = strchr(end, '\n')); end++)
		if (++first % columns)
			*end = operand->out.separator;
}

static bool pass_through(struct session *session, const struct operand *operand,
			 const GString *header, int fd, struct error *err)
{
	g_autofree char *path = g_strconcat("buffers/", operand->buffer, NULL);
	g_auto(owned_fd) buffer = open_at(session->directory, path, O_RDONLY, err);
	g_autofree char *block = g_malloc(BLOCK_SIZE);
	g_autoptr(GString) text = g_string_new(NULL);
	uint64_t total = operand_size(operand);
	size_t number = scalar_size(operand->type);
	bool is_text = operand->out.format == FORMAT_TEXT;

	if (buffer < 0)
		return session_explain(session, err);
	if (!write_all(fd, header->str, header->len, name_of(operand), err))
		return false;
	for (uint64_t done = 0, size; done < total; done += size) {
		size = MIN(total - done, BLOCK_SIZE);
		if (!read_exactly(buffer, block, size, (off_t)done, err))
			return session_explain(session, err);
		if (is_text)
			format_rows(operand, block, size / number, done / number, text);
		if (!write_all(fd, is_text ? text->str : block, is_text ? text->len : size,
			       name_of(operand), err))
			return false;
		progress_advance(size);
	}
	return true;
}

/* `save` puts a new file in place of the one at `path`, with room for the header. */
static bool save_buffer(struct session *session, const struct operand *operand,
			const GString *header, const char *path, struct error *err)
{
	g_autoptr(GString) word = g_string_new(NULL);

	append_word(word, "", path);
	progress_follow(session->directory);
	if (!session_control(session, err, "save %s%s %zu", operand->buffer, word->str,
			     header->len))
		return false;

	g_auto(owned_fd) fd = header->len ? open_at(AT_FDCWD, path, O_WRONLY, err) : -1;
	return !header->len || (fd >= 0 && write_exactly(fd, header->str, header->len, 0, err) &&
				(!close(g_steal_fd(&fd)) || fail_errno(err, path)));
}

/* `path` is the name of the open file, or NULL if it is a stream. */
static bool write_output(struct session *session, const struct operand *operand, int fd,
			 const char *path, struct error *err)
{
	g_autoptr(GString) header = g_string_new(NULL);
	enum file_format format = operand->out.format;
	bool is_direct = path && !strchr(path, '\n') && format != FORMAT_TEXT &&
			 operand_size(operand) >= SMALLEST_DIRECT && !session_contains(session, fd);

	if (isatty(fd))
		progress_stop();
	else
		progress_start("writing", name_of(operand), operand_size(operand));
	if (format == FORMAT_NPY)
		npy_append_header(header, operand->type, &operand->shape);
	if (is_direct)
		return save_buffer(session, operand, header, path, err) ||
		       fail_within(err, "%s", name_of(operand));
	return pass_through(session, operand, header, fd, err);
}

static bool write_file(struct session *session, const struct operand *operand, struct error *err)
{
	struct replacement *file = &pending[pending_count];

	hold_signals(true);
	bool started = replacement_start(file, getpid(), operand->out.path, err);
	pending_count++;
	hold_signals(false);
	return started && write_output(session, operand, file->fd, file->temporary, err);
}

static bool write_stream(struct session *session, const struct operand *operand, struct error *err)
{
	if (is_standard(&operand->out))
		return write_output(session, operand, STDOUT_FILENO, NULL, err);

	g_auto(owned_fd) fd = open_at(AT_FDCWD, operand->out.path, O_WRONLY | O_APPEND, err);
	return fd >= 0 && write_output(session, operand, fd, NULL, err);
}

static bool write_each(struct session *session, const GPtrArray *operands, bool streams,
		       struct error *err)
{
	for (unsigned i = 0; i < operands->len; i++) {
		const struct operand *operand = operands->pdata[i];

		if (operand->out.path && operand->out.is_stream == streams &&
		    !(streams ? write_stream : write_file)(session, operand, err))
			return false;
	}
	return true;
}

bool outputs_save(struct session *session, const GPtrArray *operands, struct error *err)
{
	pending = g_new0(struct replacement, operands->len);
	saving_context = session->path;
	catch_signals();

	bool whole = write_each(session, operands, false, err);
	bool streamed = whole && write_each(session, operands, true, err);
	/* A reader such as head, which has seen enough, is no reason to drop the files. */
	whole = streamed || (whole && err->code == EPIPE);

	hold_signals(true);
	for (unsigned i = 0; i < pending_count; i++) {
		whole = whole && replacement_commit(&pending[i], err);
		replacement_finish(&pending[i]);
	}
	pending_count = 0;
	g_free(pending);
	hold_signals(false);
	return whole && streamed;
}
