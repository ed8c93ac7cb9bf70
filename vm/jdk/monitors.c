/* Object.wait and notify, Thread.holdsLock, and the raw monitors that libzip uses. */
#include "merapi/base/memory.h"
#include "merapi/base/os.h"
#include "merapi/runtime/natives.h"
#include "merapi/threads/monitor.h"
#include "vm/jdk/bindings.h"
#include "vm/jdk/entry.h"

MAY_COLLECT static void throw_not_owner(struct thread *self) {
    throw_new(self, KNOWN_ILLEGAL_MONITOR_STATE_EXCEPTION, "current thread is not owner");
}

/* Java has refused a negative timeout. */
static void object_wait(JNIEnv *env, jobject object, jlong millis) {
    VM_ENTRY(env);
    int64_t nanos = MIN(millis, INT64_MAX / NANOS_PER_MILLI) * NANOS_PER_MILLI;
    enum monitor_result result = monitor_wait(self, jni_handle(object), nanos, true);
    if (result == MONITOR_NOT_OWNER)
        throw_not_owner(self);
    else if (result == MONITOR_INTERRUPTED)
        throw_plain(self, KNOWN_INTERRUPTED_EXCEPTION);
}

static void notify(JNIEnv *env, jobject object, bool all) {
    VM_ENTRY(env);
    if (!monitor_notify(self, jni_object(object), all))
        throw_not_owner(self);
}

static void object_notify(JNIEnv *env, jobject object) {
    notify(env, object, false);
}

static void object_notify_all(JNIEnv *env, jobject object) {
    notify(env, object, true);
}

void monitor_bind_natives(void) {
    static const struct native_binding bindings[] = {
        {"wait0", NULL, (void *)object_wait},
        {"notify", NULL, (void *)object_notify},
        {"notifyAll", NULL, (void *)object_notify_all},
        {0},
    };
    natives_bind("java/lang/Object", bindings);
}

JNIEXPORT jboolean JVM_HoldsLock(JNIEnv *env, jclass class UNUSED, jobject object) {
    VM_ENTRY(env);
    if (jni_object(object))
        return monitor_is_held(self, jni_object(object));
    throw_plain(self, KNOWN_NULL_POINTER_EXCEPTION);
    return JNI_FALSE;
}

/* Native code takes these in an order of its own, so they have no rank. */
JNIEXPORT void *JVM_RawMonitorCreate(void) {
    pthread_mutex_t *mutex = memory_allocate(sizeof(pthread_mutex_t));
    pthread_mutex_init(mutex, NULL);
    return mutex;
}

JNIEXPORT void JVM_RawMonitorDestroy(void *mutex) {
    pthread_mutex_destroy(mutex);
    memory_free(mutex);
}

JNIEXPORT jint JVM_RawMonitorEnter(void *mutex) {
    return pthread_mutex_lock(mutex);
}

JNIEXPORT void JVM_RawMonitorExit(void *mutex) {
    pthread_mutex_unlock(mutex);
}
