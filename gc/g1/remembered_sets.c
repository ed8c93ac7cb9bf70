#include "gc/g1/remembered_sets.h"

#include "gc/side_table.h"

enum { EPOCH_SHIFT = 40, EPOCH_MASK = (1 << 24) - 1, BLOCK_ENTRIES = 510, PREFETCH_DISTANCE = 16 };

/* An entry is a slot's address, below the epoch. */
struct entry_block {
    struct entry_block *next;
    size_t count;
    uint64_t entries[BLOCK_ENTRIES];
};

struct remembered_set {
    struct entry_block *blocks;
    size_t count;
};

static struct lock sets_lock = LOCK_INITIALIZER(LOCK_RANK_LEAF);
static struct remembered_set *sets; /* These two are by region_number. */
static uint32_t *collected_epochs;
static uint32_t epoch; /* Counts mixed pauses, from when no set was left. */
static size_t tracked_count;
static VECTOR(const struct entry_block *) pieces;

static struct remembered_set *set_of(const struct region *region) {
    return &sets[region_number(region->bottom)];
}

size_t remembered_count(const struct region *region) {
    return set_of(region)->count;
}

void remembered_track(struct region *region) {
    size_t numbers = region_number(heap.end);
    if (!sets) {
        sets = side_table_reserve(numbers * sizeof *sets);
        collected_epochs = side_table_reserve(numbers * sizeof *collected_epochs);
    }
    if (tracked_count++ == 0) {
        epoch = 0;
        side_table_discard(collected_epochs, numbers * sizeof *collected_epochs);
    }
    region->is_tracked = true;
    region_add_traits(region, TRAIT_CANDIDATE);
}

static void forget(struct region *region) {
    heap.traits[region_number(region->bottom)] &= ~TRAIT_CANDIDATE;
    struct remembered_set *set = set_of(region);
    while (set->blocks) {
        struct entry_block *block = set->blocks;
        set->blocks = block->next;
        memory_free(block);
    }
    set->count = 0;
}

void remembered_drop(struct region *region) {
    tracked_count -= region->is_tracked;
    region->is_tracked = false;
    forget(region);
}

static void add_entry(struct region *region, const reference *slot) {
    struct remembered_set *set = set_of(region);
    if (!set->blocks || set->blocks->count == BLOCK_ENTRIES) {
        /* Past this the set takes more memory than evacuating the region could give back. */
        if (set->count * sizeof(uint64_t) >= heap.region_size) {
            forget(region);
            return;
        }
        struct entry_block *block = memory_allocate(sizeof *block);
        block->next = set->blocks;
        block->count = 0;
        set->blocks = block;
    }
    set->blocks->entries[set->blocks->count++] = (uint64_t)epoch << EPOCH_SHIFT | (uintptr_t)slot;
    set->count++;
}

void remembered_flush(struct remembered_batch *batch) {
    if (batch->count == 0)
        return;
    LOCK_SCOPE(&sets_lock);
    for (size_t i = 0; i < batch->count; i++) {
        if (traits_of(batch->pairs[i].target->bottom) & TRAIT_CANDIDATE)
            add_entry(batch->pairs[i].target, batch->pairs[i].slot);
    }
    batch->count = 0;
}

size_t remembered_begin_pause(struct region *const *collected, size_t count) {
    pieces.count = 0;
    epoch += count > 0;
    GUARANTEE(epoch <= EPOCH_MASK, "each mixed pause uses up a candidate, and there are fewer than this");
    for (size_t i = 0; i < count; i++) {
        heap.traits[region_number(collected[i]->bottom)] &= ~TRAIT_CANDIDATE;
        collected_epochs[region_number(collected[i]->bottom)] = epoch;
        for (const struct entry_block *block = set_of(collected[i])->blocks; block; block = block->next)
            VECTOR_PUSH(&pieces, block);
    }
    return pieces.count;
}

static reference *slot_of_entry(uint64_t entry) {
    return (reference *)(entry & (((uint64_t)1 << EPOCH_SHIFT) - 1));
}

static bool is_valid(uint64_t entry) {
    return entry >> EPOCH_SHIFT >= collected_epochs[region_number(slot_of_entry(entry))];
}

void remembered_visit(const struct region *region, void (*visit)(const reference *slot)) {
    for (const struct entry_block *block = set_of(region)->blocks; block; block = block->next) {
        for (size_t i = 0; i < block->count; i++) {
            const reference *slot = slot_of_entry(block->entries[i]);
            if (is_valid(block->entries[i]) && region_number(reference_decode(*slot)) == region_number(region->bottom))
                visit(slot);
        }
    }
}

size_t remembered_scan_piece(size_t piece, struct worker *worker) {
    const struct entry_block *block = pieces.items[piece];
    for (size_t i = 0; i < MIN(block->count, (size_t)PREFETCH_DISTANCE); i++)
        __builtin_prefetch(slot_of_entry(block->entries[i]));
    for (size_t i = 0; i < block->count; i++) {
        if (i + PREFETCH_DISTANCE < block->count)
            __builtin_prefetch(slot_of_entry(block->entries[i + PREFETCH_DISTANCE]));
        reference *slot = slot_of_entry(block->entries[i]);
        /* A slot that now refers to a young object is left to whoever scans its card: [cards.stripes]. */
        if (is_valid(block->entries[i]) && traits_of(reference_decode(*slot)) == TRAIT_COLLECTED)
            slots_push_collected(worker, slot, slot + 1);
    }
    return block->count;
}

size_t remembered_sift_stripe(const struct stripe *stripe, const struct card_table *table) {
    struct worker worker = {0};
    struct remembered_batch batch;
    size_t marked = 0;
    batch.count = 0;
    cards_sift_stripe(stripe, table, &worker);
    for (const uint64_t *task = worker.bottom; task < worker.top; task++) {
        reference *slot = (reference *)*task;
        const struct object *target = reference_decode(__atomic_load_n(slot, __ATOMIC_RELAXED));
        uint8_t traits = traits_of(target);
        if (traits & TRAIT_CANDIDATE) {
            remembered_add(&batch, slot, target);
        } else if (table && traits & (TRAIT_YOUNG | TRAIT_LARGE)) {
            marked += *card_of(slot) != CARD_DIRTY;
            card_mark(slot);
        }
    }
    remembered_flush(&batch);
    worker_free_stack(&worker);
    return marked;
}
