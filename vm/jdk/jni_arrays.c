/* JNI's access to arrays and direct buffers. Get*ArrayElements copies; a critical section pins. */
#include <inttypes.h>
#include <string.h>

#include "merapi/base/memory.h"
#include "merapi/base/text.h"
#include "vm/jdk/jni_table.h"

static jsize get_length(JNIEnv *env, jarray array) {
    VM_ENTRY(env);
    return array_length(jni_object(array));
}

static jobjectArray new_object_array(JNIEnv *env, jsize length, jclass element_class, jobject initial) {
    JNI_CALLING_ENTRY(env);
    struct class *component = jni_class(element_class);
    if (component->kind != CLASS_PRIMITIVE && !class_is_array(component) && !class_initialize(self, component))
        return NULL;
    struct object *array = array_new_of(self, component, length);
    struct object *element = jni_object(initial);
    for (jsize i = 0; array && element && i < length; i++)
        array_store(self, array, i, element);
    return jni_local(self, array);
}

MAY_THROW static bool check_index(struct thread *self, jarray array, jsize index) {
    int32_t length = array_length(jni_object(array));
    if (LIKELY(index >= 0 && index < length))
        return true;
    throw_new(self, KNOWN_ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION, "Index %d out of bounds for length %d", index, length);
    return false;
}

static jobject get_element(JNIEnv *env, jobjectArray array, jsize index) {
    VM_ENTRY(env);
    return check_index(self, array, index) ? jni_local(self, array_load(jni_object(array), index)) : NULL;
}

MAY_COLLECT static void throw_store_mismatch(struct thread *self, const struct class *value_class,
                                             const struct class *component, jsize index) {
    const struct class *element = component;
    while (class_is_array(element))
        element = element->component;
    TEXT(message);
    class_append_name(&message, value_class);
    text_append(&message, " to ");
    class_append_name(&message, element);
    text_printf(&message, "[%d]", index);
    for (; component != element; component = component->component)
        text_append(&message, "[]");
    throw_new(self, KNOWN_ARRAY_STORE_EXCEPTION, "type mismatch: can not store %s", text_string(&message));
}

static void set_element(JNIEnv *env, jobjectArray array, jsize index, jobject value) {
    VM_ENTRY(env);
    if (!check_index(self, array, index))
        return;
    struct object *element = jni_object(value);
    const struct class *component = object_class(jni_object(array))->component;
    if (element && !object_is_instance(element, component))
        throw_store_mismatch(self, object_class(element), component, index);
    else
        array_store(self, jni_object(array), index, element);
}

static jarray new_primitive_array(JNIEnv *env, enum type type, jsize length) {
    VM_ENTRY(env);
    return jni_local(self, array_new(self, primitive_array_class(type), length));
}

static size_t size_of_elements(const struct object *array, jsize count) {
    return (size_t)count << object_class(array)->element_shift;
}

static void *get_elements(JNIEnv *env, jarray array, jboolean *is_copy) {
    VM_ENTRY(env);
    const struct object *object = jni_object(array);
    size_t size = size_of_elements(object, array_length(object));
    void *copy = jni_allocate_copy(self, size, is_copy);
    return copy ? memcpy(copy, array_elements(jni_object(array)), size) : NULL;
}

static void release_elements(JNIEnv *env, jarray array, void *copy, jint mode) {
    if (mode != JNI_ABORT) {
        VM_ENTRY(env);
        const struct object *object = jni_object(array);
        memcpy(array_elements(object), copy, size_of_elements(object, array_length(object)));
    }
    if (mode != JNI_COMMIT)
        memory_free(copy);
}

/* The address of a region; NULL if it is empty or out of bounds. */
MAY_THROW static void *find_region(struct thread *self, jarray array, jsize start, jsize count) {
    const struct object *object = jni_object(array);
    int32_t length = array_length(object);
    if (UNLIKELY(count < 0))
        throw_new(self, KNOWN_ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION, "Length %d is negative", count);
    else if (UNLIKELY(start < 0 || start > length - count))
        throw_new(self, KNOWN_ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION,
                  "Array region %d..%" PRId64 " out of bounds for length %d", start, (int64_t)start + count, length);
    else if (count > 0)
        return (char *)array_elements(object) + size_of_elements(object, start);
    return NULL;
}

static void get_region(JNIEnv *env, jarray array, jsize start, jsize count, void *buffer) {
    VM_ENTRY(env);
    const void *region = find_region(self, array, start, count);
    if (region)
        memcpy(buffer, region, size_of_elements(jni_object(array), count));
}

