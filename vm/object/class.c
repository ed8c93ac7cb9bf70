#include "merapi/object/class.h"

#include <string.h>

#include "merapi/base/arena.h"
#include "merapi/base/text.h"

enum { FEWEST_INDEXED_METHODS = 8 };

const void *method_first_entry;

bool class_is_subtype(const struct class *class, const struct class *super) {
    if (class == super)
        return true;
    uint32_t wanted = (uint32_t)(uintptr_t)super;
    if (super->display_offset)
        return *(const uint32_t *)((const char *)class + super->display_offset) == wanted;
    if (!(class->secondary_mask & super->secondary_bit))
        return false;
    for (const uint32_t *candidate = class->secondary_supers; *candidate; candidate++)
        if (*candidate == wanted)
            return true;
    return false;
}

/* The index is a power of two in size, and less than half full. */
static uint32_t index_mask(const struct class *class) {
    return UINT32_MAX >> (__builtin_clz(class->method_count) - 1);
}

/* The method's slot, or else the empty one where it would go. */
static uint32_t index_slot(const struct class *class, const struct symbol *name, const struct symbol *descriptor) {
    uint32_t mask = index_mask(class);
    uint64_t key = (uintptr_t)name * 31 + (uintptr_t)descriptor;
    uint32_t slot = (uint32_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> 32) & mask;
    for (; class->method_index[slot] != 0; slot = (slot + 1) & mask) {
        const struct method *method = &class->methods[class->method_index[slot] - 1];
        if (method->name == name && method->descriptor == descriptor)
            break;
    }
    return slot;
}

void class_index_methods(struct class *class) {
    if (class->method_count < FEWEST_INDEXED_METHODS)
        return;
    uint16_t *index = arena_allocate(class->arena, ((size_t)index_mask(class) + 1) * sizeof *index);
    class->method_index = index;
    for (int i = 0; i < class->method_count; i++)
        index[index_slot(class, class->methods[i].name, class->methods[i].descriptor)] = (uint16_t)(i + 1);
}

struct method *class_find_method(const struct class *class, const struct symbol *name,
                                 const struct symbol *descriptor) {
    if (class->method_index) {
        uint16_t place = class->method_index[index_slot(class, name, descriptor)];
        return place ? &class->methods[place - 1] : NULL;
    }
    for (struct method *method = class->methods; method < class->methods + class->method_count; method++)
        if (method->name == name && method->descriptor == descriptor)
            return method;
    return NULL;
}

struct field *class_find_field(const struct class *class, const struct symbol *name, const struct symbol *descriptor) {
    for (struct field *field = class->fields; field < class->fields + class->field_count; field++)
        if (field->name == name && field->descriptor == descriptor)
            return field;
    return NULL;
}

struct method *class_select_method(const struct class *receiver, struct method *resolved) {
    if (resolved->table_index == METHOD_NO_INDEX)
        return resolved;
    if (!class_is_interface(resolved->holder))
        return receiver->vtable[resolved->table_index];
    for (const struct itable_entry *entry = receiver->itable; entry->interface; entry++)
        if (entry->interface == resolved->holder)
            return entry->methods[resolved->table_index];
    return NULL;
}

/* A hidden class's name ends in "+0x...", which Java shows as "/0x...". */
static void append_dotted(struct text *out, const char *name, size_t length, bool is_hidden) {
    const char *suffix = is_hidden ? memrchr(name, '+', length) : NULL;
    for (const char *letter = name; letter < name + length; letter++) {
        if (letter == suffix)
            text_append_char(out, '/');
        else
            text_append_bytes(out, *letter == '/' ? "." : letter, 1);
    }
}

void class_append_name(struct text *out, const struct class *class) {
    const struct class *element = class;
    while (element->component)
        element = element->component;
    append_dotted(out, class->name->text, class->name->length, element->is_hidden);
}

void descriptor_append_source_name(struct text *out, const char *descriptor) {
    size_t dimensions = strspn(descriptor, "[");
    const char *element = descriptor + dimensions;
    if (*element == 'L')
        append_dotted(out, element + 1, strcspn(element + 1, ";"), false);
    else
        text_append(out, type_table[type_from_letter(*element)].name);
    while (dimensions--)
        text_append(out, "[]");
}

void method_append_name(struct text *out, const struct method *method) {
    const char *descriptor = method->descriptor->text;
    descriptor_append_source_name(out, descriptor_result(descriptor));
    text_append_char(out, ' ');
    class_append_name(out, method->holder);
    text_printf(out, ".%s(", method->name->text);
    for (const char *parameter = descriptor + 1; *parameter != ')'; parameter = descriptor_skip(parameter)) {
        if (parameter != descriptor + 1)
            text_append(out, ", ");
        descriptor_append_source_name(out, parameter);
    }
    text_append_char(out, ')');
}
