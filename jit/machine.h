/* A two-address machine that all code generators are written against. jit/x64 turns it into instructions.
 *   [machine.zero_extends]  Writing a register at a width below 64 bits clears the rest of it.
 *   [machine.flags]         Moves, loads, stores and emit_address keep the condition flags; all else may not. */
#pragma once
#include "jit/x64/registers.h"
#include "merapi/base/vector.h"
#include "merapi/code/code_cache.h"

/* The log2 of a size in bytes. */
enum __attribute__((packed)) width { WIDTH_8, WIDTH_16, WIDTH_32, WIDTH_64 };

enum __attribute__((packed)) operand_kind { OPERAND_NONE, OPERAND_REGISTER, OPERAND_CONSTANT, OPERAND_MEMORY };

struct operand {
    enum operand_kind kind;
    enum machine_register reg; /* Or the base of an address, which may be NO_REGISTER. */
    enum machine_register index;
    uint8_t shift;
    int64_t value; /* Or the offset of an address, which fits 32 bits. */
};

#define NO_OPERAND ((struct operand){.kind = OPERAND_NONE})

static inline struct operand in(enum machine_register reg) {
    return (struct operand){.kind = OPERAND_REGISTER, .reg = reg, .index = NO_REGISTER};
}

static inline struct operand constant(int64_t value) {
    return (struct operand){.kind = OPERAND_CONSTANT, .reg = NO_REGISTER, .index = NO_REGISTER, .value = value};
}

/* Every address of metadata or code that generated code embeds is made here. */
static inline struct operand address_of(const void *pointer) {
    return constant((int64_t)(uintptr_t)pointer);
}

static inline struct operand at_indexed(enum machine_register base, enum machine_register index, uint32_t shift,
                                        int64_t offset) {
    return (struct operand){
        .kind = OPERAND_MEMORY, .reg = base, .index = index, .shift = (uint8_t)shift, .value = offset};
}

static inline struct operand at(enum machine_register base, int64_t offset) {
    return at_indexed(base, NO_REGISTER, 0, offset);
}

/* Memory at a register or a constant address, plus an offset. */
static inline struct operand at_pointer(struct operand pointer, int64_t offset) {
    return at(pointer.reg, pointer.value + offset);
}

#define AT_FIELD(base, type, field) at(base, offsetof(struct type, field))
#define AT_THREAD(field) AT_FIELD(REGISTER_THREAD, thread, field)

static inline struct operand at_frame_word(int64_t word) {
    return at(REGISTER_FRAME, word * (int64_t)sizeof(uintptr_t));
}

static inline bool operand_is(struct operand operand, enum machine_register reg) {
    return operand.kind == OPERAND_REGISTER && operand.reg == reg;
}

static inline bool fits_32_bits(int64_t value) {
    return value == (int32_t)value;
}

/* A condition's opposite differs in the lowest bit. */
enum __attribute__((packed)) condition_code {
    IF_OVERFLOW = 0,
    IF_NO_OVERFLOW = 1,
    IF_BELOW = 2,
    IF_ABOVE_OR_EQUAL = 3,
    IF_EQUAL = 4,
    IF_NOT_EQUAL = 5,
    IF_BELOW_OR_EQUAL = 6,
    IF_ABOVE = 7,
    IF_NEGATIVE = 8,
    IF_NOT_NEGATIVE = 9,
    IF_UNORDERED = 10,
    IF_ORDERED = 11,
    IF_LESS = 12,
    IF_GREATER_OR_EQUAL = 13,
    IF_LESS_OR_EQUAL = 14,
    IF_GREATER = 15,
    ALWAYS = 16,
};

enum __attribute__((packed)) operation {
    OPERATION_ADD,
    OPERATION_SUBTRACT,
    OPERATION_MULTIPLY,
    OPERATION_DIVIDE,
    OPERATION_REMAINDER,
    OPERATION_AND,
    OPERATION_OR,
    OPERATION_XOR,
    OPERATION_SHIFT_LEFT,
    OPERATION_SHIFT_RIGHT,
    OPERATION_SHIFT_RIGHT_UNSIGNED,
    OPERATION_SQUARE_ROOT,
};

struct label {
    uint32_t id; /* 0 is no label. */
};

struct label_state {
    int32_t offset; /* -1 until bound. */
    bool is_near;
};

/* A displacement that ends at `end`, and leads to a label, or else to an address in the code cache. */
struct fixup {
    uint32_t end;
    uint32_t label;
    uint32_t address;
    uint8_t size;
};

/* Code being written. A zeroed assembler is empty and ready. */
struct assembler {
    VECTOR(uint8_t) bytes;
    VECTOR(struct label_state) labels;
    VECTOR(struct fixup) fixups;
    VECTOR(struct code_mark) marks;
    VECTOR(struct code_mark) entries;
    uint32_t data_size; /* Room to leave behind the tables. */
};

