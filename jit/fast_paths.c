#include "jit/fast_paths.h"

#include "jit/stubs.h"
#include "merapi/gc/heap.h"

/* Longer arrays are cleared faster by the C library. */
enum { LONGEST_INLINE_ARRAY = 256, FEWEST_TABLE_CASES = 5, MOST_TABLE_SLOTS_PER_CASE = 3 };

#define SCRATCH_OPERAND in(REGISTER_SCRATCH)

/* A field of a class, as a constant if the class is one. */
#define CLASS_FIELD(operand, field)                                                                         \
    ((operand).kind == OPERAND_CONSTANT ? constant((int64_t)((const struct class *)(operand).value)->field) \
                                        : AT_FIELD((operand).reg, class, field))

void emit_load_class(struct assembler *code, enum machine_register to, enum machine_register object) {
    emit_move(code, WIDTH_32, in(to), at(object, sizeof(uint32_t)));
    emit_operation(code, OPERATION_AND, WIDTH_32, in(to), constant(-CLASS_ALIGNMENT));
}

void emit_decode_reference(struct assembler *code, enum machine_register reg) {
    emit_operation(code, OPERATION_SHIFT_LEFT, WIDTH_64, in(reg), constant(object_layout.reference_shift));
}

void emit_encode_reference(struct assembler *code, enum machine_register to, struct operand from) {
    emit_move(code, WIDTH_64, in(to), from);
    emit_operation(code, OPERATION_SHIFT_RIGHT_UNSIGNED, WIDTH_64, in(to), constant(object_layout.reference_shift));
}

void emit_log_snapshot(struct assembler *code, struct operand stored) {
    if (!stubs.log_snapshot)
        return;
    struct label done = label_new_near(code);
    emit_compare_and_branch(code, WIDTH_8, AT_THREAD(snapshot.is_active), IF_EQUAL, constant(0), done);
    emit_move(code, WIDTH_32, SCRATCH_OPERAND, stored);
    emit_call(code, address_of(stubs.log_snapshot));
    label_bind(code, done);
}

void emit_mark_card(struct assembler *code, struct operand address) {
    struct label done = label_new_near(code);
    emit_address(code, REGISTER_SCRATCH, address);
    emit_operation(code, OPERATION_SHIFT_RIGHT_UNSIGNED, WIDTH_64, SCRATCH_OPERAND, constant(CARD_SHIFT));
    emit_operation(code, OPERATION_ADD, WIDTH_64, SCRATCH_OPERAND, AT_THREAD(card_table));
    emit_compare_and_branch(code, WIDTH_8, at(REGISTER_SCRATCH, 0), IF_EQUAL, constant(CARD_DIRTY), done);
    emit_call(code, address_of(stubs.dirty_card));
    label_bind(code, done);
}

static enum width width_in_heap(enum type type) {
    return (enum width)type_table[type].size_shift;
}

void emit_load_value(struct assembler *code, enum type type, enum machine_register to, struct operand address) {
    if (type == TYPE_BYTE || type == TYPE_SHORT)
        emit_sign_extend(code, width_in_heap(type), to, address);
    else
        emit_move(code, width_in_heap(type), in(to), address);
    if (type == TYPE_REFERENCE)
        emit_decode_reference(code, to);
}

void emit_store_value(struct assembler *code, enum type type, struct operand address, struct operand value) {
    bool is_constant = value.kind == OPERAND_CONSTANT;
    if (type == TYPE_REFERENCE)
        emit_log_snapshot(code, address);
    if (type == TYPE_REFERENCE && !is_constant) {
        emit_encode_reference(code, REGISTER_SCRATCH, value);
        emit_move(code, WIDTH_32, address, SCRATCH_OPERAND);
        emit_mark_card(code, address);
        return;
    }
    if (type == TYPE_BOOLEAN && is_constant) {
        value.value &= 1;
    } else if (type == TYPE_BOOLEAN) {
        emit_move(code, WIDTH_32, SCRATCH_OPERAND, value);
        emit_narrow(code, type, REGISTER_SCRATCH);
        value = SCRATCH_OPERAND;
    }
    emit_move(code, width_in_heap(type), address, value);
}

