/* The slow paths of instructions. */
#include "jit/runtime_calls.h"

#include <math.h>

#include "jit/template/sites.h"
#include "merapi/base/arena.h"
#include "merapi/base/text.h"
#include "merapi/classes/calls.h"
#include "merapi/classes/loading.h"
#include "merapi/classes/objects.h"
#include "merapi/classes/resolution.h"
#include "merapi/code/bytecode.h"
#include "merapi/runtime/natives.h"
#include "merapi/threads/monitor.h"

/* How far @ReservedStackAccess code may run past the stack limit, and how deep its callees may be. */
enum { RESERVED_STACK_BYTES = 16 * 1024, RESERVED_STACK_FRAMES = 32 };

struct engine_tables *engine_tables;

void engine_tables_initialize(void) {
    engine_tables = arena_allocate(arena_create(), sizeof *engine_tables);
#define AS_TABLE_ROW(name, function, result, parameters) \
    engine_tables->functions[RUNTIME_##name] = (void (*)(void))(function);
    FOR_EACH_RUNTIME_CALL(AS_TABLE_ROW)
}

static struct frame calling_frame(const struct thread *self) {
    struct frame frame;
    bool has_frame = frame_first(&frame, &self->anchor);
    GUARANTEE(has_frame, "generated code made the call");
    return frame;
}

uint64_t runtime_link_site(struct thread *self, const uintptr_t *stack_top) {
    struct frame frame = calling_frame(self);
    enum bytecode opcode = frame.body->code.bytes[frame.bci];
    /* A type test of null resolves nothing, and its template never looks at the site. */
    if (opcode == BYTECODE_CHECKCAST && !*stack_top)
        return QUICK_CHECKCAST;
    if (opcode == BYTECODE_INSTANCEOF && !*stack_top)
        return QUICK_INSTANCEOF;
    return site_link(self, frame.body, (uint32_t)frame.bci).opcode;
}

void *runtime_link_native(struct thread *self, struct method *method) {
    return native_link(self, method);
}

/* Lock code must not be stopped half way, so it may use a little of the reserve. */
static bool may_use_reserved_stack(const struct thread *self, uintptr_t bottom) {
    if (bottom < self->stack_limit - RESERVED_STACK_BYTES)
        return false;
    int depth = 0;
    FOR_EACH_FRAME(frame, &self->anchor) {
        if (depth > 0 && frame.method->annotations & ANNOTATION_RESERVED_STACK)
            return true;
        if (++depth == RESERVED_STACK_FRAMES)
            break;
    }
    return false;
}

void runtime_enter_method(struct thread *self) {
    struct frame frame = calling_frame(self);
    uintptr_t bottom = (uintptr_t)frame.pointer - frame.body->frame_size;
    if (bottom < self->stack_limit && !may_use_reserved_stack(self, bottom))
        throw_stack_overflow(self);
    else
        runtime_poll(self);
}

void runtime_poll(struct thread *self) {
    if (thread_poll_is_armed(self))
        thread_serve_poll(self);
}

struct object *runtime_new_instance(struct thread *self, struct class *class) {
    return object_new(self, class);
}

struct object *runtime_new_array(struct thread *self, struct class *class, int32_t length) {
    return array_new(self, class, length);
}

struct object *runtime_new_multi_array(struct thread *self, const uintptr_t *stack_top) {
    struct frame frame = calling_frame(self);
    struct instruction instruction = instruction_decode(frame.body->code.bytes, (uint32_t)frame.bci);
    int32_t lengths[UINT8_MAX];
    for (int32_t i = 0; i < instruction.value; i++)
        lengths[i] = (int32_t)stack_top[instruction.value - 1 - i];
    struct class *class = resolve_class(self, frame.body->pool, (uint16_t)instruction.index);
    return class ? array_new_multi(self, class, (uint32_t)instruction.value, lengths) : NULL;
}

struct object *runtime_enter_monitor(struct thread *self, struct object *object) {
    HANDLE_SCOPE(self);
    struct handle handle = handle_new(self, object);
    monitor_enter(self, handle);
    return handle_get(handle);
}

void runtime_exit_monitor(struct thread *self, struct object *object) {
    if (monitor_exit(self, object))
        return;
    self->anchor.is_throwing = true;
    throw_new(self, KNOWN_ILLEGAL_MONITOR_STATE_EXCEPTION, "current thread is not owner");
}

uint64_t runtime_float_remainder(uint64_t left, uint64_t right) {
    union value result = {.bits = 0};
    result.f = fmodf((union value){.bits = left}.f, (union value){.bits = right}.f);
    return result.bits;
}

uint64_t runtime_double_remainder(uint64_t left, uint64_t right) {
    return (union value){.d = fmod((union value){.bits = left}.d, (union value){.bits = right}.d)}.bits;
}

/* The distance to the target, for either kind of switch. */
int64_t runtime_lookup_switch(const struct body *body, const uint8_t *instruction, int32_t key) {
    struct instruction decoded = instruction_decode(body->code.bytes, (uint32_t)(instruction - body->executable));
    int32_t low = 0;
    int32_t high = decoded.value;
    while (low < high) {
        int32_t middle = (low + high) / 2;
        struct switch_case candidate = instruction_case(&decoded, middle);
        if (candidate.key == key)
            return (int64_t)candidate.target - decoded.bci;
        if (candidate.key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return (int64_t)decoded.target - decoded.bci;
}

void runtime_throw(struct thread *self, struct object *exception) {
    if (exception)
        self->pending_exception = exception;
    else
        runtime_throw_null_pointer(self);
}

void runtime_throw_null_pointer(struct thread *self) {
    throw_plain(self, KNOWN_NULL_POINTER_EXCEPTION);
}

void runtime_throw_division(struct thread *self) {
    throw_new(self, KNOWN_ARITHMETIC_EXCEPTION, "/ by zero");
}

void runtime_throw_index(struct thread *self, struct object *array, int32_t index) {
    throw_new(self, KNOWN_ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION, "Index %d out of bounds for length %d", index,
              array_length(array));
}

void runtime_throw_array_store(struct thread *self, struct object *value) {
    TEXT(name);
    class_append_name(&name, object_class(value));
    throw_new(self, KNOWN_ARRAY_STORE_EXCEPTION, "%s", text_string(&name));
}

void runtime_throw_cast(struct thread *self, struct object *object, struct class *class) {
    throw_class_cast(self, object_class(object), class);
}

void runtime_throw_selection(struct thread *self, struct object *receiver, struct method *method) {
    throw_selection_error(self, receiver && !method_is_static(method) ? object_class(receiver) : NULL, method);
}

void runtime_throw_interface(struct thread *self, struct object *receiver, struct class *interface) {
    throw_missing_interface(self, object_class(receiver), interface);
}

void runtime_throw_unsafe_fault(struct thread *self) {
    throw_new(self, KNOWN_INTERNAL_ERROR, "a fault occurred in an unsafe memory access operation");
}
