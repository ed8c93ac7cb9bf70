/* The out-of-line halves of the write barriers. They keep every register but REGISTER_SCRATCH. */
#include "jit/stubs.h"
#include "merapi/gc/heap.h"

static void generate_dirty_card(void) {
    ASSEMBLER(code);
    struct operand card = in(REGISTER_SCRATCH);
    emit_move(&code, WIDTH_8, at(REGISTER_SCRATCH, 0), constant(CARD_DIRTY));
    emit_operation(&code, OPERATION_SUBTRACT, WIDTH_64, card, AT_THREAD(card_table));
    emit_operation(&code, OPERATION_SHIFT_RIGHT_UNSIGNED, WIDTH_64, card, constant(CARD_SUMMARY_SHIFT - CARD_SHIFT));
    emit_operation(&code, OPERATION_ADD, WIDTH_64, card, AT_THREAD(card_summary));
    emit_move(&code, WIDTH_8, at(REGISTER_SCRATCH, 0), constant(CARD_DIRTY));
    struct label report = label_new_near(&code);
    emit_operation(&code, OPERATION_ADD, WIDTH_8, AT_THREAD(dirtied_cards), constant(1));
    emit_branch(&code, IF_EQUAL, report);
    emit_return(&code);
    label_bind(&code, report);
    emit_push(&code, in(REGISTER_SPARE));
    emit_move(&code, WIDTH_64, in(REGISTER_SCRATCH), address_of(&heap_dirtied_cards));
    emit_move(&code, WIDTH_32, in(REGISTER_SPARE), constant(CARDS_PER_REPORT));
    emit_atomic_add(&code, WIDTH_64, at(REGISTER_SCRATCH, 0), REGISTER_SPARE);
    emit_pop(&code, REGISTER_SPARE);
    emit_return(&code);
    stubs.dirty_card = assembler_install_stub(&code, CODE_STUB, "dirty card", NULL);
}

/* Saves every register that can hold a value, or restores them. */
static void spill_all_registers(struct assembler *code, bool restores) {
    register_set all = INTEGER_VALUE_REGISTERS | FLOAT_VALUE_REGISTERS | REGISTER_BIT(REGISTER_TEMPORARY) |
                       REGISTER_BIT(REGISTER_SPARE);
    for (; all; all &= all - 1) {
        struct operand reg = in(__builtin_ctz(all));
        struct operand place = at_frame_word(-1 - (int64_t)reg.reg);
        emit_move(code, WIDTH_64, restores ? reg : place, restores ? place : reg);
    }
}

static void generate_log_snapshot(void) {
    ASSEMBLER(code);
    const enum machine_register count = REGISTER_SPARE;
    struct label full = label_new_near(&code);
    struct label done = label_new_near(&code);
    emit_compare_and_branch(&code, WIDTH_32, in(REGISTER_SCRATCH), IF_EQUAL, constant(0), done);
    emit_push(&code, in(count));
    emit_move(&code, WIDTH_32, in(count), AT_THREAD(snapshot.count));
    emit_move(&code, WIDTH_32, at_indexed(REGISTER_THREAD, count, 2, offsetof(struct thread, snapshot.references)),
              in(REGISTER_SCRATCH));
    emit_operation(&code, OPERATION_ADD, WIDTH_32, in(count), constant(1));
    emit_move(&code, WIDTH_32, AT_THREAD(snapshot.count), in(count));
    emit_compare(&code, WIDTH_32, in(count), constant(SNAPSHOT_LOG_CAPACITY));
    emit_pop(&code, count);
    emit_branch(&code, IF_EQUAL, full);
    label_bind(&code, done);
    emit_return(&code);
    label_bind(&code, full);
    emit_enter_frame(&code);
    emit_address(&code, REGISTER_STACK, at_frame_word(-REGISTER_COUNT));
    spill_all_registers(&code, false);
    emit_leaf_call(&code, RUNTIME_FLUSH_SNAPSHOT, RUNTIME_ARGUMENTS(in(REGISTER_THREAD)));
    spill_all_registers(&code, true);
    emit_leave_frame(&code);
    emit_return(&code);
    stubs.log_snapshot = assembler_install_stub(&code, CODE_STUB, "log snapshot", NULL);
}

void stubs_generate_barriers(void) {
    generate_dirty_card();
    if (heap_marks_concurrently())
        generate_log_snapshot();
}
