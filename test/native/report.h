/* How the native tests print what they see. The same binaries run on Merapi and on a stock JDK. */
#pragma once
#include <jni.h>
#include <stdarg.h>
#include <stdio.h>

#define UNUSED __attribute__((__unused__))
/* JNI(FindClass, "a/B"), with `env` in scope. */
#define JNI(function, ...) ((*env)->function(env __VA_OPT__(, ) __VA_ARGS__))

/* One line, flushed so that it keeps its place among those that Java prints. */
__attribute__((__format__(__printf__, 1, 2))) static inline void report(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    printf("\n");
    (void)fflush(stdout);
}

/* Prints String.valueOf(object). */
static inline void report_object(JNIEnv *env, const char *label, jobject object) {
    jclass string = JNI(FindClass, "java/lang/String");
    jmethodID value_of = JNI(GetStaticMethodID, string, "valueOf", "(Ljava/lang/Object;)Ljava/lang/String;");
    jstring text = JNI(CallStaticObjectMethod, string, value_of, object);
    const char *bytes = JNI(GetStringUTFChars, text, NULL);
    report("%s: %s", label, bytes);
    JNI(ReleaseStringUTFChars, text, bytes);
    JNI(DeleteLocalRef, text);
    JNI(DeleteLocalRef, string);
}

/* Prints the pending exception, or null, and clears it. */
static inline void report_exception(JNIEnv *env, const char *label) {
    jthrowable exception = JNI(ExceptionOccurred);
    JNI(ExceptionClear);
    report_object(env, label, exception);
}

/* The same without the message, where that is the VM's own choice. */
static inline void report_exception_class(JNIEnv *env, const char *label) {
    jthrowable exception = JNI(ExceptionOccurred);
    JNI(ExceptionClear);
    report_object(env, label, exception ? JNI(GetObjectClass, exception) : NULL);
}

static inline void collect_garbage(JNIEnv *env) {
    jclass system = JNI(FindClass, "java/lang/System");
    JNI(CallStaticVoidMethod, system, JNI(GetStaticMethodID, system, "gc", "()V"));
    JNI(DeleteLocalRef, system);
}

#define FOR_EACH_PRIMITIVE(X) /* as in function names, C type, member of jvalue, descriptor, a value near an edge */ \
    X(Boolean, jboolean, z, "Z", JNI_TRUE)                                                                           \
    X(Byte, jbyte, b, "B", -128)                                                                                     \
    X(Char, jchar, c, "C", 0xfffe)                                                                                   \
    X(Short, jshort, s, "S", -32767)                                                                                 \
    X(Int, jint, i, "I", -2147483647)                                                                                \
    X(Long, jlong, j, "J", -0x123456789abcdL)                                                                        \
    X(Float, jfloat, f, "F", -1.5F)                                                                                  \
    X(Double, jdouble, d, "D", 2.5e15)
