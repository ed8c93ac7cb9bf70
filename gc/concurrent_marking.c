/* Between steps, all tasks lie in one shared list of chunks. */
#include "gc/concurrent_marking.h"

#include <string.h>

#include "gc/marker.h"
#include "gc/phases.h"
#include "gc/root_set.h"
#include "gc/side_table.h"

enum { CHUNK_TASKS = 254, TASKS_PER_STEP = 4096 };

struct chunk {
    struct chunk *next;
    size_t count;
    uint64_t tasks[CHUNK_TASKS];
};

bool heap_is_marking;

static struct {
    /* Only for taking. Barriers give under any lock, and with one taker at a time the list needs no more. */
    struct lock lock;
    _Atomic(struct chunk *) chunks;
    _Atomic uint32_t steppers; /* Who may hold tasks that are not in the list. */
    _Atomic size_t scanned_bytes;
} pool = {.lock = LOCK_INITIALIZER(LOCK_RANK_LEAF)};

static ALWAYS_INLINE struct marker marker_for(struct worker *worker) {
    return (struct marker){.worker = worker, .marks = {.starts = heap.marks}, .is_concurrent = true};
}

/* The newest tasks end up first, so that marking stays depth first. */
static void give_tasks(struct worker *worker) {
    while (worker_task_count(worker) > 0) {
        struct chunk *chunk = memory_allocate(sizeof *chunk);
        chunk->count = MIN(worker_task_count(worker), (size_t)CHUNK_TASKS);
        memcpy(chunk->tasks, worker->bottom, chunk->count * sizeof(uint64_t));
        worker->bottom += chunk->count;
        chunk->next = pool.chunks;
        while (!atomic_compare_exchange_weak(&pool.chunks, &chunk->next, chunk))
            continue;
    }
    worker_free_stack(worker);
}

static struct chunk *take_chunk(void) {
    LOCK_SCOPE(&pool.lock);
    struct chunk *chunk = pool.chunks;
    while (chunk && !atomic_compare_exchange_weak(&pool.chunks, &chunk, chunk->next))
        continue;
    return chunk;
}

static bool take_tasks(struct worker *worker) {
    struct chunk *chunk = take_chunk();
    if (!chunk)
        return false;
    memcpy(worker_reserve(worker, chunk->count), chunk->tasks, chunk->count * sizeof(uint64_t));
    worker->top += chunk->count;
    memory_free(chunk);
    return true;
}

bool concurrent_marking_step(void) {
    if (!pool.chunks)
        return false;
    struct worker worker = {.credit = TASKS_PER_STEP};
    struct marker marker = marker_for(&worker);
    pool.steppers++;
    while (worker.credit > 0 && take_tasks(&worker))
        marker_drain(&marker);
    marker_report_region(&marker);
    pool.scanned_bytes += marker.scanned_bytes;
    give_tasks(&worker);
    pool.steppers--;
    return true;
}

bool concurrent_marking_is_drained(void) {
    return pool.steppers == 0 && !pool.chunks;
}

size_t concurrent_marking_bytes(void) {
    return pool.scanned_bytes;
}

void heap_flush_snapshot(struct thread *thread) {
    struct snapshot_log *log = &thread->snapshot;
    struct worker worker = {0};
    struct marker marker = marker_for(&worker);
    for (uint32_t i = 0; i < log->count; i++)
        __builtin_prefetch(&heap.marks[(uintptr_t)reference_decode(log->references[i]) >> CARD_SHIFT]);
    marker_mark_slots(&marker, log->references, log->references + log->count);
    log->count = 0;
    give_tasks(&worker);
}

void concurrent_marking_flush_threads(void) {
    for (size_t i = 0; heap_is_marking && i < threads_count(); i++)
        heap_flush_snapshot(threads_at(i));
}

static void set_marking(bool is_marking) {
    heap_is_marking = is_marking;
    for (size_t i = 0; i < threads_count(); i++) {
        threads_at(i)->snapshot.is_active = is_marking;
        threads_at(i)->snapshot.count = 0;
    }
}

static struct claims root_claims;

static void mark_roots(struct worker *pause_worker) {
    struct worker worker = {0};
    struct marker marker = marker_for(&worker);
    marker.root_visitor.visit = marker_visit_root;
    size_t index;
    while (worker_claim(pause_worker, &root_claims, &index))
        root_set_visit_group(index, &marker.root_visitor);
    give_tasks(&worker);
}

void concurrent_marking_begin(void) {
    if (!heap.marks)
        heap.marks = side_table_reserve(bitmap_bytes(word_number(heap.end)));
    FOR_EACH_REGION (region) {
        ASSERT(!region_is_young(region), "[snapshot.old]");
        region->marked_bytes = 0;
        region->top_at_marking = region->top;
    }
    references_begin_concurrent_discovery();
    pool.scanned_bytes = 0;
    set_marking(true);
    root_set_narrow_to_marking(true);
    root_set_reset_claims(&root_claims);
    workers_run(mark_roots);
    root_set_widen();
    phase_end("Mark Roots");
}

static bool is_marked(struct object *object) {
    struct marker marker = marker_for(NULL);
    return !object || marker_has_marked(&marker, object);
}

static void keep_referent(struct worker *worker, reference *slot) {
    struct marker marker = marker_for(worker);
    marker_mark_slots(&marker, slot, slot + 1);
}

static void finish_tracing(void) {
    give_tasks(workers_leader());
    while (concurrent_marking_step())
        continue;
}

static void visit_weak_root(struct root_visitor *visitor UNUSED, struct object **slot) {
    if (!is_marked(*slot))
        *slot = NULL;
}

static int64_t marking_deadline;

/* The list shares out the tasks. Whoever adds to it looks again, so before the deadline the last worker empties it. */
static void mark_until_deadline(struct worker *worker) {
    while (concurrent_marking_step() && os_nanos() < marking_deadline)
        worker_check_in(worker, pool.chunks != NULL);
}

bool concurrent_marking_finish(int64_t deadline) {
    static const struct reference_tracer tracer = {is_marked, keep_referent, finish_tracing};
    marking_deadline = deadline;
    workers_run(mark_until_deadline);
    if (pool.chunks)
        return false;
    phase_end("Finalize Marking");
    references_settle_concurrent(&tracer);
    phase_end("Reference Processing");
    root_set_visit_weak(&(struct root_visitor){visit_weak_root});
    phase_end("Weak Processing");
    set_marking(false);
    large_space_end_marking();
    uint64_t *stale = heap.live_starts;
    heap.live_starts = heap.marks;
    heap.marks = stale;
    return true;
}

void concurrent_marking_abandon(void) {
    set_marking(false);
    references_abandon_concurrent();
    for (struct chunk *chunk; (chunk = take_chunk());)
        memory_free(chunk);
    side_table_discard(heap.marks, bitmap_bytes(word_number(heap.end)));
}
