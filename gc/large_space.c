/* Free pages keep their memory for a while, since zeroing them is several times cheaper than faulting them in. */
#include "gc/large_space.h"

#include <string.h>

#include "gc/cards.h"
#include "gc/regions.h"
#include "gc/side_table.h"
#include "gc/slots.h"
#include "merapi/base/flags.h"

enum { PAGE_SHIFT = 12, PAGE_BYTES = 1 << PAGE_SHIFT };

struct large_space large_space;

static uint64_t *spare_pages;
static size_t spare_bytes;

static size_t page_number(const char *address) {
    return (uintptr_t)address >> PAGE_SHIFT;
}

void large_space_initialize(void) {
    spare_pages = side_table_reserve(bitmap_bytes(page_number(heap.end)));
}

static size_t *bytes_of_generation(const struct large_object *large) {
    return large->is_young ? &large_space.young_bytes : &large_space.old_bytes;
}

/* Returns how far from the start the pages may hold old contents. */
static size_t occupy_pages(char *start, size_t size) {
    size_t first = page_number(start);
    size_t end = page_number(start + size);
    size_t last_spare = bitmap_find_last(spare_pages, first, end);
    spare_bytes -= bitmap_count(spare_pages, first, end) << PAGE_SHIFT;
    bitmap_clear_range(spare_pages, first, end);
    return last_spare == end ? 0 : (last_spare + 1 - first) << PAGE_SHIFT;
}

static void vacate_pages(char *start, size_t size) {
    bitmap_set_range(spare_pages, page_number(start), page_number(start + size), false);
    spare_bytes += size;
}

/* The highest gap that fits. Gives the place in the vector too. */
static char *find_gap(size_t size, size_t *index) {
    char *ceiling = heap.end;
    for (*index = 0; *index < large_space.objects.count; ++*index) {
        const struct large_object *below = &large_space.objects.items[*index];
        if ((size_t)(ceiling - below->start) - below->size >= size)
            return ceiling - size;
        ceiling = below->start;
    }
    return (size_t)(ceiling - heap.frontier) >= size ? ceiling - size : NULL;
}

static void insert(size_t index, const struct large_object *large) {
    VECTOR_PUSH(&large_space.objects, *large);
    struct large_object *place = &large_space.objects.items[index];
    memmove(place + 1, place, (large_space.objects.count - 1 - index) * sizeof *place);
    *place = *large;
}

struct large_allocation large_space_allocate(size_t size, bool is_young) {
    size = align_up(size, PAGE_BYTES);
    if (size > heap_room())
        return (struct large_allocation){0};
    size_t index;
    char *start = find_gap(size, &index);
    heap.is_crowded |= !start;
    if (!start || !geometry_commit(start, start + size, false))
        return (struct large_allocation){0};

    struct large_object large = {.start = start, .size = size, .is_young = is_young};
    insert(index, &large);
    if (heap_is_marking)
        bitmap_claim(heap.marks, word_number(start), true); /* [snapshot.new] */
    *bytes_of_generation(&large) += size;
    large_space.cycle_bytes += size;
    heap.occupied += size;
    heap.large_floor = MIN(heap.large_floor, start);
    cards_fill(start, start + size, is_young ? CARD_DIRTY : CARD_CLEAN);
    size_t dirty_size = occupy_pages(start, size);
    /* Spare memory must not take the process above the heap's maximum. */
    large_space_trim(heap_room());
    regions_trim(heap_room() - spare_bytes);
    return (struct large_allocation){start, dirty_size};
}

