/* The optional parts of a VM that Merapi does without. The class library asks about each and has a way round it, so
 * the answers here are true ones; an entry point that it should then never reach stops the VM with its name. */
#include "merapi/runtime/natives.h"
#include "vm/jdk/bindings.h"
#include "vm/jdk/entry.h"

/* Virtual threads then run on a platform thread each. */
JNIEXPORT jboolean JVM_IsContinuationsSupported(void) {
    return JNI_FALSE;
}

JNIEXPORT jboolean JVM_IsForeignLinkerSupported(void) {
    return JNI_FALSE;
}

JNIEXPORT jboolean JVM_IsStaticallyLinked(void) {
    return JNI_FALSE;
}

/* No vector is held in a register, so the Vector API runs as Java code on its smallest species. */
static jint get_max_lane_count(JNIEnv *env UNUSED, jclass support UNUSED, jclass element UNUSED) {
    return -1;
}

static jstring get_cpu_features(JNIEnv *env, jclass support UNUSED) {
    return (*env)->NewStringUTF(env, "");
}

void feature_bind_natives(void) {
    static const struct native_binding vector_bindings[] = {
        {"getMaxLaneCount", NULL, (void *)get_max_lane_count},
        {"getCPUFeatures", NULL, (void *)get_cpu_features},
        {0},
    };
    natives_bind("jdk/internal/vm/vector/VectorSupport", vector_bindings);
}

/* The JDK's libraries bind all their imports when they load, so each must exist. */
#define FOR_EACH_ABSENT_ENTRY(X)            \
    /* Continuations and agents */          \
    X(RegisterContinuationMethods)          \
    X(VirtualThreadStart)                   \
    X(VirtualThreadEnd)                     \
    X(VirtualThreadMount)                   \
    X(VirtualThreadUnmount)                 \
    X(VirtualThreadDisableSuspend)          \
    X(VirtualThreadPinnedEvent)             \
    X(PrintWarningAtDynamicAgentLoad)       \
    /* Writing an archive of classes */     \
    X(RegisterLambdaProxyClassForArchiving) \
    X(LookupLambdaProxyClassFromArchive)    \
    X(LogLambdaFormInvoker)                 \
    X(NeedsClassInitBarrierForCDS)          \
    X(DefineArchivedModules)                \
    X(DumpClassListToFile)                  \
    X(DumpDynamicArchive)

#define DEFINE_ABSENT_ENTRY(name)                  \
    JNIEXPORT void JVM_##name(void) {              \
        fatal("JVM_%s is not implemented", #name); \
    }
FOR_EACH_ABSENT_ENTRY(DEFINE_ABSENT_ENTRY)
