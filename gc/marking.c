#include "gc/marking.h"

#include "gc/marker.h"
#include "gc/root_set.h"

static struct marks marks;
static struct claims root_claims;
static struct mark_buffer *buffers; /* For each worker. */

static ALWAYS_INLINE struct marker marker_for(struct worker *worker) {
    return (struct marker){.worker = worker, .marks = marks, .buffer = &buffers[worker->index]};
}

static bool is_marked(struct object *object) {
    struct marker marker = marker_for(workers_leader());
    return marker_has_marked(&marker, object);
}

static void drain(struct worker *worker) {
    struct marker marker = marker_for(worker);
    marker_drain(&marker);
}

void marker_visit_root(struct root_visitor *marker, struct object **slot) {
    marker_mark((struct marker *)marker, *slot);
}

void marker_follow_ties(struct marker marker, const struct object *object) {
    marker.root_visitor.visit = marker_visit_root;
    unloading_follow_ties(object, &marker.root_visitor);
}

static void work(struct worker *worker) {
    struct marker marker = marker_for(worker);
    marker.root_visitor.visit = marker_visit_root;
    size_t index;
    while (worker_claim(worker, &root_claims, &index)) {
        root_set_visit_group(index, &marker.root_visitor);
        drain(worker);
    }
    do {
        drain(worker);
    } while (worker_steal(worker));
    mark_buffer_flush(marker.buffer, marks);
}

static void keep_referent(struct worker *worker, reference *slot) {
    struct marker marker = marker_for(worker);
    marker_mark(&marker, reference_decode(*slot));
}

static void finish_tracing(void) {
    workers_run(work);
}

void marking_run(struct marks bitmaps, bool clears_all_soft) {
    static const struct reference_tracer tracer = {is_marked, keep_referent, finish_tracing};
    marks = bitmaps;
    if (!buffers)
        buffers = workers_allocate_each(sizeof *buffers);
    references_begin_discovery(clears_all_soft);
    root_set_narrow_to_marking(false);
    root_set_reset_claims(&root_claims);
    workers_run(work);
    root_set_widen();
    references_settle(&tracer);
    unloading_end();
    while (unloading_release_some())
        continue;
}
