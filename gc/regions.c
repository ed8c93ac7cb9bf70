#include "gc/regions.h"

#include <string.h>

#include "gc/cards.h"
#include "gc/side_table.h"
#include "merapi/base/flags.h"

struct region *regions;

/* The free regions below the frontier. The lowest is always taken, which keeps the heap dense. */
static uint64_t *spare_set;
static uint64_t *vacant_set;
static size_t spare_count;
static size_t counts[REGION_KIND_COUNT];

void regions_initialize(void) {
    size_t capacity = heap.maximum >> heap.region_shift;
    regions = side_table_reserve(capacity * sizeof *regions + 2 * bitmap_bytes(capacity));
    spare_set = (uint64_t *)(regions + capacity);
    vacant_set = spare_set + bitmap_bytes(capacity) / sizeof *spare_set;
}

static struct region *lowest_of(const uint64_t *set) {
    size_t index = bitmap_find(set, 0, regions_count(), true);
    return index < regions_count() ? &regions[index] : NULL;
}

static struct region *advance_frontier(void) {
    char *end = heap.frontier + heap.region_size;
    if (end > regions_limit() || end > heap.large_floor || !geometry_commit(heap.frontier, end, true))
        return NULL;
    struct region *region = &regions[regions_count()];
    *region = (struct region){.top = heap.frontier, .bottom = heap.frontier, .end = end};
    heap.frontier = end;
    return region;
}

static void touch(const struct region *region) {
    for (volatile char *page = region->bottom; page < region->end; page += os_page_size())
        *page = 0;
}

static struct region *find_fresh(void) {
    struct region *region = lowest_of(vacant_set);
    if (!region)
        region = advance_frontier();
    if (region && flags.always_pre_touch)
        touch(region);
    return region;
}

static struct region *take_fresh_if_short(size_t wanted) {
    LOCK_SCOPE(&heap.lock);
    bool is_short = regions_spare() < wanted && regions_spare() + heap.region_size <= heap_room();
    struct region *region = is_short ? find_fresh() : NULL;
    if (region)
        region_set_kind(region, REGION_SURVIVOR); /* Only so that nobody else takes it. */
    return region;
}

void regions_prepare_spare(size_t wanted) {
    struct region *region = regions_spare() < wanted ? take_fresh_if_short(wanted) : NULL;
    if (!region)
        return;
    touch(region);
    LOCK_SCOPE(&heap.lock);
    region_set_kind(region, REGION_FREE);
}

struct region *region_take(enum region_kind kind, size_t spare_to_leave) {
    if (heap_room() < heap.region_size)
        return NULL;
    bool has_room_for_fresh = regions_spare() + heap.region_size <= heap_room();
    struct region *region = NULL;
    if (has_room_for_fresh && regions_spare() < spare_to_leave + heap.region_size)
        region = find_fresh();
    if (!region)
        region = lowest_of(spare_set);
    if (region)
        region_set_kind(region, kind);
    else
        heap.is_crowded = true;
    return region;
}

static void leave_kind(struct region *region) {
    size_t index = region - regions;
    if (region->kind != REGION_FREE) {
        counts[region->kind]--;
        heap.occupied -= heap.region_size;
    } else if (bitmap_test(spare_set, index)) {
        bitmap_clear(spare_set, index);
        spare_count--;
    } else {
        bitmap_clear(vacant_set, index);
    }
}

void region_set_kind(struct region *region, enum region_kind kind) {
    leave_kind(region);
    region->kind = kind;
    region->is_retained = false;
    heap.traits[region_number(region->bottom)] = region_is_young(region) ? TRAIT_YOUNG : 0;
    if (kind == REGION_FREE) {
        region->top = region->bottom;
        bitmap_set(spare_set, region - regions);
        spare_count++;
        return;
    }
    region->marked_bytes = 0;
    region->top_at_marking = region->bottom;
    counts[kind]++;
    heap.occupied += heap.region_size;
    cards_fill(region->bottom, region->end, region_is_young(region) ? CARD_DIRTY : CARD_CLEAN);
}

void regions_make_spare(size_t size) {
    while (regions_spare() < size) {
        struct region *region = find_fresh();
        if (!region)
            exit_with_error("Could not get %zu MB of memory for the initial heap. Lower -Xms.", size / MB);
        region_set_kind(region, REGION_FREE);
    }
}

size_t regions_occupied(enum region_kind kind) {
    return counts[kind] << heap.region_shift;
}

size_t regions_used(enum region_kind kind) {
    size_t used = 0;
    FOR_EACH_REGION (region) {
        if (region->kind == kind)
            used += region_used(region);
    }
    return used;
}

size_t regions_spare(void) {
    return spare_count << heap.region_shift;
}

static void withdraw_frontier(void) {
    while (regions_count() > 0 && bitmap_test(vacant_set, regions_count() - 1)) {
        bitmap_clear(vacant_set, regions_count() - 1);
        heap.frontier -= heap.region_size;
        heap.traits[region_number(heap.frontier)] = TRAIT_LARGE;
    }
}

/* Highest first, and neighbours in one call, so that whole huge pages go. */
void regions_trim(size_t spare_to_keep) {
    while (regions_spare() > spare_to_keep) {
        size_t end = bitmap_find_last(spare_set, 0, regions_count()) + 1;
        size_t start = end;
        while (start > 0 && bitmap_test(spare_set, start - 1) && regions_spare() > spare_to_keep) {
            start--;
            bitmap_clear(spare_set, start);
            bitmap_set(vacant_set, start);
            spare_count--;
        }
        os_discard(regions[start].bottom, (end - start) << heap.region_shift);
    }
    withdraw_frontier();
}
