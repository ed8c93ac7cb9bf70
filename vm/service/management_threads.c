#include "vm/service/management_threads.h"

#include <stdlib.h>

#include "merapi/base/os.h"
#include "merapi/runtime/java_thread.h"
#include "merapi/runtime/library_objects.h"
#include "merapi/runtime/thread_snapshot.h"
#include "merapi/threads/monitor.h"
#include "merapi/threads/safepoint.h"
#include "merapi/threads/waiting.h"
#include "vm/jdk/entry.h"

enum { STATE_BIT_IN_NATIVE = 0x400000 };

struct thread_entry {
    int64_t id;
    struct thread *thread;
};

/* The listed threads, by rising id. It is good while the list stays locked. */
struct directory {
    VECTOR(struct thread_entry) entries;
};

static int compare_entries(const void *first, const void *second) {
    int64_t left = ((const struct thread_entry *)first)->id;
    int64_t right = ((const struct thread_entry *)second)->id;
    return (left > right) - (left < right);
}

/* An `only_id` other than 0 leaves out all other threads, which spares the look-up of one the cost of sorting. */
static struct directory directory_make(int64_t only_id) {
    struct directory directory = {0};
    for (size_t i = 0; i < threads_count(); i++) {
        struct thread *thread = threads_at(i);
        if (java_thread_is_listed(thread) && (only_id == 0 || java_thread_id(thread->carrier_thread) == only_id))
            VECTOR_PUSH(&directory.entries, (struct thread_entry){java_thread_id(thread->carrier_thread), thread});
    }
    if (directory.entries.count > 1)
        qsort(directory.entries.items, directory.entries.count, sizeof(struct thread_entry), compare_entries);
    return directory;
}

static void directory_free(struct directory *directory) {
    VECTOR_FREE(&directory->entries);
}

static struct thread *directory_find(const struct directory *directory, int64_t id) {
    if (directory->entries.count == 0)
        return NULL;
    struct thread_entry key = {.id = id};
    const struct thread_entry *entry =
        bsearch(&key, directory->entries.items, directory->entries.count, sizeof key, compare_entries);
    return entry ? entry->thread : NULL;
}

static int64_t *longs_of(struct handle array) {
    return array_elements(handle_get(array));
}

typedef int64_t (*thread_measure)(const struct thread *thread);

static int64_t allocated_bytes(const struct thread *thread) {
    return (int64_t)heap_allocated_bytes(thread);
}

static int64_t total_cpu_nanos(const struct thread *thread) {
    return thread_cpu_nanos(thread, true);
}

static int64_t user_cpu_nanos(const struct thread *thread) {
    return thread_cpu_nanos(thread, false);
}

static int64_t measure_one(JNIEnv *env, int64_t id, thread_measure measure) {
    VM_ENTRY(env);
    if (id == 0)
        return measure(self);
    threads_lock(self);
    CLEANUP(directory_free) struct directory directory = directory_make(id);
    const struct thread *thread = directory_find(&directory, id);
    int64_t value = thread ? measure(thread) : -1;
    threads_unlock();
    return value;
}

static void measure_many(JNIEnv *env, struct handle ids, struct handle values, thread_measure measure) {
    VM_ENTRY(env);
    threads_lock(self);
    CLEANUP(directory_free) struct directory directory = directory_make(0);
    for (int32_t i = 0; i < array_length(handle_get(ids)); i++) {
        const struct thread *thread = directory_find(&directory, longs_of(ids)[i]);
        longs_of(values)[i] = thread ? measure(thread) : -1;
    }
    threads_unlock();
}

jlong management_get_allocated_bytes(JNIEnv *env, jlong id) {
    return measure_one(env, id, allocated_bytes);
}

void management_get_many_allocated_bytes(JNIEnv *env, jlongArray ids, jlongArray sizes) {
    measure_many(env, jni_handle(ids), jni_handle(sizes), allocated_bytes);
}

jlong management_get_total_allocated_bytes(JNIEnv *env) {
    VM_ENTRY(env);
    safepoint_begin(self, "SumAllocations"); /* Running threads would give a sum that can go backwards. */
    uint64_t total = heap_total_allocated_bytes();
    safepoint_end(self);
    return (jlong)total;
}

jlong management_get_cpu_time(JNIEnv *env, jlong id, jboolean with_system_time) {
    return measure_one(env, id, with_system_time ? total_cpu_nanos : user_cpu_nanos);
}

jlong management_get_total_cpu_time(JNIEnv *env, jlong id) {
    return management_get_cpu_time(env, id, JNI_TRUE);
}

