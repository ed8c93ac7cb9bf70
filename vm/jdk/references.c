/* What java.lang.ref calls: the pending list, the referent, and finalization. */
#include "merapi/base/options.h"
#include "vm/jdk/entry.h"

JNIEXPORT jobject JNICALL JVM_GetAndClearReferencePendingList(JNIEnv *env) {
    VM_ENTRY(env);
    return jni_local(self, heap_take_pending_references());
}

JNIEXPORT jboolean JNICALL JVM_HasReferencePendingList(JNIEnv *env) {
    VM_ENTRY(env);
    return heap_has_pending_references();
}

JNIEXPORT void JNICALL JVM_WaitForReferencePendingList(JNIEnv *env) {
    VM_ENTRY(env);
    heap_wait_for_pending_references(self);
}

JNIEXPORT jboolean JNICALL JVM_ReferenceRefersTo(JNIEnv *env, jobject reference, jobject object) {
    VM_ENTRY(env);
    return KNOWN_LOAD(jni_object(reference), REFERENCE_REFERENT) == jni_object(object);
}

JNIEXPORT jboolean JNICALL JVM_PhantomReferenceRefersTo(JNIEnv *env, jobject reference, jobject object) {
    return JVM_ReferenceRefersTo(env, reference, object);
}

JNIEXPORT void JNICALL JVM_ReferenceClear(JNIEnv *env, jobject reference) {
    VM_ENTRY(env);
    /* With no barrier: clearing a reference must not keep its referent alive. */
    OBJECT_FIELD(volatile uint32_t, jni_object(reference), object_layout.referent_offset) = 0;
}

JNIEXPORT jboolean JNICALL JVM_IsFinalizationEnabled(JNIEnv *env) {
    (void)env;
    return options.finalization_enabled;
}

/* The library tells us only for the sake of statistics, and we keep none. */
JNIEXPORT void JNICALL JVM_ReportFinalizationComplete(JNIEnv *env, jobject finalized) {
    (void)env;
    (void)finalized;
}
