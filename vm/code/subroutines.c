/* An instruction is copied once for each context in which it can run. A context says which slots hold which return
 * addresses, so in a given copy a ret has one destination and becomes a goto. A jsr becomes aconst_null and a goto.
 *
 * A subroutine can also be left by a branch or an exception, which strands its address in a local. Keeping that
 * address would copy all the code that follows, so a context forgets an address that no ret can read any more.
 *   [context.nested]  A context lists addresses by when their jsr ran, oldest first. A ret ends its own subroutine and
 *                     those called since: the verifier lets no code use their addresses again. */
#include "vm/code/subroutines.h"

#include <stdlib.h>
#include <string.h>

#include "merapi/base/arena.h"
#include "merapi/base/key_map.h"
#include "merapi/base/vector.h"
#include "merapi/code/bytecode.h"

enum {
    /* Nesting can make the copies exponential in number. Below this size, a method has no more instructions that name
     * the constant pool in three bytes than 16 bits can count. */
    MAX_INLINED_SIZE = 3 * UINT16_MAX,
    MAX_ADDRESSES = 64,
    FIRST_STACK_SLOT = 1 << 16, /* In a context, operand stack slots are numbered from here. */
    FIELD_BITS = 17,            /* Enough for any slot or bci. */
    SHARED_LOCAL_BIT = 63,
    GOTO_LENGTH = 3,
    GOTO_W_LENGTH = 5,
};

struct address {
    uint32_t slot;
    uint32_t return_bci;
};

struct context {
    uint32_t count;
    struct address addresses[MAX_ADDRESSES];
};

/* Contexts are interned as chains, and named by the number of their newest link. 0 is the empty one. */
struct link {
    struct address address;
    uint32_t older;
};

struct copy {
    uint32_t bci;
    uint32_t context;
    uint32_t stack_depth;
    uint32_t successors; /* Where they start in `edges`: the targets, then the next instruction if control goes on. */
    uint32_t position;   /* In the new code. */
};

/* One row of the exception table, as it applies to one copy. */
struct catch_edge {
    uint32_t handler;
    uint32_t from;
    uint32_t to;
};

struct inliner {
    const struct method_code *code;
    const struct constant_pool *pool;
    uint64_t *local_bits;  /* For each local, its bit in `live_locals`; 0 if no ret names it. */
    uint64_t *live_locals; /* For each bci, the locals that a ret may read before they are next written. */
    VECTOR(struct link) links;
    VECTOR(struct copy) copies;
    VECTOR(uint32_t) edges;
    VECTOR(struct catch_edge) catches;
    struct key_map link_numbers;
    struct key_map copy_numbers;
    size_t size;
    bool has_failed;

    VECTOR(uint8_t) bytes;
    VECTOR(uint16_t) original_bcis;
    uint16_t original_bci; /* Of the copy that is being written. */
    bool has_wide_branches;
};

static bool is_call(const struct instruction *instruction) {
    return instruction->opcode == BYTECODE_JSR || instruction->opcode == BYTECODE_JSR_W;
}

bool subroutines_are_called(const struct method_code *code) {
    for (uint32_t bci = 0; bci < code->length;) {
        struct instruction instruction = instruction_decode(code->bytes, bci);
        if (is_call(&instruction) || instruction.opcode == BYTECODE_RET)
            return true;
        bci += instruction.length;
    }
    return false;
}

static bool handler_covers(const struct exception_handler *handler, uint32_t bci) {
    return handler->start <= bci && bci < handler->end;
}

/* A jsr flows both into its subroutine and on to the next instruction, which stands in for the edges out of ret. */
static uint64_t live_before(const struct inliner *inliner, const struct instruction *instruction) {
    const struct method_code *code = inliner->code;
    uint64_t live = instruction->opcode == BYTECODE_RET ? inliner->local_bits[instruction->index] : 0;
    if (!(instruction->traits & TRAIT_STOPS))
        live |= inliner->live_locals[instruction->bci + instruction->length];
    for (uint32_t i = 0; i < instruction_target_count(instruction); i++)
        live |= inliner->live_locals[instruction_target(instruction, i)];
    if (instruction->traits & TRAIT_STORES_LOCAL)
        live &= ~inliner->local_bits[instruction->index] | (uint64_t)1 << SHARED_LOCAL_BIT;
    for (uint32_t i = 0; i < code->handler_count; i++) {
        if (handler_covers(&code->handlers[i], instruction->bci))
            live |= inliner->live_locals[code->handlers[i].target];
    }
    return live;
}

