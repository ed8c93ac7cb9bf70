/* The rest of JNI, which is exceptions, monitors and versions, and the function table as a whole. */
#include <stdio.h>

#include "merapi/base/memory.h"
#include "merapi/base/text.h"
#include "merapi/runtime/java_thread.h"
#include "merapi/threads/monitor.h"
#include "vm/jdk/jni_table.h"

static jint throw_object(JNIEnv *env, jthrowable throwable) {
    VM_ENTRY(env);
    if (!jni_object(throwable))
        return JNI_ERR;
    self->pending_exception = jni_object(throwable);
    return JNI_OK;
}

static jint throw_with_message(JNIEnv *env, jclass class, const char *message) {
    VM_ENTRY(env);
    throw_class(self, jni_class(class), message);
    return JNI_OK;
}

/* A collector may change the pointer meanwhile, but never whether it is null. */
static jboolean exception_check(JNIEnv *env) {
    return __atomic_load_n(&((struct thread *)env)->pending_exception, __ATOMIC_RELAXED) != NULL;
}

static jthrowable exception_occurred(JNIEnv *env) {
    if (!exception_check(env))
        return NULL;
    VM_ENTRY(env);
    return jni_local(self, self->pending_exception);
}

static void exception_clear(JNIEnv *env) {
    VM_ENTRY(env);
    self->pending_exception = NULL;
}

static void exception_describe(JNIEnv *env) {
    VM_ENTRY(env);
    struct object *throwable = exception_take(self);
    if (!throwable)
        return;
    TEXT(name);
    string_append_utf8(&name, KNOWN_LOAD(self->current_thread, THREAD_NAME));
    IGNORE_RESULT(fprintf(stderr, "Exception in thread \"%s\" ", text_string(&name)));
    if (!call_virtual(self, known_method(METHOD_THROWABLE_PRINT_STACK_TRACE), ARGUMENTS({.object = throwable}), NULL))
        IGNORE_RESULT(fprintf(stderr, ". Printing it threw %s.\n", object_class(exception_take(self))->name->text));
}

static void fatal_error(JNIEnv *env, const char *message) {
    VM_ENTRY(env);
    fatal("FATAL ERROR in native method: %s", message);
}

MAY_THROW static bool check_not_null(struct thread *self, jobject object) {
    if (jni_object(object))
        return true;
    throw_plain(self, KNOWN_NULL_POINTER_EXCEPTION);
    return false;
}

static jint enter_monitor(JNIEnv *env, jobject object) {
    VM_ENTRY(env);
    if (!check_not_null(self, object))
        return JNI_ERR;
    HANDLE_SCOPE(self); /* The given reference may be weak, and the wait may be long. */
    monitor_enter(self, handle_new(self, jni_object(object)));
    return JNI_OK;
}

static jint exit_monitor(JNIEnv *env, jobject object) {
    VM_ENTRY(env);
    if (!check_not_null(self, object))
        return JNI_ERR;
    if (monitor_exit(self, jni_object(object)))
        return JNI_OK;
    throw_new(self, KNOWN_ILLEGAL_MONITOR_STATE_EXCEPTION, "current thread is not owner");
    return JNI_ERR;
}

static jboolean is_virtual_thread(JNIEnv *env, jobject object) {
    VM_ENTRY(env);
    const struct object *thread = jni_object(object);
    return object_is_instance(thread, known_class(KNOWN_THREAD)) && java_thread_is_virtual(thread);
}

static jint get_version(JNIEnv *env UNUSED) {
    return JNI_VERSION_24;
}

static jint get_java_vm(JNIEnv *env UNUSED, JavaVM **vm) {
    *vm = jni_java_vm();
    return JNI_OK;
}

bool jni_version_is_supported(jint version) {
    static const jint versions[] = {JNI_VERSION_1_1, JNI_VERSION_1_2, JNI_VERSION_1_4, JNI_VERSION_1_6,
                                    JNI_VERSION_1_8, JNI_VERSION_9,   JNI_VERSION_10,  JNI_VERSION_19,
                                    JNI_VERSION_20,  JNI_VERSION_21,  JNI_VERSION_24};
    for (size_t i = 0; i < ARRAY_LENGTH(versions); i++)
        if (version == versions[i])
            return true;
    return false;
}

JNIEXPORT jboolean JVM_IsSupportedJNIVersion(jint version) {
    return jni_version_is_supported(version);
}

void *jni_allocate_copy(struct thread *self, size_t size, jboolean *is_copy) {
    void *copy = memory_try_allocate(MAX(size, 1));
    if (!copy)
        throw_out_of_memory(self, "C heap space");
    jni_report_copy(is_copy, JNI_TRUE);
    return copy;
}

static void install_runtime(struct JNINativeInterface_ *table) {
    table->Throw = throw_object;
    table->ThrowNew = throw_with_message;
    table->ExceptionCheck = exception_check;
    table->ExceptionOccurred = exception_occurred;
    table->ExceptionClear = exception_clear;
    table->ExceptionDescribe = exception_describe;
    table->FatalError = fatal_error;
    table->MonitorEnter = enter_monitor;
    table->MonitorExit = exit_monitor;
    table->IsVirtualThread = is_virtual_thread;
    table->GetVersion = get_version;
    table->GetJavaVM = get_java_vm;
}

const struct JNINativeInterface_ *jni_table_initialize(void) {
    static struct JNINativeInterface_ table;
    jni_install_arrays(&table);
    jni_install_calls(&table);
    jni_install_classes(&table);
    jni_install_fields(&table);
    jni_install_references(&table);
    install_runtime(&table);
    jni_install_strings(&table);
    return &table;
}
