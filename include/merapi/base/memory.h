/* The VM's C heap, which is mimalloc (plain malloc in sanitizer builds). It is usable at any time, from any thread.
 *   [memory.family]  What these functions return goes to memory_free, and nothing else does: libc's malloc is apart. */
#pragma once
#include "merapi/base/support.h"

/* These stop the VM when memory is exhausted, so they never return NULL. */
void *memory_allocate(size_t size) __attribute__((__malloc__, __returns_nonnull__));
void *memory_allocate_zeroed(size_t size) __attribute__((__malloc__, __returns_nonnull__));
void *memory_reallocate(void *block, size_t size) __attribute__((__returns_nonnull__));
char *memory_copy_string(const char *string) __attribute__((__returns_nonnull__));
/* Copies exactly `length` bytes and adds a NUL. */
char *memory_copy_substring(const char *bytes, size_t length) __attribute__((__returns_nonnull__));
char *memory_format(const char *format, ...) PRINTF_FORMAT(1, 2) __attribute__((__returns_nonnull__));

/* For sizes that a Java program chooses. These return NULL when memory is exhausted. */
void *memory_try_allocate(size_t size) __attribute__((__malloc__));
void *memory_try_reallocate(void *block, size_t size);

void memory_free(const void *block); /* Accepts NULL. */

static inline void memory_free_variable(const void *variable) {
    memory_free(*(void *const *)variable);
}

/* `AUTO_FREE char *name = memory_format(...);` frees the block when the variable goes out of scope. */
#define AUTO_FREE CLEANUP(memory_free_variable)
