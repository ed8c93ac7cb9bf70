#include "merapi/code/frame.h"

#include "merapi/code/bytecode.h"
#include "merapi/code/code_cache.h"
#include "merapi/code/frame_map.h"

uint64_t (*frame_call_stub)(struct thread *self, struct method *method, const uint64_t *slots);

static void describe(struct frame *frame, const struct compiled_code *code) {
    frame->body = (struct body *)frame->pointer[FRAME_BODY];
    frame->method = frame->body->method;
    if (code->kind == CODE_INTERPRETER)
        frame->bci = (int32_t)(frame->pointer[FRAME_INSTRUCTION] - (uintptr_t)frame->body->executable);
    else
        frame->bci = code_bci_at(code, frame->pc - 1);
}

static const struct frame_anchor *outer_anchor(const uintptr_t *entry_frame) {
    return (const struct frame_anchor *)(entry_frame + ENTRY_FRAME_ANCHOR);
}

bool frame_first(struct frame *frame, const struct frame_anchor *anchor) {
    for (; anchor->pointer; anchor = outer_anchor(anchor->pointer)) {
        const struct compiled_code *code = code_find(anchor->pc);
        if (code->kind == CODE_CALL_STUB)
            continue; /* A stub with no frame threw straight back at its C caller. */
        frame->pointer = anchor->pointer;
        frame->pc = anchor->pc;
        frame->activity = anchor->is_throwing ? FRAME_THROWING : FRAME_IN_VM;
        describe(frame, code);
        return true;
    }
    return false;
}

bool frame_next(struct frame *frame) {
    const uint8_t *pc = (const uint8_t *)frame->pointer[1];
    uintptr_t *pointer = (uintptr_t *)frame->pointer[0];
    const struct compiled_code *code = code_find(pc);
    if (code->kind == CODE_CALL_STUB)
        return frame_first(frame, outer_anchor(pointer));
    frame->pointer = pointer;
    frame->pc = pc;
    frame->activity = FRAME_IN_CALL;
    describe(frame, code);
    return true;
}

bool frame_is_called_from_c(const struct frame *frame) {
    return code_find((const void *)frame->pointer[1])->kind == CODE_CALL_STUB;
}

bool frame_is_compiled(const struct frame *frame) {
    return code_find(frame->pc)->kind == CODE_COMPILED;
}

static bool holds_its_lock(const struct frame *frame) {
    return frame->body->is_synchronized && frame->bci != BCI_ENTRY;
}

struct object *frame_locked_object(const struct frame *frame) {
    return holds_its_lock(frame) ? (struct object *)frame->pointer[FRAME_LOCKED_OBJECT] : NULL;
}

static void visit_slot(const struct frame *frame, uint32_t slot, struct root_visitor *visitor) {
    root_visit(visitor, (struct object **)frame_slot(frame, slot));
}

static void visit_arguments(const struct frame *frame, struct root_visitor *visitor) {
    uint32_t slot = 0;
    if (!method_is_static(frame->method))
        visit_slot(frame, slot++, visitor);
    for (const char *type = frame->method->descriptor->text + 1; *type != ')'; type = descriptor_skip(type)) {
        if (type_from_letter(*type) == TYPE_REFERENCE)
            visit_slot(frame, slot, visitor);
        slot += type_table[type_from_letter(*type)].slots;
    }
}

/* A call's arguments belong to the callee, and compiled code does not store them. */
static uint32_t live_operand_count(const struct frame *frame, struct frame_map map) {
    if (frame->activity == FRAME_THROWING)
        return 0;
    if (frame->activity == FRAME_IN_VM)
        return map.stack_depth;
    struct instruction call = instruction_decode(frame->body->code.bytes, (uint32_t)frame->bci);
    return map.stack_depth - instruction_argument_slots(&call, frame->body->pool);
}

void frame_visit_roots(const struct frame *frame, struct root_visitor *visitor) {
    if (holds_its_lock(frame))
        root_visit(visitor, (struct object **)&frame->pointer[FRAME_LOCKED_OBJECT]);
    if (frame->bci == BCI_ENTRY || frame->method->access & ACC_NATIVE) {
        visit_arguments(frame, visitor);
        return;
    }
    struct frame_map map = frame_map_at(frame->body, (uint32_t)frame->bci);
    uint32_t count = frame->body->code.max_locals + live_operand_count(frame, map);
    for (uint32_t first = 0; first < count; first += 64) {
        for (uint64_t bits = map.references[first / 64]; bits; bits &= bits - 1) {
            uint32_t slot = first + (uint32_t)__builtin_ctzll(bits);
            if (slot < count)
                visit_slot(frame, slot, visitor);
        }
    }
}

void frames_visit_roots(const struct frame_anchor *anchor, struct root_visitor *visitor) {
    FOR_EACH_FRAME(frame, anchor) {
        frame_visit_roots(&frame, visitor);
    }
}
