#include "gc/references.h"

#include "gc/cards.h"
#include "gc/regions.h"
#include "merapi/base/flags.h"
#include "merapi/base/log.h"
#include "merapi/base/os.h"
#include "merapi/base/vector.h"
#include "merapi/threads/waiting.h"

enum {
    STRENGTH_COUNT = STRENGTH_PHANTOM + 1,
    PREFETCH_DISTANCE = 8,
    MOST_KEPT_CAPACITY = 4096,
    REFERENCES_PER_PIECE = 2048
};

typedef VECTOR(reference) reference_list;

/* Lists beside the heap, and not through `discovered`, so that settling need not chase pointers. */
struct discoveries {
    _Alignas(CACHE_LINE_SIZE) reference_list lists[STRENGTH_COUNT];
};

struct discovery {
    struct discoveries *found;
    uint32_t count; /* Of `found`: one for each worker, or one that is shared. */
    bool is_open;
    int64_t oldest_soft_timestamp_kept;
};

static struct discovery in_pause;
static struct discoveries shared_discoveries;
static struct discovery concurrent = {.found = &shared_discoveries, .count = 1};
static struct lock concurrent_lock = LOCK_INITIALIZER(LOCK_RANK_LEAF);

static struct object *pending_head;
static _Atomic uint32_t pending_signal;

static void visit_pending_head(struct root_visitor *visitor) {
    root_visit(visitor, &pending_head);
}

void references_initialize(void) {
    in_pause.found = workers_allocate_each(sizeof *in_pause.found);
    in_pause.count = workers_count();
    if (!FLAG_IS_SET(parallel_ref_proc_enabled) && workers_count() > 1)
        FLAG_SET_ERGONOMIC(parallel_ref_proc_enabled, true);
    heap_add_strong_roots(visit_pending_head);
}

/* SoftReference.clock, which get() copies into the reference's timestamp. NULL until the class has a mirror. */
static int64_t *soft_clock(void) {
    const struct class *class = object_layout.soft_reference_class;
    if (!class || !class->mirror || !class_mirror(class))
        return NULL;
    return &OBJECT_FIELD(int64_t, class_mirror(class), object_layout.soft_clock_offset);
}

void references_advance_clock(void) {
    int64_t *clock = soft_clock();
    if (clock)
        *clock = os_uptime_nanos() / NANOS_PER_MILLI;
}

static void open_discovery(struct discovery *discovery, bool clears_all_soft) {
    const int64_t *clock = soft_clock();
    size_t free_megabytes = (heap.maximum - (heap.occupied - regions_occupied(REGION_EDEN))) / MB;
    int64_t lifetime = (int64_t)free_megabytes * flags.soft_ref_lru_policy_ms_per_mb;
    discovery->oldest_soft_timestamp_kept = clears_all_soft ? INT64_MAX : (clock ? *clock : 0) - lifetime;
    discovery->is_open = true;
}

void references_begin_discovery(bool clears_all_soft) {
    open_discovery(&in_pause, clears_all_soft);
}

void references_begin_concurrent_discovery(void) {
    open_discovery(&concurrent, false);
}

static bool discover(struct discovery *discovery, uint32_t index, struct object *reference, const struct class *class) {
    if (!discovery->is_open || class->strength == STRENGTH_STRONG)
        return false;
    if (class->strength == STRENGTH_SOFT &&
        OBJECT_FIELD(int64_t, reference, object_layout.soft_timestamp_offset) >= discovery->oldest_soft_timestamp_kept)
        return false;
    if (class->strength == STRENGTH_FINAL && *slot_at(reference, object_layout.reference_next_offset) != 0)
        return false; /* It is waiting for its finalizer to run. */
    VECTOR_PUSH(&discovery->found[index].lists[class->strength], reference_encode(reference));
    return true;
}

bool references_discover(const struct worker *worker, struct object *reference, const struct class *class) {
    return discover(&in_pause, worker->index, reference, class);
}

bool references_discover_concurrently(struct object *reference, const struct class *class) {
    LOCK_SCOPE(&concurrent_lock);
    return discover(&concurrent, 0, reference, class);
}

void references_abandon_concurrent(void) {
    concurrent.is_open = false;
    for (size_t strength = 0; strength < STRENGTH_COUNT; strength++)
        VECTOR_FREE(&shared_discoveries.lists[strength]);
}

static void store(struct object *object, size_t offset, const struct object *value) {
    *slot_at(object, offset) = reference_encode(value);
    card_mark(slot_at(object, offset));
}

/* References that one worker has linked, to put on the pending list in one step. */
struct chain {
    struct object *first;
    struct object *last;
};

static void chain_add(struct chain *chain, struct object *reference) {
    if (chain->first)
        store(reference, object_layout.discovered_offset, chain->first);
    else
        chain->last = reference;
    chain->first = reference;
}

static void make_pending(struct chain chain) {
    if (chain.first)
        store(chain.last, object_layout.discovered_offset,
              __atomic_exchange_n(&pending_head, chain.first, __ATOMIC_RELAXED));
}

struct piece {
    reference *items;
    size_t count; /* Once it is judged, of the references whose referents are dead. */
};

/* The references of one strength, while they are settled. */
static struct {
    VECTOR(struct piece) pieces;
    enum reference_strength strength;
    const struct reference_tracer *tracer;
} settling;