void management_get_many_cpu_times(JNIEnv *env, jlongArray ids, jlongArray times, jboolean with_system_time) {
    measure_many(env, jni_handle(ids), jni_handle(times), with_system_time ? total_cpu_nanos : user_cpu_nanos);
}

void management_reset_delay_times(JNIEnv *env) {
    VM_ENTRY(env);
    safepoint_begin(self, "ResetContention");
    for (size_t i = 0; i < threads_count(); i++) {
        struct thread *thread = threads_at(i);
        thread->blocked.nanos = 0;
        thread->waited.nanos = 0;
        thread->status_since = 0;
    }
    safepoint_end(self);
}

MAY_THROW static struct object *deadlocked_threads(struct thread *self, bool with_synchronizers) {
    HANDLE_SCOPE(self);
    struct object **found = self->handle_top;
    struct deadlocks deadlocks = {0};
    safepoint_begin(self, "FindDeadlocks");
    deadlocks_find(&deadlocks, with_synchronizers);
    for (size_t i = 0; i < deadlocks.threads.count; i++) {
        if (deadlocks.threads.items[i] && java_thread_is_listed(deadlocks.threads.items[i]))
            handle_new(self, deadlocks.threads.items[i]->carrier_thread);
    }
    safepoint_end(self);
    VECTOR_FREE(&deadlocks.threads);
    size_t count = self->handle_top - found;
    return count > 0 ? array_of_handles(self, known_class(KNOWN_THREAD), found, count) : NULL;
}

jobjectArray management_find_deadlocks(JNIEnv *env, jboolean monitors_only) {
    VM_ENTRY(env);
    return jni_local(self, deadlocked_threads(self, !monitors_only));
}

jobjectArray management_find_monitor_deadlocks(JNIEnv *env) {
    return management_find_deadlocks(env, JNI_TRUE);
}

struct dump_request {
    struct handle ids; /* Null asks for all threads. */
    int32_t max_depth;
    bool with_monitors;
    bool with_synchronizers;
};

struct thread_report {
    struct thread_snapshot snapshot;
    struct handle blocker_owner;
    size_t list_index;
};

struct synchronizers {
    VECTOR(struct handle) held;
};

struct dump {
    struct thread *self;
    struct thread_report *reports;
    int32_t count;
    struct synchronizers *synchronizers; /* By list_index. */
    size_t thread_count;
};

static void dump_free(struct dump *dump) {
    for (int32_t i = 0; i < dump->count; i++)
        thread_snapshot_free(&dump->reports[i].snapshot);
    for (size_t i = 0; i < dump->thread_count; i++)
        VECTOR_FREE(&dump->synchronizers[i].held);
    memory_free(dump->reports);
    memory_free(dump->synchronizers);
}

static void note_if_synchronizer(struct object *object, void *context) {
    struct dump *dump = context;
    if (!object_is_instance(object, known_class(KNOWN_SYNCHRONIZER)))
        return;
    const struct object *owner = KNOWN_LOAD(object, SYNCHRONIZER_OWNER);
    const struct thread *thread = owner ? java_thread_of(owner) : NULL;
    if (thread)
        VECTOR_PUSH(&dump->synchronizers[thread->list_index].held, handle_new(dump->self, object));
}

/* The world is stopped. */
static void dump_take(struct thread *self, struct dump *dump, const struct dump_request *request) {
    CLEANUP(directory_free) struct directory directory = directory_make(0);
    bool has_ids = handle_get(request->ids) != NULL;
    dump->count = has_ids ? array_length(handle_get(request->ids)) : (int32_t)directory.entries.count;
    dump->reports = memory_allocate_zeroed(dump->count * sizeof(struct thread_report));
    dump->thread_count = threads_count();
    dump->synchronizers = memory_allocate_zeroed(dump->thread_count * sizeof(struct synchronizers));
    monitors_identify_owners();
    for (int32_t i = 0; i < dump->count; i++) {
        struct thread *thread =
            has_ids ? directory_find(&directory, longs_of(request->ids)[i]) : directory.entries.items[i].thread;
        if (!thread)
            continue;
        thread_snapshot_take(self, &dump->reports[i].snapshot, thread, request->max_depth, request->with_monitors);
        dump->reports[i].blocker_owner = handle_new(self, thread_blocker_owner(thread));
        dump->reports[i].list_index = thread->list_index;
    }
    if (request->with_synchronizers && known_classes[KNOWN_SYNCHRONIZER])
        heap_visit_reachable(note_if_synchronizer, dump);
}

