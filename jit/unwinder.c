/* Finding the handler of the pending exception, frame by frame. */
#include "jit/policy.h"
#include "jit/stubs.h"
#include "merapi/classes/calls.h"
#include "merapi/classes/resolution.h"
#include "merapi/threads/monitor.h"

enum { NO_HANDLER = -1, MUST_BE_INNERMOST = -2 };

MAY_COLLECT static struct class *resolve_catch_class(struct thread *self, struct constant_pool *pool, uint16_t index) {
    HANDLE_SCOPE(self);
    struct handle exception = handle_new(self, exception_take(self));
    struct class *class = resolve_class(self, pool, index);
    if (class)
        self->pending_exception = handle_get(exception); /* Otherwise the linkage error takes its place. */
    return class;
}

/* Resolving a catch class may run a class loader, which needs the stack that the dead frames still take up. */
MAY_COLLECT static int32_t find_handler(struct thread *self, const struct frame *frame, bool is_innermost) {
    const struct method_code *code = &frame->body->code;
    for (uint32_t i = 0; i < code->handler_count; i++) {
        const struct exception_handler *handler = &code->handlers[i];
        if (frame->bci < (int32_t)handler->start || frame->bci >= (int32_t)handler->end)
            continue;
        if (!handler->catch_index)
            return (int32_t)handler->target;
        struct class *caught = pool_resolved(frame->body->pool, handler->catch_index);
        if (!caught && !is_innermost)
            return MUST_BE_INNERMOST;
        if (!caught)
            caught = resolve_catch_class(self, frame->body->pool, handler->catch_index);
        if (caught && object_is_instance(self->pending_exception, caught))
            return (int32_t)handler->target;
    }
    return NO_HANDLER;
}

static uintptr_t frame_bottom(const struct frame *frame) {
    return (uintptr_t)frame->pointer - frame->body->frame_size;
}

static struct resumption enter_handler(struct thread *self, const struct frame *frame, uint32_t bci) {
    struct body *body = frame->body;
    uintptr_t *operand = frame_slot(frame, body->code.max_locals);
    *operand = (uintptr_t)exception_take(self);
    const void *compiled = policy_handler_entry(body, bci);
    if (compiled)
        return (struct resumption){compiled, frame_bottom(frame)};
    frame->pointer[FRAME_INSTRUCTION] = (uintptr_t)(body->executable + bci);
    return (struct resumption){stubs.interpreter_resume, (uintptr_t)operand};
}

MAY_COLLECT static void release_method_lock(struct thread *self, const struct frame *frame) {
    struct object *locked = frame_locked_object(frame);
    if (!locked || monitor_exit(self, locked))
        return;
    exception_take(self);
    throw_plain(self, KNOWN_ILLEGAL_MONITOR_STATE_EXCEPTION);
}

/* The call stub restores the stack pointer itself, and leaves the exception pending for its C caller. */
static struct resumption return_to_c(const struct frame_anchor *anchor) {
    return (struct resumption){anchor->pc, (uintptr_t)(anchor->pointer + ENTRY_FRAME_ANCHOR)};
}

struct resumption exception_unwind(struct thread *self) {
    struct frame_anchor *anchor = &self->anchor;
    anchor->is_throwing = true;
    runtime_poll(self); /* A handler that covers itself is a loop with no back edge. */
    for (bool is_innermost = true; code_find(anchor->pc)->kind != CODE_CALL_STUB; is_innermost = false) {
        struct frame frame;
        frame_first(&frame, anchor);
        int32_t handler = find_handler(self, &frame, is_innermost);
        if (handler == MUST_BE_INNERMOST)
            return (struct resumption){stubs.unwind, frame_bottom(&frame)};
        if (handler != NO_HANDLER)
            return enter_handler(self, &frame, (uint32_t)handler);
        release_method_lock(self, &frame);
        anchor->pointer = (uintptr_t *)frame.pointer[0];
        anchor->pc = (const uint8_t *)frame.pointer[1];
    }
    return return_to_c(anchor);
}
