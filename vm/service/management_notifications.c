/* Listeners are Java code, which cannot run in a pause, so one thread takes the collector's reports and calls them. It
 * starts with the first listener or threshold. It also compares the pools with their usage thresholds: as each report
 * has them, and a few times a second in between, so that allocation pays nothing for thresholds. */
#include "vm/service/management_notifications.h"

#include "merapi/base/os.h"
#include "merapi/runtime/java_thread.h"
#include "vm/jdk/entry.h"
#include "vm/service/management_memory.h"

#define USAGE_TYPE "Ljava/lang/management/MemoryUsage;"
#define BUILDER_TYPE "Lcom/sun/management/internal/GcInfoBuilder;"
#define STRING_TYPE "Ljava/lang/String;"
#define SAMPLING_NANOS (50 * NANOS_PER_MILLI)

enum threshold_type { USAGE_HIGH = 901, USAGE_LOW, COLLECTION_HIGH, COLLECTION_LOW };
enum { LOCAL_CAPACITY = 32 };

/* It goes on at `high` bytes, unless that is 0, and off again below `low`. */
struct sensor {
    _Atomic(jobject) object;
    _Atomic int64_t high;
    _Atomic int64_t low;
    bool is_on;
};

static struct sensor usage_sensors[POOL_COUNT];
static struct sensor collection_sensors[POOL_COUNT];
static _Atomic bool has_listeners[PAUSE_KIND_COUNT];
static _Atomic bool has_started;

/* NULL if an exception is pending, before or after. */
static jmethodID method_of(JNIEnv *env, jobject object, const char *name, const char *descriptor) {
    if ((*env)->ExceptionCheck(env))
        return NULL;
    return (*env)->GetMethodID(env, (*env)->GetObjectClass(env, object), name, descriptor);
}

static jobject new_object(JNIEnv *env, const char *class_name, const char *descriptor, const jvalue *arguments) {
    jclass class = (*env)->FindClass(env, class_name);
    jmethodID constructor = class ? (*env)->GetMethodID(env, class, "<init>", descriptor) : NULL;
    return constructor ? (*env)->NewObjectA(env, class, constructor, arguments) : NULL;
}

static jobjectArray new_array(JNIEnv *env, const char *class_name, jsize length, jobject element) {
    jclass class = (*env)->FindClass(env, class_name);
    return class ? (*env)->NewObjectArray(env, length, class, element) : NULL;
}

static jobjectArray new_usages(JNIEnv *env, const struct memory_usage *usages) {
    jobjectArray array = new_array(env, "java/lang/management/MemoryUsage", POOL_COUNT, NULL);
    return array && management_fill_usages(env, array, usages) ? array : NULL;
}

static jobject new_gc_info(JNIEnv *env, jobject bean, const struct collection_report *report) {
    const struct pause_record *record = &report->record;
    jmethodID get_builder = method_of(env, bean, "getGcInfoBuilder", "()" BUILDER_TYPE);
    jobject builder = get_builder ? (*env)->CallObjectMethod(env, bean, get_builder) : NULL;
    jobject before = builder ? new_usages(env, record->before) : NULL;
    jobject after = before ? new_usages(env, record->after) : NULL;
    const jvalue worker_count = {.i = (jint)statistics_worker_count()};
    jobject workers = after ? new_object(env, "java/lang/Integer", "(I)V", &worker_count) : NULL;
    jobject attributes = workers ? new_array(env, "java/lang/Object", 1, workers) : NULL;
    if (!attributes)
        return NULL;
    const jvalue arguments[] = {{.l = builder},
                                {.j = report->number},
                                {.j = record->start_nanos / NANOS_PER_MILLI},
                                {.j = record->end_nanos / NANOS_PER_MILLI},
                                {.l = before},
                                {.l = after},
                                {.l = attributes}};
    return new_object(env, "com/sun/management/GcInfo",
                      "(" BUILDER_TYPE "JJJ[" USAGE_TYPE "[" USAGE_TYPE "[Ljava/lang/Object;)V", arguments);
}

static void notify_listeners(JNIEnv *env, const struct collection_report *report) {
    static const char *const actions[PAUSE_KIND_COUNT] = {"end of minor GC", "end of major GC",
                                                          "end of concurrent GC pause"};
    jobject bean = management_collector_bean(env, report->kind);
    jobject info = new_gc_info(env, bean, report);
    jstring name = info ? (*env)->NewStringUTF(env, statistics_pause_name(report->kind)) : NULL;
    jstring action = name ? (*env)->NewStringUTF(env, actions[report->kind]) : NULL;
    jstring cause = action ? (*env)->NewStringUTF(env, report->cause) : NULL;
    jmethodID send = method_of(env, bean, "createGCNotification",
                               "(J" STRING_TYPE STRING_TYPE STRING_TYPE "Lcom/sun/management/GcInfo;)V");
    jlong timestamp = os_wall_millis() - (os_uptime_nanos() - report->record.end_nanos) / NANOS_PER_MILLI;
    if (send)
        (*env)->CallVoidMethod(env, bean, send, timestamp, name, action, cause, info);
    (*env)->ExceptionClear(env); /* A full heap or a faulty listener costs one notification, and not the thread. */
}

