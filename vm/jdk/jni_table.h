/* What the files that implement JNI share. Each fills its own slots of the function table. */
#pragma once
#include "vm/jdk/entry.h"

void jni_install_arrays(struct JNINativeInterface_ *table);
void jni_install_calls(struct JNINativeInterface_ *table);
void jni_install_classes(struct JNINativeInterface_ *table);
void jni_install_fields(struct JNINativeInterface_ *table);
void jni_install_references(struct JNINativeInterface_ *table);
void jni_install_strings(struct JNINativeInterface_ *table);

/* Fills in the whole table, and returns it. */
const struct JNINativeInterface_ *jni_table_initialize(void);
JavaVM *jni_java_vm(void);
bool jni_version_is_supported(jint version);

#define FOR_EACH_JNI_PRIMITIVE(X) /* as in function names, C type, member of a value, type */ \
    X(Boolean, jboolean, z, TYPE_BOOLEAN)                                                     \
    X(Byte, jbyte, b, TYPE_BYTE)                                                              \
    X(Char, jchar, c, TYPE_CHAR)                                                              \
    X(Short, jshort, s, TYPE_SHORT)                                                           \
    X(Int, jint, i, TYPE_INT)                                                                 \
    X(Long, jlong, j, TYPE_LONG)                                                              \
    X(Float, jfloat, f, TYPE_FLOAT)                                                           \
    X(Double, jdouble, d, TYPE_DOUBLE)

void jni_delete_local(struct thread *self, jobject local);

/* Native code must not call most functions with an exception pending, but it does, and HotSpot lets it. */
struct deferred_exception {
    struct thread *thread;
    jobject exception;
};

static inline void deferred_exception_restore(const struct deferred_exception *deferred) {
    if (LIKELY(!deferred->exception))
        return;
    if (!deferred->thread->pending_exception)
        deferred->thread->pending_exception = jni_object(deferred->exception);
    jni_delete_local(deferred->thread, deferred->exception);
}

/* VM_ENTRY for a function that may run Java code. An exception that was pending is put aside until the block ends,
 * and is then pending again unless there is a newer one. */
#define JNI_CALLING_ENTRY(env)                          \
    VM_ENTRY(env);                                      \
    CLEANUP(deferred_exception_restore)                 \
    UNUSED const struct deferred_exception deferred = { \
        self, UNLIKELY(self->pending_exception) ? jni_local(self, exception_take(self)) : NULL}

/* Memory for a copy that native code gives back later, or NULL with an OutOfMemoryError pending. */
MAY_THROW void *jni_allocate_copy(struct thread *self, size_t size, jboolean *is_copy);

static inline void jni_report_copy(jboolean *is_copy, jboolean value) {
    if (is_copy)
        *is_copy = value;
}
