#include "gc/cms/holes.h"

#include <string.h>

#include "gc/deque.h"

enum {
    EXACT_SIZE_SHIFT = 10,
    EXACT_CLASSES = 1 << (EXACT_SIZE_SHIFT - WORD_SHIFT),
    STEP_BITS = 3, /* Of a larger size, those after the first that choose its class. */
    LONGEST_CHAIN = 16,
    LARGEST_CHAIN_BYTES = 32 * 1024,
    PREFETCHED_BYTES = 512,
};

struct hole {
    reference next;
    reference next_chain; /* Only in the first of a shared chain. */
    uint32_t size;
};
_Static_assert(sizeof(struct hole) <= SMALLEST_HOLE, "a hole holds its own links");

static struct {
    struct lock lock;
    struct hole_lists lists;
    uint8_t chain_room[HOLE_CLASS_COUNT]; /* How many more holes the first chain takes. */
} shared = {.lock = LOCK_INITIALIZER(LOCK_RANK_LEAF)};

static inline struct hole *hole_at(reference link) {
    return (struct hole *)reference_decode(link);
}

static inline size_t class_of(size_t size) {
    if (size >> EXACT_SIZE_SHIFT == 0)
        return size >> WORD_SHIFT;
    size_t magnitude = 63 - (size_t)__builtin_clzll(size);
    size_t step = (size >> (magnitude - STEP_BITS)) - (1 << STEP_BITS);
    return EXACT_CLASSES + ((magnitude - EXACT_SIZE_SHIFT) << STEP_BITS) + step;
}

static inline void set_head(struct hole_lists *lists, size_t class, reference head) {
    lists->heads[class] = head;
    if (head)
        bitmap_set(lists->stocked, class);
    else
        bitmap_clear(lists->stocked, class);
}

static inline size_t next_stocked(const struct hole_lists *lists, size_t class) {
    return bitmap_find(lists->stocked, class, HOLE_CLASS_COUNT, true);
}

/* The smallest class whose first hole is large enough, or HOLE_CLASS_COUNT. */
static inline size_t best_class(const struct hole_lists *lists, size_t size) {
    size_t class = class_of(size);
    bool fits = lists->heads[class] && hole_at(lists->heads[class])->size >= size;
    return fits ? class : next_stocked(lists, class + 1);
}

static inline size_t crumb_bytes_of(size_t size) {
    return size < SMALLEST_ROOMY_HOLE ? size : 0;
}

void holes_put(struct hole_lists *cache, struct block block) {
    size_t size = block_size(block);
    if (size < SMALLEST_HOLE)
        return;
    size_t class = class_of(size);
    *(struct hole *)block.top = (struct hole){.next = cache->heads[class], .size = (uint32_t)size};
    set_head(cache, class, reference_encode((struct object *)block.top));
    cache->bytes += size;
    cache->crumb_bytes += crumb_bytes_of(size);
}

/* The caller holds the lock. */
static void share_chain(size_t class, reference chain) {
    hole_at(chain)->next_chain = shared.lists.heads[class];
    set_head(&shared.lists, class, chain);
    shared.chain_room[class] = 0;
}

/* Returns the class that it has stocked, or HOLE_CLASS_COUNT. */
static size_t fetch_chain(struct hole_lists *cache, size_t size) {
    LOCK_SCOPE(&shared.lock);
    size_t class = best_class(&shared.lists, size);
    if (class == HOLE_CLASS_COUNT)
        return class;
    reference chain = shared.lists.heads[class];
    set_head(&shared.lists, class, hole_at(chain)->next_chain);
    shared.chain_room[class] = 0;
    __builtin_prefetch(hole_at(shared.lists.heads[class]));
    if (cache->heads[class]) /* Its first hole was too small. */
        share_chain(class, cache->heads[class]);
    set_head(cache, class, chain);
    return class;
}

/* Holes are scattered, so each is several cache misses: its memory, and its words of the bitmaps. */
static inline void prefetch_for_filling(const struct hole *hole) {
    for (size_t offset = CACHE_LINE_SIZE; offset < MIN(hole->size, PREFETCHED_BYTES); offset += CACHE_LINE_SIZE)
        __builtin_prefetch((const char *)hole + offset, 1);
    const struct hole *next = hole_at(hole->next);
    if (!next)
        return;
    __builtin_prefetch(next, 1);
    __builtin_prefetch(&heap.live_starts[word_number(next) / BITMAP_WORD_BITS], 1);
    if (heap_is_marking)
        __builtin_prefetch(&heap.marks[word_number(next) / BITMAP_WORD_BITS], 1);
}

struct block holes_take(struct hole_lists *cache, size_t size) {
    size_t class = best_class(cache, size);
    if (class == HOLE_CLASS_COUNT)
        class = fetch_chain(cache, size);
    if (class == HOLE_CLASS_COUNT)
        return (struct block){0};
    struct hole *hole = hole_at(cache->heads[class]);
    prefetch_for_filling(hole);
    set_head(cache, class, hole->next);
    cache->bytes -= hole->size;
    cache->crumb_bytes -= crumb_bytes_of(hole->size);
    return (struct block){(char *)hole, (char *)hole + hole->size};
}

void holes_flush(struct hole_lists *cache) {
    LOCK_SCOPE(&shared.lock);
    for (size_t class = 0; (class = next_stocked(cache, class)) < HOLE_CLASS_COUNT;) {
        share_chain(class, cache->heads[class]);
        set_head(cache, class, 0);
    }
    shared.lists.bytes += cache->bytes;
    shared.lists.crumb_bytes += cache->crumb_bytes;
    cache->bytes = 0;
    cache->crumb_bytes = 0;
}

/* The caller holds the lock. */
static void share_block(struct block block) {
    size_t class = class_of(block_size(block));
    holes_put(&shared.lists, block);
    struct hole *hole = (struct hole *)block.top;
    if (shared.chain_room[class] > 0) {
        hole->next_chain = hole_at(hole->next)->next_chain;
        shared.chain_room[class]--;
    } else {
        hole->next_chain = hole->next;
        hole->next = 0;
        shared.chain_room[class] = (uint8_t)MIN(LARGEST_CHAIN_BYTES / hole->size, LONGEST_CHAIN - 1);
    }
}

void holes_share(const struct block *blocks, size_t count) {
    LOCK_SCOPE(&shared.lock);
    for (size_t i = 0; i < count; i++) {
        if (block_size(blocks[i]) >= SMALLEST_HOLE)
            share_block(blocks[i]);
    }
}

void holes_drop_all(void) {
    shared.lists = (struct hole_lists){0};
    memset(shared.chain_room, 0, sizeof shared.chain_room);
}

size_t holes_bytes(void) {
    LOCK_SCOPE(&shared.lock);
    return shared.lists.bytes;
}

size_t holes_crumb_bytes(void) {
    LOCK_SCOPE(&shared.lock);
    return shared.lists.crumb_bytes;
}
