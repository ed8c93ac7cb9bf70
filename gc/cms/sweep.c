#include "gc/cms/sweep.h"

#include <stdlib.h>

#include "gc/cms/holes.h"
#include "merapi/base/vector.h"

enum { GAPS_PER_BATCH = 64, PREFETCH_DISTANCE = 2 * CARD_SIZE };

static VECTOR(struct region *) pieces;
static _Atomic size_t regions_left;
static _Atomic int64_t expected_bytes;

struct gaps {
    struct block blocks[GAPS_PER_BATCH];
    size_t count;
    size_t bytes;
};

static void share_gaps(struct gaps *gaps) {
    expected_bytes -= (int64_t)gaps->bytes;
    holes_share(gaps->blocks, gaps->count);
    gaps->count = 0;
    gaps->bytes = 0;
}

static inline void add_gap(struct gaps *gaps, struct block gap) {
    gaps->blocks[gaps->count++] = gap;
    gaps->bytes += block_size(gap);
    if (gaps->count == GAPS_PER_BATCH)
        share_gaps(gaps);
}

/* Gaps that are shared may be filled at once, but they lie behind the word of starts that has been read. */
void sweep_piece(size_t piece) {
    const struct region *region = pieces.items[piece];
    struct gaps gaps = {0};
    char *free = region->bottom;
    for (char *card = region->bottom; card < region->end; card += CARD_SIZE) {
        size_t word = word_number(card);
        uint64_t starts = __atomic_load_n(&heap.live_starts[word / BITMAP_WORD_BITS], __ATOMIC_RELAXED);
        for (; starts; starts &= starts - 1) {
            struct object *object = object_at_word(word + __builtin_ctzll(starts));
            __builtin_prefetch((char *)object + PREFETCH_DISTANCE);
            if ((char *)object > free)
                add_gap(&gaps, (struct block){free, (char *)object});
            free = (char *)object + object_size(object, object_class(object));
        }
    }
    add_gap(&gaps, (struct block){free, region->end});
    share_gaps(&gaps);
    regions_left--;
}

static bool is_empty(const struct region *region) {
    size_t end = word_number(region->end);
    return bitmap_find(heap.live_starts, word_number(region->bottom), end, true) == end;
}

static int compare_marked_bytes(const void *left, const void *right) {
    size_t left_bytes = (*(struct region *const *)left)->marked_bytes;
    size_t right_bytes = (*(struct region *const *)right)->marked_bytes;
    return (left_bytes > right_bytes) - (left_bytes < right_bytes);
}

static void forget_free_memory(void) {
    holes_drop_all();
    space_reset(&old_space, NULL);
}

size_t sweep_begin(size_t live_bytes) {
    forget_free_memory();
    pieces.count = 0;
    FOR_EACH_REGION (region) {
        if (region->kind != REGION_OLD)
            continue;
        if (region->marked_bytes == 0 && is_empty(region)) {
            region_set_kind(region, REGION_FREE);
        } else {
            region->top = region->end;
            VECTOR_PUSH(&pieces, region);
        }
    }
    if (pieces.count > 0)
        qsort(pieces.items, pieces.count, sizeof(struct region *), compare_marked_bytes);
    regions_left = pieces.count;
    expected_bytes = (int64_t)regions_occupied(REGION_OLD) - (int64_t)live_bytes;
    return pieces.count;
}

void sweep_region_ends(void) {
    forget_free_memory();
    regions_left = 0;
    FOR_EACH_REGION (region) {
        if (region->kind != REGION_OLD)
            continue;
        holes_share(&(struct block){region->top, region->end}, 1);
        region->top = region->end;
    }
}

size_t sweep_regions_left(void) {
    return regions_left;
}

size_t sweep_expected_bytes(void) {
    int64_t bytes = expected_bytes;
    size_t most = regions_left << heap.region_shift;
    return MIN((size_t)MAX(bytes, 0), most);
}
