#include "vm/classes/mirror.h"

#include "merapi/classes/calls.h"
#include "merapi/classes/objects.h"
#include "merapi/classes/resolution.h"
#include "vm/classes/field_layout.h"
#include "vm/classes/loader.h"

enum { INNER_CLASS_SIZE = 8, INNER_CLASS_FLAGS = 6, MODIFIER_MASK = 0x7fff & ~ACC_SUPER };

/* The name in the class file: a hidden class's has a suffix added. */
static bool is_own_entry(const struct class *class, uint16_t index) {
    return pool_resolved(class->pool, index) == class || pool_class_name(class->pool, index) == class->name;
}

static uint16_t declared_modifiers(const struct class *class) {
    struct attribute inner = attribute_find(class->pool, class->attributes, "InnerClasses");
    for (size_t i = 0; inner.bytes && i < read_u2(inner.bytes); i++) {
        const uint8_t *entry = inner.bytes + 2 + i * INNER_CLASS_SIZE;
        if (read_u2(entry) != 0 && is_own_entry(class, read_u2(entry)))
            return read_u2(entry + INNER_CLASS_FLAGS) & MODIFIER_MASK;
    }
    return class->access & MODIFIER_MASK;
}

static uint16_t compute_modifiers(const struct class *class) {
    if (class->pool)
        return declared_modifiers(class);
    if (!class->component)
        return class->access;
    uint16_t of_component = KNOWN_VALUE(uint16_t, class_mirror(class->component), CLASS_MODIFIERS);
    return (of_component & (ACC_PUBLIC | ACC_PROTECTED | ACC_PRIVATE)) | ACC_ABSTRACT | ACC_FINAL;
}

bool mirror_create(struct thread *self, struct class *class, struct handle protection_domain,
                   struct handle class_data) {
    struct class *class_class = known_class(KNOWN_CLASS);
    struct static_layout statics = layout_static_fields(class, class_class->instance_size);
    struct object *mirror = heap_allocate(self, statics.mirror_size);
    if (!mirror) {
        throw_out_of_memory(self, heap_failure_message());
        return false;
    }
    atomic_store_explicit(&mirror->header, header_for_class(class_class), memory_order_relaxed);
    KNOWN_VALUE(uint32_t, mirror, CLASS_VM_CLASS) = (uint32_t)(uintptr_t) class;
    KNOWN_VALUE(uint32_t, mirror, CLASS_VM_SIZE) = statics.mirror_size;
    KNOWN_VALUE(uint32_t, mirror, CLASS_VM_STATIC_COUNT) = statics.reference_count;
    KNOWN_VALUE(uint16_t, mirror, CLASS_MODIFIERS) = compute_modifiers(class);
    KNOWN_VALUE(bool, mirror, CLASS_PRIMITIVE) = class->kind == CLASS_PRIMITIVE;
    KNOWN_STORE(self, mirror, CLASS_CLASS_LOADER, loader_object(class->loader));
    KNOWN_STORE(self, mirror, CLASS_PROTECTION_DOMAIN, handle_get(protection_domain));
    KNOWN_STORE(self, mirror, CLASS_CLASS_DATA, handle_get(class_data));
    if (class->component)
        KNOWN_STORE(self, mirror, CLASS_COMPONENT_TYPE, class_mirror(class->component));
    class->mirror = class_add_root(class, mirror);
    return true;
}

void mirror_discard(struct class *class) {
    KNOWN_VALUE(_Atomic uint32_t, class_mirror(class), CLASS_VM_CLASS) = 0;
    __atomic_store_n(class->mirror, NULL, __ATOMIC_RELAXED);
}

void mirror_set_module(struct thread *self, struct class *class) {
    struct object *module = module_object(class_module(class));
    if (module)
        KNOWN_STORE(self, class_mirror(class), CLASS_MODULE, module);
}

static void store_number(struct object *mirror, const struct field *field, uint64_t bits) {
    switch (type_table[field->type].size_shift) {
    case 0:
        OBJECT_FIELD(uint8_t, mirror, field->offset) = (uint8_t)(field->type == TYPE_BOOLEAN ? bits & 1 : bits);
        break;
    case 1:
        OBJECT_FIELD(uint16_t, mirror, field->offset) = (uint16_t)bits;
        break;
    case 2:
        OBJECT_FIELD(uint32_t, mirror, field->offset) = (uint32_t)bits;
        break;
    default:
        OBJECT_FIELD(uint64_t, mirror, field->offset) = bits;
    }
}

static MAY_THROW bool set_constant(struct thread *self, const struct field *field, uint16_t index) {
    struct class *class = field->holder;
    if (field->type != TYPE_REFERENCE) {
        store_number(class_mirror(class), field, pool_number_bits(class->pool, index));
        return true;
    }
    struct object **string = resolve_string(self, class->pool, index);
    if (string)
        heap_store_reference(self, class_mirror(class), field->offset, *string);
    return string != NULL;
}

bool mirror_set_constants(struct thread *self, struct class *class) {
    for (int i = 0; i < class->field_count; i++) {
        const struct field *field = &class->fields[i];
        if (!(field->access & ACC_STATIC))
            continue;
        struct attribute value = attribute_find(class->pool, field->attributes, "ConstantValue");
        if (value.bytes && !set_constant(self, field, read_u2(value.bytes)))
            return false;
    }
    return true;
}