/* The arrays that ThreadInfo's constructor takes. */
struct info_arrays {
    struct handle trace;
    struct handle monitors;
    struct handle depths;
    struct handle synchronizers;
};

MAY_THROW static bool keep(struct thread *self, struct handle *handle, struct object *object) {
    *handle = handle_new(self, object);
    return object != NULL;
}

MAY_THROW static bool make_arrays(struct thread *self, struct info_arrays *arrays,
                                  const struct thread_snapshot *snapshot, const struct synchronizers *synchronizers) {
    int32_t count = (int32_t)snapshot->monitors.count;
    if (!keep(self, &arrays->trace, stack_trace_to_array(self, &snapshot->trace)) ||
        !keep(self, &arrays->monitors, library_array_new(self, KNOWN_OBJECT, count)) ||
        !keep(self, &arrays->depths, array_new(self, primitive_array_class(TYPE_INT), count)) ||
        !keep(self, &arrays->synchronizers, library_array_new(self, KNOWN_OBJECT, (int32_t)synchronizers->held.count)))
        return false;
    for (int32_t i = 0; i < count; i++) {
        array_store(self, handle_get(arrays->monitors), i, handle_get(snapshot->monitors.items[i].object));
        ((int32_t *)array_elements(handle_get(arrays->depths)))[i] = snapshot->monitors.items[i].depth;
    }
    for (size_t i = 0; i < synchronizers->held.count; i++)
        array_store(self, handle_get(arrays->synchronizers), (int32_t)i, handle_get(synchronizers->held.items[i]));
    return true;
}

static int64_t delay_millis(struct thread_delays delays) {
    return thread_delays_are_timed ? delays.nanos / NANOS_PER_MILLI : -1;
}

MAY_THROW static struct object *info_new(struct thread *self, const struct dump *dump,
                                         const struct thread_report *report) {
    HANDLE_SCOPE(self);
    const struct thread_snapshot *snapshot = &report->snapshot;
    struct info_arrays arrays;
    struct handle info;
    if (!make_arrays(self, &arrays, snapshot, &dump->synchronizers[report->list_index]) ||
        !keep(self, &info, library_object_new(self, KNOWN_THREAD_INFO)))
        return NULL;
    const union value arguments[] = {
        {.object = handle_get(info)},
        {.object = handle_get(snapshot->thread)},
        {.i = (int32_t)snapshot->status | (snapshot->is_in_native ? STATE_BIT_IN_NATIVE : 0)},
        {.object = handle_get(snapshot->blocker)},
        {.object = handle_get(report->blocker_owner)},
        {.j = snapshot->blocked.count},
        {.j = delay_millis(snapshot->blocked)},
        {.j = snapshot->waited.count},
        {.j = delay_millis(snapshot->waited)},
        {.object = handle_get(arrays.trace)},
        {.object = handle_get(arrays.monitors)},
        {.object = handle_get(arrays.depths)},
        {.object = handle_get(arrays.synchronizers)},
    };
    return call_method(self, known_method(METHOD_THREAD_INFO_INIT), arguments, NULL) ? handle_get(info) : NULL;
}

/* Fills `infos`, or a new array if that is null. */
MAY_THROW static struct object *dump_threads(struct thread *self, const struct dump_request *request,
                                             struct handle infos) {
    HANDLE_SCOPE(self);
    CLEANUP(dump_free) struct dump dump = {.self = self};
    safepoint_begin(self, "ThreadDump");
    dump_take(self, &dump, request);
    safepoint_end(self);
    if (!handle_get(infos) && !keep(self, &infos, library_array_new(self, KNOWN_THREAD_INFO, dump.count)))
        return NULL;
    for (int32_t i = 0; i < dump.count; i++) {
        if (handle_get(dump.reports[i].snapshot.thread) &&
            !element_store_result(self, infos, i, info_new(self, &dump, &dump.reports[i])))
            return NULL;
    }
    return handle_get(infos);
}

jint management_get_thread_info(JNIEnv *env, jlongArray ids, jint max_depth, jobjectArray infos) {
    VM_ENTRY(env);
    struct dump_request request = {.ids = jni_handle(ids), .max_depth = max_depth};
    return dump_threads(self, &request, jni_handle(infos)) ? 0 : -1;
}

jobjectArray management_dump_threads(JNIEnv *env, jlongArray ids, jboolean with_monitors, jboolean with_synchronizers,
                                     jint max_depth) {
    VM_ENTRY(env);
    struct dump_request request = {jni_handle(ids), max_depth, with_monitors, with_synchronizers};
    return jni_local(self, dump_threads(self, &request, NULL_HANDLE));
}
