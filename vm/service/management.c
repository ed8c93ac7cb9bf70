/* JVM_GetManagement: the table through which the platform MXBeans ask about the VM, and its numbered attributes.
 * Where the VM keeps no such figure the answer is -1, as the interface provides. */
#include <unistd.h>

#include "merapi/base/flags.h"
#include "merapi/base/log.h"
#include "merapi/base/os.h"
#include "merapi/jit/engine.h"
#include "merapi/runtime/java_thread.h"
#include "merapi/threads/safepoint.h"
#include "merapi/threads/waiting.h"
#include "vm/jdk/entry.h"
#include "vm/service/management_flags.h"
#include "vm/service/management_memory.h"
#include "vm/service/management_notifications.h"
#include "vm/service/management_threads.h"

enum { MANAGEMENT_VERSION = 0x20040000, MANAGEMENT_SLOT_COUNT = 41 };

enum support_bit {
    SUPPORTS_COMPILATION_TIME = 1 << 1,
    SUPPORTS_CONTENTION = 1 << 2,
    SUPPORTS_OWN_CPU_TIME = 1 << 3,
    SUPPORTS_OTHERS_CPU_TIME = 1 << 4,
    SUPPORTS_MONITOR_USAGE = 1 << 5,
    SUPPORTS_SYNCHRONIZER_USAGE = 1 << 6,
    SUPPORTS_ALLOCATED_BYTES = 1 << 7,
};

enum long_attribute {
    CLASSES_LOADED = 1,
    CLASSES_UNLOADED = 2,
    THREADS_STARTED = 3,
    THREADS_LIVE = 4,
    THREADS_PEAK = 5,
    THREADS_DAEMON = 6,
    START_MILLIS = 7,
    COMPILE_MILLIS = 8,
    COLLECTOR_MILLIS = 9,
    COLLECTOR_COUNT = 10,
    UPTIME_MILLIS = 11,
    FLAGS_COUNT = 104,
    SAFEPOINT_COUNT = 105,
    SAFEPOINT_REACHING_MILLIS = 106,
    SAFEPOINT_TOTAL_MILLIS = 107,
    PROCESS_ID = 201,
    COLLECTOR_ATTRIBUTE_COUNT = 401,
};

enum bool_attribute { VERBOSE_GC = 21, VERBOSE_CLASS, TIMES_CONTENTION, SHOWS_CPU_TIME, SHOWS_ALLOCATION };
enum statistic { PEAK_THREADS = 801, CONTENTION_TIME = 803, PEAK_POOL_USAGE = 805 };

/* Both figures cost nothing until they are asked for, so the switches only tell the library whether to ask. */
static _Atomic bool shows_cpu_time = true;
static _Atomic bool shows_allocation = true;

static jint get_version(JNIEnv *env UNUSED) {
    return MANAGEMENT_VERSION;
}

static jint get_optional_support(JNIEnv *env UNUSED, uint32_t *bits) {
    *bits = SUPPORTS_COMPILATION_TIME | SUPPORTS_CONTENTION | SUPPORTS_OWN_CPU_TIME | SUPPORTS_OTHERS_CPU_TIME |
            SUPPORTS_MONITOR_USAGE | SUPPORTS_SYNCHRONIZER_USAGE | SUPPORTS_ALLOCATED_BYTES;
    return 0;
}

static struct safepoint_totals read_safepoint_totals(JNIEnv *env) {
    VM_ENTRY(env);
    return safepoint_totals(self);
}

static jlong get_long_attribute(JNIEnv *env, jobject collector, enum long_attribute attribute) {
    switch (attribute) {
    case CLASSES_LOADED:
        return (jlong)classes_loaded_count();
    case CLASSES_UNLOADED:
        return (jlong)classes_unloaded_count();
    case THREADS_STARTED:
        return java_threads_counts().started;
    case THREADS_LIVE:
        return java_threads_counts().live;
    case THREADS_PEAK:
        return java_threads_counts().peak;
    case THREADS_DAEMON:
        return java_threads_counts().daemons;
    case START_MILLIS:
        return os_wall_millis() - os_uptime_nanos() / NANOS_PER_MILLI;
    case COMPILE_MILLIS:
        return engine_compile_nanos() / NANOS_PER_MILLI;
    case COLLECTOR_MILLIS:
        return management_collector_millis(env, collector);
    case COLLECTOR_COUNT:
        return management_collector_count(env, collector);
    case UPTIME_MILLIS:
        return os_uptime_nanos() / NANOS_PER_MILLI;
    case FLAGS_COUNT:
        return FLAG_COUNT;
    case SAFEPOINT_COUNT:
        return read_safepoint_totals(env).count;
    case SAFEPOINT_REACHING_MILLIS:
        return read_safepoint_totals(env).reaching_nanos / NANOS_PER_MILLI;
    case SAFEPOINT_TOTAL_MILLIS:
        return read_safepoint_totals(env).total_nanos / NANOS_PER_MILLI;
    case PROCESS_ID:
        return getpid();
    case COLLECTOR_ATTRIBUTE_COUNT:
        return management_collector_attribute_count(env, collector);
    }
    return -1;
}

static jint get_long_attributes(JNIEnv *env, jobject collector, const enum long_attribute *attributes, jint count,
                                jlong *values) {
    jint known = 0;
    for (jint i = 0; i < count; i++) {
        values[i] = get_long_attribute(env, collector, attributes[i]);
        known += values[i] != -1;
    }
    return known;
}