static void set_region(JNIEnv *env, jarray array, jsize start, jsize count, const void *buffer) {
    VM_ENTRY(env);
    void *region = find_region(self, array, start, count);
    if (region)
        memcpy(region, buffer, size_of_elements(jni_object(array), count));
}

#define DEFINE_ARRAY_FUNCTIONS(Type, ctype, member, type)                                                        \
    static jarray new_##ctype##_array(JNIEnv *env, jsize length) {                                               \
        return new_primitive_array(env, type, length);                                                           \
    }                                                                                                            \
    static ctype *get_##ctype##_elements(JNIEnv *env, jarray array, jboolean *is_copy) {                         \
        return get_elements(env, array, is_copy);                                                                \
    }                                                                                                            \
    static void release_##ctype##_elements(JNIEnv *env, jarray array, ctype *copy, jint mode) {                  \
        release_elements(env, array, copy, mode);                                                                \
    }                                                                                                            \
    static void get_##ctype##_region(JNIEnv *env, jarray array, jsize start, jsize count, ctype *buffer) {       \
        get_region(env, array, start, count, buffer);                                                            \
    }                                                                                                            \
    static void set_##ctype##_region(JNIEnv *env, jarray array, jsize start, jsize count, const ctype *buffer) { \
        set_region(env, array, start, count, buffer);                                                            \
    }
FOR_EACH_JNI_PRIMITIVE(DEFINE_ARRAY_FUNCTIONS)

static void *get_critical(JNIEnv *env, jarray array, jboolean *is_copy) {
    VM_ENTRY(env);
    jni_report_copy(is_copy, JNI_FALSE);
    heap_pin(jni_object(array));
    return array_elements(jni_object(array));
}

static void release_critical(JNIEnv *env, jarray array, void *elements UNUSED, jint mode UNUSED) {
    VM_ENTRY(env);
    heap_unpin(jni_object(array));
}

static jobject new_direct_buffer(JNIEnv *env, void *address, jlong capacity) {
    JNI_CALLING_ENTRY(env);
    struct class *class = known_class_load(self, KNOWN_DIRECT_BYTE_BUFFER);
    jobject buffer = class ? jni_local(self, object_instantiate(self, class)) : NULL;
    if (!buffer)
        return NULL;
    const union value arguments[] = {{.object = jni_object(buffer)}, {.j = (intptr_t)address}, {.j = capacity}};
    return call_method(self, known_method(METHOD_DIRECT_BYTE_BUFFER_INIT), arguments, NULL) ? buffer : NULL;
}

static bool is_direct_buffer(const struct object *object) {
    const struct class *interface = known_classes[KNOWN_DIRECT_BUFFER];
    return interface && object_is_instance(object, interface);
}

static void *get_buffer_address(JNIEnv *env, jobject buffer) {
    VM_ENTRY(env);
    const struct object *object = jni_object(buffer);
    return is_direct_buffer(object) ? KNOWN_VALUE(void *, object, BUFFER_ADDRESS) : NULL;
}

static jlong get_buffer_capacity(JNIEnv *env, jobject buffer) {
    VM_ENTRY(env);
    const struct object *object = jni_object(buffer);
    return is_direct_buffer(object) ? KNOWN_VALUE(int32_t, object, BUFFER_CAPACITY) : -1;
}

#define INSTALL_ARRAY_FUNCTIONS(Type, ctype, ...)                     \
    table->New##Type##Array = new_##ctype##_array;                    \
    table->Get##Type##ArrayElements = get_##ctype##_elements;         \
    table->Release##Type##ArrayElements = release_##ctype##_elements; \
    table->Get##Type##ArrayRegion = get_##ctype##_region;             \
    table->Set##Type##ArrayRegion = set_##ctype##_region;

void jni_install_arrays(struct JNINativeInterface_ *table) {
    table->GetArrayLength = get_length;
    table->NewObjectArray = new_object_array;
    table->GetObjectArrayElement = get_element;
    table->SetObjectArrayElement = set_element;
    table->GetPrimitiveArrayCritical = get_critical;
    table->ReleasePrimitiveArrayCritical = release_critical;
    table->NewDirectByteBuffer = new_direct_buffer;
    table->GetDirectBufferAddress = get_buffer_address;
    table->GetDirectBufferCapacity = get_buffer_capacity;
    FOR_EACH_JNI_PRIMITIVE(INSTALL_ARRAY_FUNCTIONS)
}
