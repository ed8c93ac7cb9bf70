/* A task is the address of a slot that refers to a collected object, or a slice of an array. The object is prefetched
 * when the task is pushed. Copying is depth first, so objects that were made together stay together.
 *   [young.forward]  A worker forwards an object first and copies it afterwards. Others use only the new address. */
#include "gc/young.h"

#include <string.h>

#include "gc/cards.h"
#include "gc/collector.h"
#include "gc/g1/remembered_sets.h"
#include "gc/large_space.h"
#include "gc/ownership.h"
#include "gc/phases.h"
#include "gc/references.h"
#include "gc/root_set.h"
#include "merapi/base/flags.h"
#include "merapi/base/os.h"

enum {
    LARGEST_BUFFER = 32 * 1024,
    LONGEST_INLINE_COPY = 256,
    COPY_UNIT = 16,
    COPY_PREFETCH_DISTANCE = 512,
    STRIPE_WEIGHT = 32,
    REMEMBERED_PIECE_WEIGHT = 256,
    ALREADY_OLD = AGE_COUNT,    /* Stands for the age of an object in an old region. */
    TASKS_BEFORE_DRAINING = 48, /* While scanning cards: enough for prefetches to overlap. */
    POISON = 0xdb,
};

enum destination { TO_SURVIVOR, TO_OLD, DESTINATION_COUNT };

/* One worker's part of the pause. */
struct copier {
    _Alignas(CACHE_LINE_SIZE) struct root_visitor root_visitor; /* First, so that it leads to the copier. */
    struct worker *worker;
    struct block buffers[DESTINATION_COUNT];
    uint32_t tenuring_threshold;
    bool is_full[DESTINATION_COUNT];
    bool has_failed;
    bool fills_holes;
    size_t copied[DESTINATION_COUNT][AGE_COUNT + 1];
    size_t cards;
    size_t remembered_slots;
    enum pause_part part; /* What it has been doing since `part_start`. */
    int64_t part_start;
    int64_t part_nanos[PART_COUNT];
    VECTOR(struct object *) self_forwarded;
    struct remembered_batch remembered;
};

static struct copier *copiers;
static struct claims root_claims;
static struct claims stripe_claims;
static struct claims remembered_claims;
static stripe_list stripes;
static const struct card_table *scanned_cards;

void young_initialize(void) {
    copiers = workers_allocate_each(sizeof *copiers);
}

static inline bool is_forwarded(uint64_t header) {
    return (header & HEADER_LOCK_MASK) == HEADER_FORWARDED;
}

static inline struct object *forwardee(uint64_t header) {
    return (struct object *)(uintptr_t)(header - HEADER_FORWARDED);
}

/* Where the object is now, or NULL if no worker has reached it. */
static inline struct object *location_of(struct object *object, uint64_t header) {
    if (is_forwarded(header))
        return forwardee(header);
    return header & HEADER_SELF_FORWARDED ? object : NULL;
}

/* On failure `expected` holds the header that another worker left. */
static inline bool replace_header(const struct copier *copier, struct object *object, uint64_t *expected,
                                  uint64_t header) {
    if (!ownership_is_exclusive(copier->worker, object))
        return atomic_compare_exchange_strong_explicit(&object->header, expected, header, memory_order_relaxed,
                                                       memory_order_relaxed);
    atomic_store_explicit(&object->header, header, memory_order_relaxed);
    return true;
}

static bool is_alive(struct object *object) {
    uint8_t traits = traits_of(object);
    if (traits & TRAIT_COLLECTED)
        return location_of(object, object_header(object)) != NULL;
    if (!(traits & TRAIT_LARGE))
        return true;
    const struct large_object *large = large_space_find(object);
    return !large->is_young || large->is_marked;
}

static void push_referent(struct worker *worker, struct object *object, const struct class *class) {
    reference *slot = referent_slot(object);
    struct object *referent = reference_decode(*slot);
    bool is_kept = !(traits_of(referent) & TRAIT_COLLECTED) && is_alive(referent); /* Settling prefetches the others. */
    if (is_kept || !references_discover(worker, object, class))
        slots_push_collected(worker, slot, slot + 1);
}

