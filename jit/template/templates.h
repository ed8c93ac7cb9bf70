/* The meaning of each instruction, written once for the interpreter and the template JIT. */
#pragma once
#include "jit/template/emitter.h"

struct template {
    void (*emit)(struct emitter * emitter, int variant);
    int variant;
};

/* Each family has a table by opcode, with a NULL function for the opcodes of other families. */
extern const struct template value_templates[256];
extern const struct template object_templates[256];
extern const struct template control_templates[256];

/* Instructions that must be linked first have none; their quick forms do. */
static inline const struct template *template_for(uint32_t opcode) {
    if (value_templates[opcode].emit)
        return &value_templates[opcode];
    if (object_templates[opcode].emit)
        return &object_templates[opcode];
    return control_templates[opcode].emit ? &control_templates[opcode] : NULL;
}

static inline void template_emit(struct emitter *emitter, uint32_t opcode) {
    const struct template *template = template_for(opcode);
    template->emit(emitter, template->variant);
}

/* The type of a letter of the bytecode table. */
static inline enum type operand_type(char letter) {
    return letter == 'A' ? TYPE_REFERENCE : type_from_letter(letter);
}

static inline uint32_t slots_of(enum type type) {
    return type_table[type].slots;
}

static inline bool type_is_floating(enum type type) {
    return type == TYPE_FLOAT || type == TYPE_DOUBLE;
}

/* The width of a value in a register. */
static inline enum width register_width(enum type type) {
    return slots_of(type) == 2 || type == TYPE_REFERENCE ? WIDTH_64 : WIDTH_32;
}

/* Loads a field or an element and pushes it. */
void template_push_from_heap(struct emitter *emitter, enum type type, struct operand address);

/* Builds the frame of the emitter's body from the calling convention, checks the stack and takes the method's lock. */
void template_enter_method(struct emitter *emitter);
/* Each does nothing unless the method is synchronized. */
void template_lock_method(struct emitter *emitter);
void template_unlock_method(struct emitter *emitter);
