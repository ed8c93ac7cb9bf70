/* java.lang.reflect.Array. libjava names a primitive type by its number in the newarray instruction, as we do. */
#include <string.h>

#include "vm/jdk/entry.h"

enum { MAX_DIMENSIONS = 255 };

MAY_COLLECT static void throw_illegal_argument(struct thread *self, const char *message) {
    throw_new(self, KNOWN_ILLEGAL_ARGUMENT_EXCEPTION, "%s", message);
}

/* The class of the array. */
MAY_THROW static const struct class *check_array(struct thread *self, jobject array, bool must_be_primitive) {
    const struct class *class = jni_object(array) ? object_class(jni_object(array)) : NULL;
    if (!class)
        throw_plain(self, KNOWN_NULL_POINTER_EXCEPTION);
    else if (!class_is_array(class))
        throw_illegal_argument(self, "Argument is not an array");
    else if (must_be_primitive && class->kind != CLASS_PRIMITIVE_ARRAY)
        throw_illegal_argument(self, "Argument is not an array of primitive type");
    else
        return class;
    return NULL;
}

MAY_THROW static void *find_element(struct thread *self, jobject array, jint index) {
    const struct object *object = jni_object(array);
    if (index >= 0 && index < array_length(object))
        return (char *)array_elements(object) + ((size_t)index << object_class(object)->element_shift);
    throw_plain(self, KNOWN_ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION);
    return NULL;
}

MAY_THROW static bool widen(struct thread *self, union value *value, enum type from, enum type to) {
    if (value_widen(value, from, to))
        return true;
    throw_illegal_argument(self, "argument type mismatch");
    return false;
}

MAY_THROW static bool load_primitive(struct thread *self, jobject array, jint index, enum type type,
                                     union value *value) {
    const struct class *class = object_class(jni_object(array));
    const void *element = find_element(self, array, index);
    if (!element)
        return false;
    memcpy(value, element, (size_t)1 << class->element_shift);
    return widen(self, value, class->element_type, type);
}

MAY_COLLECT static void store_primitive(struct thread *self, jobject array, jint index, enum type type,
                                        union value value) {
    const struct class *class = object_class(jni_object(array));
    void *element = find_element(self, array, index);
    if (element && widen(self, &value, type, class->element_type))
        memcpy(element, &value, (size_t)1 << class->element_shift);
}

JNIEXPORT jint JVM_GetArrayLength(JNIEnv *env, jobject array) {
    VM_ENTRY(env);
    return check_array(self, array, false) ? array_length(jni_object(array)) : 0;
}

JNIEXPORT jobject JVM_GetArrayElement(JNIEnv *env, jobject array, jint index) {
    VM_ENTRY(env);
    const struct class *class = check_array(self, array, false);
    if (!class)
        return NULL;
    if (class->kind == CLASS_OBJECT_ARRAY)
        return find_element(self, array, index) ? jni_local(self, array_load(jni_object(array), index)) : NULL;
    union value value = {.bits = 0};
    if (!load_primitive(self, array, index, class->element_type, &value))
        return NULL;
    return jni_local(self, box_new(self, class->element_type, value));
}

JNIEXPORT jvalue JVM_GetPrimitiveArrayElement(JNIEnv *env, jobject array, jint index, jint type) {
    VM_ENTRY(env);
    union value value = {.bits = 0};
    bool is_loaded = check_array(self, array, true) && load_primitive(self, array, index, (enum type)type, &value);
    return (jvalue){.j = is_loaded ? value.j : 0};
}

MAY_COLLECT static void store_reference(struct thread *self, jobject array, jint index, jobject value) {
    if (!find_element(self, array, index))
        return;
    struct object *element = jni_object(value);
    if (element && !object_is_instance(element, object_class(jni_object(array))->component))
        throw_illegal_argument(self, "array element type mismatch");
    else
        array_store(self, jni_object(array), index, element);
}

JNIEXPORT void JVM_SetArrayElement(JNIEnv *env, jobject array, jint index, jobject value) {
    VM_ENTRY(env);
    const struct class *class = check_array(self, array, false);
    if (!class)
        return;
    if (class->kind == CLASS_OBJECT_ARRAY) {
        store_reference(self, array, index, value);
    } else if (!jni_object(value)) {
        throw_plain(self, KNOWN_ILLEGAL_ARGUMENT_EXCEPTION);
    } else {
        union value unboxed = {.bits = 0};
        enum type type = box_read(jni_object(value), &unboxed);
        store_primitive(self, array, index, type, unboxed);
    }
}

JNIEXPORT void JVM_SetPrimitiveArrayElement(JNIEnv *env, jobject array, jint index, jvalue value, unsigned char type) {
    VM_ENTRY(env);
    if (check_array(self, array, true))
        store_primitive(self, array, index, (enum type)type, (union value){.j = value.j});
}

/* The class with that many more dimensions than the component has. A negative length is reported first. */
MAY_THROW static struct class *array_class_of(struct thread *self, struct class *component, int32_t dimensions,
                                              const int32_t *lengths) {
    if (!array_check_lengths(self, (uint32_t)dimensions, lengths))
        return NULL;
    bool is_void = component == primitive_class(TYPE_VOID);
    if (is_void || strspn(component->name->text, "[") + (size_t)dimensions > MAX_DIMENSIONS) {
        throw_plain(self, KNOWN_ILLEGAL_ARGUMENT_EXCEPTION);
        return NULL;
    }
    for (int32_t i = 0; component && i < dimensions; i++)
        component = class_array_of(self, component);
    return component;
}

JNIEXPORT jobject JVM_NewArray(JNIEnv *env, jclass component, jint length) {
    VM_ENTRY(env);
    if (!jni_object(component)) {
        throw_plain(self, KNOWN_NULL_POINTER_EXCEPTION);
        return NULL;
    }
    struct class *class = array_class_of(self, jni_class(component), 1, &length);
    return class ? jni_local(self, array_new(self, class, length)) : NULL;
}

JNIEXPORT jobject JVM_NewMultiArray(JNIEnv *env, jclass component, jintArray dimensions) {
    VM_ENTRY(env);
    if (!jni_object(component) || !jni_object(dimensions)) {
        throw_plain(self, KNOWN_NULL_POINTER_EXCEPTION);
        return NULL;
    }
    int32_t count = array_length(jni_object(dimensions));
    if (count == 0 || count > MAX_DIMENSIONS) {
        throw_plain(self, KNOWN_ILLEGAL_ARGUMENT_EXCEPTION);
        return NULL;
    }
    int32_t lengths[MAX_DIMENSIONS];
    memcpy(lengths, array_elements(jni_object(dimensions)), (size_t)count * sizeof(*lengths));
    struct class *class = array_class_of(self, jni_class(component), count, lengths);
    return class ? jni_local(self, array_new_multi(self, class, (uint32_t)count, lengths)) : NULL;
}
