#include "gc/verifier.h"

#include "gc/cards.h"
#include "gc/cycle.h"
#include "gc/g1/remembered_sets.h"
#include "gc/large_space.h"
#include "gc/regions.h"
#include "gc/root_set.h"
#include "gc/side_table.h"
#include "merapi/base/arena.h"
#include "merapi/base/text.h"

struct verifier {
    struct root_visitor root_visitor; /* First, so that it leads to the verifier. */
    const char *when;
    const char *root_kind;
    size_t count;
    VECTOR(const struct object *) unscanned;
    /* Where the reference being checked was found: in a slot of an object, in a root, or in neither. */
    const struct object *holder;
    const void *slot;
};

static uint64_t *seen_starts;
static uint64_t *seen_words; /* Of objects in regions. */
static uint64_t *remembered_slots;

static const char *place_of(const void *address) {
    static const char *const names[REGION_KIND_COUNT] = {"a free region", "Eden", "a survivor region", "an old region"};
    if (!heap_contains(address))
        return "no part of the heap";
    return traits_of(address) & TRAIT_LARGE ? "the large-object space" : names[region_of(address)->kind];
}

static noreturn void fail(const struct verifier *verifier, const void *address, const char *problem) {
    struct text origin = {0};
    if (verifier->holder)
        text_printf(&origin, "; found at offset %td of the %s at %p in %s",
                    (const char *)verifier->slot - (const char *)verifier->holder,
                    object_class(verifier->holder)->name->text, (const void *)verifier->holder,
                    place_of(verifier->holder));
    else if (verifier->slot)
        text_printf(&origin, "; found in the %s root at %p", verifier->root_kind, verifier->slot);
    fatal("The heap is corrupt %s: %p, in %s, %s%s", verifier->when, address, place_of(address), problem,
          text_string(&origin));
}

static void require(const struct verifier *verifier, bool condition, const void *address, const char *problem) {
    if (!condition)
        fail(verifier, address, problem);
}

static bool is_young(const void *address) {
    uint8_t traits = traits_of(address);
    return traits & TRAIT_LARGE ? large_space_find(address)->is_young : (traits & TRAIT_YOUNG) != 0;
}

/* Returns how far the object may reach. */
static const char *check_address(const struct verifier *verifier, const struct object *object) {
    require(verifier, heap_contains(object), object, "is referred to");
    require(verifier, (uintptr_t)object == object_align((uintptr_t)object), object, "is not aligned");
    if (traits_of(object) & TRAIT_LARGE) {
        const struct large_object *large = large_space_find(object);
        require(verifier, large && large_object_of(large) == object, object, "is not the start of a large object");
        return large->start + large->size;
    }
    const struct region *region = region_of(object);
    require(verifier, (const char *)object < region->top, object, "is beyond what is allocated: a stale pointer?");
    require(verifier, bitmap_test(heap.live_starts, word_number(object)) == (region->kind == REGION_OLD), object,
            "has the wrong start bit [starts.old]");
    return region->top;
}

static void check_header(const struct verifier *verifier, const struct object *object) {
    uint64_t header = object_header(object);
    require(verifier, (header & HEADER_LOCK_MASK) != HEADER_FORWARDED && !(header & HEADER_SELF_FORWARDED), object,
            "has a forwarded header");
    const struct class *class = header_class(header);
    require(verifier, metaspace_contains(class), object, "has a header that names no class");
    require(verifier, class->kind < CLASS_PRIMITIVE && class->instance_size >= OBJECT_HEADER_SIZE, object,
            "has a class that can have no instances");
    require(verifier, !class_is_array(class) || array_length(object) >= 0, object, "has a negative length");
}

static void check_extent(const struct verifier *verifier, const struct object *object, const char *limit) {
    const struct class *class = object_class(object);
    size_t size = object_size(object, class);
    require(verifier, size >= class->instance_size && size == object_align(size), object, "has an impossible size");
    require(verifier, size <= (size_t)(limit - (const char *)object), object, "reaches beyond what is allocated");
    if (traits_of(object) & TRAIT_LARGE)
        return;
    size_t first = word_number(object);
    size_t end = first + (size >> WORD_SHIFT);
    require(verifier, bitmap_find(seen_words, first, end, true) == end, object, "overlaps another object");
    bitmap_set_range(seen_words, first, end, false);
}

static void check_object(struct verifier *verifier, const struct object *object) {
    const char *limit = check_address(verifier, object);
    if (!bitmap_claim(seen_starts, word_number(object), false))
        return;
    check_header(verifier, object);
    check_extent(verifier, object, limit);
    verifier->count++;
    if (object_has_slots(object))
        VECTOR_PUSH(&verifier->unscanned, object);
}

static size_t slot_number(const void *slot) {
    return (uintptr_t)slot / sizeof(reference);
}

static void note_remembered(const reference *slot) {
    bitmap_claim(remembered_slots, slot_number(slot), false);
}

/* The sets are still being built while a cycle is active. */
static bool must_be_remembered(const reference *slot, const struct object *object) {
    return traits_of(object) & TRAIT_CANDIDATE && region_number(slot) != region_number(object) && !cycle_is_active();
}