void emit_narrow(struct assembler *code, enum type type, enum machine_register reg) {
    if (type == TYPE_BOOLEAN)
        emit_operation(code, OPERATION_AND, WIDTH_32, in(reg), constant(1));
    else if (type == TYPE_BYTE || type == TYPE_SHORT || type == TYPE_CHAR || type == TYPE_INT)
        emit_load_value(code, type, reg, in(reg));
}

void emit_normalize(struct assembler *code, enum type type, enum machine_register reg) {
    if (type != TYPE_BOOLEAN) {
        emit_narrow(code, type, reg);
        return;
    }
    emit_test(code, WIDTH_8, in(reg), in(reg));
    emit_set(code, IF_NOT_EQUAL, reg);
}

/* Takes `size` bytes from the TLAB, clears them and stores the header. */
static void bump_tlab(struct assembler *code, enum machine_register result, struct operand class, struct operand size,
                      struct label slow) {
    emit_move(code, WIDTH_64, in(result), AT_THREAD(tlab.top));
    emit_address(code, REGISTER_SCRATCH, at_indexed(result, size.reg, 0, size.value));
    emit_compare_and_branch(code, WIDTH_64, SCRATCH_OPERAND, IF_ABOVE, AT_THREAD(tlab.end), slow);
    emit_move(code, WIDTH_64, AT_THREAD(tlab.top), SCRATCH_OPERAND);
    emit_clear_object(code, result, size);
    if (class.kind == OPERAND_CONSTANT) {
        emit_move(code, WIDTH_64, at(result, 0), constant((int64_t)header_for_class((struct class *)class.value)));
        return;
    }
    emit_move(code, WIDTH_32, SCRATCH_OPERAND, class);
    emit_operation(code, OPERATION_SHIFT_LEFT, WIDTH_64, SCRATCH_OPERAND, constant(32));
    emit_move(code, WIDTH_64, at(result, 0), SCRATCH_OPERAND);
}

void emit_allocate_instance(struct assembler *code, enum machine_register result, struct operand class,
                            enum machine_register temporary, struct label slow) {
    struct operand size = CLASS_FIELD(class, instance_size);
    if (size.kind != OPERAND_CONSTANT) {
        emit_move(code, WIDTH_32, in(temporary), size);
        size = in(temporary);
    }
    bump_tlab(code, result, class, size, slow);
}

static struct operand compute_array_size(struct assembler *code, struct operand class, struct operand length,
                                         enum machine_register size, struct label slow) {
    if (length.kind == OPERAND_CONSTANT && class.kind == OPERAND_CONSTANT &&
        (uint32_t)length.value <= LONGEST_INLINE_ARRAY)
        return constant((int64_t)array_size((const struct class *)class.value, (int32_t)length.value));
    int64_t alignment = (int64_t)object_align(1);
    emit_move(code, WIDTH_32, in(size), length);
    emit_compare_and_branch(code, WIDTH_32, in(size), IF_ABOVE, constant(LONGEST_INLINE_ARRAY), slow);
    emit_operation(code, OPERATION_SHIFT_LEFT, WIDTH_32, in(size), CLASS_FIELD(class, element_shift));
    emit_operation(code, OPERATION_ADD, WIDTH_32, in(size), CLASS_FIELD(class, instance_size));
    emit_operation(code, OPERATION_ADD, WIDTH_32, in(size), constant(alignment - 1));
    emit_operation(code, OPERATION_AND, WIDTH_32, in(size), constant(-alignment));
    return in(size);
}

void emit_allocate_array(struct assembler *code, enum machine_register result, struct operand class,
                         struct operand length, enum machine_register temporary, struct label slow) {
    bump_tlab(code, result, class, compute_array_size(code, class, length, temporary, slow), slow);
    emit_move(code, WIDTH_32, at(result, ARRAY_LENGTH_OFFSET), length);
}

/* Relative to the top of the lock stack, whose count is in the register. */
static struct operand lock_stack_entry(enum machine_register count, int64_t position) {
    return at_indexed(REGISTER_THREAD, count, 3,
                      (int64_t)offsetof(struct thread, lock_stack.objects) + position * (int64_t)sizeof(void *));
}

