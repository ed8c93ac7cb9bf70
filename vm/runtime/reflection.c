/* Making Method, Constructor and Field objects, and reading the attributes that they show. */
#include "merapi/runtime/reflection.h"

#include "merapi/base/text.h"
#include "merapi/classes/loading.h"
#include "merapi/runtime/library_objects.h"

/* The access flags that JVMS 4.5 and 4.6 define; a class file may set others. */
enum {
    COMMON_MODIFIERS = ACC_PUBLIC | ACC_PRIVATE | ACC_PROTECTED | ACC_STATIC | ACC_FINAL | ACC_SYNTHETIC,
    FIELD_MODIFIERS = COMMON_MODIFIERS | ACC_VOLATILE | ACC_TRANSIENT | ACC_ENUM,
    METHOD_MODIFIERS =
        COMMON_MODIFIERS | ACC_SYNCHRONIZED | ACC_BRIDGE | ACC_VARARGS | ACC_NATIVE | ACC_ABSTRACT | ACC_STRICT,
};

/* Method and Constructor each declare these fields for themselves. */
struct executable_layout {
    enum known_class class;
    enum known_field holder;
    enum known_field slot;
    enum known_field modifiers;
    enum known_field parameter_types;
    enum known_field exception_types;
    enum known_field signature;
    enum known_field annotations;
    enum known_field parameter_annotations;
};

#define EXECUTABLE_LAYOUT(name)                                                                       \
    {                                                                                                 \
        KNOWN_##name, FIELD_##name##_CLAZZ, FIELD_##name##_SLOT, FIELD_##name##_MODIFIERS,            \
            FIELD_##name##_PARAMETER_TYPES, FIELD_##name##_EXCEPTION_TYPES, FIELD_##name##_SIGNATURE, \
            FIELD_##name##_ANNOTATIONS, FIELD_##name##_PARAMETER_ANNOTATIONS                          \
    }

static const struct executable_layout method_layout = EXECUTABLE_LAYOUT(METHOD);
static const struct executable_layout constructor_layout = EXECUTABLE_LAYOUT(CONSTRUCTOR);

struct attribute reflection_attribute(const struct class *class, const uint8_t *table, enum attribute_kind name) {
    return attribute_find(class->pool, table, attribute_table[name].name);
}

struct object *reflection_attribute_bytes(struct thread *self, const struct class *class, const uint8_t *table,
                                          enum attribute_kind name) {
    struct attribute attribute = reflection_attribute(class, table, name);
    return attribute.bytes ? byte_array_from(self, attribute.bytes, attribute.length) : NULL;
}

struct object *reflection_signature(struct thread *self, const struct class *class, const uint8_t *table) {
    struct attribute attribute = reflection_attribute(class, table, ATTRIBUTE_SIGNATURE);
    if (!attribute.bytes)
        return NULL;
    struct pool_text signature = pool_text(class->pool, read_u2(attribute.bytes));
    return string_from_utf8(self, signature.bytes, signature.length);
}

struct object *reflection_class_name(struct thread *self, struct class *class) {
    struct object *name = KNOWN_LOAD(class_mirror(class), CLASS_NAME);
    if (name)
        return name;
    TEXT(text);
    class_append_name(&text, class);
    name = string_from_utf8(self, text.bytes, text.length);
    if (!name)
        return NULL;
    name = string_intern(name);
    KNOWN_STORE(self, class_mirror(class), CLASS_NAME, name);
    return name;
}

bool class_is_record(const struct class *class) {
    return (class->access & ACC_FINAL) && class->super == known_classes[KNOWN_RECORD] &&
           reflection_attribute(class, class->attributes, ATTRIBUTE_RECORD).bytes;
}

bool field_is_trusted_final(const struct field *field) {
    return (field->access & ACC_FINAL) &&
           ((field->access & ACC_STATIC) || field->holder->is_hidden || class_is_record(field->holder));
}

struct object *reflection_parameter_types(struct thread *self, struct loader *loader, const struct symbol *descriptor) {
    HANDLE_SCOPE(self);
    const char *first = descriptor->text + 1;
    int32_t count = 0;
    for (const char *parameter = first; *parameter != ')'; parameter = descriptor_skip(parameter))
        count++;
    struct handle types = handle_new(self, array_new_of(self, known_class(KNOWN_CLASS), count));
    if (!handle_get(types))
        return NULL;
    const char *parameter = first;
    for (int32_t i = 0; i < count; i++) {
        if (!element_store_result(self, types, i, mirror_or_null(class_load_descriptor(self, loader, parameter))))
            return NULL;
        parameter = descriptor_skip(parameter);
    }
    return handle_get(types);
}

MAY_THROW static struct object *exception_types(struct thread *self, const struct method *method) {
    HANDLE_SCOPE(self);
    struct class *holder = method->holder;
    struct attribute thrown = reflection_attribute(holder, method->attributes, ATTRIBUTE_EXCEPTIONS);
    int32_t count = attribute_item_count(thrown);
    struct handle types = handle_new(self, array_new_of(self, known_class(KNOWN_CLASS), count));
    if (!handle_get(types))
        return NULL;
    for (int32_t i = 0; i < count; i++) {
        /* Not resolved: a throws clause may name a class that the holder has no access to. */
        struct class *type = class_load(self, holder->loader, pool_class_name(holder->pool, attribute_item(thrown, i)));
        if (!element_store_result(self, types, i, mirror_or_null(type)))
            return NULL;
    }
    return handle_get(types);
}

