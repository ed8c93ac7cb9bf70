#include "gc/geometry.h"

#include <string.h>
#include <sys/mman.h>

#include "gc/side_table.h"
#include "merapi/base/flags.h"

#ifdef MERAPI_SANITIZE /* AddressSanitizer's shadow takes everything from 2 GB up, so use the gap below the code. */
#define LOWEST_BASE (1152 * MB)
#define HIGHEST_END (1728 * MB)
#else
#define LOWEST_BASE (2 * GB)
#define HIGHEST_END (256 * GB)
#endif
#define BASE_STEP (256 * MB)
#define LARGEST_HEAP (128 * GB)
#define FEWEST_REGIONS 8
#define SMALLEST_REGION (64 * KB)
#define LARGEST_REGION (32 * MB)
#define SMALLEST_LARGE_SPACE (256 * MB)
#define SMALLEST_HEAP_FOR_HUGE_PAGES (128 * MB)
#define COMMIT_STEP (2 * MB) /* A huge page. */

struct heap heap = {.lock = LOCK_INITIALIZER(LOCK_RANK_HEAP)};

static char *low_committed_end;
static char *high_committed_start;

/* Small heaps get 256 regions, so that generations can be sized finely; big ones 2048, so that walking them is cheap.
 */
static size_t choose_region_size(size_t maximum) {
    size_t size = MAX(MIN(maximum / 256, MB), maximum / 2048);
    if (flags.use_g1_gc && flags.g1_heap_region_size > 0)
        size = MIN(2 * flags.g1_heap_region_size - 1, maximum / FEWEST_REGIONS); /* Rounds up to a power of two. */
    size = MIN(MAX(size, SMALLEST_REGION), LARGEST_REGION);
    return (size_t)1 << (63 - __builtin_clzll(size));
}

static size_t reach_of(uint32_t shift) {
    return MIN((4 * GB) << shift, HIGHEST_END);
}

static uint32_t choose_reference_shift(size_t maximum) {
    int alignment = flags.object_alignment_in_bytes;
    if (__builtin_popcount(alignment) != 1)
        exit_with_error("ObjectAlignmentInBytes (%d) must be a power of 2", alignment);
    uint32_t shift = __builtin_ctz(alignment);
    while (LOWEST_BASE + maximum > reach_of(shift))
        shift++;
    if (1 << shift != alignment)
        FLAG_SET_ERGONOMIC(object_alignment_in_bytes, 1 << shift);
    return shift;
}

static void reserve(size_t reach) {
    size_t wanted = align_up(heap.maximum + MAX(2 * heap.maximum, SMALLEST_LARGE_SPACE), LARGEST_REGION);
    for (size_t base = LOWEST_BASE; base + heap.maximum <= reach; base += BASE_STEP) {
        size_t size = MIN(wanted, reach - base);
        heap.base = os_reserve((void *)base, size);
        if (heap.base) {
            heap.end = heap.base + size;
            return;
        }
    }
    exit_with_error("Could not reserve enough addresses for a heap of %zu MB. Lower -Xmx, or raise `ulimit -v`.",
                    heap.maximum / MB);
}

/* Huge pages spare the program and the pauses most page faults and TLB misses. A kernel without them refuses the
 * advice, which changes nothing else. */
static void advise_page_size(void) {
    if (!FLAG_IS_SET(use_transparent_huge_pages) && heap.maximum >= SMALLEST_HEAP_FOR_HUGE_PAGES)
        FLAG_SET_ERGONOMIC(use_transparent_huge_pages, true);
    if (flags.use_transparent_huge_pages)
        madvise(heap.base, heap.end - heap.base, MADV_HUGEPAGE);
}

void geometry_initialize(size_t maximum) {
    if (maximum > LARGEST_HEAP)
        exit_with_error("The maximum heap (-Xmx, %zu MB) is above the limit of 128 GB", maximum / MB);
    heap.region_size = choose_region_size(maximum);
    if (flags.use_g1_gc && flags.g1_heap_region_size != heap.region_size)
        FLAG_SET_ERGONOMIC(g1_heap_region_size, heap.region_size);
    heap.region_shift = __builtin_ctzll(heap.region_size);
    heap.maximum = MIN(align_up(maximum, heap.region_size), HIGHEST_END - LOWEST_BASE);
    object_layout.reference_shift = choose_reference_shift(heap.maximum);
    reserve(reach_of(object_layout.reference_shift));
    advise_page_size();
    heap.frontier = low_committed_end = heap.base;
    heap.large_floor = high_committed_start = heap.end;

    heap.traits = side_table_reserve(region_number(heap.end));
    heap.pins = side_table_reserve(region_number(heap.end) * sizeof heap.pins[0]);
    heap.live_starts = side_table_reserve(bitmap_bytes(word_number(heap.end))); /* It changes places with heap.marks. */
    memset(&heap.traits[region_number(heap.base)], TRAIT_LARGE, (heap.end - heap.base) >> heap.region_shift);
}

/* Pages stay accessible once they are, so the kernel keeps two mappings however the heap fragments. */
bool geometry_commit(char *from, char *to, bool is_from_base) {
    if (is_from_base && to > low_committed_end) {
        char *end = (char *)align_up((uintptr_t)to, COMMIT_STEP);
        if (!os_commit(low_committed_end, end - low_committed_end))
            return false;
        low_committed_end = end;
    } else if (!is_from_base && from < high_committed_start) {
        char *start = (char *)align_down((uintptr_t)from, COMMIT_STEP);
        if (!os_commit(start, high_committed_start - start))
            return false;
        high_committed_start = start;
    }
    return true;
}
