/* Scope-bound ownership for our own structs, as g_autoptr gives it for GLib's types. */
#pragma once

#define DEFINE_AUTO(tag, release)                                                                  \
	static inline void tag##_auto_release(struct tag **pointer)                                \
	{                                                                                          \
		if (*pointer)                                                                      \
			release(*pointer);                                                         \
	}

/* Declares a pointer to `struct tag` that is released at the end of its scope. */
#define AUTO(tag) __attribute__((cleanup(tag##_auto_release), unused)) struct tag *