/* A card that refinement has taken, and not come to yet, counts too. */
static bool has_dirty_card(const reference *slot) {
    const uint8_t *spare = heap.spare_card_table.cards;
    return *card_of(slot) == CARD_DIRTY || (spare && spare[(uintptr_t)slot >> CARD_SHIFT] == CARD_DIRTY);
}

static void check_slots(void *context, reference *from, reference *to) {
    struct verifier *verifier = context;
    bool is_holder_old = !is_young(verifier->holder);
    for (reference *slot = from; slot < to; slot++) {
        const struct object *object = reference_decode(*slot);
        if (!object)
            continue;
        verifier->slot = slot;
        check_object(verifier, object);
        if (!is_holder_old)
            continue;
        bool is_dirty = has_dirty_card(slot);
        require(verifier,
                is_dirty || !must_be_remembered(slot, object) || bitmap_test(remembered_slots, slot_number(slot)),
                object, "is in a candidate whose set lacks the slot [remembered.complete]");
        require(verifier, is_dirty || !is_young(object), object, "is young, but the card is clean [cards.old]");
        require(verifier, *card_of(slot) != CARD_DIRTY || *card_summary_of(slot) == CARD_DIRTY, object,
                "is held in a dirty card whose summary is clean [cards.old]");
    }
}

static void scan_all(struct verifier *verifier) {
    while (verifier->unscanned.count > 0) {
        verifier->holder = VECTOR_POP(&verifier->unscanned);
        slots_walk_all(verifier->holder, object_class(verifier->holder), check_slots, verifier);
    }
    verifier->holder = NULL;
    verifier->slot = NULL;
}

static void check_root(struct root_visitor *visitor, struct object **slot) {
    struct verifier *verifier = (struct verifier *)visitor;
    verifier->slot = slot;
    check_object(verifier, *slot);
}

static void check_roots(struct verifier *verifier) {
    struct claims groups;
    root_set_reset_claims(&groups);
    for (size_t i = 0; i < groups.count; i++) {
        verifier->root_kind = i < groups.count - threads_count() ? "strong" : "thread's";
        root_set_visit_group(i, &verifier->root_visitor);
    }
    verifier->root_kind = "weak";
    root_set_visit_weak(&verifier->root_visitor);
    scan_all(verifier);
}

static void check_young_cards(const struct verifier *verifier, const char *from, const char *to) {
    for (const char *address = from; address < to; address += CARD_SIZE)
        require(verifier, *card_of(address) == CARD_DIRTY, address, "has a clean card [cards.young]");
}

/* Old objects that nothing refers to count too, since a dirty card makes them roots. */
static void check_region(struct verifier *verifier, const struct region *region) {
    require(verifier, region->top >= region->bottom && region->top <= region->end, region->bottom, "has a bad top");
    require(verifier, (traits_of(region->bottom) & ~TRAIT_CANDIDATE) == (region_is_young(region) ? TRAIT_YOUNG : 0),
            region->bottom, "has the wrong traits");
    if (region_is_young(region))
        check_young_cards(verifier, region->bottom, region->end);
    size_t end = word_number(region->end);
    size_t word = word_number(region->bottom);
    for (; (word = bitmap_find(heap.live_starts, word, end, true)) < end; word++)
        check_object(verifier, object_at_word(word));
    scan_all(verifier);
}

static void check_spaces(struct verifier *verifier) {
    size_t occupied = 0;
    FOR_EACH_REGION (region) {
        check_region(verifier, region);
        occupied += region->kind == REGION_FREE ? 0 : heap.region_size;
    }
    const char *ceiling = heap.end;
    FOR_EACH_LARGE_OBJECT (large) {
        require(verifier, large->start >= heap.frontier && large->start + large->size <= ceiling, large->start,
                "overlaps its neighbour");
        require(verifier, !large->is_marked, large->start, "is still marked");
        if (large->is_young)
            check_young_cards(verifier, large->start, large->start + large->size);
        else
            check_object(verifier, large_object_of(large));
        ceiling = large->start;
        occupied += large->size;
    }
    scan_all(verifier);
    if (occupied != heap.occupied || occupied > heap.maximum)
        fatal("The heap is corrupt %s: %zu bytes are occupied, but the accounts say %zu of %zu [heap.budget]",
              verifier->when, occupied, heap.occupied, heap.maximum);
}

size_t verifier_run(const char *when) {
    if (!seen_starts) {
        seen_starts = side_table_reserve(bitmap_bytes(word_number(heap.end)));
        seen_words = side_table_reserve(bitmap_bytes(word_number(regions_limit())));
        remembered_slots = side_table_reserve(bitmap_bytes(slot_number(heap.end)));
    }
    FOR_EACH_REGION (region) {
        if (traits_of(region->bottom) & TRAIT_CANDIDATE)
            remembered_visit(region, note_remembered);
    }
    struct verifier verifier = {.root_visitor = {check_root}, .when = when};
    check_roots(&verifier);
    check_spaces(&verifier);
    VECTOR_FREE(&verifier.unscanned);
    side_table_discard(seen_starts, bitmap_bytes(word_number(heap.end)));
    side_table_discard(seen_words, bitmap_bytes(word_number(heap.frontier)));
    side_table_discard(remembered_slots, bitmap_bytes(slot_number(heap.end)));
    return verifier.count;
}