/* If the heap is too full for the call, the sensor stays off, and the next look tries again. */
static void trigger(JNIEnv *env, struct sensor *sensor, struct memory_usage usage) {
    jobject argument = management_usage_object(env, usage);
    jmethodID method = method_of(env, sensor->object, "trigger", "(I" USAGE_TYPE ")V");
    if (!method)
        return;
    sensor->is_on = true;
    (*env)->CallVoidMethod(env, sensor->object, method, 1, argument);
}

static void clear(JNIEnv *env, struct sensor *sensor) {
    jmethodID method = method_of(env, sensor->object, "clear", "(I)V");
    if (!method)
        return;
    sensor->is_on = false;
    (*env)->CallVoidMethod(env, sensor->object, method, 0);
}

/* A usage threshold is reported when it is crossed; a collection threshold repeats for as long as it is exceeded. */
static void check(JNIEnv *env, struct sensor *sensor, struct memory_usage usage, bool repeats) {
    int64_t high = sensor->high;
    if (!sensor->object)
        return;
    if (high > 0 && usage.used >= high && (repeats || !sensor->is_on))
        trigger(env, sensor, usage);
    else if (sensor->is_on && (high == 0 || usage.used < sensor->low))
        clear(env, sensor);
    (*env)->ExceptionClear(env);
}

static void check_usages(JNIEnv *env, const struct memory_usage *usages) {
    for (enum memory_pool pool = 0; pool < POOL_COUNT; pool++)
        check(env, &usage_sensors[pool], usages[pool], false);
}

static void deliver(JNIEnv *env, const struct collection_report *report) {
    const struct pause_record *record = &report->record;
    if (!record->is_cycle) /* Whose start is older than the pauses that were reported since. */
        check_usages(env, record->before);
    check_usages(env, record->after);
    for (enum memory_pool pool = 0; pool < POOL_COUNT; pool++) {
        if (statistics_record_collects(report->kind, record, pool))
            check(env, &collection_sensors[pool], record->after[pool], true);
    }
    if (has_listeners[report->kind])
        notify_listeners(env, report);
}

/* If there is no report, measures the pools instead. No pause can come between the two, so they are seen in order. */
static bool take_report(JNIEnv *env, struct collection_report *report, struct memory_usage *present) {
    VM_ENTRY(env);
    if (statistics_take_report(report))
        return true;
    statistics_measure_pools(present);
    return false;
}

static bool has_usage_threshold(void) {
    for (enum memory_pool pool = 0; pool < POOL_COUNT; pool++) {
        if (usage_sensors[pool].high > 0)
            return true;
    }
    return false;
}

static noreturn void run(struct thread *self) {
    JNIEnv *env = (JNIEnv *)self;
    thread_become_safe(self, THREAD_NATIVE);
    for (;;) {
        struct collection_report report;
        struct memory_usage present[POOL_COUNT];
        GUARANTEE((*env)->PushLocalFrame(env, LOCAL_CAPACITY) == JNI_OK, "the thread holds no other references");
        if (take_report(env, &report, present)) {
            deliver(env, &report);
        } else {
            check_usages(env, present);
            event_wait(&statistics_report_event, has_usage_threshold() ? deadline_after(SAMPLING_NANOS) : NO_DEADLINE);
        }
        (*env)->PopLocalFrame(env, NULL);
    }
}

/* Throws if the thread cannot start. */
static void wake_thread(JNIEnv *env) {
    VM_ENTRY(env);
    if (!atomic_exchange(&has_started, true))
        has_started = java_thread_start_service(self, "Notification Thread", run);
    if (!self->pending_exception)
        statistics_start_reports();
    event_signal(&statistics_report_event);
}

/* NULL, with an exception pending, for a bean that is no pool. */
static struct sensor *sensor_of(JNIEnv *env, jobject pool, enum threshold_type type) {
    int index = management_pool_index(env, pool);
    if (index < 0)
        return NULL;
    return type < COLLECTION_HIGH ? &usage_sensors[index] : &collection_sensors[index];
}

void management_set_pool_sensor(JNIEnv *env, jobject pool, jint type, jobject object) {
    struct sensor *sensor = sensor_of(env, pool, type);
    if (sensor)
        sensor->object = (*env)->NewGlobalRef(env, object);
}

/* Returns the value that it replaced. */
jlong management_set_pool_threshold(JNIEnv *env, jobject pool, jint type, jlong bytes) {
    struct sensor *sensor = sensor_of(env, pool, type);
    if (!sensor)
        return -1;
    jlong previous =
        atomic_exchange(type == USAGE_HIGH || type == COLLECTION_HIGH ? &sensor->high : &sensor->low, bytes);
    wake_thread(env);
    return previous;
}

void management_set_gc_notification(JNIEnv *env, jobject collector, jboolean is_on) {
    int kind = management_collector_index(env, collector);
    if (kind < 0)
        return;
    has_listeners[kind] = is_on;
    wake_thread(env);
}
