#include "commands.h"

#include "base/units.h"
#include "textures.h"

/* Some drivers count a transfer's bytes in 32 bits. */
#define LARGEST_PIECE GIB
/* Runtimes fill a pattern at a time, so a wider one is faster. */
#define WIDE_PATTERN 16

static bool run_copy(struct lane *lane, struct copy_command copy, struct error *err)
{
	for (uint64_t left = copy.size; left; left -= copy.size) {
		copy.size = MIN(left, LARGEST_PIECE);
		if (!backend.copy(lane, &copy, err))
			return false;
		copy.to.offset += copy.size;
		copy.from.offset += copy.size;
	}
	return true;
}

static bool run_fill(struct lane *lane, struct fill_command fill, struct error *err)
{
	uint32_t narrow = fill.pattern_size, wide = MAX(narrow, WIDE_PATTERN);

	for (uint32_t i = narrow; i < wide; i++)
		fill.pattern[i] = fill.pattern[i - narrow];
	for (uint64_t left = fill.size; left; left -= fill.size) {
		uint64_t misalignment = fill.to.offset % wide;
		bool widens = !misalignment && left >= wide;

		fill.pattern_size = widens ? wide : narrow;
		fill.size = widens ? MIN(left / wide * wide, LARGEST_PIECE)
				   : MIN(left, wide - misalignment);
		if (!backend.fill(lane, &fill, err))
			return false;
		fill.to.offset += fill.size;
	}
	return true;
}

static enum outcome run_routine(struct lane *lane, const struct routine_command *command,
				struct error *err)
{
	struct routine_plan *plan = from_handle(command->plan);

	return plan->run(plan, lane, command, err);
}

enum outcome command_submit(struct lane *lane, const struct command *command, uint64_t round,
			    struct error *err)
{
	const struct launch_command *launch = (const struct launch_command *)command;

	switch (command->kind) {
	case COMMAND_LAUNCH:
		return launch->texture_count ? launch_with_textures(lane, launch, round, err)
					     : backend.launch(lane, launch, err);
	case COMMAND_COPY:
		return run_copy(lane, *(const struct copy_command *)command, err) ? ACCEPTED
										  : FAULTED;
	case COMMAND_FILL:
		return run_fill(lane, *(const struct fill_command *)command, err) ? ACCEPTED
										  : FAULTED;
	case COMMAND_ROUTINE:
		return run_routine(lane, (const struct routine_command *)command, err);
	default:
		error_set(err, EIO, "a kernel wrote over the worker's commands");
		return FAULTED;
	}
}
