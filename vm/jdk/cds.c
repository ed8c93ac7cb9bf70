/* Class data sharing, as the class library sees it in a VM that neither uses nor writes an archive. */
#include "vm/jdk/entry.h"

JNIEXPORT jint JVM_GetCDSConfigStatus(void) {
    return 0;
}

/* Zero leaves Set.of and Map.of their random order. */
JNIEXPORT jlong JVM_GetRandomSeedForDumping(void) {
    return 0;
}

/* The class's archived fields stay null, so it builds their values itself. */
JNIEXPORT void JVM_InitializeFromArchive(JNIEnv *env UNUSED, jclass class UNUSED) {
}
