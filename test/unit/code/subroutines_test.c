/* Runs seeded programs of nested try, catch, finally and break in a small interpreter, before and after inlining. */
#include <stdlib.h>

#include "merapi/base/arena.h"
#include "merapi/code/frame_map.h"
#include "test/unit/code/fixtures.h"

enum { MAX_LOCALS = 300, MAX_STACK = 3, FIRST_ADDRESS_LOCAL = 253, MAX_EVENTS = 300, MAX_BREAKS = 512 };

struct slot {
    uint32_t value;
    bool is_reference;
};

struct machine {
    struct method_code code;
    struct slot slots[MAX_LOCALS + MAX_STACK];
    uint32_t top;
    unsigned seed;
};

static uint32_t handler_for(struct machine *machine, uint32_t bci) {
    machine->top = MAX_LOCALS;
    machine->slots[machine->top++] = (struct slot){.is_reference = true};
    for (uint32_t i = 0; i < machine->code.handler_count; i++) {
        if (machine->code.handlers[i].start <= bci && bci < machine->code.handlers[i].end)
            return machine->code.handlers[i].target;
    }
    return UINT32_MAX;
}

/* Returns the next bci, or UINT32_MAX at the end. sipush is the event: it pushes a random bit. */
static uint32_t step(struct machine *machine, const struct instruction *instruction) {
    struct slot *top = &machine->slots[machine->top - 1];
    uint32_t next = instruction->bci + instruction->length;
    switch (instruction->opcode) {
    case BYTECODE_SIPUSH:
        machine->slots[machine->top++] = (struct slot){.value = (uint32_t)rand_r(&machine->seed) >> 8 & 1};
        return next;
    case BYTECODE_ACONST_NULL:
    case BYTECODE_JSR:
        machine->slots[machine->top++] = (struct slot){next, true};
        return instruction->opcode == BYTECODE_JSR ? instruction->target : next;
    case BYTECODE_DUP:
        machine->slots[machine->top++] = *top;
        return next;
    case BYTECODE_ASTORE:
        machine->slots[instruction->index] = *top;
        /* Falls through. */
    case BYTECODE_POP:
        machine->top--;
        return next;
    case BYTECODE_IFEQ:
    case BYTECODE_IFNE:
    case BYTECODE_LOOKUPSWITCH:
        machine->top--;
        if (instruction->opcode == BYTECODE_LOOKUPSWITCH)
            return instruction_target(instruction, top->value);
        return top->value == (instruction->opcode == BYTECODE_IFNE) ? instruction->target : next;
    case BYTECODE_GOTO:
    case BYTECODE_GOTO_W:
        return instruction->target;
    case BYTECODE_RET:
        return machine->slots[instruction->index].value;
    case BYTECODE_ATHROW:
        return handler_for(machine, instruction->bci);
    case BYTECODE_RETURN:
        return UINT32_MAX;
    default:
        return next;
    }
}

static void assert_map_is_safe(struct body *body, const struct machine *machine, uint32_t bci) {
    struct frame_map map = frame_map_at(body, bci);
    assert_int_equal(MAX_LOCALS + map.stack_depth, machine->top);
    for (uint32_t slot = FIRST_ADDRESS_LOCAL; slot < machine->top; slot++)
        assert_true(machine->slots[slot].is_reference || !(map.references[slot / 64] >> slot % 64 & 1));
}

/* Appends the original bci of each event. The body is NULL for code that has not been inlined. */
static void run(struct method_code code, struct body *body, unsigned seed, struct text *trace) {
    struct machine machine = {.code = code, .top = MAX_LOCALS, .seed = seed};
    for (uint32_t bci = 0, events = 0; bci != UINT32_MAX && events < MAX_EVENTS;) {
        struct instruction instruction = instruction_decode(code.bytes, bci);
        if (body)
            assert_true(instruction.opcode != BYTECODE_JSR && instruction.opcode != BYTECODE_RET);
        if (instruction.opcode == BYTECODE_SIPUSH) {
            text_printf(trace, "%d ", body ? body_original_bci(body, (int32_t)bci) : (int32_t)bci);
            events++;
            if (body)
                assert_map_is_safe(body, &machine, bci);
        }
        bci = step(&machine, &instruction);
    }
}