static ALWAYS_INLINE void push_contents(struct worker *worker, struct object *object, const struct class *class) {
    if (class->kind == CLASS_PRIMITIVE_ARRAY)
        return;
    if (UNLIKELY(needs_slicing(object, class))) {
        worker_push(worker, slice_of_whole(object));
        return;
    }
    if (UNLIKELY(class->kind == CLASS_REFERENCE))
        push_referent(worker, object, class);
    slots_walk_strong(object, class, slots_push_collected, worker);
}

static struct object *forward_to_self(struct copier *copier, struct object *object, uint64_t header) {
    if (!replace_header(copier, object, &header, header | HEADER_SELF_FORWARDED))
        return location_of(object, header);
    VECTOR_PUSH(&copier->self_forwarded, object);
    atomic_store_explicit(&region_of(object)->is_retained, true, memory_order_relaxed);
    push_contents(copier->worker, object, header_class(header));
    return object;
}

/* Old blocks are whole cards, so that a worker has their words of the start bitmap to itself. */
static struct block allocate_block(struct copier *copier, enum destination destination, size_t minimum,
                                   size_t desired) {
    struct block block = {0};
    if (copier->is_full[destination])
        return block;
    if (destination == TO_SURVIVOR)
        block = space_allocate(&survivor_space, minimum, desired);
    else
        block = collector->allocate_old(align_up(minimum, CARD_SIZE), align_up(desired, CARD_SIZE));
    copier->is_full[destination] = !block.top;
    return block;
}

static struct block *find_hole(struct copier *copier, size_t size) {
    struct block *buffer = &copier->buffers[TO_OLD];
    if (!copier->is_full[TO_OLD])
        copier->is_full[TO_OLD] = !collector->holes->refill_buffer(copier->worker->index, buffer, size);
    return copier->is_full[TO_OLD] ? NULL : buffer;
}

/* The block to copy into: the worker's buffer, or `own` for an object that would waste too much of a buffer. */
static struct block *find_room_in(struct copier *copier, enum destination destination, size_t size, struct block *own) {
    struct block *buffer = &copier->buffers[destination];
    if (block_size(*buffer) >= size)
        return buffer;
    if (destination == TO_OLD && collector->holes)
        return find_hole(copier, size);
    size_t buffer_size = MIN(heap.region_size / 8, (size_t)LARGEST_BUFFER);
    bool is_apart = size > buffer_size / 8;
    struct block block = allocate_block(copier, destination, size, is_apart ? size : buffer_size);
    if (!block.top)
        return NULL;
    struct block *room = is_apart ? own : buffer;
    *room = block;
    return room;
}

/* Never reads the header: it was just stored, and a wider load would have to wait for that store. */
static ALWAYS_INLINE void copy_fields(struct object *copy, const struct object *object, size_t object_bytes) {
    char *to = (char *)copy + OBJECT_HEADER_SIZE;
    const char *from = (const char *)object + OBJECT_HEADER_SIZE;
    size_t size = object_bytes - OBJECT_HEADER_SIZE;
    if (UNLIKELY(size > LONGEST_INLINE_COPY)) {
        memcpy(to, from, size);
    } else if (size >= COPY_UNIT) {
        for (size_t offset = 0; offset + COPY_UNIT < size; offset += COPY_UNIT) {
            memcpy(to + offset, from + offset, COPY_UNIT);
            __asm__(""); /* Or the compiler turns the loop back into a call. */
        }
        memcpy(to + size - COPY_UNIT, from + size - COPY_UNIT, COPY_UNIT);
    } else if (size > 0) {
        memcpy(to, from, sizeof(uint64_t));
    }
}

static inline uint32_t header_age(uint64_t header) {
    return (header >> HEADER_AGE_SHIFT) & HEADER_AGE_MASK;
}

static ALWAYS_INLINE void note_promotion(const struct object *copy) {
    bitmap_set(heap.live_starts, word_number(copy));
    if (heap_is_marking)
        bitmap_set(heap.marks, word_number(copy)); /* [snapshot.new] */
}

/* A hole shares its words of the bitmaps with other holes, and with cards that another worker may be scanning. That
 * one finds the copy by its start bit, so the bit comes last. */
static ALWAYS_INLINE void note_promotion_into_hole(const struct object *copy) {
    atomic_thread_fence(memory_order_release);
    bitmap_claim(heap.live_starts, word_number(copy), true);
    if (heap_is_marking)
        bitmap_claim(heap.marks, word_number(copy), true); /* [snapshot.new] */
}

