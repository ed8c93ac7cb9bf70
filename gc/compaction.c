/* The regions that move are dealt out to lanes, like cards, and each lane slides into its own regions. So workers plan
 * and slide lanes without waiting for each other, and the heap still ends up dense at its bottom.
 *   [compaction.down]   An object never moves up, so moving in address order overwrites nothing that is live.
 *   [compaction.group]  The objects that start in one card go to one region, so that one base serves them all. */
#include "gc/compaction.h"

#include <string.h>

#include "gc/cards.h"
#include "gc/large_space.h"
#include "gc/marking.h"
#include "gc/phases.h"
#include "gc/root_set.h"
#include "gc/side_table.h"
#include "gc/spaces.h"

enum {
    DENSE_PERCENT = 97, /* Sliding a region this full would free less than it costs. */
    LARGE_OBJECT_WEIGHT = 4,
    LANES_PER_WORKER = 8,       /* So that a worker that is late or slow holds up little. */
    FULL_REGIONS_PER_LANE = 16, /* Each lane leaves its last region part empty. */
    BITMAP_BYTES_PER_TASK = 256,
};

static uint64_t *live_words;
static reference *bases; /* For each card: where its first live word goes. */

struct region_plan {
    char *new_top;
    size_t live;
};

static struct region_plan *plans; /* For each region. */

/* In address order. Lane n has the nth region, and every `lane_count`th after it. */
static struct region **moving;
static size_t moving_count;
static size_t lane_count;

static struct claims root_claims;
static struct claims large_claims;

static size_t card_number(const void *address) {
    return (uintptr_t)address >> CARD_SHIFT;
}

static size_t end_card(const struct region *region) {
    return card_number(region->top + CARD_SIZE - 1);
}

static bool is_moving(const struct region *region) {
    return (traits_of(region->bottom) & TRAIT_COLLECTED) != 0;
}

static inline size_t live_bytes_before(size_t word) {
    return (size_t)__builtin_popcountll(live_words[word / BITMAP_WORD_BITS] & (bitmap_mask(word) - 1)) << WORD_SHIFT;
}

static inline struct object *slid_address(const struct object *object) {
    return (struct object *)((char *)reference_decode(bases[card_number(object)]) +
                             live_bytes_before(word_number(object)));
}

static inline struct object *new_address(struct object *object) {
    uint8_t traits = traits_of(object);
    if (traits & TRAIT_COLLECTED)
        return slid_address(object);
    return UNLIKELY(traits & TRAIT_LARGE) ? (struct object *)large_space_find(object)->destination : object;
}

static struct region_plan *plan_of(const struct region *region) {
    return &plans[region - regions];
}

/* Of reading or writing one region's part of a bitmap. */
static int64_t bitmap_weight(void) {
    return (int64_t)(bitmap_bytes(heap.region_size >> WORD_SHIFT) / BITMAP_BYTES_PER_TASK);
}

static void forget_starts(struct worker *worker UNUSED, size_t index) {
    const struct region *region = &regions[index];
    if (region->kind == REGION_OLD)
        memset(&heap.live_starts[card_number(region->bottom)], 0, bitmap_bytes(heap.region_size >> WORD_SHIFT));
}

static void begin(void) {
    if (!live_words) {
        size_t most_regions = heap.maximum >> heap.region_shift;
        live_words = side_table_reserve(bitmap_bytes(word_number(regions_limit())));
        bases = side_table_reserve(card_number(regions_limit()) * sizeof *bases);
        plans = side_table_reserve(most_regions * sizeof *plans);
        moving = side_table_reserve(most_regions * sizeof(struct region *));
    }
    workers_for_each(regions_count(), bitmap_weight(), forget_starts);
}

/* Planning */

static void count_live(struct worker *worker UNUSED, size_t index) {
    const struct region *region = &regions[index];
    plans[index].live = bitmap_count(live_words, word_number(region->bottom), word_number(region->top)) << WORD_SHIFT;
}

/* A free region is worth filling only to make room for large objects, since its memory may have been given back.
 * Returns the live bytes in the regions chosen. */
static size_t choose_moving_regions(bool is_last_resort, bool is_crowded) {
    size_t live = 0;
    moving_count = 0;
    FOR_EACH_REGION (region) {
        struct region_plan *plan = plan_of(region);
        bool is_dense = !is_last_resort && plan->live >= heap.region_size / 100 * DENSE_PERCENT;
        bool stays = region->kind == REGION_FREE ? !is_crowded : is_dense || is_pinned(region->bottom);
        plan->new_top = stays ? region->top : region->bottom;
        if (stays)
            continue;
        region_add_traits(region, TRAIT_COLLECTED);
        moving[moving_count++] = region;
        live += plan->live;
    }
    return live;
}