static struct body *assert_inlining_keeps_behaviour(void) {
    SCRATCH(scratch);
    struct method *method = method_of("()V", MAX_LOCALS, MAX_STACK);
    assert_true(method_code_is_readable(method));
    struct body *body = body_of(method);
    for (unsigned seed = 0; seed < 8; seed++) {
        TEXT(expected);
        TEXT(actual);
        run(method_code_view(method, &scratch), NULL, seed, &expected);
        run(body->code, body, seed, &actual);
        assert_string_equal(text_string(&actual), text_string(&expected));
    }
    return body;
}

static uint32_t emit_choice(void) {
    EMIT(BYTECODE_SIPUSH, 0, 0);
    return emit_branch(BYTECODE_IFEQ);
}

/* Branches out of the innermost labelled block, across any subroutines in between. */
struct breaks {
    uint32_t count;
    uint32_t branches[MAX_BREAKS];
};

static void emit_statements(uint32_t depth, uint32_t nesting, struct breaks *breaks);

static void emit_finally(uint32_t depth, uint32_t nesting, struct breaks *breaks) {
    uint32_t start = here();
    emit_statements(depth, nesting, breaks);
    uint32_t normal_call = emit_branch(BYTECODE_JSR);
    uint32_t exit = emit_branch(BYTECODE_GOTO);
    add_handler(start, normal_call, here());
    EMIT(BYTECODE_POP);
    uint32_t throwing_call = emit_branch(BYTECODE_JSR);
    EMIT(BYTECODE_ACONST_NULL, BYTECODE_ATHROW);
    set_target(normal_call, here());
    set_target(throwing_call, here());
    bool duplicates_address = random_below(2);
    if (duplicates_address)
        EMIT(BYTECODE_DUP);
    emit_local(BYTECODE_ASTORE, FIRST_ADDRESS_LOCAL + nesting);
    if (duplicates_address)
        EMIT(BYTECODE_POP);
    emit_statements(depth, nesting + 1, breaks);
    bool returns_from_outer = nesting > 0 && random_below(8) == 0;
    emit_local(BYTECODE_RET, FIRST_ADDRESS_LOCAL + nesting - returns_from_outer);
    set_target(exit, here());
}

static void emit_catch(uint32_t depth, uint32_t nesting, struct breaks *breaks) {
    uint32_t start = here();
    emit_statements(depth, nesting, breaks);
    uint32_t exit = emit_branch(BYTECODE_GOTO);
    add_handler(start, exit, here());
    EMIT(BYTECODE_POP);
    set_target(exit, here());
}

static void emit_loop(uint32_t depth, uint32_t nesting) {
    struct breaks breaks = {0};
    uint32_t head = here();
    emit_statements(depth, nesting, &breaks);
    set_target(emit_choice(), head);
    for (uint32_t i = 0; i < breaks.count; i++)
        set_target(breaks.branches[i], here());
}

/* Goes on to the next instruction, or with the other value to the one after that. */
static void emit_switch(void) {
    EMIT(BYTECODE_SIPUSH, 0, 0, BYTECODE_LOOKUPSWITCH);
    uint32_t start = here() - 1;
    while (here() % 4 != 0)
        EMIT(0);
    uint8_t length = (uint8_t)(here() + 16 - start);
    EMIT(0, 0, 0, length, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, length + 4, BYTECODE_SIPUSH, 0, 0, BYTECODE_POP);
}

