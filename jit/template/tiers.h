/* The three things made from the templates. */
#pragma once
#include "merapi/code/code_cache.h"

/* What a call and a loop's iteration each take from a body's heat. */
enum { HEAT_OF_CALL = 8, HEAT_OF_ITERATION = 1 };

/* Fills the dispatch tables and the interpreter's stubs. Without counters, nothing ever gets hot. */
void interpreter_generate(bool has_counters);

/* Compiles what can be reached from the method's start, and from the loop at `loop_bci` unless that is BCI_ENTRY.
 * Never reaches a safepoint. NULL if the code cache is full. */
struct compiled_code *template_compile(struct body *body, int32_t loop_bci);

/* The entry that calls a native method by the JNI convention. */
const void *native_call_generate(struct body *body);