void emit_lock(struct assembler *code, enum machine_register object, enum machine_register temporary,
               enum machine_register spare, struct label slow) {
    struct label push = label_new_near(code);
    emit_move(code, WIDTH_64, SCRATCH_OPERAND, at(object, 0));
    emit_move(code, WIDTH_32, in(temporary), AT_THREAD(lock_stack.count));
    emit_compare_and_branch(code, WIDTH_32, in(temporary), IF_EQUAL, constant(LOCK_STACK_CAPACITY), slow);
    emit_compare_and_branch(code, WIDTH_64, in(object), IF_EQUAL, lock_stack_entry(temporary, -1), push);
    emit_test(code, WIDTH_8, SCRATCH_OPERAND, constant(HEADER_LOCK_MASK));
    emit_branch(code, IF_NOT_EQUAL, slow);
    emit_address(code, spare, at(REGISTER_SCRATCH, HEADER_LOCKED));
    emit_compare_and_swap(code, WIDTH_64, at(object, 0), spare);
    emit_branch(code, IF_NOT_EQUAL, slow);
    label_bind(code, push);
    emit_move(code, WIDTH_64, lock_stack_entry(temporary, 0), in(object));
    emit_operation(code, OPERATION_ADD, WIDTH_32, AT_THREAD(lock_stack.count), constant(1));
}

void emit_unlock(struct assembler *code, enum machine_register object, enum machine_register temporary,
                 enum machine_register spare, struct label slow) {
    struct label pop = label_new_near(code);
    emit_move(code, WIDTH_64, in(spare), at(object, 0));
    emit_move(code, WIDTH_32, in(temporary), AT_THREAD(lock_stack.count));
    emit_compare_and_branch(code, WIDTH_64, in(object), IF_NOT_EQUAL, lock_stack_entry(temporary, -1), slow);
    emit_compare_and_branch(code, WIDTH_64, in(object), IF_EQUAL, lock_stack_entry(temporary, -2), pop);
    emit_operation(code, OPERATION_AND, WIDTH_64, in(spare), constant(~HEADER_LOCK_MASK));
    emit_address(code, REGISTER_SCRATCH, at(spare, HEADER_LOCKED));
    emit_compare_and_swap(code, WIDTH_64, at(object, 0), spare);
    emit_branch(code, IF_NOT_EQUAL, slow);
    label_bind(code, pop);
    emit_operation(code, OPERATION_SUBTRACT, WIDTH_32, AT_THREAD(lock_stack.count), constant(1));
}

static void search_secondary_supers(struct assembler *code, enum machine_register class, struct operand super,
                                    struct label failure) {
    struct label next = label_new_near(code);
    emit_move(code, WIDTH_64, SCRATCH_OPERAND, CLASS_FIELD(super, secondary_bit));
    emit_test(code, WIDTH_64, AT_FIELD(class, class, secondary_mask), SCRATCH_OPERAND);
    emit_branch(code, IF_EQUAL, failure);
    emit_move(code, WIDTH_64, SCRATCH_OPERAND, AT_FIELD(class, class, secondary_supers));
    label_bind(code, next);
    emit_compare_and_branch(code, WIDTH_32, at(REGISTER_SCRATCH, 0), IF_EQUAL, constant(0), failure);
    emit_operation(code, OPERATION_ADD, WIDTH_64, SCRATCH_OPERAND, constant(sizeof(uint32_t)));
    emit_compare_and_branch(code, WIDTH_32, at(REGISTER_SCRATCH, -(int64_t)sizeof(uint32_t)), IF_NOT_EQUAL, super,
                            next);
}

void emit_subtype_check(struct assembler *code, enum machine_register class, struct operand super,
                        struct label failure) {
    if (super.kind == OPERAND_CONSTANT) {
        const struct class *known = (const struct class *)super.value;
        if (known->access & ACC_FINAL && known->kind != CLASS_OBJECT_ARRAY)
            emit_compare_and_branch(code, WIDTH_32, in(class), IF_NOT_EQUAL, super, failure);
        else if (known->display_offset)
            emit_compare_and_branch(code, WIDTH_32, at(class, known->display_offset), IF_NOT_EQUAL, super, failure);
        else
            search_secondary_supers(code, class, super, failure);
        return;
    }
    /* With an offset of 0 this compares an instance size with a class's address, which is never equal. */
    struct label success = label_new_near(code);
    emit_move(code, WIDTH_32, SCRATCH_OPERAND, AT_FIELD(super.reg, class, display_offset));
    emit_compare_and_branch(code, WIDTH_32, super, IF_EQUAL, at_indexed(class, REGISTER_SCRATCH, 0, 0), success);
    search_secondary_supers(code, class, super, failure);
    label_bind(code, success);
}