static void emit_statement(uint32_t depth, uint32_t nesting, struct breaks *breaks) {
    uint64_t kind = random_below(depth == 0 ? 3 : 7);
    if (kind == 0) {
        emit_switch();
    } else if (kind == 1 && breaks) {
        breaks->branches[breaks->count++] = emit_choice();
    } else if (kind <= 2) {
        uint32_t skip = emit_choice();
        EMIT(BYTECODE_ACONST_NULL, BYTECODE_ATHROW);
        set_target(skip, here());
    } else if (kind == 3) {
        emit_loop(depth - 1, nesting);
    } else if (kind == 4) {
        emit_catch(depth - 1, nesting, breaks);
    } else {
        emit_finally(depth - 1, nesting, breaks);
    }
}

static void emit_statements(uint32_t depth, uint32_t nesting, struct breaks *breaks) {
    for (uint64_t count = 1 + random_below(2); count > 0; count--)
        emit_statement(depth, nesting, breaks);
}

TEST(inlined_programs_do_what_the_originals_do) {
    for (int round = 0; round < 400; round++) {
        emit_catch(4, 0, NULL);
        EMIT(BYTECODE_RETURN);
        assert_inlining_keeps_behaviour();
    }
}

TEST(branches_are_widened_when_the_copies_outgrow_them) {
    uint32_t skip = emit_choice();
    uint32_t calls[4];
    for (size_t i = 0; i < ARRAY_LENGTH(calls); i++)
        calls[i] = emit_branch(BYTECODE_JSR);
    set_target(skip, here());
    set_target(emit_choice(), 0);
    EMIT(BYTECODE_RETURN);
    for (size_t i = 0; i < ARRAY_LENGTH(calls); i++)
        set_target(calls[i], here());
    emit_local(BYTECODE_ASTORE, FIRST_ADDRESS_LOCAL);
    skip = emit_choice();
    while (here() < 20000)
        EMIT(BYTECODE_NOP);
    set_target(skip, here());
    emit_local(BYTECODE_RET, FIRST_ADDRESS_LOCAL);
    assert_true(assert_inlining_keeps_behaviour()->code.length > UINT16_MAX);
}

TEST(leaving_a_subroutine_by_a_branch_does_not_copy_what_follows) {
    for (int i = 0; i < 200; i++) {
        uint32_t calls[] = {emit_branch(BYTECODE_JSR), 0};
        calls[1] = emit_branch(BYTECODE_JSR);
        uint32_t exit = emit_branch(BYTECODE_GOTO);
        set_target(calls[0], here());
        set_target(calls[1], here());
        emit_local(BYTECODE_ASTORE, FIRST_ADDRESS_LOCAL + (uint32_t)i % 40);
        uint32_t escape = emit_choice();
        emit_local(BYTECODE_RET, FIRST_ADDRESS_LOCAL + (uint32_t)i % 40);
        set_target(exit, here());
        set_target(escape, here());
    }
    EMIT(BYTECODE_RETURN);
    uint32_t length = here();
    assert_in_range(assert_inlining_keeps_behaviour()->code.length, length, 3 * length);
}

TEST(exponential_nesting_is_refused) {
    EMIT(BYTECODE_JSR, 0, 4, BYTECODE_RETURN);
    for (uint8_t level = 0; level < 40; level++)
        EMIT(BYTECODE_ASTORE, level, BYTECODE_JSR, 0, 8, BYTECODE_JSR, 0, 5, BYTECODE_RET, level);
    EMIT(BYTECODE_ASTORE, 40, BYTECODE_RET, 40);
    assert_false(method_code_is_readable(method_of("()V", MAX_LOCALS, MAX_STACK)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inlined_programs_do_what_the_originals_do),
        cmocka_unit_test(branches_are_widened_when_the_copies_outgrow_them),
        cmocka_unit_test(leaving_a_subroutine_by_a_branch_does_not_copy_what_follows),
        cmocka_unit_test(exponential_nesting_is_refused),
    };
    return cmocka_run_group_tests(tests, start_metadata, NULL);
}
