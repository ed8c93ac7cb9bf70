/* The management table's slots for memory pools, memory managers and collectors. All are called in THREAD_NATIVE,
 * by the JNI convention; the numbers are those of the slots. */
#pragma once
#include "merapi/gc/statistics.h"
#include <jni.h>

struct management_gc_attribute;
struct management_gc_statistics;

jobjectArray management_get_memory_pools(JNIEnv *env, jobject manager);   /* 5 */
jobjectArray management_get_memory_managers(JNIEnv *env, jobject pool);   /* 6 */
jobject management_get_memory_pool_usage(JNIEnv *env, jobject pool);      /* 7 */
jobject management_get_peak_memory_pool_usage(JNIEnv *env, jobject pool); /* 8 */
jobject management_get_memory_usage(JNIEnv *env, jboolean is_heap);       /* 12 */
jobject management_get_pool_collection_usage(JNIEnv *env, jobject pool);  /* 25 */
jint management_get_gc_attribute_info(JNIEnv *env, jobject manager,       /* 26 */
                                      struct management_gc_attribute *attributes, jint count);
void management_get_last_gc_statistics(JNIEnv *env, jobject manager, /* 27 */
                                       struct management_gc_statistics *statistics);

/* Parts of slots that serve other topics too. */
jlong management_collector_millis(JNIEnv *env, jobject manager);          /* Long attribute 9. */
jlong management_collector_count(JNIEnv *env, jobject manager);           /* Long attribute 10. */
jlong management_collector_attribute_count(JNIEnv *env, jobject manager); /* Long attribute 401. */
jboolean management_reset_pool_peak(JNIEnv *env, jobject pool);           /* ResetStatistic 805. */

/* For the notifications. The first two give -1, with an exception pending, for a bean of another kind. */
int management_pool_index(JNIEnv *env, jobject pool);
int management_collector_index(JNIEnv *env, jobject collector);
jobject management_collector_bean(JNIEnv *env, enum pause_kind kind);
jobject management_usage_object(JNIEnv *env, struct memory_usage usage);
bool management_fill_usages(JNIEnv *env, jobjectArray array,
                            const struct memory_usage *usages); /* One for each pool. */