static size_t choose_lane_count(size_t live, bool is_last_resort) {
    if (is_last_resort || workers_active() == 1)
        return 1;
    size_t affordable = (live >> heap.region_shift) / FULL_REGIONS_PER_LANE;
    size_t lanes_each = MIN(affordable / workers_active(), (size_t)LANES_PER_WORKER);
    return MAX(lanes_each > 0 ? lanes_each * workers_active() : affordable, 1);
}

/* The part of a lane's present destination that is still empty. */
struct destination {
    size_t index; /* In `moving`. */
    struct block room;
};

static struct destination destination_at(size_t index) {
    return (struct destination){index, {moving[index]->bottom, moving[index]->end}};
}

static void close_destination(const struct destination *destination) {
    plan_of(moving[destination->index])->new_top = destination->room.top;
}

/* `head` is the live bytes in the card before the group, which belong to an object that began earlier. */
static void place_group(struct destination *destination, size_t card, size_t head, size_t size) {
    if (size > block_size(destination->room)) {
        close_destination(destination);
        *destination = destination_at(destination->index + lane_count);
    }
    bases[card] = reference_encode((struct object *)(destination->room.top - head));
    destination->room.top += size;
}

/* Reads only the bitmaps. A group reaches from its card's first start to that of the next card that has one. */
static void plan_region(const struct region *source, struct destination *destination) {
    size_t group_card = 0;
    size_t group_head = 0;
    size_t group_size = 0;
    size_t end = end_card(source);
    for (size_t card = card_number(source->bottom); card < end; card++) {
        size_t live = (size_t)__builtin_popcountll(live_words[card]) << WORD_SHIFT;
        uint64_t starts = heap.live_starts[card];
        if (!starts) {
            group_size += live;
            continue;
        }
        size_t head = live_bytes_before(card * BITMAP_WORD_BITS + __builtin_ctzll(starts));
        if (group_size > 0)
            place_group(destination, group_card, group_head, group_size + head);
        group_card = card;
        group_head = head;
        group_size = live - head;
    }
    if (group_size > 0)
        place_group(destination, group_card, group_head, group_size);
}

static void plan_lane(struct worker *worker UNUSED, size_t lane) {
    struct destination destination = destination_at(lane);
    for (size_t i = lane; i < moving_count; i += lane_count) {
        if (plan_of(moving[i])->live > 0)
            plan_region(moving[i], &destination);
    }
    close_destination(&destination);
}

static void plan(bool is_last_resort) {
    bool is_crowded = is_last_resort && heap.is_crowded;
    large_space_plan(is_crowded);
    workers_for_each(regions_count(), bitmap_weight(), count_live);
    size_t live = choose_moving_regions(is_last_resort, is_crowded);
    lane_count = MIN(choose_lane_count(live, is_last_resort), moving_count);
    workers_for_each(lane_count, bitmap_weight() * (int64_t)moving_count, plan_lane);
}

/* Updating references. A new address never depends on the object, so it does not matter whether that has moved. */

static ALWAYS_INLINE void update_slots(void *context, reference *from, reference *to) {
    (void)context;
    for (; from < to; from++) {
        struct object *object = reference_decode(*from);
        if (traits_of(object) & (TRAIT_COLLECTED | TRAIT_LARGE))
            *from = reference_encode(new_address(object));
    }
}

static ALWAYS_INLINE void update_object(const struct object *object) {
    const struct class *class = object_class(object);
    if (class_has_slots(class))
        slots_walk_all(object, class, update_slots, NULL);
}

static void update_region(const struct region *region) {
    size_t end = end_card(region);
    for (size_t card = card_number(region->bottom); card < end; card++) {
        for (uint64_t starts = heap.live_starts[card]; starts; starts &= starts - 1)
            update_object(object_at_word(card * BITMAP_WORD_BITS + __builtin_ctzll(starts)));
    }
}

static void update_large_object(struct worker *worker, const struct object *object) {
    if (needs_slicing(object, object_class(object)))
        worker_push(worker, slice_of_whole(object));
    else
        update_object(object);
}

static void update_root(struct root_visitor *visitor, struct object **slot) {
    (void)visitor;
    *slot = new_address(*slot);
}

