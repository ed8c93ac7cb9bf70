/* The management table's slots for the -XX flags, which HotSpotDiagnosticMXBean shows. */
#pragma once
#include "merapi/base/support.h"
#include <jni.h>

struct management_flag;

jobjectArray management_get_flag_names(JNIEnv *env); /* 19 */
/* 20: describes the named flags, or all if `names` is null, and returns how many of them exist. */
jint management_get_flags(JNIEnv *env, jobjectArray names, struct management_flag *descriptions, jint capacity);
void management_set_flag(JNIEnv *env, jstring name, jvalue value); /* 32 */
