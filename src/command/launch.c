#include "command/launch.h"

#include "base/units.h"
#include "command/geometry.h"
#include "memory/copy.h"
#include "memory/names.h"

#include <inttypes.h>
#include <string.h>

G_STATIC_ASSERT(sizeof(struct launch_command) + MAX_PARAMETERS * sizeof(struct argument) +
			MAX_REFERENCES * sizeof(uint64_t) + MAX_VALUE_BYTES <=
		BATCH_BYTES);

/* What each local array may be aligned to. */
#define LOCAL_ALIGNMENT 128

struct launch {
	struct context *context;
	const struct signature *signature;
	struct descriptor descriptor;
	struct geometry geometry;
	struct buffer *buffers[MAX_REFERENCES]; /* for each reference; good until the next wait */
};

static bool check_local_memory(const struct launch *launch, struct error *err)
{
	uint64_t most = launch->context->device->info.local_memory;
	uint64_t total = launch->signature->local_bytes;

	for (unsigned i = 0; i < launch->signature->parameter_count; i++) {
		const struct given_argument *argument = &launch->descriptor.arguments[i];

		if (argument->kind != GIVEN_LOCAL)
			continue;
		total = round_up(total, LOCAL_ALIGNMENT) + argument->size;
		if (total > most) {
			error_set(err, EINVAL,
				  "the group would need %" PRIu64
				  " bytes of local memory, and the device has %" PRIu64,
				  total, most);
			return descriptor_blame(launch->signature, &launch->descriptor, i, err);
		}
	}
	return true;
}

/* Whether the kernel gets at the buffer through an address in memory, and not as an argument. */
static bool is_indirect(const struct reference *reference)
{
	return reference->parameter < 0 || reference->address_at >= 0;
}

static bool suits_memory(const struct context *context, const struct reference *reference,
			 struct error *err)
{
	uint32_t alignment = context->device->info.alignment;

	if (context->settings.memory != MEMORY_CL_MEM)
		return true;
	if (is_indirect(reference))
		return fail(
			err, EINVAL,
			"cl_mem buffers have no address for a struct or uses= to hold; that takes "
			"usm or svm memory");
	if (reference->offset % alignment)
		return fail(err, EINVAL, "with cl_mem memory an offset must be a multiple of %u",
			    alignment);
	return true;
}

static bool find_buffer(struct launch *launch, unsigned index, struct error *err)
{
	const struct reference *reference = &launch->descriptor.values.references[index];
	struct buffer *buffer =
		buffer_find(launch->context, reference->name, reference->length, err);

	launch->buffers[index] = buffer;
	if (!buffer || !position_has((struct position){ buffer, reference->offset }, 0, err) ||
	    !suits_memory(launch->context, reference, err))
		return false;
	/* A kernel could only overrun it. */
	if (reference->offset < buffer->contents.size || geometry_is_empty(&launch->geometry))
		return true;
	if (reference->offset)
		return fail(err, EINVAL, "offset %" PRIu64 " is at the end of %s",
			    reference->offset, buffer->entry->name);
	return fail(err, EINVAL, "%s is empty: give it a size first, or pass null",
		    buffer->entry->name);
}

static bool find_buffers(struct launch *launch, struct error *err)
{
	const struct values *values = &launch->descriptor.values;

	for (unsigned i = 0; i < values->reference_count; i++) {
		if (find_buffer(launch, i, err))
			continue;
		if (values->references[i].parameter < 0)
			return fail_within(err, "uses=");
		return descriptor_blame(launch->signature, &launch->descriptor,
					values->references[i].parameter, err);
	}
	return true;
}

static struct argument encode_argument(const struct launch *launch, unsigned index, size_t bytes_at)
{
	const struct given_argument *given = &launch->descriptor.arguments[index];
	const struct reference *references = launch->descriptor.values.references;