/* When the bits run out, the remaining locals share the last, which no store clears. */
static void find_live_locals(struct inliner *inliner, struct scratch *scratch) {
    const struct method_code *code = inliner->code;
    inliner->local_bits = scratch_allocate(scratch, (code->max_locals + 1) * sizeof(uint64_t));
    inliner->live_locals = scratch_allocate(scratch, (code->length + 1) * sizeof(uint64_t));
    struct instruction *instructions = scratch_allocate(scratch, code->length * sizeof(*instructions));
    uint32_t count = 0;
    uint32_t next_bit = 0;
    for (uint32_t bci = 0; bci < code->length; bci += instructions[count++].length) {
        instructions[count] = instruction_decode(code->bytes, bci);
        if (instructions[count].opcode == BYTECODE_RET && !inliner->local_bits[instructions[count].index]) {
            inliner->local_bits[instructions[count].index] = (uint64_t)1 << next_bit;
            next_bit += next_bit < SHARED_LOCAL_BIT;
        }
    }
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t i = count; i-- > 0;) {
            uint64_t live = live_before(inliner, &instructions[i]);
            has_changed |= live != inliner->live_locals[instructions[i].bci];
            inliner->live_locals[instructions[i].bci] = live;
        }
    }
}

static uint32_t context_intern(struct inliner *inliner, const struct context *context) {
    uint32_t number = 0;
    for (uint32_t i = 0; i < context->count; i++) {
        struct address address = context->addresses[i];
        uint64_t key = ((uint64_t)number << FIELD_BITS | address.slot) << FIELD_BITS | address.return_bci;
        uint32_t *known = key_map_slot(&inliner->link_numbers, key);
        if (!*known) {
            VECTOR_PUSH(&inliner->links, (struct link){address, number});
            *known = (uint32_t)inliner->links.count;
        }
        number = *known;
    }
    return number;
}

static void context_unpack(const struct inliner *inliner, uint32_t number, struct context *context) {
    context->count = 0;
    for (uint32_t link = number; link; link = inliner->links.items[link - 1].older)
        context->count++;
    for (uint32_t i = context->count; i-- > 0; number = inliner->links.items[number - 1].older)
        context->addresses[i] = inliner->links.items[number - 1].address;
}

static void context_add(struct inliner *inliner, struct context *context, uint32_t slot, uint32_t return_bci) {
    if (context->count == MAX_ADDRESSES)
        inliner->has_failed = true;
    else
        context->addresses[context->count++] = (struct address){slot, return_bci};
}

/* The context after the instruction, but for what jsr and ret do. Returns the new depth of the stack. */
static uint32_t context_step(struct inliner *inliner, const struct instruction *instruction, uint32_t depth,
                             const struct context *before, struct context *after) {
    struct shuffle shuffle = {0, ""};
    struct stack_effect effect = {0, TYPE_VOID};
    if (instruction->traits & TRAIT_SHUFFLES)
        shuffle = bytecode_shuffle(instruction->opcode);
    else
        effect = instruction_effect(instruction, inliner->pool);
    uint32_t kept = depth - shuffle.pops - effect.pops;
    uint32_t base = FIRST_STACK_SLOT + kept;
    bool is_store = instruction->traits & TRAIT_STORES_LOCAL;
    after->count = 0;
    for (uint32_t i = 0; i < before->count; i++) {
        struct address address = before->addresses[i];
        bool is_overwritten = is_store && address.slot - instruction->index < effect.pops;
        if (address.slot < base && !is_overwritten)
            context_add(inliner, after, address.slot, address.return_bci);
        if (address.slot == base && is_store)
            context_add(inliner, after, instruction->index, address.return_bci);
        for (uint32_t place = 0; shuffle.pushes[place]; place++) {
            if (address.slot == base + (uint32_t)(shuffle.pushes[place] - '0'))
                context_add(inliner, after, base + place, address.return_bci);
        }
    }
    return kept + (uint32_t)strlen(shuffle.pushes) + type_table[effect.pushes].slots;
}

