#include "gc/root_set.h"

#include "gc/geometry.h"
#include "gc/unloading.h"
#include "merapi/base/arena.h"
#include "merapi/base/lock.h"
#include "merapi/base/vector.h"
#include "merapi/gc/heap.h"
#include "merapi/threads/monitor.h"

enum { GROUP_WEIGHT = 48 };

typedef void root_provider(struct root_visitor *visitor);

struct root_table *heap_global_roots;
struct root_table *heap_weak_roots;
enum root_scope heap_root_scope;

static bool has_marked_since_renewal;
static struct arena *arena; /* Of the two tables. */
static struct lock providers_lock = LOCK_INITIALIZER(LOCK_RANK_LEAF);
static VECTOR(root_provider *) strong_providers;
static VECTOR(root_provider *) weak_providers;

void heap_add_strong_roots(void (*visit)(struct root_visitor *visitor)) {
    LOCK_SCOPE(&providers_lock);
    VECTOR_PUSH(&strong_providers, visit);
}

void heap_add_weak_roots(void (*visit)(struct root_visitor *visitor)) {
    LOCK_SCOPE(&providers_lock);
    VECTOR_PUSH(&weak_providers, visit);
}

static void visit_global_roots(struct root_visitor *visitor) {
    root_table_visit(heap_global_roots, visitor);
}

static void visit_weak_roots(struct root_visitor *visitor) {
    root_table_visit(heap_weak_roots, visitor);
}

void root_set_initialize(void) {
    arena = arena_create();
    heap_global_roots = root_table_create(arena);
    heap_weak_roots = root_table_create(arena);
    heap_add_strong_roots(visit_global_roots);
    heap_add_strong_roots(unloading_visit_roots);
    heap_add_weak_roots(visit_weak_roots);
    heap_add_weak_roots(monitors_visit_weak);
}

void root_set_reset_claims(struct claims *claims) {
    claims_reset(claims, strong_providers.count + threads_count(), GROUP_WEIGHT);
}

bool heap_is_settled(const struct object *object) {
    return traits_of(object) == 0;
}

/* Old regions are chosen for evacuation only as a marking ends. */
void root_set_narrow_to_young(bool evacuates_old) {
    heap_root_scope = evacuates_old && has_marked_since_renewal ? ROOTS_RENEWED : ROOTS_RECENT;
    has_marked_since_renewal &= !evacuates_old;
}

void root_set_narrow_to_marking(bool is_concurrent) {
    heap_root_scope = ROOTS_FOR_MARKING;
    has_marked_since_renewal = true;
    unloading_begin(is_concurrent);
}

void root_set_widen(void) {
    heap_root_scope = ROOTS_ALL;
}

void root_set_visit_group(size_t index, struct root_visitor *visitor) {
    if (index < strong_providers.count) {
        strong_providers.items[index](visitor);
        return;
    }
    struct thread *thread = threads_at(index - strong_providers.count);
    thread_visit_roots(thread, visitor);
    if (heap_root_scope == ROOTS_FOR_MARKING)
        unloading_reach_frames(thread, visitor);
}

void root_set_visit_weak(struct root_visitor *visitor) {
    for (size_t i = 0; i < weak_providers.count; i++)
        weak_providers.items[i](visitor);
}
