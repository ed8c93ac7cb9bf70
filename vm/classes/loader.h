/* What a class loader owns, and how classes become visible.
 *   [group.unit]      A group's classes, roots and arena live and die together. No other memory is theirs, but for
 *                     the tables of the loader that owns the group.
 *   [group.depends]   A group has a root for each class of another mortal group that its metadata names, or that its
 *                     loader's dictionary does. Constraints, modules' lists and inline caches are weak instead.
 *   [loading.race]    No thread waits for another to load a class. Each builds its own, and the first to publish wins.
 *   [loading.whole]   A class that a dictionary or a group leads to is complete, with its mirror. */
#pragma once
#include "merapi/base/lock.h"
#include "merapi/base/vector.h"
#include "merapi/classes/loading.h"
#include "merapi/gc/root_groups.h"
#include "vm/classes/module.h"
#include "vm/object/rcu_table.h"

/* The classes of one loader, or one weak hidden class; each with its array classes. */
struct class_group {
    struct root_group roots; /* First, so that it leads to the group. */
    struct arena *arena;
    struct symbol_owner symbols;
    VECTOR(struct arena *) other_arenas; /* Of one class each. */
    struct class *classes;               /* Newest first, linked through their records. */
    struct loader *owner;                /* NULL for a hidden class's. */
};

static inline struct symbol_owner *class_group_symbols(struct class_group *group) {
    return group->roots.is_mortal ? &group->symbols : NULL;
}

enum loader_kind { LOADER_BOOT, LOADER_PLATFORM, LOADER_APPLICATION, LOADER_CUSTOM };

struct loader {
    struct class_group *group;
    struct object **object; /* A root, which holds null for the boot loader. */
    enum loader_kind kind;
    struct rcu_table dictionary;  /* By name, the classes that it has defined or initiated. */
    struct rcu_table constraints; /* By class name. */
    struct rcu_table packages;    /* By name. */
    struct package *package_list;
    struct module *module_list; /* The named ones. */
    struct module unnamed_module;
    struct module_link *spare_links; /* That led to unloaded modules. */
    _Atomic size_t wasted_bytes;     /* Of the class files whose definitions failed. */
};

/* Unused bytes between instance fields, which subclasses may fill. */
struct field_gap {
    uint32_t offset;
    uint32_t size;
};

struct class_record {
    struct class_group *group;
    struct class *next;
    struct object **initialization_error; /* Set before the class becomes CLASS_ERRONEOUS. */
    _Atomic(const char *) nest_error;     /* Why it is not in the nest that it names. */
    const struct field_gap *gaps;
    uint32_t gap_count;
    uint32_t fields_end;
    bool has_contended_fields; /* Its own or inherited. */
    bool is_from_image;
};

/* Guards changes to dictionaries, constraints and groups. */
extern struct lock loading_lock;

void loaders_initialize(void);

void class_groups_initialize(void);
struct class_group *class_group_create(bool is_mortal);
void class_group_depend_on(struct class_group *group, const struct class *class);
void class_group_adopt_arena(struct class_group *group, struct arena *arena);
void class_arena_abandon(struct arena *arena); /* Of a class that was never published. */
void class_groups_for_each_class(void (*action)(struct thread *self, struct class *class), struct thread *self);

/* Allocates a class like `draft`, whose record names its group, in the draft's arena or else the group's. */
struct class *class_allocate(const struct class *draft);
/* Adds a finished class to its group. The caller holds loading_lock. */
void class_enroll(struct thread *self, struct class *class);

/* Enters a class in the dictionary of a loader that defined or initiated it. The result is the class that the
 * dictionary then has under the name, which may be an earlier one. Throws if a loader constraint forbids it. */
MAY_THROW struct class *loader_record(struct thread *self, struct loader *loader, struct class *class);

/* A loader that is not parallel capable is locked while it loads or defines a class. */
struct loader_guard {
    struct thread *thread;
    struct handle locked;
};
MAY_COLLECT struct loader_guard loader_guard_enter(struct thread *self, struct loader *loader);
void loader_guard_leave(const struct loader_guard *guard);
#define LOADER_GUARD(name, self, loader) \
    CLEANUP(loader_guard_leave)          \
    __attribute__((__unused__)) const struct loader_guard name = loader_guard_enter(self, loader)

/* A step that a thread has under way. Meeting the same one again, further in, is a ClassCircularityError. */
struct load_in_progress {
    enum { STEP_ASK_LOADER, STEP_LOAD_SUPERS } step;
    struct loader *loader;
    const struct symbol *name;
    struct load_in_progress *outer;
};
MAY_THROW bool load_begin(struct thread *self, struct load_in_progress *load);
void load_end(struct thread *self);

/* As class_load, but a failure is what the loader threw, or NULL with no exception if there is no such class. */
MAY_THROW struct class *class_find(struct thread *self, struct loader *loader, const struct symbol *name);
/* The same for a class, not an array, that the boot loader has not loaded yet. */
MAY_THROW struct class *class_define_from_boot_path(struct thread *self, const struct symbol *name);

/* For C code that recurses over a class hierarchy, which has no limit on its depth. Throws StackOverflowError. */
MAY_THROW bool check_recursion_depth(struct thread *self);
