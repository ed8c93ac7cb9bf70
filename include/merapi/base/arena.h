/* Metaspace and its arenas, and scratch memory for one thread's temporary work.
 *
 * An arena is a bump allocator whose blocks all die together: there is one for each class loader and one for each
 * weak hidden class. Arenas take chunks, from 1 KB upward, out of one reserved range.
 *   [metaspace.low]  The range ends at or below 2 GB, so a metadata pointer fits a sign-extended 32-bit immediate.
 *   [arena.zeroed]   Every block is zero when handed out, and never moves. */
#pragma once
#include "merapi/base/support.h"

#define METASPACE_SIZE GB

/* Call it at boot, before the Java heap is reserved. Later calls do nothing. */
void metaspace_reserve(void);
uintptr_t metaspace_base(void); /* The range is [base, base + METASPACE_SIZE). */
bool metaspace_contains(const void *pointer);
size_t metaspace_used(void);      /* Bytes in the blocks of live arenas. */
size_t metaspace_committed(void); /* Bytes in the chunks of live arenas. */
/* Whether MaxMetaspaceSize and the range allow `size` more bytes. Class definition asks, and throws
 * OutOfMemoryError itself; allocation does not ask. */
bool metaspace_has_room(size_t size);

struct arena;

struct arena *arena_create(void);
/* Returns its chunks to Metaspace. No other thread may be using the arena. */
void arena_destroy(struct arena *arena);
size_t arena_used(const struct arena *arena);

/* Thread-safe. Blocks are zeroed and 8-aligned. These stop the VM when the whole range is exhausted. */
void *arena_allocate(struct arena *arena, size_t size) __attribute__((__returns_nonnull__));
/* The alignment is a power of two up to 1024. The gap that it leaves is used for later small blocks. */
void *arena_allocate_aligned(struct arena *arena, size_t size, size_t alignment) __attribute__((__returns_nonnull__));
void *arena_copy(struct arena *arena, const void *bytes, size_t size) __attribute__((__returns_nonnull__));

/* A bump allocator on the C heap, for one thread. A zeroed scratch is empty and ready. */
struct scratch {
    struct scratch_block *blocks;
    char *top;
    size_t room;
};

void *scratch_allocate(struct scratch *scratch, size_t size)
    __attribute__((__returns_nonnull__));   /* Zeroed, 16-aligned. */
void scratch_free(struct scratch *scratch); /* Frees every block; the scratch can be used again. */

/* Declares a scratch that is freed when it goes out of scope. */
#define SCRATCH(name) CLEANUP(scratch_free) struct scratch name = {0}