static ALWAYS_INLINE struct object *copy_into(struct copier *copier, struct object *object, uint64_t header,
                                              uint32_t age, size_t size, enum destination destination,
                                              struct block *room) {
    struct object *copy = (struct object *)room->top;
    if (!replace_header(copier, object, &header, (uintptr_t)copy + HEADER_FORWARDED))
        return location_of(object, header);
    room->top += size;
    __builtin_prefetch(room->top + COPY_PREFETCH_DISTANCE, 1); /* The next exchange waits for the stores before it. */
    copy_fields(copy, object, size);
    copier->copied[destination][age] += size;
    if (destination == TO_SURVIVOR && age < HEADER_AGE_MASK)
        header += 1 << HEADER_AGE_SHIFT;
    atomic_store_explicit(&copy->header, header, memory_order_relaxed);
    if (destination == TO_OLD && copier->fills_holes && copier->worker->is_shared)
        note_promotion_into_hole(copy);
    else if (destination == TO_OLD)
        note_promotion(copy);
    push_contents(copier->worker, copy, header_class(header));
    return copy;
}

static __attribute__((__noinline__)) struct object *copy_slowly(struct copier *copier, struct object *object,
                                                                uint64_t header, uint32_t age, size_t size,
                                                                enum destination destination) {
    struct block own;
    struct block *room = find_room_in(copier, destination, size, &own);
    if (!room && destination == TO_SURVIVOR) {
        copier->tenuring_threshold = 0; /* The survivor space has overflowed. */
        destination = TO_OLD;
        room = find_room_in(copier, destination, size, &own);
    }
    if (room)
        return copy_into(copier, object, header, age, size, destination, room);
    copier->has_failed = true;
    return forward_to_self(copier, object, header);
}

/* For an object in a collected region. Returns where it is now. */
static ALWAYS_INLINE struct object *evacuate(struct copier *copier, struct object *object, uint8_t traits) {
    uint64_t header = object_header(object);
    if (is_forwarded(header))
        return forwardee(header);
    if (UNLIKELY((header & HEADER_SELF_FORWARDED) | (traits & TRAIT_PINNED)))
        return header & HEADER_SELF_FORWARDED ? object : forward_to_self(copier, object, header);
    size_t size = object_size(object, header_class(header));
    uint32_t age = traits & TRAIT_YOUNG ? header_age(header) : ALREADY_OLD;
    enum destination destination = age < copier->tenuring_threshold ? TO_SURVIVOR : TO_OLD;
    struct block *buffer = &copier->buffers[destination];
    if (UNLIKELY(block_size(*buffer) < size))
        return copy_slowly(copier, object, header, age, size, destination);
    return copy_into(copier, object, header, age, size, destination, buffer);
}

/* Says whether the object will still be young after the pause. */
static bool keep_large(struct copier *copier, struct object *object) {
    struct large_object *large = large_space_find(object);
    if (!large->is_young)
        return false;
    if (large_object_claim(large))
        push_contents(copier->worker, object, object_class(object));
    return !large->is_promoting;
}

static void remember(struct copier *copier, reference *slot, const struct object *candidate) {
    uint8_t traits = traits_of(slot);
    if (traits & TRAIT_LARGE) {
        const struct large_object *holder = large_space_find(slot);
        traits = holder->is_young && !holder->is_promoting ? TRAIT_YOUNG : 0;
    }
    if (!(traits & TRAIT_YOUNG))
        remembered_add(&copier->remembered, slot, candidate);
}

/* A slot can come here twice, from its card and from a remembered set, and then finds its object moved already. If the
 * slot itself is young, marking its card does nothing: [cards.young]. */
static ALWAYS_INLINE void update_slot(struct copier *copier, reference *slot) {
    struct object *object = reference_decode(*slot);
    uint8_t traits = traits_of(object);
    bool is_young = false;
    if (LIKELY(traits & TRAIT_COLLECTED)) {
        object = evacuate(copier, object, traits);
        *slot = reference_encode(object);
        is_young = traits_of(object) & TRAIT_YOUNG;
    } else if (traits & TRAIT_CANDIDATE) {
        remember(copier, slot, object);
    } else if (traits & TRAIT_LARGE) {
        is_young = keep_large(copier, object);
    }
    if (is_young)
        card_mark(slot);
}

