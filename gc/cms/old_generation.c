#include "gc/cms/old_generation.h"

#include <sched.h>

#include "gc/cms/holes.h"
#include "gc/cms/sweep.h"
#include "gc/workers.h"

enum {
    LARGEST_BUFFER = 32 * 1024,
    /* The emptiest regions are swept first. If this many yield nothing, the rest would only prolong the pause. */
    REGIONS_SWEPT_ON_DEMAND = 4,
};

struct promoter {
    _Alignas(CACHE_LINE_SIZE) struct hole_lists cache;
};

static struct promoter *promoters; /* One for each worker. */

void old_generation_initialize(void) {
    promoters = workers_allocate_each(sizeof *promoters);
}

size_t old_generation_free_bytes(void) {
    return holes_bytes() + sweep_expected_bytes();
}

static struct block take_by_sweeping(struct hole_lists *cache, size_t size) {
    struct block block = {0};
    size_t left = sweep_regions_left();
    while (!block.top && sweep_regions_left() > 0 && left - sweep_regions_left() < REGIONS_SWEPT_ON_DEMAND &&
           cycle_reclaim_piece())
        block = holes_take(cache, size);
    return block;
}

/* With no region left, failing is worse than any wait: for the whole sweep, and for the pieces that others hold. */
static struct block take_at_any_cost(struct hole_lists *cache, size_t size) {
    for (;;) {
        bool is_swept = sweep_regions_left() == 0;
        struct block block = holes_take(cache, size);
        if (block.top || is_swept)
            return block;
        if (!cycle_reclaim_piece())
            sched_yield();
    }
}

static struct block take_block(struct hole_lists *cache, size_t size) {
    struct block block = holes_take(cache, size);
    if (!block.top)
        block = take_by_sweeping(cache, size);
    if (!block.top)
        block = old_space_allocate(heap.region_size, heap.region_size);
    return block.top ? block : take_at_any_cost(cache, size);
}

/* Leaves the end of the block, and all else in the cache, to the other threads. */
static struct block trim(struct hole_lists *cache, struct block block, size_t size) {
    if (block.top) {
        holes_put(cache, (struct block){block.top + size, block.end});
        block.end = block.top + size;
    }
    holes_flush(cache);
    return block;
}

/* The smallest roomy hole spares the large ones, and still keeps together objects that will die together. */
static bool refill_buffer(uint32_t worker, struct block *buffer, size_t size) {
    struct hole_lists *cache = &promoters[worker].cache;
    holes_put(cache, *buffer);
    *buffer = holes_take(cache, MAX(size, (size_t)SMALLEST_ROOMY_HOLE));
    if (!buffer->top)
        *buffer = take_block(cache, size);
    size_t enough = MAX(size, MIN(heap.region_size / 8, (size_t)LARGEST_BUFFER));
    if (block_size(*buffer) > 2 * enough)
        *buffer = trim(cache, *buffer, enough);
    return buffer->top != NULL;
}

static void retire_buffer(uint32_t worker, struct block buffer) {
    holes_put(&promoters[worker].cache, buffer);
    holes_flush(&promoters[worker].cache);
}

struct block old_generation_allocate(size_t minimum, size_t desired UNUSED) {
    struct hole_lists cache = {0};
    return trim(&cache, take_block(&cache, minimum), minimum);
}

const struct hole_operations old_generation_holes = {
    .refill_buffer = refill_buffer,
    .retire_buffer = retire_buffer,
    .free_bytes = old_generation_free_bytes,
};
