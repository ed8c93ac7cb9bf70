/* The management table's slots for threads. All are called in THREAD_NATIVE, by the JNI convention; the numbers are
 * those of the slots. A thread id of 0 is the caller, and a thread that is not alive gives null or -1. */
#pragma once
#include "merapi/base/support.h"
#include <jni.h>

jint management_get_thread_info(JNIEnv *env, jlongArray ids, jint max_depth, jobjectArray infos);             /* 4 */
jlong management_get_total_allocated_bytes(JNIEnv *env);                                                      /* 9 */
jlong management_get_allocated_bytes(JNIEnv *env, jlong id);                                                  /* 10 */
void management_get_many_allocated_bytes(JNIEnv *env, jlongArray ids, jlongArray sizes);                      /* 11 */
jobjectArray management_find_monitor_deadlocks(JNIEnv *env);                                                  /* 17 */
jlong management_get_total_cpu_time(JNIEnv *env, jlong id);                                                   /* 18 */
jlong management_get_cpu_time(JNIEnv *env, jlong id, jboolean with_system_time);                              /* 28 */
void management_get_many_cpu_times(JNIEnv *env, jlongArray ids, jlongArray times, jboolean with_system_time); /* 29 */
jobjectArray management_find_deadlocks(JNIEnv *env, jboolean monitors_only);                                  /* 31 */
jobjectArray management_dump_threads(JNIEnv *env, jlongArray ids, jboolean with_monitors,                     /* 34 */
                                     jboolean with_synchronizers, jint max_depth);

void management_reset_delay_times(JNIEnv *env); /* ResetStatistic 803. */