static jboolean get_bool_attribute(JNIEnv *env UNUSED, enum bool_attribute attribute) {
    switch (attribute) {
    case VERBOSE_GC:
        return log_enabled(LOG_GC, LOG_LEVEL_INFO);
    case VERBOSE_CLASS:
        return log_enabled(LOG_CLASS_LOAD, LOG_LEVEL_INFO);
    case TIMES_CONTENTION:
        return thread_delays_are_timed;
    case SHOWS_CPU_TIME:
        return shows_cpu_time;
    case SHOWS_ALLOCATION:
        return shows_allocation;
    }
    fatal("management attribute %d is not implemented", attribute);
}

static void configure_log(const char *specification) {
    TEXT(error);
    if (!log_configure(specification, &error))
        fatal("%s", text_string(&error));
}

/* Returns the value that it replaced. */
static jboolean set_bool_attribute(JNIEnv *env, enum bool_attribute attribute, jboolean value) {
    jboolean previous = get_bool_attribute(env, attribute);
    switch (attribute) {
    case VERBOSE_GC:
        configure_log(value ? "gc" : "gc=off");
        break;
    case VERBOSE_CLASS:
        configure_log(value ? "class+load" : "class+load=off");
        break;
    case TIMES_CONTENTION:
        thread_delays_are_timed = value;
        break;
    case SHOWS_CPU_TIME:
        shows_cpu_time = value;
        break;
    case SHOWS_ALLOCATION:
        shows_allocation = value;
        break;
    }
    return previous;
}

static jboolean reset_statistic(JNIEnv *env, jvalue subject, enum statistic statistic) {
    switch (statistic) {
    case PEAK_THREADS:
        java_threads_reset_peak();
        return JNI_TRUE;
    case CONTENTION_TIME: /* The library asks only for all threads at once. */
        management_reset_delay_times(env);
        return JNI_TRUE;
    case PEAK_POOL_USAGE:
        return management_reset_pool_peak(env, subject.l);
    }
    return JNI_FALSE;
}

/* A monitoring client can reach these through a bean, and must not be able to stop the VM that way. */
#define FOR_EACH_UNSUPPORTED_SLOT(X) /* slot, name */ \
    X(21, GetInternalThreadTimes)                     \
    X(30, DumpHeap0)                                  \
    X(36, GetDiagnosticCommands)                      \
    X(37, GetDiagnosticCommandInfo)                   \
    X(38, GetDiagnosticCommandArgumentsInfo)          \
    X(39, ExecuteDiagnosticCommand)                   \
    X(40, SetDiagnosticFrameworkNotificationEnabled)

#define DEFINE_UNSUPPORTED_SLOT(slot, name)                                                         \
    static jlong refuse_##name(JNIEnv *env) {                                                       \
        VM_ENTRY(env);                                                                              \
        throw_new(self, KNOWN_UNSUPPORTED_OPERATION_EXCEPTION, "Merapi does not implement " #name); \
        return 0;                                                                                   \
    }
FOR_EACH_UNSUPPORTED_SLOT(DEFINE_UNSUPPORTED_SLOT)
#define AS_UNSUPPORTED_SLOT(slot, name) [slot] = (void *)refuse_##name,

static void *const management_table[MANAGEMENT_SLOT_COUNT] = {[2] = (void *)get_version,
                                                              [3] = (void *)get_optional_support,
                                                              [4] = (void *)management_get_thread_info,
                                                              [5] = (void *)management_get_memory_pools,
                                                              [6] = (void *)management_get_memory_managers,
                                                              [7] = (void *)management_get_memory_pool_usage,
                                                              [8] = (void *)management_get_peak_memory_pool_usage,
                                                              [9] = (void *)management_get_total_allocated_bytes,
                                                              [10] = (void *)management_get_allocated_bytes,
                                                              [11] = (void *)management_get_many_allocated_bytes,
                                                              [12] = (void *)management_get_memory_usage,
                                                              [13] = (void *)get_long_attribute,
                                                              [14] = (void *)get_bool_attribute,
                                                              [15] = (void *)set_bool_attribute,
                                                              [16] = (void *)get_long_attributes,
                                                              [17] = (void *)management_find_monitor_deadlocks,
                                                              [18] = (void *)management_get_total_cpu_time,
                                                              [19] = (void *)management_get_flag_names,
                                                              [20] = (void *)management_get_flags,
                                                              [22] = (void *)reset_statistic,
                                                              [23] = (void *)management_set_pool_sensor,
                                                              [24] = (void *)management_set_pool_threshold,
                                                              [25] = (void *)management_get_pool_collection_usage,
                                                              [26] = (void *)management_get_gc_attribute_info,
                                                              [27] = (void *)management_get_last_gc_statistics,
                                                              [28] = (void *)management_get_cpu_time,
                                                              [29] = (void *)management_get_many_cpu_times,
                                                              [31] = (void *)management_find_deadlocks,
                                                              [32] = (void *)management_set_flag,
                                                              [34] = (void *)management_dump_threads,
                                                              [35] = (void *)management_set_gc_notification,
                                                              FOR_EACH_UNSUPPORTED_SLOT(AS_UNSUPPORTED_SLOT)};

JNIEXPORT const void *JVM_GetManagement(jint version) {
    return version == MANAGEMENT_VERSION ? management_table : NULL;
}
