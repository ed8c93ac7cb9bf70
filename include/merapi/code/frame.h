/* Java frames, and the walker. The interpreter, the template JIT and native calls share one layout:
 *
 *     pointer[1]    return address
 *     pointer[0]    the caller's frame pointer
 *     pointer[-1]   the body
 *     pointer[-2]   interpreter: the address of the current instruction; native call: the handle stack's top
 *     pointer[-3]   interpreter: where the result of a call goes, as an offset from the frame pointer
 *     pointer[-4]   synchronized method: the locked object
 *     pointer[-5]   slot 0, then the other locals, then the operand stack
 *
 *   [frame.slots]  A slot is 64 bits. An int or a float is zero-extended. A long or a double is whole in the first
 *                  of its two slots. */
#pragma once
#include "merapi/code/body.h"
#include "merapi/object/roots.h"

enum {
    FRAME_BODY = -1,
    FRAME_INSTRUCTION = -2,
    FRAME_HANDLE_TOP = -2,
    FRAME_RESULT_OFFSET = -3,
    FRAME_LOCKED_OBJECT = -4,
    FRAME_FIRST_SLOT = -5,
    FRAME_HEADER_WORDS = 4,
    BCI_ENTRY = -1, /* The frame has its arguments, but has not taken its lock or run an instruction. */
};

/* Where a thread left Java code. It is empty (pointer is NULL) if the thread has no Java frame. */
struct frame_anchor {
    uintptr_t *pointer;
    const uint8_t *pc;     /* Just past the instruction that left. */
    uintptr_t is_throwing; /* The frame's operand stack is dead, and may not have been stored. */
};

/* The frame through which C calls Java. It keeps the anchor of the Java frames further out. */
enum { ENTRY_FRAME_ANCHOR = -8 };

struct frame {
    uintptr_t *pointer;
    const uint8_t *pc;
    struct body *body;
    struct method *method;
    int32_t bci; /* BCI_ENTRY, or 0 in a running native method. */
    enum { FRAME_IN_VM, FRAME_IN_CALL, FRAME_THROWING } activity;
};

/* Walks from the innermost frame outwards, across calls from C. The thread must be the caller, or stopped. */
bool frame_first(struct frame *frame, const struct frame_anchor *anchor);
bool frame_next(struct frame *frame);
#define FOR_EACH_FRAME(frame, anchor) \
    for (struct frame frame = {0}; (frame).pointer ? frame_next(&(frame)) : frame_first(&(frame), anchor);)

bool frame_is_called_from_c(const struct frame *frame);
bool frame_is_compiled(const struct frame *frame);

static inline uintptr_t *frame_slot(const struct frame *frame, uint32_t slot) {
    return frame->pointer + FRAME_FIRST_SLOT - slot;
}

/* The object that a synchronized method's frame has locked, or NULL. */
struct object *frame_locked_object(const struct frame *frame);

void frame_visit_roots(const struct frame *frame, struct root_visitor *visitor);
void frames_visit_roots(const struct frame_anchor *anchor, struct root_visitor *visitor);

/* Runs a method on the calling thread, with its arguments laid out as slots. Set by the execution engine. */
extern uint64_t (*frame_call_stub)(struct thread *self, struct method *method, const uint64_t *slots);
