#include "gc/spaces.h"

#include "gc/large_space.h"

struct space eden_space = {.kind = REGION_EDEN};
struct space survivor_space = {.kind = REGION_SURVIVOR};
struct space old_space = {.kind = REGION_OLD, .limit = SIZE_MAX};

static struct block carve(struct region *region, size_t minimum, size_t desired) {
    char *top = atomic_load_explicit(&region->top, memory_order_relaxed);
    for (;;) {
        size_t size = MIN(desired, (size_t)(region->end - top));
        if (size < minimum)
            return (struct block){0};
        if (atomic_compare_exchange_weak_explicit(&region->top, &top, top + size, memory_order_relaxed,
                                                  memory_order_relaxed))
            return (struct block){top, top + size};
    }
}

/* True if the space has moved on from the region, by this thread's doing or another's. */
static bool replace_region(struct space *space, const struct region *full) {
    LOCK_SCOPE(&heap.lock);
    if (space->current != full)
        return true;
    struct region *region = space->taken < space->limit ? region_take(space->kind, space->spare_to_leave) : NULL;
    if (!region)
        return false;
    large_space_trim(heap_room() - MIN(regions_spare(), heap_room()));
    space->taken += heap.region_size;
    /* Release: pairs with the load in space_allocate, so the region's cards and traits are seen. */
    atomic_store_explicit(&space->current, region, memory_order_release);
    return true;
}

struct block space_allocate(struct space *space, size_t minimum, size_t desired) {
    for (;;) {
        struct region *region = atomic_load_explicit(&space->current, memory_order_acquire);
        struct block block = region ? carve(region, minimum, desired) : (struct block){0};
        if (block.top || !replace_region(space, region))
            return block;
    }
}

void space_reset(struct space *space, struct region *current) {
    space->current = current;
    space->taken = 0;
}

void space_give_back(struct space *space, struct block unused) {
    struct region *region = space->current;
    if (region && unused.top >= region->bottom && unused.end == region->top)
        region->top = unused.top;
}

void space_align_to_card(struct space *space) {
    struct region *region = space->current;
    if (region)
        region->top = (char *)align_up((uintptr_t)region->top, CARD_SIZE);
}

struct block old_space_allocate(size_t minimum, size_t desired) {
    return space_allocate(&old_space, minimum, desired);
}

void old_space_give_back(struct block unused) {
    space_give_back(&old_space, unused);
}
