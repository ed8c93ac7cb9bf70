/* Making class groups, and unloading those that marking has found dead. */
#include "merapi/base/arena.h"
#include "merapi/base/log.h"
#include "merapi/classes/objects.h"
#include "vm/classes/constraints.h"
#include "vm/classes/loader.h"
#include "vm/classes/messages.h"

static const struct unloading_observer *observer;
static _Atomic uint64_t unloaded_count;
static VECTOR(struct arena *) abandoned_arenas; /* Guarded by loading_lock. */

void classes_observe_unloading(const struct unloading_observer *new_observer) {
    observer = new_observer;
}

uint64_t classes_unloaded_count(void) {
    return unloaded_count;
}

struct class_group *class_group_create(bool is_mortal) {
    struct arena *arena = arena_create();
    struct class_group *group = arena_allocate(arena, sizeof *group);
    group->arena = arena;
    group->roots.table = root_table_create(arena);
    group->roots.is_mortal = is_mortal;
    root_group_register(&group->roots);
    return group;
}

void class_group_adopt_arena(struct class_group *group, struct arena *arena) {
    LOCK_SCOPE(&loading_lock);
    VECTOR_PUSH(&group->other_arenas, arena);
}

/* A concurrent marker may be reading it, so it waits for the end of a marking. */
void class_arena_abandon(struct arena *arena) {
    LOCK_SCOPE(&loading_lock);
    VECTOR_PUSH(&abandoned_arenas, arena);
}

static struct class_group *group_of(struct root_group *roots) {
    return (struct class_group *)roots;
}

void class_groups_for_each_class(void (*action)(struct thread *self, struct class *class), struct thread *self) {
    LOCK_SCOPE(&loading_lock);
    for (struct root_group *roots = root_groups_newest(); roots; roots = roots->next)
        for (struct class *class = group_of(roots)->classes; class; class = class->record->next)
            action(self, class);
}

struct object **class_add_root(struct class *class, struct object *object) {
    return root_group_add(class->root_group, object);
}

void class_group_depend_on(struct class_group *group, const struct class *class) {
    if (class->root_group->is_mortal && class->root_group != &group->roots)
        root_group_add(&group->roots, class_mirror(class));
}

static struct root_group *group_of_loader(const struct object *class_loader) {
    struct loader *loader = KNOWN_VALUE(struct loader *const _Atomic, class_loader, CLASS_LOADER_VM_LOADER);
    return loader ? &loader->group->roots : NULL;
}

/* No thread is inside a table or a list, by [thread.locks] and since their readers reach no safepoint. Dictionaries
 * need nothing, by [group.depends]. */
static void purge(bool has_dead_groups) {
    for (size_t i = 0; i < abandoned_arenas.count; i++)
        arena_destroy(abandoned_arenas.items[i]);
    VECTOR_FREE(&abandoned_arenas);
    symbols_recycle();
    if (!has_dead_groups)
        return;
    for (struct root_group *roots = root_groups_newest(); roots; roots = roots->next) {
        struct loader *loader = group_of(roots)->owner;
        if (loader) {
            constraints_purge(loader);
            modules_purge(loader);
        }
    }
    if (observer)
        observer->forget_dead_classes();
}

static void release_class(struct class *class) {
    if (observer)
        observer->release_class(class);
    if (!class->pool)
        return;
    unloaded_count++;
    if (!log_enabled(LOG_CLASS_UNLOAD, LOG_LEVEL_INFO))
        return;
    TEXT(name);
    class_append_name(&name, class);
    log_info(LOG_CLASS_UNLOAD, "unloading class %s 0x%016zx", text_string(&name), (size_t) class);
}

/* Other dead groups may be gone already, so this follows no pointer out of the group. */
static void release(struct root_group *roots) {
    struct class_group *group = group_of(roots);
    for (struct class *class = group->classes; class; class = class->record->next)
        release_class(class);
    symbol_owner_release(&group->symbols);
    if (group->owner) {
        rcu_table_free(&group->owner->dictionary);
        rcu_table_free(&group->owner->constraints);
        rcu_table_free(&group->owner->packages);
    }
    for (size_t i = 0; i < group->other_arenas.count; i++)
        arena_destroy(group->other_arenas.items[i]);
    VECTOR_FREE(&group->other_arenas);
    arena_destroy(group->arena);
}

void class_groups_initialize(void) {
    static const struct unloader unloader = {group_of_loader, purge, release};
    root_groups_set_unloader(&unloader);
}