void assembler_free(struct assembler *code);
#define ASSEMBLER(name) CLEANUP(assembler_free) struct assembler name = {0}

static inline uint32_t assembler_offset(const struct assembler *code) {
    return (uint32_t)code->bytes.count;
}

/* Says which bci the code from here on belongs to. */
void assembler_mark(struct assembler *code, int32_t bci);
/* Copies the code into the cache and publishes it. NULL if the cache is full. */
struct compiled_code *assembler_install(struct assembler *code, enum code_kind kind, const char *name,
                                        struct body *body);
/* For code that the VM cannot do without: it stops if the cache is full. Returns the first instruction. */
const uint8_t *assembler_install_stub(struct assembler *code, enum code_kind kind, const char *name, struct body *body);
void code_disassemble(const struct compiled_code *code);

struct label label_new(struct assembler *code);
struct label label_new_near(struct assembler *code); /* Bound within a few instructions of every jump to it. */
void label_bind(struct assembler *code, struct label label);
int32_t label_offset(const struct assembler *code, struct label label);
void emit_align(struct assembler *code, uint32_t alignment);

/* Between any two operands, in registers of either kind. */
void emit_move(struct assembler *code, enum width width, struct operand to, struct operand from);
/* Bytes and shorts become ints; an int becomes a long. */
void emit_sign_extend(struct assembler *code, enum width from_width, enum machine_register to, struct operand from);
void emit_move_if(struct assembler *code, enum condition_code condition, enum width width, enum machine_register to,
                  struct operand from);
void emit_address(struct assembler *code, enum machine_register to, struct operand address);
void emit_push(struct assembler *code, struct operand value);
void emit_pop(struct assembler *code, enum machine_register to);

/* Moves that all read their sources before any is written. No source uses REGISTER_SCRATCH. */
struct move {
    enum machine_register to;
    struct operand from;
};
void emit_parallel_moves(struct assembler *code, struct move *moves, uint32_t count);

/* With Java's results for shifts and for MIN_VALUE / -1. A divisor is not zero. */
void emit_operation(struct assembler *code, enum operation operation, enum width width, struct operand to,
                    struct operand from);
void emit_negate(struct assembler *code, enum width width, enum machine_register reg);
void emit_compare(struct assembler *code, enum width width, struct operand left, struct operand right);
void emit_test(struct assembler *code, enum width width, struct operand left, struct operand right);
void emit_set(struct assembler *code, enum condition_code condition, enum machine_register to); /* To 0 or 1. */
void emit_set_order(struct assembler *code, enum machine_register to); /* After a signed comparison: -1, 0 or 1. */

/* WIDTH_32 is float and WIDTH_64 is double. There is no remainder. */
void emit_float_operation(struct assembler *code, enum operation operation, enum width width, enum machine_register to,
                          struct operand from);
void emit_float_negate(struct assembler *code, enum width width, enum machine_register reg);
void emit_float_compare(struct assembler *code, enum width width, enum machine_register left, struct operand right);
void emit_float_order(struct assembler *code, enum width width, enum machine_register to, enum machine_register left,
                      enum machine_register right, int32_t if_unordered);
/* To or from a float or a double, rounding and saturating as Java does. */
void emit_convert(struct assembler *code, enum type to_type, enum machine_register to, enum type from_type,
                  enum machine_register from);

/* Compares memory with REGISTER_SCRATCH; leaves the old value there, and IF_EQUAL if it was replaced. */
void emit_compare_and_swap(struct assembler *code, enum width width, struct operand address,
                           enum machine_register replacement);
void emit_atomic_add(struct assembler *code, enum width width, struct operand address, enum machine_register value);
void emit_atomic_swap(struct assembler *code, enum width width, struct operand address, enum machine_register value);
void emit_fence(struct assembler *code);
void emit_spin_hint(struct assembler *code);
/* Faults if the register is null. */
void emit_touch(struct assembler *code, enum machine_register object);
/* Zeroes from OBJECT_HEADER_SIZE up to `size`, and perhaps the header. A size in a register is overwritten. */
void emit_clear_object(struct assembler *code, enum machine_register object, struct operand size);

void emit_branch(struct assembler *code, enum condition_code condition, struct label target);
void emit_branch_to(struct assembler *code, enum condition_code condition, const void *stub);
void emit_jump(struct assembler *code, struct operand target);
void emit_call(struct assembler *code, struct operand target);
void emit_jump_table(struct assembler *code, enum machine_register index, const struct label *targets, uint32_t count);
void emit_enter_frame(struct assembler *code);
void emit_leave_frame(struct assembler *code);
void emit_return(struct assembler *code);
void emit_trap(struct assembler *code);

static inline void emit_compare_and_branch(struct assembler *code, enum width width, struct operand left,
                                           enum condition_code condition, struct operand right, struct label target) {
    emit_compare(code, width, left, right);
    emit_branch(code, condition, target);
}