struct large_object *large_space_find(const void *address) {
    size_t low = 0;
    size_t high = large_space.objects.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (large_space.objects.items[middle].start > (const char *)address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < large_space.objects.count ? &large_space.objects.items[low] : NULL;
}

/* Staying young costs an array of primitives nothing, but one of references is scanned whole in every pause. */
void large_space_begin_young_pause(bool promotes_all) {
    FOR_EACH_LARGE_OBJECT (large) {
        if (!large->is_young)
            continue;
        int threshold = flags.max_tenuring_threshold;
        if (object_has_slots(large_object_of(large)))
            threshold = MIN(threshold, 1);
        large->is_promoting = promotes_all || large->age >= threshold;
        if (large->is_promoting)
            cards_fill(large->start, large->start + large->size, CARD_CLEAN);
    }
}

static void sweep(bool (*lives)(const struct large_object *large)) {
    size_t kept = 0;
    FOR_EACH_LARGE_OBJECT (large) {
        if (lives(large)) {
            large_space.objects.items[kept++] = *large;
        } else {
            *bytes_of_generation(large) -= large->size;
            heap.occupied -= large->size;
            vacate_pages(large->start, large->size);
            if (heap_is_marking)
                bitmap_clear(heap.marks, word_number(large->start));
        }
    }
    large_space.objects.count = kept;
}

static bool is_marked(const struct large_object *large) {
    return large->is_marked;
}

static bool is_marked_or_old(const struct large_object *large) {
    return large->is_marked || !large->is_young;
}

static bool is_reached(const struct large_object *large) {
    return bitmap_test(heap.marks, word_number(large->start));
}

static void end_allocation_cycle(void) {
    large_space.newborn_bytes = 0;
    large_space.cycle_bytes = 0;
}

void large_space_end_marking(void) {
    sweep(is_reached);
    FOR_EACH_LARGE_OBJECT (large)
        bitmap_clear(heap.marks, word_number(large->start)); /* The marks are about to become [starts.old]. */
}

static void promote(struct large_object *large) {
    *bytes_of_generation(large) -= large->size;
    large->is_young = false;
    large->is_promoting = false;
    *bytes_of_generation(large) += large->size;
}

void large_space_end_young_pause(void) {
    sweep(is_marked_or_old);
    end_allocation_cycle();
    FOR_EACH_LARGE_OBJECT (large) {
        if (!large->is_young)
            continue;
        large->is_marked = false;
        large->age++;
        if (large->is_promoting)
            promote(large);
    }
}

void large_space_plan(bool may_move) {
    sweep(is_marked);
    end_allocation_cycle();
    char *ceiling = heap.end;
    FOR_EACH_LARGE_OBJECT (large) {
        large->destination = may_move && !is_pinned(large->start) ? ceiling - large->size : large->start;
        ceiling = large->destination;
    }
}

void large_space_move(void) {
    FOR_EACH_LARGE_OBJECT (large) {
        if (large->destination == large->start)
            continue;
        memmove(large->destination, large->start, large->size);
        vacate_pages(large->start, large->size);
        occupy_pages(large->destination, large->size);
        large_space_trim(0);
    }
}

void large_space_end_full_pause(void) {
    FOR_EACH_LARGE_OBJECT (large) {
        large->start = large->destination;
        large->is_marked = false;
        promote(large);
        if (object_has_slots(large_object_of(large)))
            cards_fill(large->start, large->start + large->size, CARD_CLEAN);
    }
}

size_t large_space_spare(void) {
    return spare_bytes;
}

/* Lowest first, since allocation starts from the top. */
void large_space_trim(size_t spare_to_keep) {
    size_t page = page_number(heap.large_floor);
    size_t end = page_number(heap.end);
    while (spare_bytes > spare_to_keep) {
        size_t excess = align_up(spare_bytes - spare_to_keep, PAGE_BYTES) >> PAGE_SHIFT;
        size_t first = bitmap_find(spare_pages, page, end, true);
        page = bitmap_find(spare_pages, first, MIN(first + excess, end), false);
        bitmap_clear_range(spare_pages, first, page);
        spare_bytes -= (page - first) << PAGE_SHIFT;
        os_discard((void *)(first << PAGE_SHIFT), (page - first) << PAGE_SHIFT);
    }
    if (spare_bytes == 0) {
        size_t count = large_space.objects.count;
        heap.large_floor = count > 0 ? large_space.objects.items[count - 1].start : heap.end;
    }
}
