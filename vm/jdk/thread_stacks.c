/* The natives that show Java code the stacks of other threads. */
#include "merapi/runtime/java_thread.h"
#include "merapi/runtime/library_objects.h"
#include "merapi/runtime/thread_snapshot.h"
#include "merapi/threads/safepoint.h"
#include "vm/jdk/entry.h"

MAY_THROW static struct object *stack_trace_of(struct thread *self, struct handle thread) {
    HANDLE_SCOPE(self);
    CLEANUP(thread_snapshot_free) struct thread_snapshot snapshot = {0};
    thread_snapshot_take_of(self, &snapshot, thread, false);
    return handle_get(snapshot.thread) ? stack_trace_to_array(self, &snapshot.trace) : NULL;
}

JNIEXPORT jobject JVM_GetStackTrace(JNIEnv *env, jobject thread) {
    VM_ENTRY(env);
    return jni_local(self, stack_trace_of(self, jni_handle(thread)));
}

/* Leaves null for a thread that is no longer alive. */
MAY_THROW static struct object *traces_to_array(struct thread *self, const struct thread_snapshot *snapshots,
                                                int32_t count) {
    struct class *element = known_class_load(self, KNOWN_STACK_TRACE_ELEMENT);
    struct class *trace = element ? class_array_of(self, element) : NULL;
    struct handle traces = handle_new(self, trace ? array_new_of(self, trace, count) : NULL);
    for (int32_t i = 0; handle_get(traces) && i < count; i++) {
        if (handle_get(snapshots[i].thread) &&
            !element_store_result(self, traces, i, stack_trace_to_array(self, &snapshots[i].trace)))
            return NULL;
    }
    return handle_get(traces);
}

MAY_THROW static struct object *dump_threads(struct thread *self, struct handle threads) {
    HANDLE_SCOPE(self);
    int32_t count = array_length(handle_get(threads));
    AUTO_FREE struct thread_snapshot *snapshots = memory_allocate_zeroed(count * sizeof(struct thread_snapshot));
    safepoint_begin(self, "ThreadDump");
    for (int32_t i = 0; i < count; i++) {
        struct thread *thread = java_thread_of(array_load(handle_get(threads), i));
        if (thread)
            thread_snapshot_take(self, &snapshots[i], thread, -1, false);
    }
    safepoint_end(self);
    struct object *traces = traces_to_array(self, snapshots, count);
    for (int32_t i = 0; i < count; i++)
        thread_snapshot_free(&snapshots[i]);
    return traces;
}

JNIEXPORT jobjectArray JVM_DumpThreads(JNIEnv *env, jclass class UNUSED, jobjectArray threads) {
    VM_ENTRY(env);
    return jni_local(self, dump_threads(self, jni_handle(threads)));
}

MAY_THROW static struct object *lock_new(struct thread *self, struct held_monitor monitor) {
    struct object *lock = library_object_new(self, KNOWN_THREAD_LOCK);
    if (lock) {
        KNOWN_VALUE(int32_t, lock, THREAD_LOCK_DEPTH) = monitor.depth;
        KNOWN_STORE(self, lock, THREAD_LOCK_OBJECT, handle_get(monitor.object));
    }
    return lock;
}

MAY_THROW static struct object *locks_to_array(struct thread *self, const struct thread_snapshot *snapshot) {
    int32_t count = (int32_t)snapshot->monitors.count;
    struct handle locks = handle_new(self, library_array_new(self, KNOWN_THREAD_LOCK, count));
    for (int32_t i = 0; handle_get(locks) && i < count; i++) {
        if (!element_store_result(self, locks, i, lock_new(self, snapshot->monitors.items[i])))
            return NULL;
    }
    return handle_get(locks);
}

MAY_THROW static struct object *snapshot_of(struct thread *self, struct handle thread) {
    HANDLE_SCOPE(self);
    CLEANUP(thread_snapshot_free) struct thread_snapshot snapshot = {0};
    thread_snapshot_take_of(self, &snapshot, thread, true);
    if (!handle_get(snapshot.thread))
        return NULL;
    struct handle result = handle_new(self, library_object_new(self, KNOWN_THREAD_SNAPSHOT));
    if (!handle_get(result) ||
        !field_store_result(self, result, FIELD_THREAD_SNAPSHOT_STACK_TRACE,
                            stack_trace_to_array(self, &snapshot.trace)) ||
        !field_store_result(self, result, FIELD_THREAD_SNAPSHOT_LOCKS, locks_to_array(self, &snapshot)))
        return NULL;
    struct object *object = handle_get(result);
    KNOWN_STORE(self, object, THREAD_SNAPSHOT_NAME, KNOWN_LOAD(handle_get(thread), THREAD_NAME));
    KNOWN_STORE(self, object, THREAD_SNAPSHOT_BLOCKER, handle_get(snapshot.blocker));
    KNOWN_VALUE(uint32_t, object, THREAD_SNAPSHOT_BLOCKER_TYPE) = snapshot.blocker_kind;
    KNOWN_VALUE(uint32_t, object, THREAD_SNAPSHOT_STATUS) = snapshot.status;
    return object;
}

JNIEXPORT jobject JVM_CreateThreadSnapshot(JNIEnv *env, jobject thread) {
    VM_ENTRY(env);
    return jni_local(self, snapshot_of(self, jni_handle(thread)));
}
