/* A method's body: what it runs, apart from its identity. Frames name the body. It is made when the method first
 * runs; until then the method has only a view into the class file. */
#pragma once
#include "merapi/object/constant_pool.h"

struct compiled_code;
struct frame_maps;

struct exception_handler {
    uint32_t start;
    uint32_t end;
    uint32_t target;
    uint16_t catch_index; /* In the constant pool; 0 catches all. */
};

/* Bytecode as the specification defines it, but with jsr and ret inlined away. */
struct method_code {
    const uint8_t *bytes;
    const struct exception_handler *handlers;
    const uint16_t *original_bcis; /* For each bci, the one in the class file; NULL if nothing was inlined. */
    uint32_t length;
    uint32_t handler_count;
    uint16_t max_locals;
    uint16_t max_stack;
};

/* What one instruction has resolved to. The execution engine gives the halves their meaning. */
union site {
    _Atomic uint64_t bits;
    struct {
        uint32_t pointer;
        uint32_t detail;
    };
};

struct body {
    struct method *method;
    struct constant_pool *pool;
    struct method_code code; /* Empty for a native method, whose locals are its arguments. */
    uint8_t *executable;     /* The interpreter's copy of the code, at the same offsets, which it quickens. */
    _Atomic(struct frame_maps *) maps;
    _Atomic(struct compiled_code *) compiled;
    int32_t heat;         /* Counts down on calls and loops; below zero, the tier policy is asked. Racy on purpose. */
    uint32_t locals_size; /* In bytes, with the frame's header. */
    uint32_t frame_size;  /* The same with the deepest operand stack. */
    uint8_t compile_count;
    bool has_caught; /* One of its handlers has run. */
    bool is_synchronized;
    _Atomic bool is_compiling;
    union site sites[];
};

/* Reads the Code attribute of a method that has one, inlining subroutines. Never fails: linking has checked it. */
struct method_code method_code_read(const struct method *method);
/* The same as it lies in the class file, with the handlers in `scratch`, or only counted if that is NULL. */
struct scratch;
struct method_code method_code_view(const struct method *method, struct scratch *scratch);
struct exception_handler method_code_handler(const struct method *method, uint32_t position);
const uint8_t *method_code_attributes(const struct method *method); /* The Code attribute's own table. */
/* Whether method_code_read can inline the method's subroutines within its limits. The code has been verified. */
bool method_code_is_readable(const struct method *method);

/* The source line of a bci of the running code: -1 if unknown, -2 in a native method. */
int32_t body_line_number(const struct body *body, int32_t bci);
int32_t body_original_bci(const struct body *body, int32_t bci);
