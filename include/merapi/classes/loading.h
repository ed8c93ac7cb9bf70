/* Class loaders: finding, defining, linking and initialising classes. Names are in internal form. */
#pragma once
#include "merapi/threads/thread.h"

/* Opens the module image and loads the first classes: Object, String, Class, Cloneable, Serializable, the
 * primitives and their arrays. Runs no Java code. */
void classes_initialize(struct thread *self, const char *java_home);

struct loader *boot_loader(void);
struct loader *loader_of(struct object *class_loader); /* Made on first use; null is the boot loader. */
struct object *loader_object(const struct loader *loader);
bool loader_is_privileged(const struct loader *loader); /* The boot loader or the platform loader. */

/* A root that lives as long as the class does. */
struct object **class_add_root(struct class *class, struct object *object);

/* Throws NoClassDefFoundError, caused by the loader's ClassNotFoundException. Array names work too. */
MAY_THROW struct class *class_load(struct thread *self, struct loader *loader, const struct symbol *name);
/* The class that one field descriptor names (or V), primitive or not. The text may go on past the descriptor. */
MAY_THROW struct class *class_load_descriptor(struct thread *self, struct loader *loader, const char *descriptor);
struct class *class_find_loaded(struct loader *loader, const struct symbol *name); /* Takes no lock. */
MAY_THROW struct class *class_array_of(struct thread *self, struct class *component);

struct class_definition {
    struct loader *loader;
    const struct symbol *name; /* NULL if the caller does not know it. */
    const uint8_t *bytes;      /* Copied; not in the Java heap. */
    size_t length;
    const char *source; /* For the log; may be NULL. */
    struct handle protection_domain;
    struct handle class_data;
    struct class *nest_host; /* For a hidden nestmate. */
    bool is_hidden;
    bool is_strong;
    bool obeys_vm_annotations; /* Even though its loader is not privileged. */
};
/* Nothing holds a weak hidden class, so the caller needs a handle to its mirror before the next safepoint. */
MAY_THROW struct class *class_define(struct thread *self, const struct class_definition *definition);

MAY_THROW bool class_link(struct thread *self, struct class *class);
/* Also returns true at once on the thread that is initialising the class. */
MAY_THROW bool class_initialize(struct thread *self, struct class *class);

uint64_t classes_loaded_count(void);
uint64_t classes_unloaded_count(void);

/* For the execution engine. The first runs with the world stopped, and may ask class_is_dead. The second runs later,
 * on any thread, when the class's supertypes may be gone already. */
struct unloading_observer {
    void (*forget_dead_classes)(void);
    void (*release_class)(struct class *class);
};
void classes_observe_unloading(const struct unloading_observer *observer);
