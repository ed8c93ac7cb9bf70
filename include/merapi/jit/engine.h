/* The execution engine: the interpreter, the template JIT and their stubs. */
#pragma once
#include "merapi/base/text.h"
#include "merapi/threads/thread.h"
#include <signal.h>

/* After the code cache and the heap are reserved, and before any class loads. */
void engine_initialize(void);

/* Turns a fault in generated code into a Java exception, by changing where the thread resumes. False if the fault
 * is not one that Java code may cause. */
bool engine_handle_fault(int signal, const siginfo_t *info, void *context);

/* The registers of a signal's context, for crash reports. */
struct machine_state {
    const uint8_t *pc;
    uintptr_t *frame_pointer;
    uintptr_t *stack_pointer;
};
struct machine_state engine_machine_state(const void *context);
void engine_append_registers(struct text *out, const void *context);

int64_t engine_compile_nanos(void);