MAY_THROW static bool store_attribute(struct thread *self, struct handle executable, enum known_field field,
                                      const struct method *method, enum attribute_kind name) {
    return field_store_result(self, executable, field,
                              reflection_attribute_bytes(self, method->holder, method->attributes, name));
}

MAY_THROW static bool fill_executable(struct thread *self, struct handle executable, const struct method *method,
                                      const struct executable_layout *layout) {
    struct class *holder = method->holder;
    struct object *object = handle_get(executable);
    heap_store_reference(self, object, known_offset(layout->holder), class_mirror(holder));
    OBJECT_FIELD(int32_t, object, known_offset(layout->slot)) = (int32_t)(method - holder->methods);
    OBJECT_FIELD(int32_t, object, known_offset(layout->modifiers)) = method->access & METHOD_MODIFIERS;
    return field_store_result(self, executable, layout->parameter_types,
                              reflection_parameter_types(self, holder->loader, method->descriptor)) &&
           field_store_result(self, executable, layout->exception_types, exception_types(self, method)) &&
           field_store_result(self, executable, layout->signature,
                              reflection_signature(self, holder, method->attributes)) &&
           store_attribute(self, executable, layout->annotations, method, ATTRIBUTE_ANNOTATIONS) &&
           store_attribute(self, executable, layout->parameter_annotations, method, ATTRIBUTE_PARAMETER_ANNOTATIONS);
}

/* What a Method has and a Constructor has not. */
MAY_THROW static bool fill_method(struct thread *self, struct handle executable, const struct method *method) {
    const char *result = descriptor_result(method->descriptor->text);
    return field_store_result(self, executable, FIELD_METHOD_NAME, string_from_symbol(self, method->name)) &&
           field_store_result(self, executable, FIELD_METHOD_RETURN_TYPE,
                              mirror_or_null(class_load_descriptor(self, method->holder->loader, result))) &&
           store_attribute(self, executable, FIELD_METHOD_ANNOTATION_DEFAULT, method, ATTRIBUTE_ANNOTATION_DEFAULT);
}

struct object *reflection_from_method(struct thread *self, struct method *method) {
    HANDLE_SCOPE(self);
    bool is_constructor = method->name == SYMBOL(INIT);
    const struct executable_layout *layout = is_constructor ? &constructor_layout : &method_layout;
    struct handle executable = handle_new(self, library_object_new(self, layout->class));
    if (!handle_get(executable) || !fill_executable(self, executable, method, layout))
        return NULL;
    return is_constructor || fill_method(self, executable, method) ? handle_get(executable) : NULL;
}

struct object *reflection_from_field(struct thread *self, struct field *field) {
    HANDLE_SCOPE(self);
    struct class *holder = field->holder;
    struct object *object = library_object_new(self, KNOWN_FIELD);
    if (!object)
        return NULL;
    KNOWN_STORE(self, object, FIELD_CLAZZ, class_mirror(holder));
    KNOWN_VALUE(int32_t, object, FIELD_SLOT) = (int32_t)(field - holder->fields);
    KNOWN_VALUE(int32_t, object, FIELD_MODIFIERS) = field->access & FIELD_MODIFIERS;
    KNOWN_VALUE(uint8_t, object, FIELD_TRUSTED_FINAL) = field_is_trusted_final(field);
    struct handle result = handle_new(self, object);
    bool is_filled =
        field_store_result(self, result, FIELD_FIELD_NAME, string_from_symbol(self, field->name)) &&
        field_store_result(self, result, FIELD_FIELD_TYPE,
                           mirror_or_null(class_load_descriptor(self, holder->loader, field->descriptor->text))) &&
        field_store_result(self, result, FIELD_FIELD_SIGNATURE,
                           reflection_signature(self, holder, field->attributes)) &&
        field_store_result(self, result, FIELD_FIELD_ANNOTATIONS,
                           reflection_attribute_bytes(self, holder, field->attributes, ATTRIBUTE_ANNOTATIONS));
    return is_filled ? handle_get(result) : NULL;
}

struct method *reflection_to_method(const struct object *executable) {
    const struct executable_layout *layout =
        object_class(executable) == known_classes[KNOWN_METHOD] ? &method_layout : &constructor_layout;
    struct class *holder = mirror_class(object_load(executable, known_offset(layout->holder)));
    return &holder->methods[OBJECT_FIELD(const int32_t, executable, known_offset(layout->slot))];
}

struct field *reflection_to_field(const struct object *field) {
    struct class *holder = mirror_class(KNOWN_LOAD(field, FIELD_CLAZZ));
    return &holder->fields[KNOWN_VALUE(const int32_t, field, FIELD_SLOT)];
}
