/* The generated routines that all tiers share, and the ways from generated code into C. */
#pragma once
#include "jit/machine.h"
#include "jit/runtime_calls.h"

struct stubs {
    /* These three take the number of a runtime call in REGISTER_SCRATCH. */
    const uint8_t *runtime;  /* Sets the anchor, calls, and unwinds if an exception is pending. */
    const uint8_t *throwing; /* The same, for a frame whose operand stack is dead. */
    const uint8_t *leaf;
    const uint8_t *unwind;          /* Jumped to, with the anchor set and an exception pending. */
    const uint8_t *choose_entry;    /* A method entry that asks the tier policy where the call should go. */
    const uint8_t *selection_error; /* The entry of a method that cannot run. */
    const uint8_t *dirty_card;      /* Takes the card's address in REGISTER_SCRATCH, and keeps all other registers. */
    const uint8_t
        *log_snapshot; /* The same for a reference as it lies in the heap. NULL unless the collector needs it. */
    /* Takes the receiver's class in REGISTER_SCRATCH and an interface_site in REGISTER_TEMPORARY, keeps the
     * arguments, and gives REGISTER_METHOD. */
    const uint8_t *interface_miss;
    const uint8_t *interpreter_entry;
    const uint8_t *interpreter_resume; /* Runs the instruction at REGISTER_INSTRUCTION. */
    const uint8_t *interpreter_exit;   /* The same, called by compiled code that gives up its frame. */
};
extern struct stubs stubs;

void stubs_generate_transitions(void);
void stubs_generate_barriers(void);
void stubs_generate_dispatch(void);
/* The code of a method whose role is invokeBasic or a linker. */
const void *stubs_generate_linker(const struct method *method);

enum { RUNTIME_ARGUMENT_LIMIT = 3 };

/* Arguments after the thread. Unused ones are left zeroed. None uses REGISTER_SCRATCH. */
struct runtime_arguments {
    struct operand operands[RUNTIME_ARGUMENT_LIMIT];
};
#define RUNTIME_ARGUMENTS(...) ((struct runtime_arguments){{__VA_ARGS__}})
#define NO_ARGUMENTS RUNTIME_ARGUMENTS(NO_OPERAND)

/* Each overwrites every register that C may, and the first two REGISTER_METHOD as well. */
void emit_runtime_call(struct assembler *code, enum runtime_call call, struct runtime_arguments arguments);
void emit_runtime_throw(struct assembler *code, enum runtime_call call, struct runtime_arguments arguments);
void emit_leaf_call(struct assembler *code, enum runtime_call call, struct runtime_arguments arguments);
/* For a stub with no frame: throws as if its caller had. */
void emit_throw_from_caller(struct assembler *code, enum runtime_call call, struct runtime_arguments arguments);

enum c_convention { C_PLAIN, C_JNI };

/* Calls the C function in REGISTER_PRESERVED with the method's arguments, which are in the frame's slots, and
 * leaves the stack pointer lowered. C_JNI passes the environment and handles, in THREAD_NATIVE; on return the thread
 * is marked as running but has not polled. A floating-point result is moved to REGISTER_RESULT. */
void emit_c_call(struct assembler *code, const struct method *method, enum c_convention convention);
