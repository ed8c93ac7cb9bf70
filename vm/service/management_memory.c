/* The memory beans. Each is made on first use, by the library's own factory methods, and then kept: the library
 * passes it back to name the pool or the manager. All work on objects goes through JNI. */
#include "vm/service/management_memory.h"

#include "merapi/base/os.h"
#include "vm/jdk/entry.h"

#define HELPER_CLASS "sun/management/ManagementFactoryHelper"
#define COLLECTOR_CLASS "com/sun/management/internal/GarbageCollectorExtImpl"
#define POOL_TYPE "java/lang/management/MemoryPoolMXBean"
#define MANAGER_TYPE "java/lang/management/MemoryManagerMXBean"
#define STRING_TYPE "Ljava/lang/String;"

/* The managers are the kinds of pause, then these. */
enum { MANAGER_METASPACE = PAUSE_KIND_COUNT, MANAGER_CODE_CACHE, MANAGER_COUNT };
enum { NO_THRESHOLD = -1, NOT_FOUND = -1, COLLECTOR_ATTRIBUTE_COUNT = 1 };

/* Both are laid out as the management library expects. */
struct management_gc_attribute {
    const char *name;
    char type;
    const char *description;
};

struct management_gc_statistics {
    jlong number; /* 0 if there has been no collection. */
    jlong start_millis;
    jlong end_millis;
    jobjectArray usage_before;
    jobjectArray usage_after;
    jint attribute_capacity;
    jvalue *attributes;
    jint attribute_count;
};

/* Pools, or managers. */
struct bean_family {
    const char *type;
    const char *noun;
    int count;
    jobject (*create)(JNIEnv *env, int index);
    _Atomic(jobject) *beans;
};

static jobject call_factory(JNIEnv *env, jclass class, const char *name, const char *descriptor, const char *bean_name,
                            jvalue *arguments) {
    jmethodID factory = class ? (*env)->GetStaticMethodID(env, class, name, descriptor) : NULL;
    arguments[0].l = factory ? (*env)->NewStringUTF(env, bean_name) : NULL;
    return arguments[0].l ? (*env)->CallStaticObjectMethodA(env, class, factory, arguments) : NULL;
}

/* A young pool is meant to fill up, so it has no usage threshold. A threshold of 0 is one that is not set yet. */
static jobject create_pool(JNIEnv *env, int pool) {
    bool is_heap = pool < HEAP_POOL_COUNT;
    jlong usage_threshold = pool < POOL_OLD ? NO_THRESHOLD : 0;
    jvalue arguments[] = {{.l = NULL}, {.z = is_heap}, {.j = usage_threshold}, {.j = is_heap ? 0 : NO_THRESHOLD}};
    return call_factory(env, (*env)->FindClass(env, HELPER_CLASS), "createMemoryPool",
                        "(" STRING_TYPE "ZJJ)L" POOL_TYPE ";", statistics_pool_name(pool), arguments);
}

static jobject create_manager(JNIEnv *env, int manager) {
    jvalue arguments[] = {{.l = NULL}, {.l = NULL}};
    if (manager >= PAUSE_KIND_COUNT)
        return call_factory(env, (*env)->FindClass(env, HELPER_CLASS), "createMemoryManager",
                            "(" STRING_TYPE ")L" MANAGER_TYPE ";",
                            manager == MANAGER_METASPACE ? "Metaspace Manager" : "CodeCacheManager", arguments);
    jclass class = (*env)->FindClass(env, COLLECTOR_CLASS);
    if (!class) { /* The program runs without the jdk.management module. */
        (*env)->ExceptionClear(env);
        class = (*env)->FindClass(env, HELPER_CLASS);
    }
    return call_factory(env, class, "createGarbageCollector",
                        "(" STRING_TYPE STRING_TYPE ")Ljava/lang/management/GarbageCollectorMXBean;",
                        statistics_pause_name(manager), arguments);
}

