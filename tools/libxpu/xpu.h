/*
 * libxpu: shares memory with a mount of xpufs, and sends it commands. See libxpu(3).
 *
 * A function that fails returns NULL or -1, and sets errno and xpu_error(). Any thread may call any
 * function, but only one at a time may use a struct xpu_commands.
 */
#ifndef XPU_H
#define XPU_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

enum xpu_memory { XPU_HOST = 1, XPU_CUDA = 2, XPU_LEVEL_ZERO = 14 };

/* Its elements lie in C order, with no gaps. */
struct xpu_array {
	void *data;
	const char *type; /* such as "f32"; plain bytes are "u8" */
	unsigned rank;
	const uint64_t *shape;

	/* Lending ignores these. */
	uint64_t size;	  /* in bytes */
	const char *name; /* its path from the directory that was attached, or its own name */
	enum xpu_memory memory;
	int device; /* its number in this process; Level Zero's sub-devices count too */
};

/* Why the last call in this thread that failed did so. */
const char *xpu_error(void);

/* Level Zero's memory is attached in this ze_context_handle_t from now on. It must outlast that. */
void xpu_use_level_zero(void *context);

/* Maps a buffer, or all buffers below a directory. It waits for the commands that write them. */
struct xpu_attachment *xpu_attach(const char *path);
size_t xpu_count(const struct xpu_attachment *attachment);
/* NULL past the last. The result lasts as long as the attachment. */
const struct xpu_array *xpu_array_at(const struct xpu_attachment *attachment, size_t index);
/* Does nothing with NULL. */
void xpu_detach(struct xpu_attachment *attachment);

/* Makes the caller's CUDA memory the buffer at `path`. It waits for the caller's work there. */
struct xpu_loan *xpu_lend(const char *path, const struct xpu_array *array);
/* The same for host memory in a sealable file of memfd_create(). It ignores `data`. */
struct xpu_loan *xpu_lend_file(const char *path, const struct xpu_array *array, int fd,
			       uint64_t offset);
/* Removes the buffer, and waits for the commands that use it. Does nothing with NULL. */
void xpu_take_back(struct xpu_loan *loan);

/* Opens ctl, a queue or a kernel's file. */
struct xpu_commands *xpu_open(const char *path);
/* Does what writing these lines to the file does. After EINTR, the same lines resume the wait. */
int xpu_send(struct xpu_commands *commands, const char *lines);
/* Does nothing with NULL. */
void xpu_close(struct xpu_commands *commands);

/*
 * Returns a DLManagedTensor, or a DLManagedTensorVersioned. The attachment lasts until it has been
 * detached and every such tensor has been deleted.
 */
void *xpu_to_dlpack(struct xpu_attachment *attachment, size_t index, int versioned);
/* As xpu_lend(), for a DLTensor. */
struct xpu_loan *xpu_lend_dlpack(const char *path, const void *tensor);
/* The destructor for a Python capsule that holds what xpu_to_dlpack() gave. */
void xpu_destroy_capsule(void *capsule);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