static void update_roots_and_large_objects(struct worker *worker) {
    size_t index;
    while (worker_claim(worker, &large_claims, &index))
        update_large_object(worker, large_object_of(&large_space.objects.items[index]));
    while (worker_claim(worker, &root_claims, &index))
        root_set_visit_group(index, &(struct root_visitor){update_root});
    do {
        for (uint64_t task; worker_pop(worker, &task);)
            slice_walk(worker, task, update_slots, NULL);
    } while (worker_steal(worker));
}

/* Moving, which updates each object on the way, so that it is fetched only once */

/* Neighbours that stay neighbours move in one call. */
struct move {
    char *from;
    char *to;
    size_t size;
};

static void flush(const struct move *move) {
    if (move->from != move->to)
        memmove(move->to, move->from, move->size);
}

static void move_region(const struct region *region) {
    struct move move = {0};
    size_t end = end_card(region);
    for (size_t card = card_number(region->bottom); card < end; card++) {
        uint64_t starts = heap.live_starts[card];
        if (!starts)
            continue;
        heap.live_starts[card] = 0;
        for (; starts; starts &= starts - 1) {
            struct object *object = object_at_word(card * BITMAP_WORD_BITS + __builtin_ctzll(starts));
            update_object(object);
            char *to = (char *)slid_address(object);
            bitmap_set(heap.live_starts, word_number(to));
            if ((uintptr_t)object != (uintptr_t)move.from + move.size ||
                (uintptr_t)to != (uintptr_t)move.to + move.size) {
                flush(&move);
                move = (struct move){(char *)object, to, 0};
            }
            move.size += object_size(object, object_class(object));
        }
    }
    flush(&move);
}

/* The lanes come first, and the regions that stay fill the time in which the last lanes end. */
static void compact_piece(struct worker *worker UNUSED, size_t piece) {
    if (piece < lane_count) {
        for (size_t i = piece; i < moving_count; i += lane_count)
            move_region(moving[i]);
    } else if (!is_moving(&regions[piece - lane_count])) {
        update_region(&regions[piece - lane_count]);
    }
}

/* The last region that got any object has room left for promotion. */
static struct region *last_destination(void) {
    for (size_t i = moving_count; i-- > 0;) {
        if (moving[i]->kind == REGION_OLD)
            return moving[i];
    }
    return NULL;
}

static void update_weak_root(struct root_visitor *visitor, struct object **slot) {
    (void)visitor;
    bool is_alive;
    if (traits_of(*slot) & TRAIT_LARGE) {
        const struct large_object *large = large_space_find(*slot);
        is_alive = large && large_object_of(large) == *slot;
    } else {
        is_alive = bitmap_test(live_words, word_number(*slot));
    }
    *slot = is_alive ? new_address(*slot) : NULL;
}

static void finish(void) {
    FOR_EACH_REGION (region) {
        char *top = plan_of(region)->new_top;
        if (top > region->bottom) {
            region_set_kind(region, REGION_OLD);
            region->top = top;
        } else if (region->kind != REGION_FREE) {
            region_set_kind(region, REGION_FREE);
        } else {
            heap.traits[region_number(region->bottom)] = 0;
        }
    }
    large_space_end_full_pause();
    space_reset(&eden_space, NULL);
    space_reset(&survivor_space, NULL);
    space_reset(&old_space, last_destination());
    side_table_discard(live_words, bitmap_bytes(word_number(heap.frontier)));
    side_table_discard(bases, card_number(heap.frontier) * sizeof *bases);
}

void compaction_run(bool is_last_resort) {
    begin();
    marking_run((struct marks){.starts = heap.live_starts, .words = live_words}, is_last_resort);
    phase_end("Marking Phase");
    plan(is_last_resort);
    phase_end("Summary Phase");

    root_set_reset_claims(&root_claims);
    claims_reset(&large_claims, large_space.objects.count, LARGE_OBJECT_WEIGHT);
    workers_run(update_roots_and_large_objects);
    phase_end("Adjust Pointers");

    /* A lane is so much work that helpers must be called before the first is begun. */
    int64_t weight = (int64_t)(heap.region_size / KB * (lane_count > 1 ? moving_count : 1));
    workers_for_each(lane_count + regions_count(), weight, compact_piece);
    large_space_move();
    phase_end("Compaction Phase");
    root_set_visit_weak(&(struct root_visitor){update_weak_root});
    finish();
    if (is_last_resort && heap.is_crowded) {
        regions_trim(0);
        large_space_trim(0);
        heap.is_crowded = false;
    }
    phase_end("Post Compact");
}
