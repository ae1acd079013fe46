/*
 * A library that is loaded when it is first needed, so that no program starts slower for it.
 * The build takes only its headers.
 *
 *	#define ZIP_FUNCTIONS(F) F(zip_fopen_index) F(zip_fread)
 *	DEFINE_LIBRARY(libzip, ZIP_FUNCTIONS, "libzip.so.5", "libzip.so.4")
 *
 *	if (libzip_load(err))
 *		libzip.zip_fread(...);
 */
#pragma once

#include "base/error.h"

#define LIBRARY_POINTER(function) __typeof__(function) *(function);
#define LIBRARY_NAME(function) #function,

/* The last arguments are the names that the library has in the distributions. */
#define DEFINE_LIBRARY(library, FUNCTIONS, ...)                                                    \
	static struct {                                                                            \
		FUNCTIONS(LIBRARY_POINTER)                                                         \
	}(library);                                                                                \
	static bool library##_load(struct error *err)                                              \
	{                                                                                          \
		return library_load((const char *const[]){ __VA_ARGS__, NULL },                    \
				    (const char *const[]){ FUNCTIONS(LIBRARY_NAME) NULL },         \
				    (void **)&(library), err);                                     \
	}

/* Fills in a pointer for each name, unless that has been done. Any thread may call it. */
bool library_load(const char *const *files, const char *const *names, void **pointers,
		  struct error *err);