static void drain(struct copier *copier) {
    struct worker *worker = copier->worker;
    uint64_t task;
    while (worker_pop(worker, &task)) {
        if (UNLIKELY(task_is_slice(task)))
            slice_walk(worker, task, slots_push_collected, worker);
        else
            update_slot(copier, (reference *)task);
    }
}

static void visit_root(struct root_visitor *visitor, struct object **slot) {
    struct copier *copier = (struct copier *)visitor;
    uint8_t traits = traits_of(*slot);
    if (traits & TRAIT_COLLECTED)
        *slot = evacuate(copier, *slot, traits);
    else if (traits & TRAIT_LARGE)
        keep_large(copier, *slot);
}

/* Returns the part that ends. */
static enum pause_part begin_part(struct copier *copier, enum pause_part part) {
    enum pause_part ended = copier->part;
    int64_t now = os_nanos();
    copier->part_nanos[ended] += now - copier->part_start;
    copier->part = part;
    copier->part_start = now;
    return ended;
}

static void drain_if_many(struct worker *worker) {
    if (worker_task_count(worker) < TASKS_BEFORE_DRAINING)
        return;
    struct copier *copier = &copiers[worker->index];
    enum pause_part interrupted = begin_part(copier, PART_COPYING);
    drain(copier);
    begin_part(copier, interrupted);
}

static void work(struct worker *worker) {
    struct copier *copier = &copiers[worker->index];
    copier->worker = worker;
    copier->part = PART_FIXED;
    copier->part_start = os_nanos();
    size_t index;
    while (worker_claim(worker, &root_claims, &index)) {
        root_set_visit_group(index, &copier->root_visitor);
        drain_if_many(worker);
    }
    begin_part(copier, PART_CARDS);
    while (worker_claim(worker, &stripe_claims, &index))
        copier->cards += cards_scan_piece(&stripes, index, scanned_cards, worker, drain_if_many);
    begin_part(copier, PART_REMEMBERED);
    while (worker_claim(worker, &remembered_claims, &index)) {
        copier->remembered_slots += remembered_scan_piece(index, worker);
        drain_if_many(worker);
    }
    begin_part(copier, PART_COPYING);
    do {
        drain(copier);
    } while (worker_steal(worker));
    begin_part(copier, PART_FIXED);
}

static void keep_referent(struct worker *worker, reference *slot) {
    struct copier *copier = &copiers[worker->index];
    copier->worker = worker;
    update_slot(copier, slot);
}

static void finish_tracing(void) {
    workers_run(work);
}

static void visit_weak_root(struct root_visitor *visitor, struct object **slot) {
    (void)visitor;
    uint8_t traits = traits_of(*slot);
    if (traits & TRAIT_COLLECTED)
        *slot = location_of(*slot, object_header(*slot));
    else if (traits & TRAIT_LARGE && !is_alive(*slot))
        *slot = NULL;
}

/* Promotion into holes marks cards anywhere, so then the pause scans one table and marks the other: [cards.stripes]. */
static const struct card_table *take_cards(void) {
    if (!collector->holes)
        return &heap.card_table;
    cards_swap();
    for (size_t i = 0; i < threads_count(); i++)
        cards_attach(threads_at(i));
    return &heap.spare_card_table;
}

static void begin(const struct young_plan *plan, uint32_t tenuring_threshold) {
    for (size_t i = 0; i < plan->old_count; i++)
        region_add_traits(plan->old_regions[i], TRAIT_COLLECTED);
    FOR_EACH_REGION (region) {
        if (region_is_young(region))
            region_add_traits(region, is_pinned(region->bottom) ? TRAIT_COLLECTED | TRAIT_PINNED : TRAIT_COLLECTED);
        if (traits_of(region->bottom) & TRAIT_COLLECTED && workers_active() > 1)
            ownership_reset(region->bottom, region->end);
    }
    space_reset(&eden_space, NULL);
    space_reset(&survivor_space, NULL);
    space_align_to_card(&old_space); /* [cards.stripes] */
    for (uint32_t i = 0; i < workers_count(); i++)
        copiers[i] = (struct copier){.root_visitor = {visit_root},
                                     .tenuring_threshold = tenuring_threshold,
                                     .fills_holes = collector->holes != NULL};
    large_space_begin_young_pause(plan->starts_cycle);
    references_begin_discovery(false);
    root_set_narrow_to_young(plan->old_count > 0);
    root_set_reset_claims(&root_claims);
    scanned_cards = take_cards();
    cards_gather_stripes(&stripes, scanned_cards);
    claims_reset(&stripe_claims, cards_piece_count(&stripes),
                 (int64_t)cards_stripes_per_piece(&stripes) * STRIPE_WEIGHT);
    claims_reset(&remembered_claims, remembered_begin_pause(plan->old_regions, plan->old_count),
                 REMEMBERED_PIECE_WEIGHT);
}

