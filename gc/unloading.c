#include "gc/unloading.h"

#include "gc/collector.h"
#include "gc/pause.h"
#include "merapi/base/arena.h"
#include "merapi/base/flags.h"
#include "merapi/base/vector.h"
#include "merapi/threads/safepoint.h"

#define THRESHOLD_CAUSE "Metadata GC Threshold"

enum { GROUPS_PER_RELEASE = 32 };

struct recent_root {
    const struct root_group *group;
    struct object **slot;
};

static const struct unloader *unloader;

/* The lock guards these, unless the world is stopped. */
static struct lock groups_lock = LOCK_INITIALIZER(LOCK_RANK_LEAF);
static _Atomic(struct root_group *) groups;
static struct root_group *dead_groups;
static VECTOR(struct recent_root) recent_roots; /* All whose objects may not be settled. */

static bool has_doubtful_groups;       /* The present marking began with some group unreached. */
static _Atomic size_t grown_threshold; /* It counts only where it is above MetaspaceSize. */

void root_groups_set_unloader(const struct unloader *new_unloader) {
    unloader = new_unloader;
}

void root_group_register(struct root_group *group) {
    LOCK_SCOPE(&groups_lock);
    group->next = groups;
    groups = group;
}

struct root_group *root_groups_newest(void) {
    return groups;
}

struct object **root_group_add(struct root_group *group, struct object *object) {
    struct object **slot = root_table_add(group->table, object);
    LOCK_SCOPE(&groups_lock);
    VECTOR_PUSH(&recent_roots, (struct recent_root){group, slot});
    return slot;
}

/* Visiting the roots in a pause */

struct lister {
    struct root_visitor visitor;
    const struct root_group *group;
};

static void list_if_unsettled(struct root_visitor *visitor, struct object **slot) {
    if (!heap_is_settled(*slot))
        VECTOR_PUSH(&recent_roots, (struct recent_root){((struct lister *)visitor)->group, slot});
}

static void renew_recent_roots(void) {
    recent_roots.count = 0;
    for (const struct root_group *group = groups; group; group = group->next)
        root_table_visit(group->table, &(struct lister){{list_if_unsettled}, group}.visitor);
}

static void visit_recent_roots(struct root_visitor *visitor) {
    size_t kept = 0;
    for (size_t i = 0; i < recent_roots.count; i++) {
        struct recent_root root = recent_roots.items[i];
        root_visit(visitor, root.slot);
        if (*root.slot && !heap_is_settled(*root.slot))
            recent_roots.items[kept++] = root;
    }
    recent_roots.count = kept;
}

void unloading_visit_roots(struct root_visitor *visitor) {
    if (heap_root_scope == ROOTS_RENEWED)
        renew_recent_roots();
    if (heap_root_scope >= ROOTS_RECENT) {
        visit_recent_roots(visitor);
        return;
    }
    for (const struct root_group *group = groups; group; group = group->next) {
        if (heap_root_scope == ROOTS_ALL || !group->is_unreached)
            root_table_visit(group->table, visitor);
    }
}

/* Marking */

static bool unloads_concurrently(void) {
    return collector->cycle && flags.class_unloading && flags.class_unloading_with_concurrent_mark &&
           (flags.use_g1_gc || flags.cms_class_unloading_enabled);
}

void unloading_begin(bool is_concurrent) {
    bool unloads = is_concurrent ? unloads_concurrently() : flags.class_unloading;
    has_doubtful_groups = false;
    for (struct root_group *group = groups; group; group = group->next) {
        bool is_doubtful = unloads && group->is_mortal && !group->is_pinned;
        atomic_store_explicit(&group->is_unreached, is_doubtful, memory_order_relaxed);
        has_doubtful_groups |= is_doubtful;
    }
}

void unloading_reach(struct root_group *group, struct root_visitor *marker) {
    if (group && group->is_unreached && atomic_exchange(&group->is_unreached, false))
        root_table_visit_copies(group->table, marker);
}

void unloading_follow_ties(const struct object *object, struct root_visitor *marker) {
    const struct class *class = object_class(object);
    unloading_reach(class->root_group, marker);
    if (class->ties & TIE_LOADER)
        unloading_reach(unloader->group_of_loader(object), marker);
    const struct class *mirrored = class->ties & TIE_MIRROR ? mirror_class(object) : NULL;
    if (mirrored)
        unloading_reach(mirrored->root_group, marker);
}

void unloading_reach_frames(const struct thread *thread, struct root_visitor *marker) {
    if (!has_doubtful_groups)
        return;
    FOR_EACH_FRAME(frame, &thread->anchor)
    unloading_reach(frame.method->holder->root_group, marker);
}

/* Unloading */

static size_t set_dead_groups_aside(void) {
    size_t count = 0;
    struct root_group *living = NULL;
    struct root_group **end = &living;
    for (struct root_group *group = groups, *next; group; group = next) {
        next = group->next;
        if (group->is_unreached) {
            group->next = dead_groups;
            dead_groups = group;
            count++;
        } else {
            *end = group;
            end = &group->next;
        }
    }
    *end = NULL;
    groups = living;
    return count;
}

static void forget_dead_roots(void) {
    size_t kept = 0;
    for (size_t i = 0; i < recent_roots.count; i++) {
        if (!recent_roots.items[i].group->is_unreached)
            recent_roots.items[kept++] = recent_roots.items[i];
    }
    recent_roots.count = kept;
}

size_t unloading_end(void) {
    size_t count = set_dead_groups_aside();
    if (count > 0)
        forget_dead_roots();
    if (unloader)
        unloader->purge(count > 0);
    return count / GROUPS_PER_RELEASE + 1;
}

static struct root_group *take_dead_group(void) {
    LOCK_SCOPE(&groups_lock);
    struct root_group *group = dead_groups;
    if (group)
        dead_groups = group->next;
    return group;
}

/* Two fifths of the threshold are left free, so the collections that it causes cost a bounded amount for each byte. */
static void adapt_threshold(void) {
    grown_threshold = metaspace_committed() / 3 * 5;
}

bool unloading_release_some(void) {
    for (int i = 0; i < GROUPS_PER_RELEASE; i++) {
        struct root_group *group = take_dead_group();
        if (!group) {
            adapt_threshold();
            return false;
        }
        unloader->release(group);
    }
    return true;
}

/* The limits of Metaspace */

static bool is_over_threshold(void) {
    return metaspace_committed() > MAX(flags.metaspace_size, grown_threshold);
}

/* A cycle that is under way sets a new threshold as it ends. */
static bool threshold_asks_for_collection(void) {
    return is_over_threshold() && flags.class_unloading && !(unloads_concurrently() && cycle_is_active());
}

void heap_watch_metaspace(struct thread *self) {
    if (!threshold_asks_for_collection())
        return;
    if (unloads_concurrently()) {
        cycle_start(self, THRESHOLD_CAUSE);
    } else if (safepoint_begin_if_first(self, "CollectForMetadataAllocation")) {
        collector->collect(EFFORT_FULL, THRESHOLD_CAUSE);
        pause_resume_world(self);
    }
}

bool heap_make_metaspace_room(struct thread *self, size_t size) {
    heap_watch_metaspace(self);
    if (metaspace_has_room(size))
        return true;
    safepoint_begin(self, "CollectForMetadataAllocation");
    if (!metaspace_has_room(size))
        collector->collect(EFFORT_FULL, THRESHOLD_CAUSE);
    if (!metaspace_has_room(size))
        collector->collect(EFFORT_LAST_RESORT, "Metadata GC Clear Soft References");
    bool has_room = metaspace_has_room(size);
    pause_resume_world(self);
    return has_room;
}
