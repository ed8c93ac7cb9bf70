/* The management table's slots for GC notifications and the pools' thresholds. All are called in THREAD_NATIVE, by the
 * JNI convention; the numbers are those of the slots. */
#pragma once
#include <jni.h>

void management_set_pool_sensor(JNIEnv *env, jobject pool, jint type, jobject sensor);  /* 23 */
jlong management_set_pool_threshold(JNIEnv *env, jobject pool, jint type, jlong bytes); /* 24 */
void management_set_gc_notification(JNIEnv *env, jobject collector, jboolean is_on);    /* 35 */
