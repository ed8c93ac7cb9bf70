/* The roots of a group of classes that live and die together. Marking traces a mortal group only once it has met an
 * instance, a mirror, a frame or the loader of the group, and unloads the groups that it never met.
 *   [groups.fixed]  A slot gets its object when it is added. Later, the VM only ever stores NULL in it.
 *   [groups.new]    A group that is made during concurrent marking counts as reached. So does the group of any object
 *                   made then, since only something in the snapshot can have led to its class. */
#pragma once
#include "merapi/threads/thread.h"

struct root_group {
    struct root_table *table;
    struct root_group *next;
    _Atomic bool is_unreached; /* By the present marking. After that: the group is dead. */
    bool is_mortal;
    bool is_pinned; /* Its first class is being defined, so nothing else holds it yet. */
};

/* What class loading does for the collector. */
struct unloader {
    struct root_group *(*group_of_loader)(const struct object *class_loader); /* NULL if it has none yet. */
    /* With the world stopped, as marking ends: makes all that lives forget the dead groups, if there are any. */
    void (*purge)(bool has_dead_groups);
    /* Frees a dead group, later and on any thread. Reaches no safepoint. */
    void (*release)(struct root_group *group);
};
void root_groups_set_unloader(const struct unloader *unloader);

void root_group_register(struct root_group *group);
struct object **root_group_add(struct root_group *group, struct object *object);
struct root_group *root_groups_newest(void); /* The others follow by `next`, which stands still between safepoints. */

static inline bool class_is_dead(const struct class *class) {
    return class->root_group->is_unreached;
}

/* Starts a collection or a concurrent cycle if Metaspace has outgrown its threshold. */
MAY_COLLECT void heap_watch_metaspace(struct thread *self);
/* The same, and then collects ever harder until MaxMetaspaceSize allows `size` more bytes. False if it never does. */
MAY_COLLECT bool heap_make_metaspace_room(struct thread *self, size_t size);
