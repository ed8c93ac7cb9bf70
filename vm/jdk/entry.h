/* What every function that native code calls has in common: JNI, JVM_* and the VM's own native methods.
 * A jobject is the address of a root, a jmethodID is a struct method and a jfieldID is a struct field. */
#pragma once
#include "merapi/classes/calls.h"
#include "merapi/classes/loading.h"
#include "merapi/classes/objects.h"
#include <jni.h>

static inline struct thread *vm_enter(JNIEnv *env) {
    struct thread *self = (struct thread *)env;
    thread_become_running(self);
    return self;
}

static inline void vm_leave(struct thread *const *self) {
    thread_become_safe(*self, THREAD_NATIVE);
}

/* Declares `self`, which is THREAD_RUNNING until the block ends. It opens no handle scope, because the result is a
 * handle: work that needs handles goes in a function with its own HANDLE_SCOPE that returns a raw object. */
#define VM_ENTRY(env) __attribute__((cleanup(vm_leave), unused)) struct thread *const self = vm_enter(env)

/* The reference may be a weak one, whose object concurrent marking must keep once the program can use it. */
static inline struct handle jni_handle(jobject object) {
    struct handle handle = {(struct object **)object};
    if (UNLIKELY(heap_is_marking))
        heap_keep_alive(handle_get(handle));
    return handle;
}

static inline struct object *jni_object(jobject object) {
    return handle_get(jni_handle(object));
}

static inline struct class *jni_class(jclass mirror) {
    return mirror_class(jni_object(mirror));
}

/* A new local reference; NULL for null. */
jobject jni_local(struct thread *self, struct object *object);

static inline jclass jni_local_class(struct thread *self, const struct class *class) {
    return class ? jni_local(self, class_mirror(class)) : NULL;
}
