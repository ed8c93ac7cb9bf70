/* The natives of JniReferences. The loops make more references than a thread has room for, so each ends only if
 * deleted ones are used again. */
#include "test/native/report.h"

enum { MANY = 4500000 };

static jobject new_object(JNIEnv *env) {
    return JNI(NewIntArray, 1);
}

JNIEXPORT void Java_JniReferences_kinds(JNIEnv *env, jclass test, jobject argument) {
    jobject local = JNI(NewStringUTF, "kept");
    jobject global = JNI(NewGlobalRef, local);
    jweak weak = JNI(NewWeakGlobalRef, local);
    report("kinds: %d %d %d %d %d %d", JNI(GetObjectRefType, local), JNI(GetObjectRefType, global),
           JNI(GetObjectRefType, weak), JNI(GetObjectRefType, argument), JNI(GetObjectRefType, test),
           JNI(GetObjectRefType, NULL));
    report("of null: %d %d %d", !JNI(NewLocalRef, NULL), !JNI(NewGlobalRef, NULL), !JNI(NewWeakGlobalRef, NULL));
    report("same: %d %d %d", JNI(IsSameObject, local, weak), JNI(IsSameObject, global, argument),
           JNI(IsSameObject, NULL, NULL));
    JNI(DeleteLocalRef, local);
    JNI(DeleteLocalRef, NULL);
    JNI(DeleteLocalRef, argument);
    collect_garbage(env);
    report_object(env, "weak while held", weak);
    JNI(DeleteGlobalRef, global);
    JNI(DeleteWeakGlobalRef, weak);

    local = new_object(env);
    weak = JNI(NewWeakGlobalRef, local);
    jobject above = new_object(env);
    JNI(DeleteLocalRef, local);
    collect_garbage(env);
    report("weak once dropped: %d %d %d", JNI(IsSameObject, weak, NULL), !JNI(NewLocalRef, weak),
           JNI(GetArrayLength, above));
    JNI(DeleteWeakGlobalRef, weak);
}

JNIEXPORT void Java_JniReferences_frames(JNIEnv *env, jclass test UNUSED) {
    report("capacity: %d %d %d %d", JNI(EnsureLocalCapacity, 1000), JNI(EnsureLocalCapacity, -1),
           JNI(EnsureLocalCapacity, 1 << 30), JNI(PushLocalFrame, -1));
    jobject outer = JNI(NewStringUTF, "outer");
    JNI(PushLocalFrame, 4);
    jweak weak = JNI(NewWeakGlobalRef, new_object(env));
    JNI(PushLocalFrame, 0);
    jobject inner = JNI(PopLocalFrame, JNI(NewStringUTF, "inner"));
    collect_garbage(env);
    report("alive in its frame: %d", !JNI(IsSameObject, weak, NULL));
    inner = JNI(PopLocalFrame, inner);
    collect_garbage(env);
    report("dead after it: %d", JNI(IsSameObject, weak, NULL));
    report_object(env, "outer", outer);
    report_object(env, "inner", inner);
    JNI(DeleteWeakGlobalRef, weak);
}

/* Returns with a deleted reference below a live one, and perhaps with a frame still pushed. */
JNIEXPORT jobject Java_JniReferences_untidy(JNIEnv *env, jclass test UNUSED, jobject object, jboolean leaves_frame) {
    if (leaves_frame)
        JNI(PushLocalFrame, 2);
    jobject first = JNI(NewLocalRef, object);
    jobject second = JNI(NewLocalRef, object);
    JNI(DeleteLocalRef, first);
    return second;
}

JNIEXPORT jobject Java_JniReferences_rollThroughJava(JNIEnv *env, jclass test, jobject object) {
    jmethodID untidy = JNI(GetStaticMethodID, test, "untidy", "(Ljava/lang/Object;Z)Ljava/lang/Object;");
    jobject older = JNI(NewLocalRef, object);
    jobject newer = JNI(NewLocalRef, object);
    for (int i = 0; i < MANY; i++) {
        JNI(DeleteLocalRef, older);
        older = newer;
        newer = JNI(CallStaticObjectMethod, test, untidy, older, i % 1000 == 0);
    }
    return newer;
}

JNIEXPORT jobject Java_JniReferences_deleteFromInnerFrame(JNIEnv *env, jclass test UNUSED, jobject object) {
    jobject current = JNI(NewLocalRef, object);
    for (int i = 0; i < MANY; i++) {
        JNI(PushLocalFrame, 1);
        jobject next = JNI(NewLocalRef, current);
        JNI(DeleteLocalRef, current);
        current = JNI(PopLocalFrame, next);
    }
    return current;
}

/* Deletes and replaces references in a seeded order; the result is the count of those that name the wrong object. */
JNIEXPORT jint Java_JniReferences_shuffle(JNIEnv *env, jclass test UNUSED, jobjectArray objects, jint seed) {
    enum { HELD = 64 };
    jobject held[HELD] = {0};
    jsize expected[HELD] = {0};
    jint wrong = 0;
    unsigned state = (unsigned)seed;
    JNI(EnsureLocalCapacity, HELD);
    for (int step = 0; step < 20000; step++) {
        state = state * 1664525 + 1013904223;
        unsigned place = (state >> 16) % HELD;
        if (held[place]) {
            wrong += JNI(GetArrayLength, held[place]) != expected[place];
            JNI(DeleteLocalRef, held[place]);
            held[place] = NULL;
        } else {
            expected[place] = step % JNI(GetArrayLength, objects);
            held[place] = JNI(GetObjectArrayElement, objects, expected[place]);
        }
        if (step % 10000 == 5000)
            collect_garbage(env);
    }
    return wrong;
}
