/* jdk.internal.reflect.ConstantPool, through which the library decodes annotations. The object that it hands back to
 * name a pool is the mirror of the pool's class. Annotation bytes are not checked when a class is defined, so every
 * index is checked here. */
#include "merapi/classes/resolution.h"
#include "merapi/runtime/library_objects.h"
#include "merapi/runtime/reflection.h"
#include "vm/jdk/entry.h"

#define TAG(name) (1U << CONSTANT_##name)

enum {
    METHOD_TAGS = TAG(METHOD) | TAG(INTERFACE_METHOD),
    MEMBER_TAGS = METHOD_TAGS | TAG(FIELD),
    ANY_TAG = INT32_MAX,
};

/* Declares the native for one accessor. Its first argument after the environment is the ConstantPool object. */
#define POOL_ACCESSOR(type, name)                                                                            \
    JNIEXPORT type JNICALL JVM_ConstantPoolGet##name(JNIEnv *env, __attribute__((unused)) jobject reflected, \
                                                     jobject holder, jint index)

/* The pool, if its entry has one of the tags. */
MAY_THROW static struct constant_pool *checked_pool(struct thread *self, jobject holder, jint index, uint32_t tags) {
    struct constant_pool *pool = jni_class(holder)->pool;
    if (index < 0 || index >= pool->count) {
        throw_new(self, KNOWN_ILLEGAL_ARGUMENT_EXCEPTION, "Constant pool index out of bounds");
        return NULL;
    }
    if (!(tags & 1U << pool_tag(pool, index))) {
        throw_new(self, KNOWN_ILLEGAL_ARGUMENT_EXCEPTION, "Wrong type at constant pool index");
        return NULL;
    }
    return pool;
}

JNIEXPORT jobject JNICALL JVM_GetClassConstantPool(JNIEnv *env, jclass mirror) {
    VM_ENTRY(env);
    struct object *reflected = jni_class(mirror)->pool ? library_object_new(self, KNOWN_CONSTANT_POOL) : NULL;
    if (reflected)
        KNOWN_STORE(self, reflected, CONSTANT_POOL_HOLDER, jni_object(mirror));
    return jni_local(self, reflected);
}

JNIEXPORT jint JNICALL JVM_ConstantPoolGetSize(JNIEnv *env, jobject reflected, jobject holder) {
    VM_ENTRY(env);
    (void)reflected;
    return jni_class(holder)->pool->count;
}

POOL_ACCESSOR(jbyte, TagAt) {
    VM_ENTRY(env);
    const struct constant_pool *pool = checked_pool(self, holder, index, ANY_TAG);
    return (jbyte)(pool ? pool_tag(pool, index) : CONSTANT_UNUSABLE);
}

MAY_COLLECT static union value number_at(JNIEnv *env, jobject holder, jint index, uint32_t tag) {
    VM_ENTRY(env);
    const struct constant_pool *pool = checked_pool(self, holder, index, tag);
    return (union value){.bits = pool ? pool_number_bits(pool, index) : 0};
}

POOL_ACCESSOR(jint, IntAt) {
    return number_at(env, holder, index, TAG(INTEGER)).i;
}

POOL_ACCESSOR(jlong, LongAt) {
    return number_at(env, holder, index, TAG(LONG)).j;
}

POOL_ACCESSOR(jfloat, FloatAt) {
    return number_at(env, holder, index, TAG(FLOAT)).f;
}

POOL_ACCESSOR(jdouble, DoubleAt) {
    return number_at(env, holder, index, TAG(DOUBLE)).d;
}

POOL_ACCESSOR(jstring, StringAt) {
    VM_ENTRY(env);
    struct constant_pool *pool = checked_pool(self, holder, index, TAG(STRING));
    struct object **root = pool ? resolve_string(self, pool, index) : NULL;
    return root ? jni_local(self, *root) : NULL;
}

POOL_ACCESSOR(jstring, UTF8At) {
    VM_ENTRY(env);
    const struct constant_pool *pool = checked_pool(self, holder, index, TAG(UTF8));
    if (!pool)
        return NULL;
    struct pool_text text = pool_text(pool, index);
    return jni_local(self, string_from_utf8(self, text.bytes, text.length));
}

/* Unless it may load, it gives NULL with nothing pending for a class that is not loaded. */
MAY_COLLECT static struct class *class_at(struct thread *self, struct constant_pool *pool, uint16_t index,
                                          bool may_load) {
    if (!may_load && !pool_resolved(pool, index) &&
        !class_find_loaded(pool->holder->loader, pool_class_name(pool, index)))
        return NULL;
    struct class *class = resolve_class(self, pool, index);
    if (!class && !may_load)
        exception_take(self);
    return class;
}