/* Ends the subroutine whose address is in the local, by [context.nested], and returns that address. */
static uint32_t context_return(struct inliner *inliner, struct context *context, uint32_t local) {
    uint32_t found = 0;
    while (found < context->count && context->addresses[found].slot != local)
        found++;
    if (found == context->count) {
        inliner->has_failed = true;
        return 0;
    }
    uint32_t return_bci = context->addresses[found].return_bci;
    context->count = 0;
    while (context->addresses[context->count].return_bci != return_bci)
        context->count++;
    return return_bci;
}

/* Only the newest addresses can be forgotten: an older one may be read after a ret, which liveness does not follow. */
static void context_forget_stranded(const struct inliner *inliner, struct context *context, uint32_t bci) {
    while (context->count > 0) {
        uint32_t slot = context->addresses[context->count - 1].slot;
        if (slot >= FIRST_STACK_SLOT || inliner->live_locals[bci] & inliner->local_bits[slot])
            return;
        context->count--;
    }
}

/* The number of the copy that control reaches, which is made if it is new. */
static uint32_t reach(struct inliner *inliner, struct context context, uint32_t bci, uint32_t stack_depth) {
    if (bci >= inliner->code->length) {
        inliner->has_failed = true;
        return 0;
    }
    context_forget_stranded(inliner, &context, bci);
    uint32_t number = context_intern(inliner, &context);
    uint32_t *known = key_map_slot(&inliner->copy_numbers, (uint64_t)number << FIELD_BITS | bci);
    if (!*known) {
        VECTOR_PUSH(&inliner->copies, (struct copy){.bci = bci, .context = number, .stack_depth = stack_depth});
        *known = (uint32_t)inliner->copies.count;
    }
    return *known - 1;
}

static void follow_handlers(struct inliner *inliner, uint32_t from, const struct context *context) {
    struct context in_locals = {0};
    for (uint32_t i = 0; i < context->count; i++) {
        if (context->addresses[i].slot < FIRST_STACK_SLOT)
            in_locals.addresses[in_locals.count++] = context->addresses[i];
    }
    for (uint32_t i = 0; i < inliner->code->handler_count; i++) {
        const struct exception_handler *handler = &inliner->code->handlers[i];
        if (handler_covers(handler, inliner->copies.items[from].bci))
            VECTOR_PUSH(&inliner->catches, (struct catch_edge){i, from, reach(inliner, in_locals, handler->target, 1)});
    }
}

static void follow(struct inliner *inliner, uint32_t number) {
    inliner->copies.items[number].successors = (uint32_t)inliner->edges.count;
    struct copy copy = inliner->copies.items[number];
    struct instruction instruction = instruction_decode(inliner->code->bytes, copy.bci);
    uint32_t next = copy.bci + instruction.length;
    struct context before;
    struct context after;
    context_unpack(inliner, copy.context, &before);
    uint32_t depth = context_step(inliner, &instruction, copy.stack_depth, &before, &after);
    if (is_call(&instruction))
        context_add(inliner, &after, FIRST_STACK_SLOT + depth - 1, next);
    if (instruction.opcode == BYTECODE_RET) {
        uint32_t return_bci = context_return(inliner, &after, instruction.index);
        VECTOR_PUSH(&inliner->edges, reach(inliner, after, return_bci, depth));
    }
    for (uint32_t i = 0; i < instruction_target_count(&instruction); i++)
        VECTOR_PUSH(&inliner->edges, reach(inliner, after, instruction_target(&instruction, i), depth));
    if (!(instruction.traits & TRAIT_STOPS) && !is_call(&instruction))
        VECTOR_PUSH(&inliner->edges, reach(inliner, after, next, depth));
    follow_handlers(inliner, number, &before);
    inliner->size += instruction.length;
    inliner->has_failed |= inliner->size > MAX_INLINED_SIZE || inliner->catches.count > 64 * (size_t)MAX_INLINED_SIZE;
}

static void write_u1(struct inliner *inliner, uint32_t value) {
    VECTOR_PUSH(&inliner->bytes, (uint8_t)value);
    VECTOR_PUSH(&inliner->original_bcis, inliner->original_bci);
}

static void write_u2(struct inliner *inliner, uint32_t value) {
    write_u1(inliner, value >> 8);
    write_u1(inliner, value);
}

