/* Loaders and their dictionaries. */
#include "vm/classes/loader.h"

#include <string.h>

#include "merapi/base/arena.h"
#include "merapi/base/text.h"
#include "merapi/classes/objects.h"
#include "merapi/threads/monitor.h"
#include "vm/classes/constraints.h"
#include "vm/classes/known_rows.h"
#include "vm/classes/messages.h"
#include "vm/classes/mirror.h"

enum { BOOT_CLASS_COUNT = 1000, BOOT_PACKAGE_COUNT = 600 }; /* Enough to start without growing a table. */

struct lock loading_lock = LOCK_INITIALIZER(LOCK_RANK_CLASS_LOADER);

static struct loader *boot;
static _Atomic uint64_t loaded_count;

struct class *class_allocate(const struct class *draft) {
    struct class_group *group = draft->record->group;
    struct arena *arena = draft->arena ? draft->arena : group->arena;
    size_t size = sizeof *draft + draft->vtable_length * sizeof(struct method *);
    struct class *class = arena_allocate_aligned(arena, size, CLASS_ALIGNMENT);
    *class = *draft;
    class->arena = arena;
    class->root_group = &group->roots;
    class->ties = group->roots.is_mortal ? TIE_CLASS : 0;
    class->record = arena_copy(arena, draft->record, sizeof *draft->record);
    return class;
}

void class_enroll(struct thread *self, struct class *class) {
    ASSERT(lock_is_held(&loading_lock), "the lock keeps a class from slipping past the module fix-up");
    struct class_group *group = class->record->group;
    class->record->next = group->classes;
    group->classes = class;
    mirror_set_module(self, class);
    if (class->pool)
        atomic_fetch_add_explicit(&loaded_count, 1, memory_order_relaxed);
}

uint64_t classes_loaded_count(void) {
    return atomic_load_explicit(&loaded_count, memory_order_relaxed);
}

static enum loader_kind kind_of(const struct object *class_loader) {
    if (!class_loader)
        return LOADER_BOOT;
    const struct class *class = object_class(class_loader);
    if (class->loader != boot)
        return LOADER_CUSTOM;
    if (symbol_is(class->name, "jdk/internal/loader/ClassLoaders$PlatformClassLoader"))
        return LOADER_PLATFORM;
    return symbol_is(class->name, "jdk/internal/loader/ClassLoaders$AppClassLoader") ? LOADER_APPLICATION
                                                                                     : LOADER_CUSTOM;
}

static struct loader *create_loader(struct object *class_loader) {
    struct class_group *group = class_group_create(kind_of(class_loader) == LOADER_CUSTOM);
    struct loader *loader = arena_allocate(group->arena, sizeof *loader);
    loader->group = group;
    group->owner = loader;
    loader->object = root_group_add(&group->roots, class_loader);
    loader->kind = kind_of(class_loader);
    loader->unnamed_module.loader = loader;
    return loader;
}

void loaders_initialize(void) {
    class_groups_initialize();
    LOCK_SCOPE(&loading_lock);
    boot = create_loader(NULL);
    rcu_table_reserve(&boot->dictionary, BOOT_CLASS_COUNT);
    rcu_table_reserve(&boot->packages, BOOT_PACKAGE_COUNT);
}

struct loader *boot_loader(void) {
    return boot;
}

struct loader *loader_of(struct object *class_loader) {
    if (!class_loader)
        return boot;
    _Atomic(struct loader *) *field = &KNOWN_VALUE(_Atomic(struct loader *), class_loader, CLASS_LOADER_VM_LOADER);
    /* Acquire: pairs with the release below, so the loader is seen whole. */
    struct loader *loader = atomic_load_explicit(field, memory_order_acquire);
    if (loader)
        return loader;
    LOCK_SCOPE(&loading_lock);
    if (!*field)
        atomic_store_explicit(field, create_loader(class_loader), memory_order_release);
    return *field;
}

struct object *loader_object(const struct loader *loader) {
    return *loader->object;
}

bool loader_is_privileged(const struct loader *loader) {
    return loader->kind == LOADER_BOOT || loader->kind == LOADER_PLATFORM;
}

bool loader_is_platform(const struct loader *loader) {
    return loader->kind == LOADER_PLATFORM;
}

bool loader_is_built_in(const struct loader *loader) {
    return loader->kind != LOADER_CUSTOM;
}

struct object *loader_name(const struct loader *loader) {
    return loader == boot ? NULL : KNOWN_LOAD(loader_object(loader), CLASS_LOADER_NAME);
}

void loader_append_name(struct text *out, const struct loader *loader) {
    if (loader == boot) {
        text_append(out, "'bootstrap'");
        return;
    }
    struct object *name_and_id = KNOWN_LOAD(loader_object(loader), CLASS_LOADER_NAME_AND_ID);
    if (name_and_id)
        string_append_utf8(out, name_and_id);
    else /* Its constructor has not run. */
        class_append_name(out, object_class(loader_object(loader)));
}

struct loader_guard loader_guard_enter(struct thread *self, struct loader *loader) {
    if (loader == boot || KNOWN_LOAD(loader_object(loader), CLASS_LOADER_PARALLEL_LOCK_MAP))
        return (struct loader_guard){self, NULL_HANDLE};
    struct handle object = {loader->object};
    monitor_enter(self, object);
    return (struct loader_guard){self, object};
}

void loader_guard_leave(const struct loader_guard *guard) {
    if (guard->locked.slot)
        monitor_exit(guard->thread, handle_get(guard->locked));
}

/* NULL if a constraint stands in the way, with the class that it demands in `demanded`. */
static struct class *try_record(struct thread *self, struct loader *loader, struct class *class,
                                struct class **demanded) {
    LOCK_SCOPE(&loading_lock);
    struct class *earlier = rcu_table_get(&loader->dictionary, class->name);
    if (earlier)
        return earlier;
    *demanded = constraints_settle(loader, class);
    if (*demanded != class)
        return NULL;
    if (class->loader == loader) {
        if (loader == boot)
            known_rows_bind(class);
        class_enroll(self, class);
    } else {
        class_group_depend_on(loader->group, class);
    }
    rcu_table_put(&loader->dictionary, class->name, class);
    return class;
}

struct class *loader_record(struct thread *self, struct loader *loader, struct class *class) {
    struct class *demanded = NULL;
    struct class *recorded = try_record(self, loader, class, &demanded);
    if (!recorded)
        throw_message(self, KNOWN_LINKAGE_ERROR,
                      "loader constraint violation: loader %L wants to load %K %C. A different %K with the same name "
                      "was previously loaded by %L. (%W)",
                      loader, class, class, demanded, demanded->loader, demanded);
    return recorded;
}
