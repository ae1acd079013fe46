#include "format/binary.h"

#include "format/image/bytes.h"

#include <string.h>

#define VERSION 3
/* Back end, platform, device, log, native code, signatures, globals. */
#define BODY "(ayayayayay" SIGNATURES_VARIANT GLOBALS_VARIANT ")"
#define BODY_FORMAT "(^ay^ay^ay^ay@ay@" SIGNATURES_VARIANT "@" GLOBALS_VARIANT ")"

struct header {
	char magic[8];
	uint64_t version;
	uint64_t size;	    /* of the body */
	uint8_t sha256[32]; /* of the body, which follows */
};

static struct header header_for(const void *body, size_t size)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	struct header header = { .version = VERSION, .size = size };
	size_t digest_size = sizeof(header.sha256);

	memcpy(header.magic, BINARY_MAGIC, sizeof(header.magic));
	g_checksum_update(checksum, body, (gssize)size);
	g_checksum_get_digest(checksum, header.sha256, &digest_size);
	return header;
}

struct binary *binary_create(const struct device *device, const char *log, GBytes *native,
			     const GPtrArray *signatures, const GPtrArray *globals,
			     struct error *err)
{
	g_autoptr(GVariant) body = g_variant_ref_sink(g_variant_new(
		BODY_FORMAT, device->backend->name, device->info.platform, device->info.name, log,
		g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, native, TRUE),
		signatures_pack(signatures), globals_pack(globals)));
	struct header header = header_for(g_variant_get_data(body), g_variant_get_size(body));
	GByteArray *file = g_byte_array_new();

	g_byte_array_append(file, (const uint8_t *)&header, sizeof(header));
	g_byte_array_append(file, g_variant_get_data(body), g_variant_get_size(body));

	g_autoptr(GBytes) packed = g_byte_array_free_to_bytes(file);
	return binary_unpack(packed, err);
}

/* Returns it with its header. */
static GBytes *cut_checked(GBytes *bytes, struct error *err)
{
	struct header header;
	bool has_header = BYTES_READ(bytes, 0, header);
	g_autoptr(GBytes) body =
		has_header ? bytes_slice(bytes, sizeof(header), header.size) : NULL;

	if (has_header && header.version != VERSION) {
		error_set(err, ENOEXEC, "this binary has a format that this xpufs does not know");
		return NULL;
	}
	if (body) {
		struct header expected =
			header_for(header.size ? g_bytes_get_data(body, NULL) : "", header.size);

		if (!memcmp(&header, &expected, sizeof(expected)))
			return bytes_slice(bytes, 0, sizeof(header) + header.size);
	}
	error_set(err, ENOEXEC, "this binary is damaged or cut short");
	return NULL;
}

struct binary *binary_unpack(GBytes *bytes, struct error *err)
{
	g_autoptr(GBytes) packed = cut_checked(bytes, err);
	g_autoptr(GVariant) native = NULL, signatures = NULL, globals = NULL;

	if (!packed)
		return NULL;

	g_autoptr(GBytes) data = bytes_slice(packed, sizeof(struct header),
					     g_bytes_get_size(packed) - sizeof(struct header));
	g_autoptr(GVariant) body =
		g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(BODY), data, FALSE));
	AUTO(binary) binary = g_atomic_rc_box_new0(struct binary);
	g_variant_get(body, BODY_FORMAT, &binary->backend, &binary->platform, &binary->device,
		      &binary->log, &native, &signatures, &globals);
	binary->native = g_variant_get_data_as_bytes(native);
	binary->packed = g_bytes_ref(packed);
	binary->globals = globals_unpack(globals);
	for (unsigned i = 0; i < binary->globals->len; i++)
		binary->has_state |= !((struct global *)binary->globals->pdata[i])->constant &&
				     !((struct global *)binary->globals->pdata[i])->unused;
	binary->signatures = signatures_unpack(signatures);
	if (!binary->signatures) {
		error_set(err, ENOEXEC, "the signatures of this binary make no sense");
		return NULL;
	}
	return g_steal_pointer(&binary);
}

struct binary *binary_ref(struct binary *binary)
{
	return g_atomic_rc_box_acquire(binary);
}

static void binary_finish(void *data)
{
	struct binary *binary = data;

	g_clear_pointer(&binary->signatures, g_ptr_array_unref);
	g_ptr_array_unref(binary->globals);
	g_bytes_unref(binary->packed);
	g_bytes_unref(binary->native);
	g_free(binary->log);
	g_free(binary->device);
	g_free(binary->platform);
	g_free(binary->backend);
}

void binary_unref(struct binary *binary)
{
	if (binary)
		g_atomic_rc_box_release_full(binary, binary_finish);
}

bool binary_suits(const struct binary *binary, const struct device *device)
{
	return !strcmp(binary->backend, device->backend->name) &&
	       !strcmp(binary->platform, device->info.platform);
}
