#include "command/launch.h"

#include "base/units.h"
#include "command/accessors.h"
#include "command/guards.h"
#include "command/launch_buffers.h"
#include "command/launch_history.h"
#include "command/launch_textures.h"
#include "memory/copy.h"
#include "program/globals.h"

#include <inttypes.h>
#include <string.h>

G_STATIC_ASSERT(sizeof(struct launch_command) + MAX_PARAMETERS * sizeof(struct argument) +
			MAX_REFERENCES * sizeof(uint64_t) +
			MAX_TEXTURES * sizeof(struct texture_use) + MAX_VALUE_BYTES <=
		BATCH_BYTES);

/* What each local array may be aligned to. */
#define LOCAL_ALIGNMENT 128

static bool check_local_memory(const struct launch *launch, struct error *err)
{
	uint64_t most = launch->context->supervisor->device->info.local_memory;
	uint64_t total = launch->signature->limits.local_bytes;

	if (total > most)
		return fail(err, EINVAL,
			    "the kernel declares %" PRIu64
			    " bytes of local memory, and the device has %" PRIu64,
			    total, most);
	if (launch->geometry.shared > most - total)
		return fail(err, EINVAL,
			    "shared=: a group of this kernel can have at most %" PRIu64 " bytes",
			    most - total);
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

/* What the kernel gets for a reference. */
static struct span reference_span(const struct launch *launch, unsigned index)
{
	return (struct span){ buffer_kernel_storage(launch->buffers[index]),
			      launch->descriptor.values.references[index].offset };
}

/* Brings the copies on the device up to date before the launch, or their buffers after it. Returns
 * whether there are any. */
static bool update_device_copies(const struct launch *launch, bool back)
{
	const struct values *values = &launch->descriptor.values;
	bool any = false;

	for (unsigned i = 0; i < values->reference_count; i++)
		if (!back || !values->references[i].read_only)
			any |= buffer_update_device_copy(launch->buffers[i], launch->runner->queue,
							 back);
	return any;
}

static struct argument encode_pointer(const struct launch *launch, unsigned reference)
{
	struct span span = reference_span(launch, reference);
	uint64_t room = launch->buffers[reference]->contents.size - span.offset;

	return (struct argument){ ARGUMENT_POINTER, MIN(room, UINT32_MAX), span_place(span) };
}

static struct argument encode_argument(const struct launch *launch, unsigned index, size_t bytes_at)
{
	const struct given_argument *given = &launch->descriptor.arguments[index];

	switch (given->kind) {
	case GIVEN_BYTES:
		return (struct argument){ ARGUMENT_BYTES,
					  given->size,
					  { 0, bytes_at + given->index } };
	case GIVEN_BUFFER:
		return encode_pointer(launch, given->index);
	case GIVEN_LOCAL:
		return (struct argument){ .kind = ARGUMENT_LOCAL, .size = given->size };
	case GIVEN_TEXTURE:
		return (struct argument){ ARGUMENT_TEXTURE,
					  .place.offset = launch->textures[given->index].handle };
	case GIVEN_SAMPLER:
		return (struct argument){ ARGUMENT_SAMPLER, given->index };
	default:
		return (struct argument){ .kind = ARGUMENT_POINTER };
	}
}

static void encode(struct launch *launch, uint64_t kernel, struct launch_command *command)
{
	struct values *values = &launch->descriptor.values;

	*command = (struct launch_command){ { .kind = COMMAND_LAUNCH },
					    kernel,
					    launch->geometry,
					    launch->signature->parameter_count };

	uint64_t *reached = (uint64_t *)launch_reached(command);
	for (unsigned i = 0; i < values->reference_count; i++) {
		const struct reference *reference = &values->references[i];
		struct span span = reference_span(launch, i);
		uint64_t address = span.storage->address + span.offset;

		if (reference_is_indirect(reference))
			reached[command->reached_count++] = span.storage->place.region;
		if (reference->address_at >= 0)
			memcpy(values->bytes + reference->address_at, &address, sizeof(address));
	}
	launch_encode_textures(launch, command);

	size_t bytes_at =
		(const char *)&launch_textures(command)[command->texture_count] - (char *)command;
	for (unsigned i = 0; i < command->argument_count; i++)
		command->arguments[i] = encode_argument(launch, i, bytes_at);
	memcpy((char *)command + bytes_at, values->bytes, values->byte_count);
	command->head.size = round_up(bytes_at + values->byte_count, alignof(struct command));
}

static struct launch_key make_key(const struct launch *launch, unsigned kernel)
{
	const struct values *values = &launch->descriptor.values;
	const struct geometry *geometry = &launch->geometry;
	uint64_t shape = launch_key_add(0, kernel);

	for (int axis = 0; axis < 3; axis++) {
		shape = launch_key_add(shape, geometry->groups[axis]);
		shape = launch_key_add(shape, (uint64_t)geometry->missing[axis] << 16 |
						      geometry->cluster[axis] << 8 |
						      geometry->fills_device);
		shape = launch_key_add(shape, geometry->offset[axis] << 32 ^ geometry->local[axis]);
	}
	for (unsigned i = 0; i < values->reference_count; i++) {
		const struct reference *reference = &values->references[i];

		shape = launch_key_add(shape, launch->buffers[i]->contents.size);
		shape = launch_key_add(shape, reference->offset << 1 | reference->read_only);
	}
	return (struct launch_key){ shape,
				    launch_key_add_bytes(0, values->bytes, values->byte_count) };
}

/* With `check` on, buffers that are only read get guards too, so that reading on gives NaN. */
static struct guards *mark_guards(const struct launch *launch, const char *title)
{
	const struct values *values = &launch->descriptor.values;
	g_autoptr(GString) where = g_string_new(title);

	runner_prepend_frames(launch->runner, where);

	struct guards *guards = guards_create(where->str);
	for (unsigned i = 0; i < values->reference_count; i++) {
		const struct reference *reference = &values->references[i];
		const struct element *element =
			reference->pointer ? &reference->pointer->element : NULL;

		if (!reference->read_only || launch->context->supervisor->settings.check)
			guards_mark(guards, launch->runner->queue, launch->buffers[i], element,
				    !reference->read_only);
	}
	return guards;
}

static void submit(struct launch *launch, struct module *module, unsigned kernel,
		   struct operation *operation)
{
	const struct values *values = &launch->descriptor.values;
	struct runner *runner = launch->runner;
	const struct origin origin = { module->titles[kernel], runner->line };
	const struct launch_key key = make_key(launch, kernel);
	bool checks = launch->context->supervisor->settings.check;
	struct use uses[MAX_REFERENCES + 1 + MAX_TEXTURES];

	launch_use_textures(launch, operation, &uses[values->reference_count + 1]);
	operation->buffer_count = values->reference_count;
	operation->signature = launch->signature;
	operation->shape_key = key.shape;
	operation->value_bytes = values->byte_count;
	for (unsigned i = 0; i < values->reference_count; i++) {
		struct buffer *buffer = launch->buffers[i];
		bool writes = !values->references[i].read_only;

		/* Nothing has waited since the buffers were prepared. */
		g_assert(buffer_kernel_storage(buffer)->engine == module->engine);
		buffer_use(buffer, runner->queue, buffer->contents.size, writes);
		buffer->contents.addresses_given = addresses_after_launch(buffer);
		operation->buffers[i] = (struct buffer_use){ buffer, writes };
		uses[i] = storage_use(reference_span(launch, i).storage, writes);
	}
	uses[values->reference_count] = module_use(module);
	encode(launch, module->kernels[kernel], &operation->command.launch);

	AUTO(guards)
	guards = checks || !history_vouches_for(module, key, runner->queue)
			 ? mark_guards(launch, origin.kernel)
			 : NULL;
	operation->is_repeatable = !update_device_copies(launch, false) && !checks;
	queue_add(runner->queue, module->engine->scheduler, &operation->command.head, uses,
		  values->reference_count + 1 + values->texture_count, &origin);
	queue_describe(runner->queue, ACTIVITY_LAUNCH, origin.kernel, 0);
	update_device_copies(launch, true);
	if (guards) {
		guards_verify(guards, runner->queue, origin);
		history_add(module, key, runner->queue);
	}
	runner->has_added = true;
}

/* The kernel reaches these as it does the buffers of uses=. */
static bool refer_to_provided(struct launch *launch, const struct module *module, struct error *err)
{
	launch->provided = module->provided;
	for (unsigned i = 0; i < module->provided->len; i++) {
		struct reference *reference = values_add_reference(&launch->descriptor.values,
								   "global", strlen("global"), err);

		if (!reference)
			return false;
		reference->name = NULL;
		reference->length = i;
	}
	return true;
}

static WAITS bool add_kernel(struct runner *runner, struct program *program,
			     const struct member *kernel, struct words words,
			     struct operation *operation, struct error *err)
{
	struct context *context = runner->context;
	struct launch launch; /* too large to clear for each line */

	launch.runner = runner;
	launch.context = context;
	launch.signature = kernel->part->binary->signatures->pdata[kernel->index];
	if (!descriptor_parse(launch.signature, words, &launch.descriptor, err) ||
	    !geometry_resolve(&launch.descriptor.extents, launch.signature,
			      &context->supervisor->device->info, &context->supervisor->settings,
			      &launch.geometry, err) ||
	    !check_local_memory(&launch, err))
		return false;
	operation->is_repeatable = false;

	bool is_provided = constants_provide(&launch, err);
	AUTO(entry) constants = launch.constants;
	if (!is_provided)
		return false;
	if (geometry_is_empty(&launch.geometry))
		return launch_find_buffers(&launch, err);

	AUTO(module) module = part_module(kernel->part, err);
	if (!module || !engine_apply_allowances(module->engine, err) ||
	    !module_prepare(module, kernel->index, kernel->name, err))
		return false;
	if (launch.signature->traits & KERNEL_USES_GLOBALS &&
	    (!globals_connect(program, kernel->part, module, err) ||
	     !refer_to_provided(&launch, module, err)))
		return false;
	if (!launch_prepare_buffers(&launch, err) || !accessors_fill(&launch, err))
		return false;
	/* Each of those steps may have waited, and the engine may have ended meanwhile. */
	if (!engine_is_alive(module->engine, err))
		return false;

	submit(&launch, module, kernel->index, operation);
	/* So may the program have changed, whose old edition goes when this returns. */
	operation->is_repeatable &=
		!constants && program->edition == kernel->part->edition && !program->entry->removed;
	operation->program = program;
	operation->part = kernel->part;
	return true;
}

/* With `check` on, the write itself tells of an overrun, in a named queue too. */
static WAITS bool await_check(struct runner *runner, struct error *err)
{
	AUTO(queue) queue = queue_ref(runner->queue);

	if (queue_await(queue, err))
		return true;
	if (queue->failure)
		failure_report(queue->failure);
	return false;
}

WAITS bool launch_add(struct runner *runner, struct program *program, const char *name,
		      struct words words, struct operation *operation, struct error *err)
{
	AUTO(entry) held = entry_ref(program->entry);
	struct member *kernel = program_kernel(program, name, err);

	if (!kernel)
		return false;

	AUTO(edition) edition = edition_ref(program->edition);
	if (!member_resolve(kernel, err))
		return false;
	if (!add_kernel(runner, program, kernel, words, operation, err))
		return fail_within(err, "%s/%s", held->name, name);
	return !runner->context->supervisor->settings.check || await_check(runner, err);
}
