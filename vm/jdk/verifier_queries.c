/* What libverify asks about a class that it is verifying. Members are named by their position in the class, and it
 * checks the tag of a pool entry before it asks about the entry. The texts are symbols', so none needs releasing. */
#include <string.h>

#include "merapi/classes/resolution.h"
#include "merapi/classfile/verifier.h"
#include "vm/jdk/entry.h"

enum { NO_SUCH_MEMBER = -1 };

struct handler_row {
    jint start;
    jint end;
    jint target;
    jint catch_index;
};

/* Metadata does not move, so only this step needs the thread to be running. */
static struct class *class_of(JNIEnv *env, jclass mirror) {
    VM_ENTRY(env);
    return jni_class(mirror);
}

static const struct method *method_of(JNIEnv *env, jclass mirror, jint position) {
    return &class_of(env, mirror)->methods[position];
}

static struct method_code code_of(JNIEnv *env, jclass mirror, jint position) {
    const struct method *method = method_of(env, mirror, position);
    return method->access & (ACC_NATIVE | ACC_ABSTRACT) ? (struct method_code){0} : method_code_view(method, NULL);
}

static struct attribute exceptions_of(JNIEnv *env, jclass mirror, jint position) {
    const struct method *method = method_of(env, mirror, position);
    return attribute_find(method->holder->pool, method->attributes, "Exceptions");
}

static const char *member_class_name(JNIEnv *env, jclass mirror, jint index) {
    const struct class *class = class_of(env, mirror);
    return verified_class_name(class, pool_member_class_index(class->pool, (uint32_t)index))->text;
}

static const struct symbol *member_name(JNIEnv *env, jclass mirror, jint index) {
    return pool_member_name(class_of(env, mirror)->pool, (uint32_t)index);
}

static const struct symbol *member_descriptor(JNIEnv *env, jclass mirror, jint index) {
    return pool_member_descriptor(class_of(env, mirror)->pool, (uint32_t)index);
}

JNIEXPORT jclass JNICALL JVM_FindClassFromClass(JNIEnv *env, const char *name, jboolean initializes, jclass from) {
    VM_ENTRY(env);
    SYMBOL_OWNER(names);
    struct class *class =
        class_load(self, from ? jni_class(from)->loader : boot_loader(), symbol_intern_for(&names, name, strlen(name)));
    return class && (!initializes || class_initialize(self, class)) ? jni_local_class(self, class) : NULL;
}

JNIEXPORT jboolean JNICALL JVM_IsInterface(JNIEnv *env, jclass mirror) {
    return class_is_interface(class_of(env, mirror));
}

JNIEXPORT jboolean JNICALL JVM_IsSameClassPackage(JNIEnv *env, jclass first, jclass second) {
    return classes_share_package(class_of(env, first), class_of(env, second));
}

JNIEXPORT const char *JNICALL JVM_GetClassNameUTF(JNIEnv *env, jclass mirror) {
    return class_of(env, mirror)->name->text;
}

JNIEXPORT void JNICALL JVM_ReleaseUTF(const char *text) {
    (void)text;
}

JNIEXPORT jint JNICALL JVM_GetClassCPEntriesCount(JNIEnv *env, jclass mirror) {
    return class_of(env, mirror)->pool->count;
}

JNIEXPORT void JNICALL JVM_GetClassCPTypes(JNIEnv *env, jclass mirror, uint8_t *tags) {
    const struct constant_pool *pool = class_of(env, mirror)->pool;
    for (uint32_t index = 0; index < pool->count; index++)
        tags[index] = pool_tag(pool, index);
}

JNIEXPORT const char *JNICALL JVM_GetCPClassNameUTF(JNIEnv *env, jclass mirror, jint index) {
    return verified_class_name(class_of(env, mirror), (uint32_t)index)->text;
}

JNIEXPORT const char *JNICALL JVM_GetCPFieldClassNameUTF(JNIEnv *env, jclass mirror, jint index) {
    return member_class_name(env, mirror, index);
}

JNIEXPORT const char *JNICALL JVM_GetCPMethodClassNameUTF(JNIEnv *env, jclass mirror, jint index) {
    return member_class_name(env, mirror, index);
}

JNIEXPORT const char *JNICALL JVM_GetCPMethodNameUTF(JNIEnv *env, jclass mirror, jint index) {
    return member_name(env, mirror, index)->text;
}

JNIEXPORT const char *JNICALL JVM_GetCPFieldSignatureUTF(JNIEnv *env, jclass mirror, jint index) {
    return member_descriptor(env, mirror, index)->text;
}

JNIEXPORT const char *JNICALL JVM_GetCPMethodSignatureUTF(JNIEnv *env, jclass mirror, jint index) {
    return member_descriptor(env, mirror, index)->text;
}

