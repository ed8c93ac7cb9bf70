/* The natives that list a class's members and call them. */
#include "merapi/runtime/reflection.h"

#include "merapi/base/memory.h"
#include "merapi/runtime/library_objects.h"
#include "vm/jdk/entry.h"

/* One of the three lists of declared members. */
struct member_list {
    enum known_class element;
    bool (*includes)(const struct class *class, uint32_t slot, bool public_only);
    MAY_THROW struct object *(*reflect)(struct thread *self, struct class *class, uint32_t slot);
};

static bool is_wanted(uint16_t access, bool public_only) {
    return !public_only || (access & ACC_PUBLIC);
}

static bool includes_field(const struct class *class, uint32_t slot, bool public_only) {
    return is_wanted(class->fields[slot].access, public_only);
}

static bool includes_method(const struct class *class, uint32_t slot, bool public_only) {
    const struct method *method = &class->methods[slot];
    return method->name != SYMBOL(INIT) && method->name != SYMBOL(CLINIT) && is_wanted(method->access, public_only);
}

static bool includes_constructor(const struct class *class, uint32_t slot, bool public_only) {
    const struct method *method = &class->methods[slot];
    return method->name == SYMBOL(INIT) && is_wanted(method->access, public_only);
}

MAY_THROW static struct object *reflect_field(struct thread *self, struct class *class, uint32_t slot) {
    return reflection_from_field(self, &class->fields[slot]);
}

MAY_THROW static struct object *reflect_method(struct thread *self, struct class *class, uint32_t slot) {
    return reflection_from_method(self, &class->methods[slot]);
}

MAY_THROW static struct object *declared_members(struct thread *self, struct class *class, uint32_t slots,
                                                 const struct member_list *list, bool public_only) {
    HANDLE_SCOPE(self);
    if (class->pool && !class_link(self, class))
        return NULL;
    int32_t count = 0;
    for (uint32_t slot = 0; slot < slots; slot++)
        count += list->includes(class, slot, public_only);
    struct handle members = handle_new(self, library_array_new(self, list->element, count));
    if (!handle_get(members))
        return NULL;
    int32_t index = 0;
    for (uint32_t slot = 0; slot < slots; slot++) {
        if (list->includes(class, slot, public_only) &&
            !element_store_result(self, members, index++, list->reflect(self, class, slot)))
            return NULL;
    }
    return handle_get(members);
}

JNIEXPORT jobjectArray JNICALL JVM_GetClassDeclaredFields(JNIEnv *env, jclass mirror, jboolean public_only) {
    VM_ENTRY(env);
    static const struct member_list fields = {KNOWN_FIELD, includes_field, reflect_field};
    struct class *class = jni_class(mirror);
    return jni_local(self, declared_members(self, class, class->field_count, &fields, public_only));
}

JNIEXPORT jobjectArray JNICALL JVM_GetClassDeclaredMethods(JNIEnv *env, jclass mirror, jboolean public_only) {
    VM_ENTRY(env);
    static const struct member_list methods = {KNOWN_METHOD, includes_method, reflect_method};
    struct class *class = jni_class(mirror);
    return jni_local(self, declared_members(self, class, class->method_count, &methods, public_only));
}

JNIEXPORT jobjectArray JNICALL JVM_GetClassDeclaredConstructors(JNIEnv *env, jclass mirror, jboolean public_only) {
    VM_ENTRY(env);
    static const struct member_list constructors = {KNOWN_CONSTRUCTOR, includes_constructor, reflect_method};
    struct class *class = jni_class(mirror);
    return jni_local(self, declared_members(self, class, class->method_count, &constructors, public_only));
}

/* `entry` is a name index, which may be 0, and the access flags. The format check leaves the index to us. */
MAY_THROW static struct object *parameter_new(struct thread *self, struct handle executable,
                                              const struct constant_pool *pool, const uint8_t *entry, int32_t index) {
    HANDLE_SCOPE(self);
    uint16_t name = read_u2(entry);
    if (name && pool_tag(pool, name) != CONSTANT_UTF8) {
        throw_new(self, KNOWN_ILLEGAL_ARGUMENT_EXCEPTION, "Wrong type at constant pool index");
        return NULL;
    }
    struct object *object = library_object_new(self, KNOWN_PARAMETER);
    if (!object)
        return NULL;
    KNOWN_STORE(self, object, PARAMETER_EXECUTABLE, handle_get(executable));
    KNOWN_VALUE(int32_t, object, PARAMETER_MODIFIERS) = read_u2(entry + 2);
    KNOWN_VALUE(int32_t, object, PARAMETER_INDEX) = index;
    struct handle parameter = handle_new(self, object);
    if (name &&
        !field_store_result(self, parameter, FIELD_PARAMETER_NAME, string_from_symbol(self, pool_utf8(pool, name))))
        return NULL;
    return handle_get(parameter);
}

