/* The two ways in which the VM ends in order. Both leave every other thread stopped for good: one that is in native
 * code runs on, but never comes back from it. */
#pragma once
#include "merapi/threads/thread.h"

/* All of DestroyJavaVM but attaching the caller, which has a Thread: waits for the threads that are not daemons, runs
 * the shutdown hooks, ends the caller's Thread and stops the world. Afterwards `self` must not be used. */
MAY_COLLECT void shutdown_destroy(struct thread *self);

/* Runtime.halt, which System.exit ends in. */
MAY_COLLECT noreturn void shutdown_halt(struct thread *self, int status);

/* The "exit" option of JNI_CreateJavaVM: shutdown_halt calls it just before it ends the process. */
void shutdown_set_exit_hook(void (*hook)(int status));