	switch (given->kind) {
	case GIVEN_BYTES:
		return (struct argument){ ARGUMENT_BYTES,
					  given->size,
					  { 0, bytes_at + given->index } };
	case GIVEN_BUFFER:
		return (struct argument){ ARGUMENT_POINTER, 0,
					  span_place(
						  buffer_span(launch->buffers[given->index],
							      references[given->index].offset)) };
	case GIVEN_LOCAL:
		return (struct argument){ .kind = ARGUMENT_LOCAL, .size = given->size };
	default:
		return (struct argument){ .kind = ARGUMENT_POINTER };
	}
}

static void submit(struct launch *launch, struct queue *queue, struct module *module,
		   unsigned kernel, uint64_t line)
{
	struct values *values = &launch->descriptor.values;
	unsigned argument_count = launch->signature->parameter_count, reached_count = 0;
	struct use uses[MAX_REFERENCES + 1];
	uint64_t reached[MAX_REFERENCES];

	for (unsigned i = 0; i < values->reference_count; i++) {
		const struct reference *reference = &values->references[i];
		struct buffer *buffer = launch->buffers[i];
		struct storage *storage = buffer->contents.storage;
		uint64_t address = storage->address + reference->offset;

		buffer_materialize(buffer, queue, buffer->contents.size);
		buffer->contents.address_known = true;
		if (!reference->read_only)
			buffer_touch(buffer);
		uses[i] = (struct use){ &storage->resource, !reference->read_only };
		if (is_indirect(reference))
			reached[reached_count++] = storage->place.region;
		if (reference->address_at >= 0)
			memcpy(values->bytes + reference->address_at, &address, sizeof(address));
	}
	uses[values->reference_count] = (struct use){ &module->resource, false };

	size_t reached_at =
		sizeof(struct launch_command) + argument_count * sizeof(struct argument);
	size_t bytes_at = reached_at + reached_count * sizeof(*reached);
	struct launch_command *command =
		queue_add(queue, module->engine->scheduler, COMMAND_LAUNCH,
			  bytes_at + values->byte_count, uses, values->reference_count + 1,
			  &(struct origin){ module->titles[kernel], line });

	command->kernel = module->kernels[kernel];
	command->geometry = launch->geometry;
	command->argument_count = argument_count;
	command->reached_count = reached_count;
	for (unsigned i = 0; i < argument_count; i++)
		command->arguments[i] = encode_argument(launch, i, bytes_at);
	memcpy((char *)command + reached_at, reached, reached_count * sizeof(*reached));
	memcpy((char *)command + bytes_at, values->bytes, values->byte_count);
}

static bool add_kernel(struct queue *queue, struct program *program, unsigned kernel,
		       struct words words, uint64_t line, struct error *err)
{
	struct launch launch; /* too large to clear for each line */

	launch.context = program->context;
	launch.signature = program->binary->signatures->pdata[kernel];
	if (!descriptor_parse(launch.signature, words, &launch.descriptor, err) ||
	    !geometry_resolve(&launch.descriptor.extents, launch.signature,
			      &launch.context->device->info, &launch.geometry, err) ||
	    !check_local_memory(&launch, err))
		return false;
	if (geometry_is_empty(&launch.geometry))
		return find_buffers(&launch, err);

	AUTO(module) module = program_module(program, err);
	if (!module || !module_prepare(module, kernel, program->entry->name, err) ||
	    !engine_is_alive(module->engine, err) || !find_buffers(&launch, err))
		return false;
	submit(&launch, queue, module, kernel, line);
	return true;
}

bool launch_add(struct queue *queue, struct program *program, const char *kernel,
		struct words words, uint64_t line, struct error *err)
{
	AUTO(entry) held = entry_ref(program->entry);
	int index = program_require(program, err) ? program_find_kernel(program, kernel, err) : -1;

	return index >= 0 && (add_kernel(queue, program, index, words, line, err) ||
			      fail_within(err, "%s/%s", held->name, kernel));
}