/* NULL with nothing pending if the class file does not describe the parameters. */
MAY_COLLECT static struct object *method_parameters(struct thread *self, struct handle executable) {
    HANDLE_SCOPE(self);
    const struct method *method = reflection_to_method(handle_get(executable));
    const uint8_t *bytes = reflection_attribute(method->holder, method->attributes, ATTRIBUTE_PARAMETERS).bytes;
    if (!bytes)
        return NULL;
    int32_t count = bytes[0];
    struct handle parameters = handle_new(self, library_array_new(self, KNOWN_PARAMETER, count));
    if (!handle_get(parameters))
        return NULL;
    for (int32_t i = 0; i < count; i++) {
        const uint8_t *entry = bytes + 1 + (size_t)i * 4;
        if (!element_store_result(self, parameters, i, parameter_new(self, executable, method->holder->pool, entry, i)))
            return NULL;
    }
    return handle_get(parameters);
}

JNIEXPORT jobjectArray JNICALL JVM_GetMethodParameters(JNIEnv *env, jobject executable) {
    VM_ENTRY(env);
    return jni_local(self, method_parameters(self, jni_handle(executable)));
}

JNIEXPORT jbyteArray JNICALL JVM_GetMethodTypeAnnotations(JNIEnv *env, jobject executable) {
    VM_ENTRY(env);
    const struct method *method = reflection_to_method(jni_object(executable));
    return jni_local(self,
                     reflection_attribute_bytes(self, method->holder, method->attributes, ATTRIBUTE_TYPE_ANNOTATIONS));
}

JNIEXPORT jbyteArray JNICALL JVM_GetFieldTypeAnnotations(JNIEnv *env, jobject reflected) {
    VM_ENTRY(env);
    const struct field *field = reflection_to_field(jni_object(reflected));
    return jni_local(self,
                     reflection_attribute_bytes(self, field->holder, field->attributes, ATTRIBUTE_TYPE_ANNOTATIONS));
}

/* `entry` is a name index, a descriptor index and an attribute table. */
MAY_THROW static struct object *record_component_new(struct thread *self, struct class *class, const uint8_t *entry) {
    HANDLE_SCOPE(self);
    const struct symbol *name = pool_utf8(class->pool, read_u2(entry));
    const struct symbol *descriptor = pool_utf8(class->pool, read_u2(entry + 2));
    const uint8_t *table = entry + 4;
    AUTO_FREE char *accessor_descriptor = memory_format("()%s", descriptor->text);
    struct method *accessor = class_find_method(class, name, symbol_from_text(accessor_descriptor));

    struct handle component = handle_new(self, library_object_new(self, KNOWN_RECORD_COMPONENT));
    bool is_filled = handle_get(component) &&
                     field_store_result(self, component, FIELD_RECORD_COMPONENT_CLAZZ, class_mirror(class)) &&
                     field_store_result(self, component, FIELD_RECORD_COMPONENT_NAME, string_from_symbol(self, name)) &&
                     field_store_result(self, component, FIELD_RECORD_COMPONENT_TYPE,
                                        mirror_or_null(class_load_descriptor(self, class->loader, descriptor->text))) &&
                     field_store_result(self, component, FIELD_RECORD_COMPONENT_ACCESSOR,
                                        accessor ? reflection_from_method(self, accessor) : NULL) &&
                     field_store_result(self, component, FIELD_RECORD_COMPONENT_SIGNATURE,
                                        reflection_signature(self, class, table)) &&
                     field_store_result(self, component, FIELD_RECORD_COMPONENT_ANNOTATIONS,
                                        reflection_attribute_bytes(self, class, table, ATTRIBUTE_ANNOTATIONS)) &&
                     field_store_result(self, component, FIELD_RECORD_COMPONENT_TYPE_ANNOTATIONS,
                                        reflection_attribute_bytes(self, class, table, ATTRIBUTE_TYPE_ANNOTATIONS));
    return is_filled ? handle_get(component) : NULL;
}

/* NULL with nothing pending if the class has no Record attribute. */
MAY_COLLECT static struct object *record_components(struct thread *self, struct class *class) {
    HANDLE_SCOPE(self);
    struct attribute record = reflection_attribute(class, class->attributes, ATTRIBUTE_RECORD);
    if (!record.bytes || !class_link(self, class))
        return NULL;
    int32_t count = attribute_item_count(record);
    struct handle components = handle_new(self, library_array_new(self, KNOWN_RECORD_COMPONENT, count));
    if (!handle_get(components))
        return NULL;
    const uint8_t *entry = record.bytes + 2;
    for (int32_t i = 0; i < count; i++) {
        if (!element_store_result(self, components, i, record_component_new(self, class, entry)))
            return NULL;
        entry = attribute_table_end(entry + 4);
    }
    return handle_get(components);
}

JNIEXPORT jobjectArray JNICALL JVM_GetRecordComponents(JNIEnv *env, jclass mirror) {
    VM_ENTRY(env);
    return jni_local(self, record_components(self, jni_class(mirror)));
}

JNIEXPORT jobject JNICALL JVM_InvokeMethod(JNIEnv *env, jobject method, jobject receiver, jobjectArray arguments) {
    VM_ENTRY(env);
    struct object *result;
    if (!reflection_invoke(self, jni_handle(method), jni_handle(receiver), jni_handle(arguments), &result))
        return NULL;
    return jni_local(self, result);
}

JNIEXPORT jobject JNICALL JVM_NewInstanceFromConstructor(JNIEnv *env, jobject constructor, jobjectArray arguments) {
    VM_ENTRY(env);
    return jni_local(self, reflection_construct(self, jni_handle(constructor), jni_handle(arguments)));
}