static _Atomic(jobject) pool_beans[POOL_COUNT];
static _Atomic(jobject) manager_beans[MANAGER_COUNT];
static const struct bean_family pools = {POOL_TYPE, "memory pool", POOL_COUNT, create_pool, pool_beans};
static const struct bean_family managers = {MANAGER_TYPE, "memory manager", MANAGER_COUNT, create_manager,
                                            manager_beans};

static jobject bean_of(JNIEnv *env, const struct bean_family *family, int index) {
    jobject winner = family->beans[index];
    if (winner)
        return winner;
    jobject local = family->create(env, index);
    jobject bean = local ? (*env)->NewGlobalRef(env, local) : NULL;
    if (!bean || atomic_compare_exchange_strong(&family->beans[index], &winner, bean))
        return bean;
    (*env)->DeleteGlobalRef(env, bean);
    return winner;
}

/* Looks among the first `count`, and throws if the bean is not there. */
static int index_of(JNIEnv *env, const struct bean_family *family, int count, jobject bean) {
    VM_ENTRY(env);
    for (int index = 0; index < count; index++) {
        if (family->beans[index] && jni_object(family->beans[index]) == jni_object(bean))
            return index;
    }
    throw_new(self, KNOWN_ILLEGAL_ARGUMENT_EXCEPTION, "Not a %s of this VM", family->noun);
    return NOT_FOUND;
}

int management_pool_index(JNIEnv *env, jobject pool) {
    return index_of(env, &pools, POOL_COUNT, pool);
}

int management_collector_index(JNIEnv *env, jobject collector) {
    return index_of(env, &managers, PAUSE_KIND_COUNT, collector);
}

jobject management_collector_bean(JNIEnv *env, enum pause_kind kind) {
    return bean_of(env, &managers, kind);
}

/* `members` has a bit for each bean. */
static jobjectArray array_of_beans(JNIEnv *env, const struct bean_family *family, uint32_t members) {
    jclass type = (*env)->FindClass(env, family->type);
    jobjectArray array = type ? (*env)->NewObjectArray(env, __builtin_popcount(members), type, NULL) : NULL;
    for (jsize length = 0; array && members; members &= members - 1) {
        jobject bean = bean_of(env, family, __builtin_ctz(members));
        if (!bean)
            return NULL;
        (*env)->SetObjectArrayElement(env, array, length++, bean);
    }
    return array;
}

static bool manages(int manager, enum memory_pool pool) {
    if (manager < PAUSE_KIND_COUNT)
        return statistics_pause_collects(manager, pool);
    return pool == (manager == MANAGER_METASPACE ? POOL_METASPACE : POOL_CODE_CACHE);
}

/* The beans of a family that go with one bean of the other, or all of them if that is null. */
static jobjectArray related_beans(JNIEnv *env, const struct bean_family *family, jobject bean) {
    const struct bean_family *other = family == &pools ? &managers : &pools;
    int given = bean ? index_of(env, other, other->count, bean) : 0;
    if (given == NOT_FOUND)
        return NULL;
    uint32_t members = 0;
    for (int index = 0; index < family->count; index++) {
        if (family == &managers && index < PAUSE_KIND_COUNT && !statistics_pause_name(index))
            continue;
        if (!bean || (family == &pools ? manages(given, index) : manages(index, given)))
            members |= 1U << index;
    }
    return array_of_beans(env, family, members);
}

jobjectArray management_get_memory_pools(JNIEnv *env, jobject manager) {
    return related_beans(env, &pools, manager);
}

jobjectArray management_get_memory_managers(JNIEnv *env, jobject pool) {
    return related_beans(env, &managers, pool);
}

jobject management_usage_object(JNIEnv *env, struct memory_usage usage) {
    jclass class = (*env)->FindClass(env, "java/lang/management/MemoryUsage");
    jmethodID constructor = class ? (*env)->GetMethodID(env, class, "<init>", "(JJJJ)V") : NULL;
    if (!constructor)
        return NULL;
    return (*env)->NewObject(env, class, constructor, usage.initial, usage.used, usage.committed, usage.maximum);
}

static struct memory_usage measure_pool(JNIEnv *env, struct memory_usage (*measure)(enum memory_pool pool), int pool) {
    VM_ENTRY(env);
    return measure(pool);
}

