/* Tells the sanitizers what they cannot see of tasks and threads. */
#pragma once

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#define BEFORE_SWITCH __sanitizer_start_switch_fiber
#define AFTER_SWITCH __sanitizer_finish_switch_fiber
#else
#define BEFORE_SWITCH(saved, bottom, size) ((void)(saved))
#define AFTER_SWITCH(saved, bottom, size) ((void)(saved))
#endif

/* ThreadSanitizer sees neither the stacks change nor GLib's locks. */
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define FOR_TSAN(statement) statement
#else
#define FOR_TSAN(statement)
#endif