/* First the reference, and then its referent, whose header a young pause reads. Forced inline, because gcc drops a call
 * to a function that only prefetches. */
static ALWAYS_INLINE void prefetch_ahead(const struct piece *piece, size_t index) {
    size_t near = index + PREFETCH_DISTANCE;
    size_t far = near + PREFETCH_DISTANCE;
    if (far >= piece->count)
        return;
    __builtin_prefetch(referent_slot(reference_decode(piece->items[far])));
    __builtin_prefetch(reference_decode(*referent_slot(reference_decode(piece->items[near]))));
}

static void drop_alive(struct worker *worker, struct piece *piece) {
    size_t dead = 0;
    for (size_t i = 0; i < piece->count; i++) {
        prefetch_ahead(piece, i);
        reference *slot = referent_slot(reference_decode(piece->items[i]));
        if (settling.tracer->is_alive(reference_decode(*slot)))
            settling.tracer->keep(worker, slot);
        else
            piece->items[dead++] = piece->items[i];
    }
    piece->count = dead;
}

static void notify_dead(struct worker *worker, const struct piece *piece) {
    struct chain chain = {0};
    for (size_t i = 0; i < piece->count; i++) {
        struct object *reference = reference_decode(piece->items[i]);
        if (settling.strength == STRENGTH_FINAL) {
            settling.tracer->keep(worker, referent_slot(reference));
            store(reference, object_layout.reference_next_offset, reference);
        } else {
            *referent_slot(reference) = 0;
        }
        chain_add(&chain, reference);
    }
    make_pending(chain);
}

/* Final references are all judged before any is notified, since keeping one finalizable object may reach another. */
static void settle_piece(struct worker *worker, size_t index) {
    drop_alive(worker, &settling.pieces.items[index]);
    if (settling.strength != STRENGTH_FINAL)
        notify_dead(worker, &settling.pieces.items[index]);
}

static void cut_into_pieces(const reference_list *list) {
    for (size_t from = 0; from < list->count; from += REFERENCES_PER_PIECE) {
        struct piece piece = {&list->items[from], MIN(list->count - from, (size_t)REFERENCES_PER_PIECE)};
        VECTOR_PUSH(&settling.pieces, piece);
    }
}

static void empty_list(reference_list *list) {
    list->count = 0;
    if (list->capacity > MOST_KEPT_CAPACITY)
        VECTOR_FREE(list);
}

static size_t settle(const struct discovery *discovery, enum reference_strength strength,
                     const struct reference_tracer *tracer) {
    settling.strength = strength;
    settling.tracer = tracer;
    settling.pieces.count = 0;
    size_t found = 0;
    for (uint32_t i = 0; i < discovery->count; i++) {
        cut_into_pieces(&discovery->found[i].lists[strength]);
        found += discovery->found[i].lists[strength].count;
    }
    if (found == 0)
        return 0;
    int64_t weight = flags.parallel_ref_proc_enabled ? (int64_t)(found / settling.pieces.count) : 0;
    workers_for_each(settling.pieces.count, weight, settle_piece);
    size_t dead = 0;
    for (size_t i = 0; i < settling.pieces.count; i++) {
        if (strength == STRENGTH_FINAL)
            notify_dead(workers_leader(), &settling.pieces.items[i]);
        dead += settling.pieces.items[i].count;
    }
    for (uint32_t i = 0; i < discovery->count; i++)
        empty_list(&discovery->found[i].lists[strength]);
    return dead;
}

static void settle_all(struct discovery *discovery, const struct reference_tracer *tracer) {
    discovery->is_open = false; /* What only a finalizer can reach must still be whole when the finalizer runs. */
    size_t soft = settle(discovery, STRENGTH_SOFT, tracer);
    size_t weak = settle(discovery, STRENGTH_WEAK, tracer);
    size_t final = settle(discovery, STRENGTH_FINAL, tracer);
    if (final > 0)
        tracer->finish();
    size_t phantom = settle(discovery, STRENGTH_PHANTOM, tracer);
    log_debug(LOG_GC_REF, "Made pending: %zu soft, %zu weak, %zu final, %zu phantom", soft, weak, final, phantom);
}

void references_settle(const struct reference_tracer *tracer) {
    settle_all(&in_pause, tracer);
}

void references_settle_concurrent(const struct reference_tracer *tracer) {
    settle_all(&concurrent, tracer);
}

void references_wake_handler(void) {
    if (!heap_has_pending_references())
        return;
    atomic_fetch_add(&pending_signal, 1);
    futex_wake(&pending_signal, INT32_MAX);
}

bool heap_has_pending_references(void) {
    return __atomic_load_n(&pending_head, __ATOMIC_RELAXED) != NULL;
}

struct object *heap_take_pending_references(void) {
    return __atomic_exchange_n(&pending_head, NULL, __ATOMIC_RELAXED);
}

/* The list changes only in a pause, which cannot come between the test and the read of the signal. */
void heap_wait_for_pending_references(struct thread *self) {
    while (!heap_has_pending_references()) {
        uint32_t signal = atomic_load(&pending_signal);
        thread_become_blocked(self);
        futex_wait(&pending_signal, signal, -1);
        thread_become_running(self);
    }
}
