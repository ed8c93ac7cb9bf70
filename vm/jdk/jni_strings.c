/* JNI's access to strings. Native code gets a terminated copy, except in a critical section on UTF-16. */
#include "merapi/base/memory.h"
#include "vm/jdk/jni_table.h"

static jstring new_string(JNIEnv *env, const jchar *units, jsize length) {
    VM_ENTRY(env);
    return array_check_lengths(self, 1, &length) ? jni_local(self, string_from_utf16(self, units, length)) : NULL;
}

static jstring new_string_utf(JNIEnv *env, const char *text) {
    VM_ENTRY(env);
    return text ? jni_local(self, string_from_text(self, text)) : NULL;
}

static jsize get_length(JNIEnv *env, jstring string) {
    VM_ENTRY(env);
    return string_length(jni_object(string));
}

static jlong get_utf_length_as_long(JNIEnv *env, jstring string) {
    VM_ENTRY(env);
    return (jlong)string_utf8_length(jni_object(string));
}

static jsize get_utf_length(JNIEnv *env, jstring string) {
    jlong length = get_utf_length_as_long(env, string);
    return (jsize)MIN(length, INT32_MAX - 1); /* Callers add one for the terminator. */
}

MAY_THROW static jchar *copy_chars(struct thread *self, jstring string, jboolean *is_copy) {
    int32_t length = string_length(jni_object(string));
    jchar *copy = jni_allocate_copy(self, ((size_t)length + 1) * sizeof(jchar), is_copy);
    if (copy) {
        string_get_utf16(jni_object(string), 0, length, copy);
        copy[length] = 0;
    }
    return copy;
}

static const jchar *get_chars(JNIEnv *env, jstring string, jboolean *is_copy) {
    VM_ENTRY(env);
    return copy_chars(self, string, is_copy);
}

static void release_chars(JNIEnv *env UNUSED, jstring string UNUSED, const jchar *copy) {
    memory_free(copy);
}

static const char *get_utf_chars(JNIEnv *env, jstring string, jboolean *is_copy) {
    VM_ENTRY(env);
    char *copy = jni_allocate_copy(self, string_utf8_length(jni_object(string)) + 1, is_copy);
    if (copy)
        copy[string_get_utf8(jni_object(string), 0, string_length(jni_object(string)), copy)] = '\0';
    return copy;
}

static void release_utf_chars(JNIEnv *env UNUSED, jstring string UNUSED, const char *copy) {
    memory_free(copy);
}

MAY_THROW static bool check_region(struct thread *self, jstring string, jsize start, jsize count) {
    if (LIKELY(start >= 0 && count >= 0 && start <= string_length(jni_object(string)) - count))
        return true;
    throw_plain(self, KNOWN_STRING_INDEX_OUT_OF_BOUNDS_EXCEPTION);
    return false;
}

static void get_region(JNIEnv *env, jstring string, jsize start, jsize count, jchar *buffer) {
    VM_ENTRY(env);
    if (check_region(self, string, start, count))
        string_get_utf16(jni_object(string), start, count, buffer);
}

/* The specification promises no terminator, but the JDK's own libraries rely on one. */
static void get_utf_region(JNIEnv *env, jstring string, jsize start, jsize count, char *buffer) {
    VM_ENTRY(env);
    if (check_region(self, string, start, count) && buffer)
        buffer[string_get_utf8(jni_object(string), start, count, buffer)] = '\0';
}

static const jchar *get_critical(JNIEnv *env, jstring string, jboolean *is_copy) {
    VM_ENTRY(env);
    if (string_is_latin1(jni_object(string)))
        return copy_chars(self, string, is_copy);
    struct object *value = KNOWN_LOAD(jni_object(string), STRING_VALUE);
    jni_report_copy(is_copy, JNI_FALSE);
    heap_pin(value);
    return array_elements(value);
}

static void release_critical(JNIEnv *env, jstring string, const jchar *chars) {
    VM_ENTRY(env);
    if (string_is_latin1(jni_object(string)))
        memory_free(chars);
    else
        heap_unpin(KNOWN_LOAD(jni_object(string), STRING_VALUE));
}

void jni_install_strings(struct JNINativeInterface_ *table) {
    table->NewString = new_string;
    table->NewStringUTF = new_string_utf;
    table->GetStringLength = get_length;
    table->GetStringUTFLength = get_utf_length;
    table->GetStringUTFLengthAsLong = get_utf_length_as_long;
    table->GetStringChars = get_chars;
    table->ReleaseStringChars = release_chars;
    table->GetStringUTFChars = get_utf_chars;
    table->ReleaseStringUTFChars = release_utf_chars;
    table->GetStringRegion = get_region;
    table->GetStringUTFRegion = get_utf_region;
    table->GetStringCritical = get_critical;
    table->ReleaseStringCritical = release_critical;
}
