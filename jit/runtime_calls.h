/* The C functions that generated code calls. It reaches them by number, through one table. */
#pragma once
#include "merapi/threads/thread.h"

/* Where a thread goes on after an exception. Its frame is the thread's anchor. */
struct resumption {
    const void *pc;
    uintptr_t stack_pointer;
};

/* The first parameter is the thread, unless the call is a leaf: one that never reaches a safepoint or throws. */
#define FOR_EACH_RUNTIME_CALL(X) /* name, function, result, parameters */                                            \
    X(METHOD_ENTRY, policy_method_entry, const void *, (struct method * method))                                     \
    X(LOOP_ENTRY, policy_loop_entry, const void *, (struct thread * self))                                           \
    X(COUNT_EXIT, policy_count_exit, void, (const void *pc))                                                         \
    X(UNWIND, exception_unwind, struct resumption, (struct thread * self))                                           \
    X(LINK_SITE, runtime_link_site, uint64_t, (struct thread * self, const uintptr_t *stack_top))                    \
    X(LINK_NATIVE, runtime_link_native, void *, (struct thread * self, struct method * method))                      \
    X(ENTER_METHOD, runtime_enter_method, void, (struct thread * self))                                              \
    X(POLL, runtime_poll, void, (struct thread * self))                                                              \
    X(NEW_INSTANCE, runtime_new_instance, struct object *, (struct thread * self, struct class * class))             \
    X(NEW_ARRAY, runtime_new_array, struct object *, (struct thread * self, struct class * class, int32_t length))   \
    X(NEW_MULTI_ARRAY, runtime_new_multi_array, struct object *, (struct thread * self, const uintptr_t *stack_top)) \
    X(FLUSH_SNAPSHOT, heap_flush_snapshot, void, (struct thread * thread))                                           \
    X(ENTER_MONITOR, runtime_enter_monitor, struct object *, (struct thread * self, struct object * object))         \
    X(EXIT_MONITOR, runtime_exit_monitor, void, (struct thread * self, struct object * object))                      \
    X(FLOAT_REMAINDER, runtime_float_remainder, uint64_t, (uint64_t left, uint64_t right))                           \
    X(DOUBLE_REMAINDER, runtime_double_remainder, uint64_t, (uint64_t left, uint64_t right))                         \
    X(LOOKUP_SWITCH, runtime_lookup_switch, int64_t,                                                                 \
      (const struct body *body, const uint8_t *instruction, int32_t key))                                            \
    X(THROW, runtime_throw, void, (struct thread * self, struct object * exception))                                 \
    X(THROW_NULL_POINTER, runtime_throw_null_pointer, void, (struct thread * self))                                  \
    X(THROW_DIVISION, runtime_throw_division, void, (struct thread * self))                                          \
    X(THROW_INDEX, runtime_throw_index, void, (struct thread * self, struct object * array, int32_t index))          \
    X(THROW_ARRAY_STORE, runtime_throw_array_store, void, (struct thread * self, struct object * value))             \
    X(THROW_CAST, runtime_throw_cast, void, (struct thread * self, struct object * object, struct class * class))    \
    X(THROW_SELECTION, runtime_throw_selection, void,                                                                \
      (struct thread * self, struct object * receiver, struct method * method))                                      \
    X(THROW_INTERFACE, runtime_throw_interface, void,                                                                \
      (struct thread * self, struct object * receiver, struct class * interface))                                    \
    X(THROW_UNSAFE_FAULT, runtime_throw_unsafe_fault, void, (struct thread * self))

#define AS_RUNTIME_CALL(name, function, result, parameters) RUNTIME_##name,
enum runtime_call { FOR_EACH_RUNTIME_CALL(AS_RUNTIME_CALL) RUNTIME_CALL_COUNT };

#define AS_RUNTIME_PROTOTYPE(name, function, result, parameters) result function parameters;
FOR_EACH_RUNTIME_CALL(AS_RUNTIME_PROTOTYPE)

/* What generated code reads at fixed, low addresses. */
struct engine_tables {
    void (*functions[RUNTIME_CALL_COUNT])(void);
    const void *dispatch[256];
    const void *wide_dispatch[256];
    struct class *primitive_arrays[TYPE_LIMIT];
};
extern struct engine_tables *engine_tables;

void engine_tables_initialize(void);
