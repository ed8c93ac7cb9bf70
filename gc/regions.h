/* Regions: the equal pieces of the heap that hold all but large objects. No object spans two. A free region is
 * spare while it still has its memory, and costs nothing once that is given back. The caller holds the heap's lock,
 * or has stopped the world. */
#pragma once
#include "gc/geometry.h"

enum __attribute__((packed)) region_kind { REGION_FREE, REGION_EDEN, REGION_SURVIVOR, REGION_OLD, REGION_KIND_COUNT };

struct region {
    _Alignas(64) _Atomic(char *) top; /* On a cache line of its own, since threads race for it. */
    char *bottom;
    char *end;
    enum region_kind kind;
    bool is_tracked;             /* It has, or had, a remembered set. */
    _Atomic size_t marked_bytes; /* By the last concurrent marking, below top_at_marking. */
    char *top_at_marking;
    _Atomic bool is_retained; /* In a young pause: some of its objects could not leave. */
};

extern struct region *regions; /* From the heap's base up. */

#define FOR_EACH_REGION(name) for (struct region *name = regions; name < regions + regions_count(); name++)

static inline size_t regions_count(void) {
    return (size_t)(heap.frontier - heap.base) >> heap.region_shift;
}

static inline struct region *region_of(const void *address) {
    return &regions[region_number(address) - region_number(heap.base)];
}

static inline bool region_is_young(const struct region *region) {
    return region->kind == REGION_EDEN || region->kind == REGION_SURVIVOR;
}

static inline size_t region_used(const struct region *region) {
    return (size_t)(region->top - region->bottom);
}

static inline void region_add_traits(const struct region *region, uint8_t traits) {
    heap.traits[region_number(region->bottom)] |= traits;
}

void regions_initialize(void);
/* An empty region, or NULL if the heap is full. It touches fresh memory rather than leave fewer than `spare_to_leave`
 * bytes of spare regions, which lets the program take the page faults that a pause would. */
struct region *region_take(enum region_kind kind, size_t spare_to_leave);
/* Also takes or frees the region, and resets its traits and cards. Freeing empties it. */
void region_set_kind(struct region *region, enum region_kind kind);
void regions_make_spare(size_t size); /* At start, for AlwaysPreTouch. */

size_t regions_occupied(enum region_kind kind); /* In bytes, as are the two below. */
size_t regions_used(enum region_kind kind);
size_t regions_spare(void);
/* Adds one spare region if they come to less than `wanted`. The caller is THREAD_RUNNING, without the lock. */
void regions_prepare_spare(size_t wanted);
void regions_trim(size_t spare_to_keep); /* Gives the rest back to the OS. */
