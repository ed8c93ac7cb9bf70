/* An array class is made after all of its supertypes: if S is a supertype of T, S[] exists before T[] does. */
#include "vm/classes/array_classes.h"

#include <string.h>

#include "merapi/base/arena.h"
#include "merapi/base/vector.h"
#include "vm/classes/loader.h"
#include "vm/classes/messages.h"
#include "vm/classes/mirror.h"
#include "vm/classes/supertypes.h"

enum { ARRAY_INTERFACE_COUNT = 2 };

static struct class *primitives[TYPE_LIMIT];
/* What all arrays share. */
static struct class **array_interfaces;
static struct itable_entry *array_itable;

struct class *primitive_class(enum type type) {
    return primitives[type];
}

struct class *primitive_array_class(enum type type) {
    return primitives[type]->array_class;
}

static const struct symbol *array_name(const struct class *component) {
    TEXT(name);
    if (component->kind == CLASS_PRIMITIVE)
        text_printf(&name, "[%c", type_table[component->element_type].letter);
    else
        text_printf(&name, class_is_array(component) ? "[%s" : "[L%s;", component->name->text);
    return symbol_intern_for(class_group_symbols(component->record->group), name.bytes, name.length);
}

static struct class *allocate_array_class(struct class *component) {
    struct class *object = known_class(KNOWN_OBJECT);
    enum type element = component->kind == CLASS_PRIMITIVE ? component->element_type : TYPE_REFERENCE;
    struct class *class = class_allocate(&(struct class){
        .instance_size = array_base_offset(element),
        .kind = element == TYPE_REFERENCE ? CLASS_OBJECT_ARRAY : CLASS_PRIMITIVE_ARRAY,
        .element_type = element,
        .element_shift = type_table[element].size_shift,
        .state = CLASS_INITIALIZED,
        .is_cloneable = true,
        .loader = component->loader,
        .component = component,
        .itable = array_itable,
        .name = array_name(component),
        .super = object,
        .interfaces = array_interfaces,
        .package = component->package,
        .record = &(struct class_record){.group = component->record->group},
        .interface_count = ARRAY_INTERFACE_COUNT,
        .access = (component->access & ACC_PUBLIC) | ACC_ABSTRACT | ACC_FINAL,
        .vtable_length = object->vtable_length,
    });
    memcpy(class->vtable, object->vtable, object->vtable_length * sizeof(struct method *));
    return class;
}

/* The class before this one in its display; NULL for Object and the primitives. Every array on the way exists. */
static struct class *display_parent(const struct class *class) {
    struct class *above_component = class->component ? display_parent(class->component) : NULL;
    return above_component ? above_component->array_class : class->super;
}

static struct class *secondary_super(const struct class *class, size_t index) {
    return (struct class *)(uintptr_t) class->secondary_supers[index];
}

/* The others are its parent's too, by [secondaries.order], so the parent's array has dealt with them. */
static size_t count_own_secondaries(const struct class *class) {
    const struct class *parent = display_parent(class);
    return supertypes_count_secondaries(class) - (parent ? supertypes_count_secondaries(parent) : 0);
}

static MAY_THROW bool create_arrays_of_supertypes(struct thread *self, const struct class *component) {
    struct class *parent = display_parent(component);
    size_t count = count_own_secondaries(component);
    if (!check_recursion_depth(self) || (parent && !class_array_of(self, parent)))
        return false;
    for (size_t i = 0; i < count; i++)
        if (secondary_super(component, i) != component && !class_array_of(self, secondary_super(component, i)))
            return false;
    return true;
}

static void set_array_supertypes(struct class *class) {
    const struct class *component = class->component;
    size_t count = count_own_secondaries(component);
    VECTOR(const struct class *) others = {0};
    for (size_t i = 0; i < ARRAY_INTERFACE_COUNT; i++)
        VECTOR_PUSH(&others, array_interfaces[i]);
    for (size_t i = 0; i < count; i++)
        if (secondary_super(component, i) != component)
            VECTOR_PUSH(&others, secondary_super(component, i)->array_class);
    supertypes_set(class, display_parent(class), component->display_offset != 0, others.items, others.count);
    VECTOR_FREE(&others);
}

static struct class *publish_array_class(struct thread *self, struct class *class) {
    LOCK_SCOPE(&loading_lock);
    struct class *component = class->component;
    if (component->array_class) { /* By [loading.race]. */
        mirror_discard(class);
    } else {
        class_enroll(self, class);
        component->array_class = class;
    }
    return component->array_class;
}

struct class *class_array_of(struct thread *self, struct class *component) {
    struct class *class = component->array_class;
    if (class)
        return class;
    if (component == primitives[TYPE_VOID] || strspn(component->name->text, "[") >= ARRAY_DIMENSION_LIMIT) {
        throw_plain(self, KNOWN_ILLEGAL_ARGUMENT_EXCEPTION);
        return NULL;
    }
    if (!create_arrays_of_supertypes(self, component))
        return NULL;
    class = allocate_array_class(component);
    set_array_supertypes(class);
    return mirror_create(self, class, NULL_HANDLE, NULL_HANDLE) ? publish_array_class(self, class) : NULL;
}

static MAY_THROW bool create_primitive(struct thread *self, enum type type) {
    struct class *object = known_class(KNOWN_OBJECT);
    struct class *class = class_allocate(&(struct class){
        .kind = CLASS_PRIMITIVE,
        .element_type = type,
        .state = CLASS_INITIALIZED,
        .loader = object->loader,
        .name = symbol_from_text(type_table[type].name),
        .package = object->package,
        .record = &(struct class_record){.group = object->record->group},
        .access = ACC_PUBLIC | ACC_ABSTRACT | ACC_FINAL,
    });
    supertypes_set_from_declaration(class);
    if (!mirror_create(self, class, NULL_HANDLE, NULL_HANDLE))
        return false;
    LOCK_SCOPE(&loading_lock);
    class_enroll(self, class);
    primitives[type] = class;
    return true;
}

bool primitive_classes_create(struct thread *self) {
    struct arena *arena = boot_loader()->group->arena;
    struct class *interfaces[ARRAY_INTERFACE_COUNT] = {known_class(KNOWN_CLONEABLE), known_class(KNOWN_SERIALIZABLE)};
    array_interfaces = arena_copy(arena, interfaces, sizeof interfaces);
    array_itable = arena_allocate(arena, (ARRAY_INTERFACE_COUNT + 1) * sizeof *array_itable);
    for (size_t i = 0; i < ARRAY_INTERFACE_COUNT; i++)
        array_itable[i].interface = interfaces[i];

    for (int type = TYPE_BOOLEAN; type <= TYPE_LONG; type++)
        if (!create_primitive(self, type) || !class_array_of(self, primitives[type]))
            return false;
    return create_primitive(self, TYPE_VOID);
}
