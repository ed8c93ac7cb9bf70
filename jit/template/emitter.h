/* What the templates are written against. A template pops operands, emits machine operations and pushes results;
 * the emitter keeps a picture of the operand stack, and touches memory only when it must.
 *
 * For the interpreter, each template runs once. The picture starts with every operand in its slot, and an
 * instruction's own operands are read from the bytecode as it runs. For the compiler, templates run for each
 * instruction of one method: operands are constants, and values stay in registers until the block ends.
 *   [emitter.locals]  A store to a local always reaches its slot; a register only ever holds a copy.
 *   [emitter.slow]    Before code that can reach a safepoint, every live reference is in its slot as it was when
 *                     the instruction began, and afterwards no register is trusted. */
#pragma once
#include "jit/stubs.h"
#include "jit/template/sites.h"
#include "merapi/base/arena.h"

enum __attribute__((packed)) item_kind {
    ITEM_IN_SLOT,
    ITEM_IN_LOCAL, /* A local that has been pushed, but not read yet. */
    ITEM_IN_REGISTER,
    ITEM_CONSTANT,
    ITEM_FILLER, /* The second slot of a long or a double. */
};

struct item {
    enum item_kind kind;
    enum machine_register reg;
    int64_t value; /* The constant, or the local's index. */
};

struct emitter;

/* Code out of line, emitted after the template or the method. */
struct slow_path {
    void (*emit)(struct emitter *emitter, const struct slow_path *path);
    struct label entry;
    struct label resume;
    int32_t bci;
    enum runtime_call call;
    struct runtime_arguments arguments;
    enum machine_register result;
    struct item *items; /* For an exit to the interpreter: the picture at that point. */
    uint32_t depth;
};

enum call_kind { CALL_STATIC, CALL_DIRECT, CALL_VIRTUAL, CALL_INTERFACE, CALL_APPENDIX };

/* Control flow, where interpreting and compiling have nothing in common. */
struct tier {
    /* The flags are set and the stack is stored. */
    void (*branch)(struct emitter *emitter, enum condition_code condition);
    void (*switch_on)(struct emitter *emitter, enum machine_register key);
    /* Pops the arguments into the calling convention's places, and stores the rest of the stack. */
    void (*begin_call)(struct emitter *emitter, enum call_kind kind);
    void (*end_call)(struct emitter *emitter);
};

enum { NO_LOCAL = -1 };

struct emitter {
    struct assembler *code;
    struct scratch *scratch;
    const struct tier *tier;
    struct body *body; /* NULL for the interpreter. */
    struct instruction instruction;
    int32_t bci;
    const union site *site; /* The compiler's; an inlined accessor's, while that is emitted. */
    bool has_site_address;  /* The interpreter's is in REGISTER_TEMPORARY. */

    struct item *items;
    uint32_t depth;
    uint32_t stored_depth; /* In the interpreter, the depth that the stack pointer stands at. */
    register_set available;
    register_set in_use; /* By the present instruction. */
    register_set caching;
    uint32_t item_counts[REGISTER_COUNT];
    int32_t cached_locals[REGISTER_COUNT];
    uint32_t last_eviction;
    VECTOR(struct slow_path) slow_paths;
};

static inline bool emitter_interprets(const struct emitter *emitter) {
    return !emitter->body;
}

void emitter_start(struct emitter *emitter, uint32_t most_items);
/* Starts a block: `depth` operands, all in their slots. */
void emitter_reset(struct emitter *emitter, uint32_t depth);
void emitter_finish(struct emitter *emitter); /* Emits the slow paths so far. */

/* A register is the instruction's own until it ends. Take all of them before emitting a branch. */
enum machine_register emitter_new_register(struct emitter *emitter);
enum machine_register emitter_new_float_register(struct emitter *emitter);

/* `slots` is 1, or 2 for a long or a double. A register from pop_register or pop_float is only to be read. */
struct operand emitter_pop_any(struct emitter *emitter, uint32_t slots);
struct operand emitter_pop_integer(struct emitter *emitter, uint32_t slots); /* Anything but a float register. */
enum machine_register emitter_pop_register(struct emitter *emitter, uint32_t slots);
enum machine_register emitter_pop_writable(struct emitter *emitter, uint32_t slots);
enum machine_register emitter_pop_float(struct emitter *emitter, uint32_t slots);
enum machine_register emitter_pop_writable_float(struct emitter *emitter, uint32_t slots);
void emitter_push_register(struct emitter *emitter, enum machine_register reg, uint32_t slots);
void emitter_push_constant(struct emitter *emitter, int64_t bits, uint32_t slots);
void emitter_push_copy(struct emitter *emitter, struct operand value, uint32_t slots); /* Of a whole slot's bits. */
void emitter_push_result(struct emitter *emitter, uint32_t slots);
void emitter_shuffle(struct emitter *emitter, struct shuffle shuffle);

/* For the local that the instruction names. */
void emitter_push_local(struct emitter *emitter, uint32_t slots);
void emitter_pop_local(struct emitter *emitter, uint32_t slots);
void emitter_cache_local(struct emitter *emitter, enum machine_register reg, int32_t local);
struct operand emitter_local_address(int64_t local);

struct operand emitter_slot_address(const struct emitter *emitter, uint32_t position);
void emitter_store_stack(struct emitter *emitter); /* Keeps the flags. */
void emitter_store_all(struct emitter *emitter);   /* The same, and forgets what the registers hold. */
/* In the interpreter: stores the stack and moves the stack pointer to its top. Keeps the flags. */
void emitter_settle_stack(struct emitter *emitter);

/* The instruction's signed operand at that offset, or the halves of its site. Each is a constant when compiling. */
struct operand emitter_immediate(struct emitter *emitter, uint32_t offset, enum width width);
struct operand emitter_site_bits(struct emitter *emitter);
struct operand emitter_site_pointer(struct emitter *emitter);
struct operand emitter_site_detail(struct emitter *emitter);
/* A constant as it is; anything else loaded, as 32 bits, into `reg`. */
struct operand emitter_load_unless_constant(struct emitter *emitter, struct operand value, enum machine_register reg);

/* Lets the frame walker see which instruction is running. */
void emitter_save_position(struct emitter *emitter);
void emitter_call_runtime(struct emitter *emitter, enum runtime_call call, struct runtime_arguments arguments);
struct slow_path *emitter_add_slow_path(struct emitter *emitter,
                                        void (*emit)(struct emitter *emitter, const struct slow_path *path));
struct label emitter_throw_path(struct emitter *emitter, enum runtime_call call, struct runtime_arguments arguments);
/* A runtime call that comes back to the path's resume label, which the template binds. `result` may be NO_REGISTER. */
struct slow_path emitter_call_path(struct emitter *emitter, enum runtime_call call, struct runtime_arguments arguments,
                                   enum machine_register result);