static void write_u4(struct inliner *inliner, uint32_t value) {
    write_u2(inliner, value >> 16);
    write_u2(inliner, value);
}

static uint32_t offset_to(const struct inliner *inliner, uint32_t copy, size_t from) {
    return inliner->copies.items[copy].position - (uint32_t)from;
}

static enum bytecode opposite_branch(enum bytecode opcode) {
    if (opcode == BYTECODE_IFNULL || opcode == BYTECODE_IFNONNULL)
        return BYTECODE_IFNULL + BYTECODE_IFNONNULL - opcode;
    return BYTECODE_IFEQ + ((opcode - BYTECODE_IFEQ) ^ 1);
}

static void write_branch(struct inliner *inliner, enum bytecode opcode, uint32_t target) {
    if (inliner->has_wide_branches && opcode != BYTECODE_GOTO) {
        write_u1(inliner, opposite_branch(opcode));
        write_u2(inliner, GOTO_LENGTH + GOTO_W_LENGTH);
    }
    uint32_t offset = offset_to(inliner, target, inliner->bytes.count);
    if (inliner->has_wide_branches) {
        write_u1(inliner, BYTECODE_GOTO_W);
        write_u4(inliner, offset);
    } else {
        write_u1(inliner, opcode);
        write_u2(inliner, offset);
    }
}

static void write_switch(struct inliner *inliner, const struct instruction *instruction, const uint32_t *targets) {
    size_t start = inliner->bytes.count;
    write_u1(inliner, instruction->opcode);
    while (inliner->bytes.count < switch_operands_bci((uint32_t)start))
        write_u1(inliner, 0);
    write_u4(inliner, offset_to(inliner, targets[0], start));
    if (instruction->opcode == BYTECODE_TABLESWITCH) {
        write_u4(inliner, (uint32_t)instruction_case(instruction, 0).key);
        write_u4(inliner, (uint32_t)instruction_case(instruction, instruction->value - 1).key);
    } else {
        write_u4(inliner, (uint32_t)instruction->value);
    }
    for (int32_t i = 0; i < instruction->value; i++) {
        if (instruction->opcode == BYTECODE_LOOKUPSWITCH)
            write_u4(inliner, (uint32_t)instruction_case(instruction, i).key);
        write_u4(inliner, offset_to(inliner, targets[i + 1], start));
    }
}

/* Every copy takes at least a byte, so that a handler's range is never empty. */
static void write_copy(struct inliner *inliner, struct copy *copy, uint32_t following) {
    struct instruction instruction = instruction_decode(inliner->code->bytes, copy->bci);
    uint32_t edge = copy->successors;
    copy->position = (uint32_t)inliner->bytes.count;
    inliner->original_bci = (uint16_t)copy->bci;
    bool goes_on = !(instruction.traits & TRAIT_STOPS);
    if (is_call(&instruction)) {
        write_u1(inliner, BYTECODE_ACONST_NULL);
    } else if (instruction.traits & TRAIT_SWITCHES) {
        write_switch(inliner, &instruction, &inliner->edges.items[edge]);
    } else if (instruction.traits & TRAIT_BRANCHES || instruction.opcode == BYTECODE_RET) {
        write_branch(inliner, goes_on ? instruction.opcode : BYTECODE_GOTO, inliner->edges.items[edge++]);
    } else {
        for (uint32_t i = 0; i < instruction.length; i++)
            write_u1(inliner, inliner->code->bytes[copy->bci + i]);
    }
    if (goes_on && inliner->edges.items[edge] != following)
        write_branch(inliner, BYTECODE_GOTO, inliner->edges.items[edge]);
}

/* Each pass uses the positions that the pass before it found. A layout does not depend on its offsets. */
static void write_pass(struct inliner *inliner, const uint32_t *order) {
    size_t count = inliner->copies.count;
    inliner->bytes.count = 0;
    inliner->original_bcis.count = 0;
    for (size_t i = 0; i < count; i++)
        write_copy(inliner, &inliner->copies.items[order[i]], i + 1 < count ? order[i + 1] : UINT32_MAX);
}

static int compare_numbers(uint32_t first, uint32_t second) {
    return (first > second) - (first < second);
}