void emit_find_interface(struct assembler *code, enum machine_register entry, enum machine_register class,
                         enum machine_register interface, struct label missing) {
    struct label next = label_new_near(code);
    struct label test = label_new_near(code);
    emit_move(code, WIDTH_64, in(entry), AT_FIELD(class, class, itable));
    emit_branch(code, ALWAYS, test);
    label_bind(code, next);
    emit_compare_and_branch(code, WIDTH_64, AT_FIELD(entry, itable_entry, interface), IF_EQUAL, constant(0), missing);
    emit_operation(code, OPERATION_ADD, WIDTH_64, in(entry), constant(sizeof(struct itable_entry)));
    label_bind(code, test);
    emit_compare_and_branch(code, WIDTH_64, in(interface), IF_NOT_EQUAL, AT_FIELD(entry, itable_entry, interface),
                            next);
}

void emit_select_method(struct assembler *code, enum machine_register class, enum machine_register temporary,
                        enum machine_register spare, struct label missing) {
    struct label done = label_new_near(code);
    struct label load = label_new_near(code);
    struct operand index = AT_FIELD(REGISTER_METHOD, method, table_index);
    emit_compare_and_branch(code, WIDTH_32, index, IF_EQUAL, constant(METHOD_NO_INDEX), done);
    emit_move(code, WIDTH_64, in(temporary), AT_FIELD(REGISTER_METHOD, method, holder));
    emit_address(code, spare, AT_FIELD(class, class, vtable));
    emit_test(code, WIDTH_16, AT_FIELD(temporary, class, access), constant(ACC_INTERFACE));
    emit_branch(code, IF_EQUAL, load);
    emit_find_interface(code, spare, class, temporary, missing);
    emit_move(code, WIDTH_64, in(spare), AT_FIELD(spare, itable_entry, methods));
    label_bind(code, load);
    emit_move(code, WIDTH_32, in(REGISTER_METHOD), index);
    emit_move(code, WIDTH_64, in(REGISTER_METHOD), at_indexed(spare, REGISTER_METHOD, 3, 0));
    label_bind(code, done);
}

static void switch_by_table(struct assembler *code, enum machine_register key, const struct labelled_case *cases,
                            uint32_t count, struct label otherwise) {
    uint32_t span = (uint32_t)(cases[count - 1].key - cases[0].key) + 1;
    AUTO_FREE struct label *targets = memory_allocate(span * sizeof *targets);
    for (uint32_t i = 0; i < span; i++)
        targets[i] = otherwise;
    for (uint32_t i = 0; i < count; i++)
        targets[cases[i].key - cases[0].key] = cases[i].target;
    emit_operation(code, OPERATION_SUBTRACT, WIDTH_32, in(key), constant(cases[0].key));
    emit_compare_and_branch(code, WIDTH_32, in(key), IF_ABOVE_OR_EQUAL, constant(span), otherwise);
    emit_jump_table(code, key, targets, span);
}

void emit_switch(struct assembler *code, enum machine_register key, const struct labelled_case *cases, uint32_t count,
                 struct label otherwise) {
    if (count < FEWEST_TABLE_CASES) {
        for (uint32_t i = 0; i < count; i++)
            emit_compare_and_branch(code, WIDTH_32, in(key), IF_EQUAL, constant(cases[i].key), cases[i].target);
        emit_branch(code, ALWAYS, otherwise);
        return;
    }
    if ((int64_t)cases[count - 1].key - cases[0].key < (int64_t)count * MOST_TABLE_SLOTS_PER_CASE) {
        switch_by_table(code, key, cases, count, otherwise);
        return;
    }
    uint32_t half = count / 2;
    struct label upper = label_new(code);
    emit_compare_and_branch(code, WIDTH_32, in(key), IF_GREATER_OR_EQUAL, constant(cases[half].key), upper);
    emit_switch(code, key, cases, half, otherwise);
    label_bind(code, upper);
    emit_switch(code, key, cases + half, count - half, otherwise);
}
