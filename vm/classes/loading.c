/* Finding classes by name (JVMS 5.3), and the first classes of all. */
#include <string.h>

#include "merapi/classes/objects.h"
#include "vm/classes/array_classes.h"
#include "vm/classes/boot_path.h"
#include "vm/classes/known_rows.h"
#include "vm/classes/loader.h"
#include "vm/classes/messages.h"
#include "vm/classes/mirror.h"

bool check_recursion_depth(struct thread *self) {
    if (!stack_is_exhausted(self))
        return true;
    throw_stack_overflow(self);
    return false;
}

bool load_begin(struct thread *self, struct load_in_progress *load) {
    for (const struct load_in_progress *outer = self->loads_in_progress; outer; outer = outer->outer) {
        if (outer->name == load->name && outer->loader == load->loader && outer->step == load->step) {
            throw_new(self, KNOWN_CLASS_CIRCULARITY_ERROR, "%s", load->name->text);
            return false;
        }
    }
    if (!check_recursion_depth(self))
        return false;
    load->outer = self->loads_in_progress;
    self->loads_in_progress = load;
    return true;
}

void load_end(struct thread *self) {
    self->loads_in_progress = self->loads_in_progress->outer;
}

/* NULL with no exception if the loader answers with null, or with a class of another name. */
static MAY_THROW struct class *call_load_class(struct thread *self, struct loader *loader, const struct symbol *name) {
    TEXT(binary_name);
    message_append(&binary_name, "%N", name);
    struct object *string = string_from_text(self, text_string(&binary_name));
    union value result;
    if (!string || !call_virtual(self, known_method(METHOD_CLASS_LOADER_LOAD_CLASS),
                                 ARGUMENTS({.object = loader_object(loader)}, {.object = string}), &result))
        return NULL;
    struct class *class = result.object ? mirror_class(result.object) : NULL;
    return class && class->name == name && class->pool && !class->is_hidden ? class : NULL;
}

static MAY_THROW struct class *ask_loader(struct thread *self, struct loader *loader, const struct symbol *name) {
    heap_watch_metaspace(self); /* A loader that never defines a class has an arena too. */
    LOADER_GUARD(guard, self, loader);
    struct class *class = rcu_table_get(&loader->dictionary, name);
    if (class)
        return class;
    /* A parallel capable loader may well be asked again for a class that it is still looking for. */
    bool is_tracked = guard.locked.slot != NULL;
    struct load_in_progress load = {.step = STEP_ASK_LOADER, .loader = loader, .name = name};
    if (is_tracked && !load_begin(self, &load))
        return NULL;
    class = call_load_class(self, loader, name);
    if (is_tracked)
        load_end(self);
    return class && class->loader != loader ? loader_record(self, loader, class) : class;
}

/* A name as a descriptor would have it: some brackets, then a letter or a class name in its L and semicolon. */
struct type_name {
    size_t dimensions;
    struct class *primitive;
    const char *class_name; /* NULL, with no primitive either, if the name is malformed. */
    size_t class_name_length;
};

static struct type_name split_type_name(const char *text, size_t length) {
    struct type_name name = {.dimensions = strspn(text, "[")};
    const char *element = text + name.dimensions;
    length -= name.dimensions;
    enum type type = type_from_letter(element[0]);
    if (name.dimensions > ARRAY_DIMENSION_LIMIT || type == TYPE_NONE || (type == TYPE_VOID && name.dimensions > 0))
        return name;
    if (type != TYPE_REFERENCE) {
        name.primitive = length == 1 ? primitive_class(type) : NULL;
    } else if (length > 2 && element[1] != '[' && memchr(element, ';', length) == element + length - 1) {
        name.class_name = element + 1;
        name.class_name_length = length - 2;
    }
    return name;
}

static MAY_THROW struct class *add_dimensions(struct thread *self, struct class *class, size_t dimensions) {
    for (size_t i = 0; class && i < dimensions; i++)
        class = class_array_of(self, class);
    return class;
}

/* Native code is known to name plain classes by their descriptors too. */
static bool is_descriptor(const struct symbol *name) {
    return name->text[0] == '[' || (name->text[0] == 'L' && name->text[name->length - 1] == ';');
}

struct class *class_find(struct thread *self, struct loader *loader, const struct symbol *name) {
    if (is_descriptor(name)) {
        struct type_name type = split_type_name(name->text, name->length);
        struct class *element = type.primitive;
        SYMBOL_OWNER(names);
        if (type.class_name)
            element = class_find(self, loader, symbol_intern_for(&names, type.class_name, type.class_name_length));
        return add_dimensions(self, element, type.dimensions);
    }
    struct class *class = rcu_table_get(&loader->dictionary, name);
    if (class)
        return class;
    return loader == boot_loader() ? class_define_from_boot_path(self, name) : ask_loader(self, loader, name);
}

struct class *class_load(struct thread *self, struct loader *loader, const struct symbol *name) {
    struct class *class = class_find(self, loader, name);
    if (class)
        return class;
    if (!self->pending_exception)
        throw_new(self, KNOWN_NO_CLASS_DEF_FOUND_ERROR, "%s", name->text);
    else if (exception_is(self, KNOWN_CLASS_NOT_FOUND_EXCEPTION))
        throw_wrapping(self, KNOWN_NO_CLASS_DEF_FOUND_ERROR, "%s", name->text);
    return NULL;
}

struct class *class_load_descriptor(struct thread *self, struct loader *loader, const char *descriptor) {
    enum type type = type_from_letter(descriptor[0]);
    if (type != TYPE_REFERENCE)
        return primitive_class(type);
    size_t length = (size_t)(descriptor_skip(descriptor) - descriptor);
    SYMBOL_OWNER(names);
    if (descriptor[0] == 'L')
        return class_load(self, loader, symbol_intern_for(&names, descriptor + 1, length - 2));
    return class_load(self, loader, symbol_intern_for(&names, descriptor, length));
}

struct class *class_find_loaded(struct loader *loader, const struct symbol *name) {
    if (name->text[0] != '[')
        return rcu_table_get(&loader->dictionary, name);
    struct type_name type = split_type_name(name->text, name->length);
    const struct symbol *element = type.class_name ? symbol_find(type.class_name, type.class_name_length) : NULL;
    struct class *class = element ? rcu_table_get(&loader->dictionary, element) : type.primitive;
    for (size_t i = 0; class && i < type.dimensions; i++)
        class = class->array_class;
    return class;
}

static struct class *load_essential(struct thread *self, enum known_class name) {
    struct class *class = known_class_load(self, name);
    if (!class || !class_link(self, class))
        exit_with_error("Could not load the first classes of java.base");
    return class;
}

/* Nothing can be thrown, or collected, this early. Static fields get their offsets only now, so rows are bound anew. */
static void give_first_classes_mirrors(struct thread *self) {
    for (struct class *class = boot_loader()->group->classes; class; class = class->record->next) {
        GUARANTEE(mirror_create(self, class, NULL_HANDLE, NULL_HANDLE), "the smallest heap holds the first mirrors");
        known_rows_bind(class);
    }
}

void classes_initialize(struct thread *self, const char *java_home) {
    boot_path_open(java_home);
    known_rows_initialize();
    loaders_initialize();
    modules_initialize();
    load_essential(self, KNOWN_OBJECT);
    load_essential(self, KNOWN_CLASS);
    give_first_classes_mirrors(self);
    load_essential(self, KNOWN_CLONEABLE);
    load_essential(self, KNOWN_SERIALIZABLE);
    GUARANTEE(primitive_classes_create(self), "the smallest heap holds the first mirrors");
    load_essential(self, KNOWN_STRING);
}