static jobject pool_usage_object(JNIEnv *env, struct memory_usage (*measure)(enum memory_pool pool), jobject bean) {
    int pool = management_pool_index(env, bean);
    if (pool == NOT_FOUND || (measure == statistics_pool_after_collection && pool >= HEAP_POOL_COUNT))
        return NULL;
    return management_usage_object(env, measure_pool(env, measure, pool));
}

jobject management_get_memory_pool_usage(JNIEnv *env, jobject pool) {
    return pool_usage_object(env, statistics_pool_usage, pool);
}

jobject management_get_peak_memory_pool_usage(JNIEnv *env, jobject pool) {
    return pool_usage_object(env, statistics_pool_peak, pool);
}

jobject management_get_pool_collection_usage(JNIEnv *env, jobject pool) {
    return pool_usage_object(env, statistics_pool_after_collection, pool);
}

static struct memory_usage measure_total(JNIEnv *env, bool is_heap) {
    VM_ENTRY(env);
    return statistics_total_usage(is_heap);
}

jobject management_get_memory_usage(JNIEnv *env, jboolean is_heap) {
    return management_usage_object(env, measure_total(env, is_heap));
}

jboolean management_reset_pool_peak(JNIEnv *env, jobject pool) {
    int index = management_pool_index(env, pool);
    if (index == NOT_FOUND)
        return JNI_FALSE;
    VM_ENTRY(env);
    statistics_reset_pool_peak(index);
    return JNI_TRUE;
}

/* All zero, with an exception pending, for a bean that is no collector. */
static struct pause_statistics pauses_of(JNIEnv *env, jobject manager) {
    int kind = management_collector_index(env, manager);
    VM_ENTRY(env);
    return kind == NOT_FOUND ? (struct pause_statistics){0} : statistics_of_pauses(kind);
}

jlong management_collector_millis(JNIEnv *env, jobject manager) {
    return pauses_of(env, manager).total_nanos / NANOS_PER_MILLI;
}

jlong management_collector_count(JNIEnv *env, jobject manager) {
    return pauses_of(env, manager).count;
}

jlong management_collector_attribute_count(JNIEnv *env, jobject manager) {
    return management_collector_index(env, manager) == NOT_FOUND ? 0 : COLLECTOR_ATTRIBUTE_COUNT;
}

jint management_get_gc_attribute_info(JNIEnv *env, jobject manager, struct management_gc_attribute *attributes,
                                      jint count) {
    if (count < COLLECTOR_ATTRIBUTE_COUNT || management_collector_attribute_count(env, manager) == 0)
        return 0;
    attributes[0] = (struct management_gc_attribute){"GcThreadCount", 'I', "Number of GC threads"};
    return COLLECTOR_ATTRIBUTE_COUNT;
}

bool management_fill_usages(JNIEnv *env, jobjectArray array, const struct memory_usage *usages) {
    for (int pool = 0; pool < POOL_COUNT && !(*env)->ExceptionCheck(env); pool++) {
        jobject usage = management_usage_object(env, usages[pool]);
        if (usage)
            (*env)->SetObjectArrayElement(env, array, pool, usage);
    }
    return !(*env)->ExceptionCheck(env);
}

void management_get_last_gc_statistics(JNIEnv *env, jobject manager, struct management_gc_statistics *statistics) {
    struct pause_statistics pauses = pauses_of(env, manager);
    statistics->number = 0;
    if (pauses.count == 0 || !management_fill_usages(env, statistics->usage_before, pauses.last.before) ||
        !management_fill_usages(env, statistics->usage_after, pauses.last.after))
        return;
    statistics->number = pauses.count;
    statistics->start_millis = pauses.last.start_nanos / NANOS_PER_MILLI;
    statistics->end_millis = pauses.last.end_nanos / NANOS_PER_MILLI;
    statistics->attribute_count = COLLECTOR_ATTRIBUTE_COUNT;
    if (statistics->attribute_capacity >= COLLECTOR_ATTRIBUTE_COUNT)
        statistics->attributes[0].i = (jint)statistics_worker_count();
}
