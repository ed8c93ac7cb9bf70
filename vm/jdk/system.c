/* The basics that Object, String, System and Runtime ask of the VM. */
#include <time.h>

#include "merapi/base/flags.h"
#include "merapi/base/options.h"
#include "merapi/base/os.h"
#include "merapi/base/text.h"
#include "merapi/runtime/natives.h"
#include "vm/jdk/bindings.h"
#include "vm/jdk/entry.h"

JNIEXPORT jint JVM_IHashCode(JNIEnv *env, jobject object) {
    VM_ENTRY(env);
    return jni_object(object) ? (jint)object_identity_hash(self, jni_object(object)) : 0;
}

MAY_THROW static struct object *clone_object(struct thread *self, struct handle original) {
    struct class *class = object_class(handle_get(original));
    bool is_array = class_is_array(class);
    /* A copy of a Reference would be in a state that the collector never gave it. */
    if (!is_array && (!class->is_cloneable || class->kind != CLASS_INSTANCE)) {
        TEXT(name);
        class_append_name(&name, class);
        throw_new(self, KNOWN_CLONE_NOT_SUPPORTED_EXCEPTION, "%s", text_string(&name));
        return NULL;
    }
    struct object *copy =
        is_array ? array_new(self, class, array_length(handle_get(original))) : object_new(self, class);
    if (!copy)
        return NULL;
    heap_copy_object(self, copy, handle_get(original));
    if (LIKELY(!class->has_finalizer))
        return copy;
    HANDLE_SCOPE(self);
    struct handle kept = handle_new(self, copy);
    bool is_registered = call_method(self, known_method(METHOD_FINALIZER_REGISTER), ARGUMENTS({.object = copy}), NULL);
    return is_registered ? handle_get(kept) : NULL;
}

JNIEXPORT jobject JVM_Clone(JNIEnv *env, jobject original) {
    VM_ENTRY(env);
    return jni_local(self, clone_object(self, jni_handle(original)));
}

void object_bind_natives(void) {
    static const struct native_binding bindings[] = {
        {"hashCode", NULL, (void *)JVM_IHashCode},
        {"clone", NULL, (void *)JVM_Clone},
        {0},
    };
    natives_bind("java/lang/Object", bindings);
}

JNIEXPORT jstring JVM_InternString(JNIEnv *env, jstring string) {
    VM_ENTRY(env);
    return jni_object(string) ? jni_local(self, string_intern(jni_object(string))) : NULL;
}

JNIEXPORT jlong JVM_CurrentTimeMillis(JNIEnv *env UNUSED, jclass system UNUSED) {
    return os_wall_millis();
}

JNIEXPORT jlong JVM_NanoTime(JNIEnv *env UNUSED, jclass system UNUSED) {
    return os_nanos();
}

/* Nanoseconds since a moment given in seconds from the epoch, or -1 if that is more than 2^32 seconds away. */
JNIEXPORT jlong JVM_GetNanoTimeAdjustment(JNIEnv *env UNUSED, jclass vm UNUSED, jlong offset_seconds) {
    const int64_t limit = (int64_t)1 << 32;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t seconds = now.tv_sec - offset_seconds;
    return seconds <= -limit || seconds >= limit ? -1 : seconds * NANOS_PER_SECOND + now.tv_nsec;
}

JNIEXPORT jint JVM_ActiveProcessorCount(void) {
    return os_processor_count();
}

JNIEXPORT jboolean JVM_IsUseContainerSupport(void) {
    return flags.use_container_support;
}

JNIEXPORT jboolean JVM_IsContainerized(void) {
    return os_is_containerized();
}

JNIEXPORT jboolean JVM_IsPreviewEnabled(void) {
    return options.enable_preview;
}
