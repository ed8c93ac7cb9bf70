/* Finding the C function of a native method. Every one is called by the JNI convention, in THREAD_NATIVE. */
#pragma once
#include "merapi/threads/thread.h"

/* Natives that the VM itself implements. A table ends in a NULL name; a NULL descriptor matches every overload. */
struct native_binding {
    const char *name;
    const char *descriptor;
    void *function;
};
void natives_bind(const char *class_name, const struct native_binding *table);

/* Opens the class library's own libjava, where the natives of boot classes are looked for first. */
void natives_initialize(const char *java_home);
void *natives_find_in_libjava(const char *symbol); /* NULL if there is none. */

/* Sets method->native_function and returns it, or throws UnsatisfiedLinkError. */
MAY_THROW void *native_link(struct thread *self, struct method *method);
