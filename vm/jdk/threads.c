/* The natives of java.lang.Thread, and parking. */
#include <sched.h>

#include "merapi/base/os.h"
#include "merapi/runtime/java_thread.h"
#include "merapi/runtime/natives.h"
#include "merapi/runtime/stack_trace.h"
#include "merapi/threads/safepoint.h"
#include "merapi/threads/waiting.h"
#include "vm/jdk/bindings.h"
#include "vm/jdk/entry.h"

JNIEXPORT void JVM_StartThread(JNIEnv *env, jobject thread) {
    VM_ENTRY(env);
    IGNORE_RESULT(java_thread_start(self, jni_handle(thread)));
}

JNIEXPORT void JVM_SetThreadPriority(JNIEnv *env, jobject thread, jint priority) {
    VM_ENTRY(env);
    KNOWN_VALUE(int32_t, KNOWN_LOAD(jni_object(thread), THREAD_HOLDER), FIELD_HOLDER_PRIORITY) = priority;
}

static void signal_thread(JNIEnv *env, jobject object, void (*signal)(struct thread *thread)) {
    VM_ENTRY(env);
    struct thread *thread = jni_object(object) ? java_thread_of(jni_object(object)) : NULL;
    if (thread)
        signal(thread);
}

JNIEXPORT void JVM_Interrupt(JNIEnv *env, jobject thread) {
    signal_thread(env, thread, thread_wake_interrupted);
}

static void unpark(JNIEnv *env, jobject unsafe UNUSED, jobject thread) {
    signal_thread(env, thread, thread_unpark);
}

static void park(JNIEnv *env, jobject unsafe UNUSED, jboolean is_absolute, jlong time) {
    VM_ENTRY(env);
    if (is_absolute)
        time =
            time <= os_wall_millis() ? -1 : MIN(time - os_wall_millis(), INT64_MAX / NANOS_PER_MILLI) * NANOS_PER_MILLI;
    thread_park(self, time == 0 ? NO_DEADLINE : deadline_after(MAX(time, 0)));
}

void thread_bind_natives(void) {
    static const struct native_binding bindings[] = {
        {"park", NULL, (void *)park}, {"unpark", NULL, (void *)unpark}, {0}};
    natives_bind("jdk/internal/misc/Unsafe", bindings);
    natives_bind("jdk/internal/misc/ScopedMemoryAccess", bindings + 2);
}

JNIEXPORT void JVM_SleepNanos(JNIEnv *env, jclass class UNUSED, jlong nanos) {
    VM_ENTRY(env);
    if (!thread_sleep(self, nanos))
        throw_new(self, KNOWN_INTERRUPTED_EXCEPTION, "sleep interrupted");
}

JNIEXPORT void JVM_Yield(JNIEnv *env UNUSED, jclass class UNUSED) {
    sched_yield();
}

JNIEXPORT jobject JVM_GetAllThreads(JNIEnv *env, jclass class UNUSED) {
    VM_ENTRY(env);
    return jni_local(self, java_threads_list(self));
}

JNIEXPORT jlong JVM_GetNextThreadIdOffset(JNIEnv *env UNUSED, jclass class UNUSED) {
    static int64_t next_id = 4; /* The main thread takes 3 without asking. */
    return (jlong)(uintptr_t)&next_id;
}

JNIEXPORT jobject JVM_ScopedValueCache(JNIEnv *env, jclass class UNUSED) {
    VM_ENTRY(env);
    return jni_local(self, self->scoped_value_cache);
}

JNIEXPORT void JVM_SetScopedValueCache(JNIEnv *env, jclass class UNUSED, jobject cache) {
    VM_ENTRY(env);
    self->scoped_value_cache = jni_object(cache);
}

JNIEXPORT void JVM_EnsureMaterializedForStackWalk_func(void) {
}

JNIEXPORT void JVM_SetNativeThreadName(void) {
}

#define UNWRITTEN(name)                                     \
    JNIEXPORT void JVM_##name(void) {                       \
        fatal("JVM_" #name " is not available in this VM"); \
    }
UNWRITTEN(CreateThreadSnapshot)
UNWRITTEN(CurrentCarrierThread) UNWRITTEN(CurrentThread) UNWRITTEN(DumpThreads) UNWRITTEN(FindScopedValueBindings)
    UNWRITTEN(GetManagement) UNWRITTEN(GetStackTrace) UNWRITTEN(SetCurrentThread)
        UNWRITTEN(TakeVirtualThreadListToUnblock) UNWRITTEN(VirtualThreadDisableSuspend) UNWRITTEN(VirtualThreadEnd)
            UNWRITTEN(VirtualThreadMount) UNWRITTEN(VirtualThreadPinnedEvent) UNWRITTEN(VirtualThreadStart)
                UNWRITTEN(VirtualThreadUnmount)
