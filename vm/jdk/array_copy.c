/* System.arraycopy in full. Generated code copies the common cases itself, and comes here for the rest. */
#include <string.h>

#include "merapi/base/text.h"
#include "vm/jdk/entry.h"

/* One end of a copy. */
struct range {
    const char *role;
    struct object *array;
    const struct class *class;
    int32_t start;
};

static const char *element_name(const struct range *range) {
    return range->class->kind == CLASS_OBJECT_ARRAY ? "object array" : type_table[range->class->element_type].name;
}

MAY_THROW static bool check_is_array(struct thread *self, const struct range *range) {
    if (LIKELY(class_is_array(range->class)))
        return true;
    TEXT(name);
    class_append_name(&name, range->class);
    throw_new(self, KNOWN_ARRAY_STORE_EXCEPTION, "arraycopy: %s type %s is not an array", range->role,
              text_string(&name));
    return false;
}

MAY_COLLECT static void throw_type_mismatch(struct thread *self, const char *from, const char *to) {
    throw_new(self, KNOWN_ARRAY_STORE_EXCEPTION, "arraycopy: type mismatch: can not copy %s[] into %s[]", from, to);
}

MAY_THROW static bool check_types(struct thread *self, const struct range *from, const struct range *to) {
    if (!check_is_array(self, from) || !check_is_array(self, to))
        return false;
    if (LIKELY(from->class->element_type == to->class->element_type))
        return true;
    throw_type_mismatch(self, element_name(from), element_name(to));
    return false;
}

MAY_THROW static bool check_index(struct thread *self, const struct range *range, const char *which, int64_t index) {
    int32_t length = array_length(range->array);
    /* A start past the end is reported by the check of the last index. */
    if (LIKELY(index >= 0 && (index <= length || !*which)))
        return true;
    throw_new(self, KNOWN_ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION, "arraycopy: %s%s index %ld out of bounds for %s[%d]",
              which, range->role, (long)index, element_name(range), length);
    return false;
}

MAY_THROW static bool check_bounds(struct thread *self, const struct range *from, const struct range *to,
                                   int32_t count) {
    if (!check_index(self, from, "", from->start) || !check_index(self, to, "", to->start))
        return false;
    if (UNLIKELY(count < 0)) {
        throw_new(self, KNOWN_ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION, "arraycopy: length %d is negative", count);
        return false;
    }
    return check_index(self, from, "last ", (int64_t)from->start + count) &&
           check_index(self, to, "last ", (int64_t)to->start + count);
}

MAY_COLLECT static void throw_element_mismatch(struct thread *self, const struct class *from, const struct class *to) {
    TEXT(from_name);
    TEXT(to_name);
    class_append_name(&from_name, from);
    class_append_name(&to_name, to);
    if (!class_is_subtype(to, from)) {
        throw_type_mismatch(self, text_string(&from_name), text_string(&to_name));
        return;
    }
    throw_new(self, KNOWN_ARRAY_STORE_EXCEPTION,
              "arraycopy: element type mismatch: can not cast one of the elements of %s[] to the type of the "
              "destination array, %s",
              text_string(&from_name), text_string(&to_name));
}

/* The arrays differ, so the ranges cannot overlap. The elements before a misfit stay copied. */
MAY_COLLECT static void copy_checking_types(struct thread *self, const struct range *from, const struct range *to,
                                            int32_t count) {
    const struct class *component = to->class->component;
    const struct class *last_fit = NULL;
    for (int32_t i = 0; i < count; i++) {
        struct object *element = array_load(from->array, from->start + i);
        if (element && object_class(element) != last_fit) {
            last_fit = object_class(element);
            if (!class_is_subtype(last_fit, component)) {
                throw_element_mismatch(self, from->class->component, component);
                return;
            }
        }
        array_store(self, to->array, to->start + i, element);
    }
}

static void *start_of(const struct range *range) {
    return (char *)array_elements(range->array) + ((size_t)range->start << range->class->element_shift);
}

JNIEXPORT void JVM_ArrayCopy(JNIEnv *env, jclass system UNUSED, jobject source, jint source_start, jobject destination,
                             jint destination_start, jint count) {
    VM_ENTRY(env);
    if (UNLIKELY(!jni_object(source) || !jni_object(destination))) {
        throw_plain(self, KNOWN_NULL_POINTER_EXCEPTION);
        return;
    }
    struct range from = {"source", jni_object(source), object_class(jni_object(source)), source_start};
    struct range to = {"destination", jni_object(destination), object_class(jni_object(destination)),
                       destination_start};
    if (!check_types(self, &from, &to) || !check_bounds(self, &from, &to, count) || count == 0)
        return;
    if (from.class->kind == CLASS_PRIMITIVE_ARRAY)
        memmove(start_of(&to), start_of(&from), (size_t)count << from.class->element_shift);
    else if (class_is_subtype(from.class->component, to.class->component))
        heap_copy_references(self, start_of(&to), start_of(&from), (size_t)count);
    else
        copy_checking_types(self, &from, &to, count);
}
