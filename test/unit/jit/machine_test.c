/* Runs generated instructions on seeded operands, in random registers, against the same arithmetic in C. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <Zydis/Zydis.h>
#include <cmocka.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "jit/fast_paths.h"
#include "jit/x64/encoding.h"
#include "merapi/base/flags.h"

enum { ROUNDS = 3000 };

static const enum machine_register preserved[] = {RBX, R12, R13, R14};
static const enum machine_register usable[] = {RBX, RCX, RSI, RDI, R8, R9, R10, R11, R12, R13, R14};
static unsigned seed = 1;

static uint32_t below(size_t bound) {
    return (uint32_t)((size_t)rand_r(&seed) % bound);
}

static int64_t some_number(void) {
    static const int64_t edges[] = {0, 1, -1, 31, 32, 64, 127, 128, -129, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN};
    if (below(2))
        return edges[below(ARRAY_LENGTH(edges))];
    return (int64_t)((uint64_t)rand_r(&seed) << 33 ^ (uint64_t)rand_r(&seed)) >> below(60);
}

static enum machine_register some_register(enum machine_register except) {
    enum machine_register reg = usable[below(ARRAY_LENGTH(usable))];
    return reg == except ? some_register(except) : reg;
}

static void begin(struct assembler *code) {
    for (size_t i = 0; i < ARRAY_LENGTH(preserved); i++)
        emit_push(code, in(preserved[i]));
}

static int64_t run(struct assembler *code, enum machine_register result) {
    emit_move(code, WIDTH_64, in(RAX), in(result));
    for (size_t i = ARRAY_LENGTH(preserved); i-- > 0;)
        emit_pop(code, preserved[i]);
    emit_return(code);
    struct compiled_code *blob = assembler_install(code, CODE_STUB, "test", NULL);
    assert_ptr_equal(code_find(blob->instructions + blob->instruction_size - 1), blob);
    int64_t value = ((int64_t(*)(void))blob->instructions)();
    code_free(blob);
    return value;
}

static int64_t model(enum operation operation, enum width width, int64_t left, int64_t right) {
    uint64_t mask = width == WIDTH_64 ? UINT64_MAX : UINT32_MAX;
    int64_t count = right & (width == WIDTH_64 ? 63 : 31);
    bool divides_plainly = right != 0 && right != -1;
    const int64_t results[] = {[OPERATION_ADD] = left + right,
                               [OPERATION_SUBTRACT] = left - right,
                               [OPERATION_MULTIPLY] = left * right,
                               [OPERATION_DIVIDE] = divides_plainly ? left / right : -left,
                               [OPERATION_REMAINDER] = divides_plainly ? left % right : 0,
                               [OPERATION_AND] = left & right,
                               [OPERATION_OR] = left | right,
                               [OPERATION_XOR] = left ^ right,
                               [OPERATION_SHIFT_LEFT] = (int64_t)((uint64_t)left << count),
                               [OPERATION_SHIFT_RIGHT] = left >> count,
                               [OPERATION_SHIFT_RIGHT_UNSIGNED] = (int64_t)(((uint64_t)left & mask) >> count)};
    return (int64_t)((uint64_t)results[operation] & mask);
}

static void check_operation(enum operation operation, enum width width) {
    int64_t left = width == WIDTH_64 ? some_number() : (int32_t)some_number();
    int64_t right = width == WIDTH_64 ? some_number() : (int32_t)some_number();
    bool divides = operation == OPERATION_DIVIDE || operation == OPERATION_REMAINDER;
    if (divides && right == 0)
        return;
    enum machine_register to = some_register(NO_REGISTER);
    struct operand forms[] = {in(some_register(to)), at(RSP, -16), constant(right)};
    struct operand from = forms[below(divides ? 2 : 3)];
    ASSEMBLER(code);
    begin(&code);
    emit_move(&code, width, in(to), constant(left));
    if (from.kind != OPERAND_CONSTANT)
        emit_move(&code, width, from, constant(right));
    emit_operation(&code, operation, width, in(to), from);
    assert_int_equal(run(&code, to), model(operation, width, left, right));
}

static void integer_operations_give_javas_results(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        processor_detect();
        processor.has_bmi2 &= round % 2;
        check_operation(below(OPERATION_SHIFT_RIGHT_UNSIGNED + 1), below(2) ? WIDTH_32 : WIDTH_64);
    }
}

static void doubles_saturate_when_they_become_longs(void **state) {
    (void)state;
    const double inputs[] = {NAN, INFINITY, -INFINITY, -0x1p63, 0x1p63, -2.9};
    const int64_t expected[] = {0, INT64_MAX, INT64_MIN, INT64_MIN, INT64_MAX, -2};
    for (size_t i = 0; i < ARRAY_LENGTH(inputs); i++) {
        ASSEMBLER(code);
        begin(&code);
        emit_move(&code, WIDTH_64, in(XMM0 + 9), constant((union value){.d = inputs[i]}.j));
        emit_convert(&code, TYPE_LONG, R9, TYPE_DOUBLE, XMM0 + 9);
        assert_int_equal(run(&code, R9), expected[i]);
    }
}

static void parallel_moves_read_before_they_write(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        ASSEMBLER(code);
        struct move moves[ARRAY_LENGTH(usable)];
        begin(&code);
        for (size_t i = 0; i < ARRAY_LENGTH(usable); i++) {
            emit_move(&code, WIDTH_64, in(usable[i]), constant(usable[i]));
            moves[i] = (struct move){usable[i], in(some_register(NO_REGISTER))};
        }
        struct move watched = moves[below(ARRAY_LENGTH(moves))];
        emit_parallel_moves(&code, moves, ARRAY_LENGTH(moves));
        assert_int_equal(run(&code, watched.to), watched.from.reg);
    }
}

static void switches_find_their_case(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS / 10; round++) {
        ASSEMBLER(code);
        struct labelled_case cases[40];
        uint32_t count = 1 + below(ARRAY_LENGTH(cases));
        for (uint32_t i = 0; i < count; i++)
            cases[i] = (struct labelled_case){(i ? cases[i - 1].key : -50) + 1 + (int32_t)below(below(8) ? 2 : 900),
                                              label_new(&code)};
        int32_t key = cases[below(count)].key + (int32_t)below(2);
        int64_t expected = -1;
        struct label done = label_new(&code);
        begin(&code);
        emit_move(&code, WIDTH_64, in(RSI), constant(-1));
        emit_move(&code, WIDTH_32, in(R10), constant(key));
        emit_switch(&code, R10, cases, count, done);
        for (uint32_t i = 0; i < count; i++) {
            expected = cases[i].key == key ? i : expected;
            label_bind(&code, cases[i].target);
            emit_move(&code, WIDTH_32, in(RSI), constant(i));
            emit_branch(&code, ALWAYS, done);
        }
        label_bind(&code, done);
        assert_int_equal(run(&code, RSI), expected);
    }
}

static ZydisRegister zydis_register(enum machine_register reg) {
    return reg == NO_REGISTER ? ZYDIS_REGISTER_NONE : ZYDIS_REGISTER_RAX + reg;
}

static void every_address_decodes_as_it_was_meant(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        enum machine_register base = below(8) ? below(R15 + 1) : NO_REGISTER;
        enum machine_register index = below(3) ? some_register(NO_REGISTER) : NO_REGISTER;
        struct operand address = at_indexed(base, index, below(4), (int32_t)some_number());
        ASSEMBLER(code);
        emit_move(&code, WIDTH_64, in(R11), address);
        ZydisDisassembledInstruction decoded;
        assert_true(ZYAN_SUCCESS(
            ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, 0, code.bytes.items, code.bytes.count, &decoded)));
        assert_int_equal(decoded.info.length, code.bytes.count);
        assert_int_equal(decoded.operands[1].mem.base, zydis_register(base));
        assert_int_equal(decoded.operands[1].mem.index, zydis_register(index));
        assert_int_equal(decoded.operands[1].mem.disp.value, address.value);
        if (index != NO_REGISTER)
            assert_int_equal(decoded.operands[1].mem.scale, 1 << address.shift);
    }
}

static void freed_code_is_merged_and_used_again(void **state) {
    (void)state;
    struct compiled_code *blobs[64];
    for (size_t i = 0; i < ARRAY_LENGTH(blobs); i++)
        blobs[i] = code_allocate(CODE_STUB, 1 + below(40000), 0, 0, 0);
    size_t used = code_cache_used();
    size_t committed = code_cache_committed();
    for (size_t i = 0; i < ARRAY_LENGTH(blobs); i++) {
        struct compiled_code *blob = blobs[i * 37 % ARRAY_LENGTH(blobs)];
        assert_ptr_equal(code_find((uint8_t *)blob + blob->size - 1), blob);
        code_free(blob);
    }
    assert_int_equal(code_cache_used(), 0);
    code_free(code_allocate(CODE_STUB, (uint32_t)(used - sizeof(struct compiled_code)), 0, 0, 0));
    assert_int_equal(code_cache_committed(), committed);
}

int main(void) {
    flags.reserved_code_cache_size = 16 * MB;
    code_cache_initialize();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integer_operations_give_javas_results),
        cmocka_unit_test(doubles_saturate_when_they_become_longs),
        cmocka_unit_test(parallel_moves_read_before_they_write),
        cmocka_unit_test(switches_find_their_case),
        cmocka_unit_test(every_address_decodes_as_it_was_meant),
        cmocka_unit_test(freed_code_is_merged_and_used_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
