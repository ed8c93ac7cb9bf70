/* The natives of JniData: arrays, strings and direct buffers. */
#include <string.h>

#include "test/native/report.h"

#define DEFINE_CHECK(Type, ctype, member, letter, edge)                                                          \
    static void check_##ctype(JNIEnv *env) {                                                                     \
        jarray array = JNI(New##Type##Array, 5);                                                                 \
        ctype values[5] = {(edge), 1};                                                                           \
        JNI(Set##Type##ArrayRegion, array, 3, 2, values);                                                        \
        jboolean is_copy = JNI_FALSE;                                                                            \
        ctype *elements = JNI(Get##Type##ArrayElements, array, &is_copy);                                        \
        elements[0] = elements[3];                                                                               \
        JNI(Release##Type##ArrayElements, array, elements, JNI_COMMIT);                                          \
        elements[1] = 1;                                                                                         \
        JNI(Release##Type##ArrayElements, array, elements, JNI_ABORT);                                           \
        elements = JNI(Get##Type##ArrayElements, array, NULL);                                                   \
        elements[2] = 1;                                                                                         \
        JNI(Release##Type##ArrayElements, array, elements, 0);                                                   \
        JNI(Get##Type##ArrayRegion, array, 0, JNI(GetArrayLength, array), values);                               \
        report(#Type " array: copy %d, %.1f %.1f %.1f %.1f %.1f", is_copy, (double)values[0], (double)values[1], \
               (double)values[2], (double)values[3], (double)values[4]);                                         \
    }
FOR_EACH_PRIMITIVE(DEFINE_CHECK)

static const jsize regions[][2] = {{0, 0}, {4, 0}, {5, 0}, {-1, 1}, {0, -1}, {2, 3}, {2147483647, 2}};
enum { REGION_COUNT = sizeof(regions) / sizeof(regions[0]) };

static void check_bounds(JNIEnv *env) {
    jintArray array = JNI(NewIntArray, 4);
    jint values[4] = {0};
    for (int i = 0; i < REGION_COUNT; i++) {
        JNI(GetIntArrayRegion, array, regions[i][0], regions[i][1], values);
        report_exception(env, "get region");
        JNI(SetIntArrayRegion, array, regions[i][0], regions[i][1], values);
        report_exception(env, "set region");
    }
    JNI(NewLongArray, -3);
    report_exception(env, "negative length");
    JNI(NewLongArray, 2147483647);
    report_exception(env, "huge length");
    jbyteArray empty = JNI(NewByteArray, 0);
    jbyte *elements = JNI(GetByteArrayElements, empty, NULL);
    report("elements of an empty array: %d", elements != NULL);
    JNI(ReleaseByteArrayElements, empty, elements, 0);
}

static void check_object_arrays(JNIEnv *env) {
    jobjectArray strings = JNI(NewObjectArray, 3, JNI(FindClass, "java/lang/String"), JNI(NewStringUTF, "first"));
    JNI(SetObjectArrayElement, strings, 1, JNI(NewStringUTF, "second"));
    JNI(SetObjectArrayElement, strings, 2, NULL);
    for (jsize i = 0; i < 3; i++)
        report_object(env, "element", JNI(GetObjectArrayElement, strings, i));
    JNI(GetObjectArrayElement, strings, 3);
    report_exception(env, "get past the end");
    JNI(SetObjectArrayElement, strings, -1, NULL);
    report_exception(env, "set before the start");
    JNI(SetObjectArrayElement, strings, 1, strings);
    report_exception(env, "wrong type");
    JNI(SetObjectArrayElement, JNI(NewObjectArray, 1, JNI(FindClass, "[[I"), NULL), 0, strings);
    report_exception(env, "wrong type in a nested array");
}

#define RUN_CHECK(Type, ctype, ...) check_##ctype(env);

JNIEXPORT void Java_JniData_arrays(JNIEnv *env, jclass test UNUSED) {
    FOR_EACH_PRIMITIVE(RUN_CHECK)
    check_bounds(env);
    check_object_arrays(env);
}

/* Two sections at once, while other threads make the collector run. */
JNIEXPORT void Java_JniData_addCritically(JNIEnv *env, jclass test UNUSED, jintArray sums, jstring addends) {
    jsize length = JNI(GetStringLength, addends);
    jint *to = JNI(GetPrimitiveArrayCritical, sums, NULL);
    const jchar *from = JNI(GetStringCritical, addends, NULL);
    for (int round = 0; round < 200; round++)
        for (jsize i = 0; i < length; i++)
            ((volatile jint *)to)[i] += from[i];
    JNI(ReleaseStringCritical, addends, from);
    JNI(ReleasePrimitiveArrayCritical, sums, to, 0);
}

/* Returns the string as it comes back through each form. */
JNIEXPORT jobjectArray Java_JniData_roundTrips(JNIEnv *env, jclass test UNUSED, jstring string) {
    jobjectArray copies = JNI(NewObjectArray, 4, JNI(GetObjectClass, string), NULL);
    jsize length = JNI(GetStringLength, string);
    const jchar *units = JNI(GetStringChars, string, NULL);
    const char *bytes = JNI(GetStringUTFChars, string, NULL);
    report("lengths: %d %d %ld %zu", length, JNI(GetStringUTFLength, string), JNI(GetStringUTFLengthAsLong, string),
           strlen(bytes));
    JNI(SetObjectArrayElement, copies, 0, JNI(NewString, units, length));
    JNI(SetObjectArrayElement, copies, 1, JNI(NewStringUTF, bytes));
    JNI(ReleaseStringChars, string, units);
    JNI(ReleaseStringUTFChars, string, bytes);

    jchar unit_region[32];
    char byte_region[100];
    memset(byte_region, 'x', sizeof(byte_region));
    JNI(GetStringRegion, string, length / 2, length - length / 2, unit_region);
    JNI(GetStringUTFRegion, string, length / 2, length - length / 2, byte_region);
    JNI(SetObjectArrayElement, copies, 2, JNI(NewString, unit_region, length - length / 2));
    JNI(SetObjectArrayElement, copies, 3, JNI(NewStringUTF, byte_region));
    return copies;
}

JNIEXPORT void Java_JniData_stringEdges(JNIEnv *env, jclass test UNUSED) {
    jstring string = JNI(NewStringUTF, "four");
    jchar units[4];
    char bytes[5];
    for (int i = 0; i < REGION_COUNT; i++) {
        JNI(GetStringRegion, string, regions[i][0], regions[i][1], units);
        report_exception(env, "string region");
        JNI(GetStringUTFRegion, string, regions[i][0], regions[i][1], bytes);
        report_exception(env, "UTF region");
    }
    report_object(env, "from NULL", JNI(NewStringUTF, NULL));
    report("malformed text makes a string: %d", JNI(NewStringUTF, "\xf0\x9f\x98\x80 \xff \xe2\x82") != NULL);
}

JNIEXPORT jobject Java_JniData_wrap(JNIEnv *env, jclass test UNUSED, jlong capacity) {
    static char memory[] = "native memory";
    return JNI(NewDirectByteBuffer, memory, capacity);
}

JNIEXPORT void Java_JniData_describe(JNIEnv *env, jclass test UNUSED, jobject buffer) {
    const char *address = JNI(GetDirectBufferAddress, buffer);
    report("buffer: %ld, first byte %d", JNI(GetDirectBufferCapacity, buffer), address ? *address : -1);
}
