/* Metadata arenas, and scratch memory.
 *
 * An arena bumps through its newest chunk. What it has to skip, for alignment or at a chunk's end, becomes a gap, and
 * small blocks come from gaps first. An arena's bookkeeping is on the C heap, so all of a chunk holds metadata. */
#include "merapi/base/arena.h"

#include <string.h>

#include "merapi/base/lock.h"
#include "merapi/base/memory.h"
#include "merapi/base/vector.h"
#include "vm/base/metaspace.h"

#define BLOCK_ALIGNMENT 8
#define LARGEST_SHARED_CHUNK (64 * KB)
#define GAP_BIN_COUNT 16 /* Bin n holds gaps of at least 2^n bytes and fewer than twice that. */

/* Addresses here are 32 bits wide, by [metaspace.low]. */
struct chunk {
    uint32_t start;
    uint32_t size;
};

/* Lies in the first bytes of the gap itself. */
struct gap {
    uint32_t next;
    uint32_t size;
};

struct arena {
    struct lock lock;
    uintptr_t top;
    uintptr_t end;
    size_t next_chunk_size;
    _Atomic size_t used;
    VECTOR(struct chunk) chunks;
    uint32_t gaps[GAP_BIN_COUNT];
};

struct arena *arena_create(void) {
    struct arena *arena = memory_allocate_zeroed(sizeof *arena);
    lock_initialize(&arena->lock, LOCK_RANK_ARENA);
    arena->next_chunk_size = METASPACE_SMALLEST_CHUNK;
    return arena;
}

void arena_destroy(struct arena *arena) {
    for (size_t i = 0; i < arena->chunks.count; i++)
        metaspace_return_chunk((void *)(uintptr_t)arena->chunks.items[i].start, arena->chunks.items[i].size);
    metaspace_count_used(-(ptrdiff_t)arena->used);
    VECTOR_FREE(&arena->chunks);
    memory_free(arena);
}

size_t arena_used(const struct arena *arena) {
    return arena->used;
}

static int floor_log2(size_t size) {
    return 63 - __builtin_clzl(size);
}

static void add_gap(struct arena *arena, uintptr_t start, size_t size) {
    if (size == 0)
        return;
    uint32_t *bin = &arena->gaps[MIN(floor_log2(size), GAP_BIN_COUNT - 1)];
    *(struct gap *)start = (struct gap){.next = *bin, .size = (uint32_t)size};
    *bin = (uint32_t)start;
}

/* Looks only at the first gap of each bin, so the cost is bounded. The result is 0 when none fits. */
static uintptr_t take_from_gap(struct arena *arena, size_t size) {
    for (int bin = floor_log2(size); bin < GAP_BIN_COUNT; bin++) {
        uintptr_t start = arena->gaps[bin];
        if (start == 0)
            continue;
        struct gap gap = *(struct gap *)start;
        if (gap.size < size)
            continue;
        arena->gaps[bin] = gap.next;
        *(struct gap *)start = (struct gap){0}; /* For [arena.zeroed]. */
        add_gap(arena, start + size, gap.size - size);
        return start;
    }
    return 0;
}

static uintptr_t take_from_new_chunk(struct arena *arena, size_t size) {
    size_t chunk_size = arena->next_chunk_size;
    while (chunk_size < size)
        chunk_size *= 2;
    uintptr_t start = (uintptr_t)metaspace_take_chunk(chunk_size);
    VECTOR_PUSH(&arena->chunks, (struct chunk){(uint32_t)start, (uint32_t)chunk_size});
    /* Each size is used twice, so that a small arena is mostly full. */
    if (arena->chunks.count % 2 == 0)
        arena->next_chunk_size = MIN(arena->next_chunk_size * 2, LARGEST_SHARED_CHUNK);

    /* Bump through whichever has more left, the old chunk or the new. */
    if (chunk_size - size < arena->end - arena->top) {
        add_gap(arena, start + size, chunk_size - size);
    } else {
        add_gap(arena, arena->top, arena->end - arena->top);
        arena->top = start + size;
        arena->end = start + chunk_size;
    }
    return start;
}

static uintptr_t take_from_top(struct arena *arena, size_t size, size_t alignment) {
    uintptr_t start = align_up(arena->top, alignment);
    if (start + size > arena->end)
        return take_from_new_chunk(arena, size);
    add_gap(arena, arena->top, start - arena->top);
    arena->top = start + size;
    return start;
}

void *arena_allocate_aligned(struct arena *arena, size_t size, size_t alignment) {
    ASSERT(__builtin_popcountl(alignment) == 1 && alignment <= METASPACE_SMALLEST_CHUNK, "chunks give the alignment");
    GUARANTEE(size <= METASPACE_SIZE, "a block fits Metaspace");
    size = align_up(MAX(size, 1), BLOCK_ALIGNMENT);

    LOCK_SCOPE(&arena->lock);
    uintptr_t block = alignment <= BLOCK_ALIGNMENT ? take_from_gap(arena, size) : 0;
    if (block == 0)
        block = take_from_top(arena, size, alignment);
    /* The lock orders writers; the field is atomic only for arena_used. */
    atomic_store_explicit(&arena->used, arena->used + size, memory_order_relaxed);
    metaspace_count_used((ptrdiff_t)size);
    return (void *)block;
}

void *arena_allocate(struct arena *arena, size_t size) {
    return arena_allocate_aligned(arena, size, BLOCK_ALIGNMENT);
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size) {
    void *copy = arena_allocate(arena, size);
    if (size > 0) /* The items of an empty vector are NULL, which memcpy forbids. */
        memcpy(copy, bytes, size);
    return copy;
}

#define SCRATCH_ALIGNMENT 16
#define SCRATCH_BLOCK_SIZE (16 * KB)

struct scratch_block {
    struct scratch_block *next;
    _Alignas(SCRATCH_ALIGNMENT) char bytes[];
};

static char *scratch_add_block(struct scratch *scratch, size_t size) {
    struct scratch_block *block = memory_allocate(sizeof *block + size);
    block->next = scratch->blocks;
    scratch->blocks = block;
    return block->bytes;
}

void *scratch_allocate(struct scratch *scratch, size_t size) {
    GUARANTEE(size <= PTRDIFF_MAX, "a size is not negative");
    size = align_up(MAX(size, 1), SCRATCH_ALIGNMENT);
    if (size > scratch->room) {
        if (size > SCRATCH_BLOCK_SIZE / 4) /* A block of its own, so that the room that is left stays in use. */
            return memset(scratch_add_block(scratch, size), 0, size);
        scratch->room = SCRATCH_BLOCK_SIZE - sizeof(struct scratch_block);
        scratch->top = scratch_add_block(scratch, scratch->room);
    }
    char *bytes = scratch->top;
    scratch->top += size;
    scratch->room -= size;
    return memset(bytes, 0, size);
}

void scratch_free(struct scratch *scratch) {
    while (scratch->blocks) {
        struct scratch_block *block = scratch->blocks;
        scratch->blocks = block->next;
        memory_free(block);
    }
    *scratch = (struct scratch){0};
}