MAY_COLLECT static jclass reflected_class_at(JNIEnv *env, jobject holder, jint index, bool may_load) {
    VM_ENTRY(env);
    struct constant_pool *pool = checked_pool(self, holder, index, TAG(CLASS));
    return pool ? jni_local_class(self, class_at(self, pool, index, may_load)) : NULL;
}

POOL_ACCESSOR(jclass, ClassAt) {
    return reflected_class_at(env, holder, index, true);
}

POOL_ACCESSOR(jclass, ClassAtIfLoaded) {
    return reflected_class_at(env, holder, index, false);
}

MAY_COLLECT static jobject reflected_member_at(JNIEnv *env, jobject holder, jint index, uint32_t tags, bool may_load) {
    VM_ENTRY(env);
    struct constant_pool *pool = checked_pool(self, holder, index, tags);
    struct class *class = pool ? class_at(self, pool, pool_member_class_index(pool, index), may_load) : NULL;
    if (!class || !class_link(self, class))
        return NULL;
    const struct symbol *name = pool_member_name(pool, index);
    const struct symbol *descriptor = pool_member_descriptor(pool, index);
    if (tags == TAG(FIELD)) {
        struct field *field = lookup_field(class, name, descriptor);
        if (field)
            return jni_local(self, reflection_from_field(self, field));
        throw_new(self, KNOWN_RUNTIME_EXCEPTION, "Unable to look up field in target class");
        return NULL;
    }
    struct method *method = class_find_method(class, name, descriptor);
    if (method)
        return jni_local(self, reflection_from_method(self, method));
    throw_new(self, KNOWN_RUNTIME_EXCEPTION, "Unable to look up method in target class");
    return NULL;
}

POOL_ACCESSOR(jobject, FieldAt) {
    return reflected_member_at(env, holder, index, TAG(FIELD), true);
}

POOL_ACCESSOR(jobject, FieldAtIfLoaded) {
    return reflected_member_at(env, holder, index, TAG(FIELD), false);
}

POOL_ACCESSOR(jobject, MethodAt) {
    return reflected_member_at(env, holder, index, METHOD_TAGS, true);
}

POOL_ACCESSOR(jobject, MethodAtIfLoaded) {
    return reflected_member_at(env, holder, index, METHOD_TAGS, false);
}

POOL_ACCESSOR(jint, ClassRefIndexAt) {
    VM_ENTRY(env);
    const struct constant_pool *pool = checked_pool(self, holder, index, MEMBER_TAGS);
    return pool ? pool_member_class_index(pool, index) : 0;
}

POOL_ACCESSOR(jint, NameAndTypeRefIndexAt) {
    VM_ENTRY(env);
    const struct constant_pool *pool = checked_pool(self, holder, index, MEMBER_TAGS | TAG(INVOKE_DYNAMIC));
    return pool ? pool_second_index(pool, index) : 0;
}

MAY_THROW static jobjectArray local_string_array(struct thread *self, const struct symbol *const *texts, size_t count) {
    jobjectArray strings = jni_local(self, library_array_new(self, KNOWN_STRING, (int32_t)count));
    for (size_t i = 0; strings && i < count; i++) {
        if (!element_store_result(self, jni_handle(strings), (int32_t)i, string_from_symbol(self, texts[i])))
            return NULL;
    }
    return strings;
}

POOL_ACCESSOR(jobjectArray, MemberRefInfoAt) {
    VM_ENTRY(env);
    const struct constant_pool *pool = checked_pool(self, holder, index, MEMBER_TAGS);
    if (!pool)
        return NULL;
    const struct symbol *texts[] = {pool_class_name(pool, pool_member_class_index(pool, index)),
                                    pool_member_name(pool, index), pool_member_descriptor(pool, index)};
    return local_string_array(self, texts, ARRAY_LENGTH(texts));
}

POOL_ACCESSOR(jobjectArray, NameAndTypeRefInfoAt) {
    VM_ENTRY(env);
    const struct constant_pool *pool = checked_pool(self, holder, index, TAG(NAME_AND_TYPE));
    if (!pool)
        return NULL;
    const struct symbol *texts[] = {pool_utf8(pool, pool_first_index(pool, index)),
                                    pool_utf8(pool, pool_second_index(pool, index))};
    return local_string_array(self, texts, ARRAY_LENGTH(texts));
}
