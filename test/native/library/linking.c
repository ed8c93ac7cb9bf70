/* The natives of JniLinking: names, registration, arguments, exceptions, monitors and attached threads. */
#include <pthread.h>

#include "test/native/report.h"

static JavaVM *java_vm;

JNIEXPORT jint JNI_OnLoad(JavaVM *vm, void *reserved UNUSED) {
    JNIEnv *env = NULL;
    java_vm = vm;
    (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8);
    report("JNI_OnLoad sees application classes: %d", JNI(FindClass, "JniLinking") != NULL);
    JNI(ExceptionClear);
    return JNI_VERSION_21;
}

JNIEXPORT jint Java_JniLinking_overloaded__I(JNIEnv *env UNUSED, jclass test UNUSED, jint value) {
    return value + 1;
}

JNIEXPORT jint Java_JniLinking_overloaded___3_3ILjava_lang_String_2(JNIEnv *env, jclass test UNUSED, jarray array,
                                                                    jstring string) {
    return JNI(GetArrayLength, array) + JNI(GetStringLength, string);
}

JNIEXPORT jint Java_JniLinking_00024Inner_odd_1name_000e9(JNIEnv *env UNUSED, jobject self UNUSED) {
    return 7;
}

/* More of each kind than there are registers for. */
JNIEXPORT jdouble Java_JniLinking_many(JNIEnv *env, jclass test UNUSED, jboolean z, jbyte b, jchar c, jshort s, jint i,
                                       jlong j, jfloat f1, jdouble d1, jfloat f2, jdouble d2, jfloat f3, jdouble d3,
                                       jfloat f4, jdouble d4, jfloat f5, jdouble d5, jobject none, jobject some) {
    report("%d %d %d %d %d %ld, %.1f %.1f %.1f %.1f %.1f, %.1f %.1f %.1f %.1f %.1f, %d", z, b, c, s, i, j, (double)f1,
           (double)f2, (double)f3, (double)f4, (double)f5, d1, d2, d3, d4, d5, none == NULL);
    collect_garbage(env);
    report_object(env, "last argument", some);
    return d5;
}

/* Only the low bits of a narrow result mean anything. */
static jlong return_wide(JNIEnv *env UNUSED, jclass test UNUSED) {
    return 0x123456789abcde80;
}

static jlong return_zero(JNIEnv *env UNUSED, jclass test UNUSED) {
    return 0x100;
}

JNIEXPORT jint Java_JniLinking_bind(JNIEnv *env, jclass test UNUSED, jclass class, jstring name, jstring descriptor,
                                    jboolean is_wide) {
    JNINativeMethod method = {(char *)JNI(GetStringUTFChars, name, NULL),
                              (char *)JNI(GetStringUTFChars, descriptor, NULL),
                              is_wide ? (void *)return_wide : (void *)return_zero};
    jint status = JNI(RegisterNatives, class, &method, 1);
    JNI(ReleaseStringUTFChars, name, method.name);
    JNI(ReleaseStringUTFChars, descriptor, method.signature);
    return status;
}

JNIEXPORT jint Java_JniLinking_unbind(JNIEnv *env, jclass test UNUSED, jclass class) {
    return JNI(UnregisterNatives, class);
}

JNIEXPORT jobject Java_JniLinking_raise(JNIEnv *env, jclass test, jclass class, jthrowable throwable) {
    if (class)
        JNI(ThrowNew, class, "from C \xc3\xa9");
    else
        JNI(Throw, throwable);
    return test;
}

JNIEXPORT void Java_JniLinking_handle(JNIEnv *env, jclass test) {
    jmethodID fail = JNI(GetStaticMethodID, test, "fail", "()I");
    report("result of a failed call: %d", JNI(CallStaticIntMethod, test, fail));
    report("pending: %d", JNI(ExceptionCheck));
    JNI(ExceptionDescribe);
    report("pending after it is described: %d", JNI(ExceptionCheck));
    JNI(ThrowNew, JNI(FindClass, "java/io/IOException"), NULL);
    report_exception(env, "with no message");
}

JNIEXPORT jint Java_JniLinking_recurse(JNIEnv *env, jclass test, jint depth) {
    jmethodID again = JNI(GetStaticMethodID, test, "recurse", "(I)I");
    return again && depth > 0 ? JNI(CallStaticIntMethod, test, again, depth - 1) + 1 : 0;
}

JNIEXPORT jint Java_JniLinking_lock(JNIEnv *env, jclass test UNUSED, jobject object, jboolean enters) {
    return enters ? JNI(MonitorEnter, object) : JNI(MonitorExit, object);
}

JNIEXPORT jboolean Java_JniLinking_isVirtual(JNIEnv *env, jclass test UNUSED, jobject thread) {
    return JNI(IsVirtualThread, thread);
}

struct errand {
    jobject task;
    JavaVMAttachArgs arguments;
    jboolean is_daemon;
};

static void *run_errand(void *context) {
    struct errand *errand = context;
    JNIEnv *env = NULL;
    report("before attaching: %d", (*java_vm)->GetEnv(java_vm, (void **)&env, JNI_VERSION_1_8));
    if (errand->is_daemon)
        (*java_vm)->AttachCurrentThreadAsDaemon(java_vm, (void **)&env, &errand->arguments);
    else
        (*java_vm)->AttachCurrentThread(java_vm, (void **)&env, &errand->arguments);
    JNIEnv *again = NULL;
    (*java_vm)->AttachCurrentThread(java_vm, (void **)&again, NULL);
    report("attached: %d, sees application classes: %d", again == env, JNI(FindClass, "JniLinking") != NULL);
    JNI(MonitorEnter, errand->task); /* Detaching releases it. */
    JNI(CallVoidMethod, errand->task, JNI(GetMethodID, JNI(FindClass, "java/lang/Runnable"), "run", "()V"));
    report("detached: %d", (*java_vm)->DetachCurrentThread(java_vm));
    report("detached again: %d", (*java_vm)->DetachCurrentThread(java_vm));
    return NULL;
}

JNIEXPORT void Java_JniLinking_onNativeThread(JNIEnv *env, jclass test UNUSED, jobject task, jobject group,
                                              jboolean is_daemon) {
    struct errand errand = {JNI(NewGlobalRef, task), {JNI_VERSION_1_8, "errand", JNI(NewGlobalRef, group)}, is_daemon};
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_errand, &errand) == 0)
        pthread_join(thread, NULL);
    JNI(DeleteGlobalRef, errand.task);
    JNI(DeleteGlobalRef, errand.arguments.group);
}

JNIEXPORT void Java_JniLinking_identify(JNIEnv *env, jclass test UNUSED) {
    JavaVM *vm = NULL;
    void *other = NULL;
    JNI(GetJavaVM, &vm);
    report("version %x, same VM %d", JNI(GetVersion), vm == java_vm);
    report("unknown version: %d", (*vm)->GetEnv(vm, &other, 0x7f0000));
    report("detaching inside a native method: %d", (*vm)->DetachCurrentThread(vm));
    int empty_slots = 0;
    for (size_t i = 4; i < sizeof(**env) / sizeof(void *); i++) /* The first four are reserved. */
        empty_slots += ((void *const *)*env)[i] == NULL;
    report("empty slots in the table: %d", empty_slots);
}