static void retire_copier(struct copier *copier, struct young_result *result) {
    space_give_back(&survivor_space, copier->buffers[TO_SURVIVOR]);
    if (collector->holes)
        collector->holes->retire_buffer((uint32_t)(copier - copiers), copier->buffers[TO_OLD]);
    else
        collector->give_back_old(copier->buffers[TO_OLD]);
    remembered_flush(&copier->remembered);
    for (size_t i = 0; i < copier->self_forwarded.count; i++) {
        struct object *object = copier->self_forwarded.items[i];
        atomic_store_explicit(&object->header, object_header(object) - HEADER_SELF_FORWARDED, memory_order_relaxed);
        if (region_of(object)->kind == REGION_OLD)
            note_promotion(object);
    }
    VECTOR_FREE(&copier->self_forwarded);
    for (size_t age = 0; age < AGE_COUNT; age++) {
        result->survived[age] += copier->copied[TO_SURVIVOR][age];
        result->promoted[age] += copier->copied[TO_OLD][age];
    }
    result->old_bytes_copied += copier->copied[TO_OLD][ALREADY_OLD];
    result->cards += copier->cards;
    result->remembered_slots += copier->remembered_slots;
    result->has_failed |= copier->has_failed;
}

/* An old region that stays keeps its cards, and gets start bits again for just the objects that are still in it. */
static void release_region(struct region *region, enum region_kind kind_if_retained) {
    if (region->kind == REGION_OLD)
        bitmap_clear_range(heap.live_starts, word_number(region->bottom), word_number(region->end));
    if (!region->is_retained) {
        if (flags.collect_every > 0 || flags.verify_after_gc)
            memset(region->bottom, POISON, region_used(region)); /* So that a stale pointer fails at once. */
        region_set_kind(region, REGION_FREE);
    } else if (region->kind == REGION_OLD) {
        region->is_retained = false;
        heap.traits[region_number(region->bottom)] = 0;
    } else {
        region_set_kind(region, kind_if_retained);
    }
}

/* Shares the time that passed among the parts, as the workers spent theirs. */
static void apportion_time(struct young_result *result, int64_t nanos) {
    double spent[PART_COUNT] = {0};
    double total = 1;
    for (uint32_t i = 0; i < workers_count(); i++) {
        for (int part = 0; part < PART_COUNT; part++) {
            spent[part] += (double)copiers[i].part_nanos[part];
            total += (double)copiers[i].part_nanos[part];
        }
    }
    for (int part = 0; part < PART_COUNT; part++)
        result->part_nanos[part] = (int64_t)((double)nanos * spent[part] / total);
}

void young_collect(const struct young_plan *plan, uint32_t tenuring_threshold, struct young_result *result) {
    static const struct reference_tracer tracer = {is_alive, keep_referent, finish_tracing};
    *result = (struct young_result){.eden_bytes = regions_occupied(REGION_EDEN)};
    begin(plan, plan->starts_cycle ? 0 : tenuring_threshold);
    phase_end("Prepare");
    int64_t start = os_nanos();
    workers_run(work);
    apportion_time(result, os_nanos() - start);
    phase_end("Scavenge");
    references_settle(&tracer);
    phase_end("Reference Processing");
    root_set_visit_weak(&(struct root_visitor){visit_weak_root});
    root_set_widen();
    phase_end("Weak Processing");

    FOR_EACH_REGION (region) {
        if (traits_of(region->bottom) & TRAIT_COLLECTED)
            release_region(region, plan->starts_cycle ? REGION_OLD : REGION_SURVIVOR);
    }
    for (uint32_t i = 0; i < workers_count(); i++)
        retire_copier(&copiers[i], result);
    large_space_end_young_pause();
    phase_end("Free Regions");
}