/* These two look for the entry's member among those that `declarer` itself declares. */
JNIEXPORT jint JNICALL JVM_GetCPFieldModifiers(JNIEnv *env, jclass mirror, jint index, jclass declarer) {
    const struct field *field = class_find_field(class_of(env, declarer), member_name(env, mirror, index),
                                                 member_descriptor(env, mirror, index));
    return field ? field->access : NO_SUCH_MEMBER;
}

JNIEXPORT jint JNICALL JVM_GetCPMethodModifiers(JNIEnv *env, jclass mirror, jint index, jclass declarer) {
    const struct method *method = class_find_method(class_of(env, declarer), member_name(env, mirror, index),
                                                    member_descriptor(env, mirror, index));
    return method ? method->access : NO_SUCH_MEMBER;
}

JNIEXPORT jint JNICALL JVM_GetClassFieldsCount(JNIEnv *env, jclass mirror) {
    return class_of(env, mirror)->field_count;
}

JNIEXPORT jint JNICALL JVM_GetFieldIxModifiers(JNIEnv *env, jclass mirror, jint position) {
    return class_of(env, mirror)->fields[position].access;
}

JNIEXPORT jint JNICALL JVM_GetClassMethodsCount(JNIEnv *env, jclass mirror) {
    return class_of(env, mirror)->method_count;
}

JNIEXPORT jint JNICALL JVM_GetMethodIxModifiers(JNIEnv *env, jclass mirror, jint position) {
    return method_of(env, mirror, position)->access;
}

JNIEXPORT const char *JNICALL JVM_GetMethodIxNameUTF(JNIEnv *env, jclass mirror, jint position) {
    return method_of(env, mirror, position)->name->text;
}

JNIEXPORT const char *JNICALL JVM_GetMethodIxSignatureUTF(JNIEnv *env, jclass mirror, jint position) {
    return method_of(env, mirror, position)->descriptor->text;
}

JNIEXPORT jboolean JNICALL JVM_IsConstructorIx(JNIEnv *env, jclass mirror, jint position) {
    return method_of(env, mirror, position)->name == SYMBOL(INIT);
}

JNIEXPORT jboolean JNICALL JVM_IsVMGeneratedMethodIx(JNIEnv *env, jclass mirror, jint position) {
    return method_of(env, mirror, position)->role != METHOD_ORDINARY;
}

JNIEXPORT jint JNICALL JVM_GetMethodIxArgsSize(JNIEnv *env, jclass mirror, jint position) {
    return method_of(env, mirror, position)->argument_slots;
}

JNIEXPORT jint JNICALL JVM_GetMethodIxLocalsCount(JNIEnv *env, jclass mirror, jint position) {
    return code_of(env, mirror, position).max_locals;
}

JNIEXPORT jint JNICALL JVM_GetMethodIxMaxStack(JNIEnv *env, jclass mirror, jint position) {
    return code_of(env, mirror, position).max_stack;
}

JNIEXPORT jint JNICALL JVM_GetMethodIxByteCodeLength(JNIEnv *env, jclass mirror, jint position) {
    return (jint)code_of(env, mirror, position).length;
}

JNIEXPORT void JNICALL JVM_GetMethodIxByteCode(JNIEnv *env, jclass mirror, jint position, uint8_t *bytes) {
    struct method_code code = code_of(env, mirror, position);
    if (code.length > 0)
        memcpy(bytes, code.bytes, code.length);
}

JNIEXPORT jint JNICALL JVM_GetMethodIxExceptionTableLength(JNIEnv *env, jclass mirror, jint position) {
    return (jint)code_of(env, mirror, position).handler_count;
}

JNIEXPORT void JNICALL JVM_GetMethodIxExceptionTableEntry(JNIEnv *env, jclass mirror, jint position, jint row_number,
                                                          struct handler_row *row) {
    struct exception_handler handler = method_code_handler(method_of(env, mirror, position), (uint32_t)row_number);
    *row = (struct handler_row){(jint)handler.start, (jint)handler.end, (jint)handler.target, handler.catch_index};
}

JNIEXPORT jint JNICALL JVM_GetMethodIxExceptionsCount(JNIEnv *env, jclass mirror, jint position) {
    struct attribute exceptions = exceptions_of(env, mirror, position);
    return exceptions.bytes ? read_u2(exceptions.bytes) : 0;
}

JNIEXPORT void JNICALL JVM_GetMethodIxExceptionIndexes(JNIEnv *env, jclass mirror, jint position, uint16_t *indices) {
    struct attribute exceptions = exceptions_of(env, mirror, position);
    for (uint32_t offset = 2; offset < exceptions.length; offset += 2)
        *indices++ = read_u2(exceptions.bytes + offset);
}
