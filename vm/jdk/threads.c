/* The natives of java.lang.Thread, but for those that show stacks, and Unsafe's park and unpark. */
#include <sched.h>
#include <unistd.h>

#include "merapi/base/os.h"
#include "merapi/runtime/java_thread.h"
#include "merapi/runtime/natives.h"
#include "merapi/threads/waiting.h"
#include "vm/jdk/bindings.h"
#include "vm/jdk/entry.h"

JNIEXPORT void JVM_StartThread(JNIEnv *env, jobject thread) {
    VM_ENTRY(env);
    IGNORE_RESULT(java_thread_start(self, jni_handle(thread)));
}

JNIEXPORT jobject JVM_CurrentThread(JNIEnv *env, jclass class UNUSED) {
    VM_ENTRY(env);
    return jni_local(self, self->current_thread);
}

JNIEXPORT jobject JVM_CurrentCarrierThread(JNIEnv *env, jclass class UNUSED) {
    VM_ENTRY(env);
    return jni_local(self, self->carrier_thread);
}

JNIEXPORT void JVM_SetCurrentThread(JNIEnv *env, jobject carrier UNUSED, jobject thread) {
    VM_ENTRY(env);
    self->current_thread = jni_object(thread);
}

JNIEXPORT jobjectArray JVM_GetAllThreads(JNIEnv *env, jclass class UNUSED) {
    VM_ENTRY(env);
    return jni_local(self, java_threads_list(self));
}

JNIEXPORT jlong JVM_GetNextThreadIdOffset(JNIEnv *env UNUSED, jclass class UNUSED) {
    static int64_t next_id = 4; /* The main thread takes 3 without asking. */
    return (jlong)(uintptr_t)&next_id;
}

/* Linux's ordinary scheduling class has no priorities that an unprivileged process could raise again. */
JNIEXPORT void JVM_SetThreadPriority(JNIEnv *env, jobject thread, jint priority) {
    VM_ENTRY(env);
    KNOWN_VALUE(_Atomic int32_t, KNOWN_LOAD(jni_object(thread), THREAD_HOLDER), FIELD_HOLDER_PRIORITY) = priority;
}

JNIEXPORT void JVM_SetNativeThreadName(JNIEnv *env, jobject thread, jstring name) {
    VM_ENTRY(env);
    if (jni_object(thread) == self->carrier_thread)
        java_thread_name_pthread(self, jni_object(name));
}

JNIEXPORT void JVM_Yield(JNIEnv *env UNUSED, jclass class UNUSED) {
    sched_yield();
}

JNIEXPORT void JVM_SleepNanos(JNIEnv *env, jclass class UNUSED, jlong nanos) {
    if (nanos == 0)
        sched_yield();
    VM_ENTRY(env);
    if (thread_take_interrupt(self) || (nanos > 0 && !thread_sleep(self, nanos)))
        throw_new(self, KNOWN_INTERRUPTED_EXCEPTION, "sleep interrupted");
}

/* The wake-up comes after the return to native code, since the woken thread may take our processor and a safepoint
 * should not wait for us to get it back. That is safe by [thread.kept]. */
static struct thread *thread_to_wake(JNIEnv *env, jobject thread) {
    VM_ENTRY(env);
    return jni_object(thread) ? java_thread_of(jni_object(thread)) : NULL;
}

JNIEXPORT void JVM_Interrupt(JNIEnv *env, jobject thread) {
    struct thread *target = thread_to_wake(env, thread);
    if (target)
        thread_wake_interrupted(target);
}

static void unsafe_unpark(JNIEnv *env, jobject unsafe UNUSED, jobject thread) {
    struct thread *target = thread_to_wake(env, thread);
    if (target)
        thread_unpark(target);
}

static int64_t nanos_until(int64_t epoch_millis) {
    int64_t millis = MAX(epoch_millis, 0) - os_wall_millis();
    return MIN(MAX(millis, 0), INT64_MAX / NANOS_PER_MILLI) * NANOS_PER_MILLI;
}

/* An absolute time is in milliseconds since the epoch. A relative one is in nanoseconds, and 0 is for ever. */
static void unsafe_park(JNIEnv *env, jobject unsafe UNUSED, jboolean is_absolute, jlong time) {
    VM_ENTRY(env);
    int64_t nanos = is_absolute ? nanos_until(time) : time;
    if (nanos > 0)
        thread_park(self, deadline_after(nanos));
    else if (nanos == 0 && !is_absolute)
        thread_park(self, NO_DEADLINE);
    else
        event_take(&self->permit);
}

JNIEXPORT jobject JVM_ScopedValueCache(JNIEnv *env, jclass class UNUSED) {
    VM_ENTRY(env);
    return jni_local(self, self->scoped_value_cache);
}

JNIEXPORT void JVM_SetScopedValueCache(JNIEnv *env, jclass class UNUSED, jobject cache) {
    VM_ENTRY(env);
    self->scoped_value_cache = jni_object(cache);
}

static bool binds_scoped_values(const struct method *method) {
    return (method->holder == known_classes[KNOWN_THREAD] ||
            method->holder == known_classes[KNOWN_SCOPED_VALUE_CARRIER]) &&
           symbol_is(method->name, "runWith");
}

JNIEXPORT jobject JVM_FindScopedValueBindings(JNIEnv *env, jclass class UNUSED) {
    VM_ENTRY(env);
    FOR_EACH_FRAME(frame, &self->anchor) {
        if (binds_scoped_values(frame.method))
            return jni_local(self, (struct object *)*frame_slot(&frame, 1));
    }
    return NULL;
}

/* Passing the object to a native method is all that it takes to keep it in its frame. */
JNIEXPORT void JVM_EnsureMaterializedForStackWalk_func(JNIEnv *env UNUSED, jclass class UNUSED, jobject value UNUSED) {
}

/* Virtual threads block their own pthreads, so the list never gets an entry. */
JNIEXPORT jobject JVM_TakeVirtualThreadListToUnblock(JNIEnv *env UNUSED, jclass class UNUSED) {
    for (;;)
        pause();
}

void thread_bind_natives(void) {
    static const struct native_binding bindings[] = {
        {"park", NULL, (void *)unsafe_park},
        {"unpark", NULL, (void *)unsafe_unpark},
        {0},
    };
    natives_bind("jdk/internal/misc/Unsafe", bindings);
}
