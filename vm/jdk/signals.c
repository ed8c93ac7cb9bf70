/* The natives of jdk.internal.misc.Signal and java.lang.Shutdown. */
#include "merapi/runtime/signals.h"

#include "merapi/runtime/shutdown.h"
#include "vm/jdk/entry.h"

JNIEXPORT void *JVM_RegisterSignal(jint number, void *handler) {
    return (void *)signal_register(number, (intptr_t)handler);
}

JNIEXPORT jboolean JVM_RaiseSignal(jint number) {
    return signal_raise(number);
}

JNIEXPORT jint JVM_FindSignal(const char *name) {
    return signal_find(name);
}

/* The VM has nothing to do before the shutdown hooks run. */
JNIEXPORT void JVM_BeforeHalt(void) {
}

JNIEXPORT void JVM_Halt(jint status) {
    shutdown_halt(vm_enter((JNIEnv *)thread_current()), status);
}