static int compare_copies(const void *first, const void *second, void *all_copies) {
    const struct copy *left = (const struct copy *)all_copies + *(const uint32_t *)first;
    const struct copy *right = (const struct copy *)all_copies + *(const uint32_t *)second;
    return left->context != right->context ? compare_numbers(left->context, right->context)
                                           : compare_numbers(left->bci, right->bci);
}

/* Within a context the copies keep their order, so loops keep their shape. Returns where each copy ends. */
static const uint32_t *write_code(struct inliner *inliner, struct scratch *scratch) {
    size_t count = inliner->copies.count;
    uint32_t *order = scratch_allocate(scratch, count * sizeof(*order));
    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)i;
    qsort_r(order, count, sizeof(*order), compare_copies, inliner->copies.items);
    write_pass(inliner, order);
    if (inliner->bytes.count > INT16_MAX) {
        inliner->has_wide_branches = true;
        write_pass(inliner, order);
    }
    write_pass(inliner, order);
    uint32_t *ends = scratch_allocate(scratch, count * sizeof(*ends));
    for (size_t i = 0; i < count; i++)
        ends[order[i]] = i + 1 < count ? inliner->copies.items[order[i + 1]].position : (uint32_t)inliner->bytes.count;
    return ends;
}

static int compare_catches(const void *first, const void *second, void *all_copies) {
    const struct catch_edge *left = first;
    const struct catch_edge *right = second;
    const struct copy *copies = all_copies;
    return left->handler != right->handler ? compare_numbers(left->handler, right->handler)
                                           : compare_numbers(copies[left->from].position, copies[right->from].position);
}

/* The rows keep their order of priority. Adjacent copies with the same destination share one. */
static void write_handlers(struct inliner *inliner, const uint32_t *ends, struct method_code *result,
                           struct scratch *scratch) {
    if (inliner->catches.count == 0)
        return;
    struct copy *copies = inliner->copies.items;
    qsort_r(inliner->catches.items, inliner->catches.count, sizeof(struct catch_edge), compare_catches, copies);
    struct exception_handler *rows = scratch_allocate(scratch, inliner->catches.count * sizeof(*rows));
    uint32_t count = 0;
    for (size_t i = 0; i < inliner->catches.count; i++) {
        struct catch_edge edge = inliner->catches.items[i];
        struct exception_handler row = {copies[edge.from].position, ends[edge.from], copies[edge.to].position,
                                        inliner->code->handlers[edge.handler].catch_index};
        struct exception_handler *last = count ? &rows[count - 1] : NULL;
        if (last && last->end == row.start && last->target == row.target && last->catch_index == row.catch_index)
            last->end = row.end;
        else
            rows[count++] = row;
    }
    result->handlers = rows;
    result->handler_count = count;
}

static void *scratch_copy(struct scratch *scratch, const void *bytes, size_t size) {
    return memcpy(scratch_allocate(scratch, size), bytes, size);
}

static void inliner_free(struct inliner *inliner) {
    VECTOR_FREE(&inliner->links);
    VECTOR_FREE(&inliner->copies);
    VECTOR_FREE(&inliner->edges);
    VECTOR_FREE(&inliner->catches);
    VECTOR_FREE(&inliner->bytes);
    VECTOR_FREE(&inliner->original_bcis);
    key_map_free(&inliner->link_numbers);
    key_map_free(&inliner->copy_numbers);
}

bool subroutines_inline(struct method_code *code, const struct constant_pool *pool, struct scratch *scratch) {
    CLEANUP(inliner_free) struct inliner inliner = {.code = code, .pool = pool};
    find_live_locals(&inliner, scratch);
    reach(&inliner, (struct context){0}, 0, 0);
    for (uint32_t i = 0; i < inliner.copies.count && !inliner.has_failed; i++)
        follow(&inliner, i);
    if (inliner.has_failed)
        return false;
    struct method_code result = {.max_locals = code->max_locals, .max_stack = code->max_stack};
    write_handlers(&inliner, write_code(&inliner, scratch), &result, scratch);
    result.length = (uint32_t)inliner.bytes.count;
    result.bytes = scratch_copy(scratch, inliner.bytes.items, result.length);
    result.original_bcis = scratch_copy(scratch, inliner.original_bcis.items, result.length * sizeof(uint16_t));
    *code = result;
    return true;
}
