/* What java.lang.Runtime and RMI ask of the heap. These calls come without a JNIEnv. */
#include "merapi/gc/statistics.h"
#include "vm/jdk/entry.h"

static struct memory_usage heap_usage(void) {
    VM_ENTRY((JNIEnv *)thread_current());
    return statistics_total_usage(true);
}

JNIEXPORT void JNICALL JVM_GC(void) {
    VM_ENTRY((JNIEnv *)thread_current());
    heap_collect_explicitly(self);
}

JNIEXPORT jlong JNICALL JVM_TotalMemory(void) {
    return heap_usage().committed;
}

JNIEXPORT jlong JNICALL JVM_FreeMemory(void) {
    struct memory_usage usage = heap_usage();
    return usage.committed - usage.used;
}

JNIEXPORT jlong JNICALL JVM_MaxMemory(void) {
    return (jlong)heap_maximum();
}

JNIEXPORT jlong JNICALL JVM_MaxObjectInspectionAge(void) {
    VM_ENTRY((JNIEnv *)thread_current());
    return heap_millis_since_full_collection();
}
