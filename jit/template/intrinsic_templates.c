/* Intrinsics that are a few instructions. On this machine loads acquire and stores release without a fence. */
#include <string.h>

#include "jit/fast_paths.h"
#include "jit/intrinsics.h"
#include "jit/template/templates.h"

#define UNSAFE "jdk/internal/misc/Unsafe"
#define UNSAFE_ADDRESS "(Ljava/lang/Object;J"

/* The type that follows an Unsafe method's object and offset. */
static enum type accessed_type(const struct method *method) {
    return type_from_letter(method->descriptor->text[strlen(UNSAFE_ADDRESS)]);
}

static enum width accessed_width(const struct method *method) {
    return (enum width)type_table[accessed_type(method)].size_shift;
}

static void pop_receiver(struct emitter *emitter) {
    emit_touch(emitter->code, emitter_pop_register(emitter, 1));
}

/* A null object makes the offset an absolute address. */
static struct operand pop_unsafe_address(struct emitter *emitter) {
    enum machine_register offset = emitter_pop_register(emitter, 2);
    enum machine_register object = emitter_pop_register(emitter, 1);
    pop_receiver(emitter);
    return at_indexed(object, offset, 0, 0);
}

/* Reflection and Unsafe can read a Reference's referent too, and concurrent marking must hear of it. The offset is
 * enough to go by, since it does no harm to log another object's field. */
static void log_if_referent(struct assembler *code, struct operand address) {
    struct label done = label_new_near(code);
    emit_compare_and_branch(code, WIDTH_64, in(address.index), IF_NOT_EQUAL, constant(object_layout.referent_offset),
                            done);
    emit_log_snapshot(code, address);
    label_bind(code, done);
}

static void unsafe_load(struct emitter *emitter, const struct method *method) {
    struct operand address = pop_unsafe_address(emitter);
    if (method->result_type == TYPE_REFERENCE)
        log_if_referent(emitter->code, address);
    template_push_from_heap(emitter, method->result_type, address);
    if (method->result_type == TYPE_BOOLEAN)
        emit_normalize(emitter->code, TYPE_BOOLEAN, emitter->items[emitter->depth - 1].reg);
}

static void unsafe_store(struct emitter *emitter, const struct method *method) {
    struct operand value = emitter_pop_any(emitter, slots_of(accessed_type(method)));
    emit_store_value(emitter->code, accessed_type(method), pop_unsafe_address(emitter), value);
    if (strstr(method->name->text, "Volatile"))
        emit_fence(emitter->code);
}

/* The value as it lies in memory, in a register that may be overwritten. */
static enum machine_register pop_stored_form(struct emitter *emitter, enum type type) {
    enum machine_register value = emitter_pop_writable(emitter, slots_of(type));
    if (type == TYPE_REFERENCE)
        emit_encode_reference(emitter->code, value, in(value));
    return value;
}

static void push_loaded_form(struct emitter *emitter, enum type type, enum machine_register value) {
    if (type != TYPE_LONG)
        emit_load_value(emitter->code, type, value, in(value));
    emitter_push_register(emitter, value, slots_of(type));
}

static void unsafe_compare_and_swap(struct emitter *emitter, const struct method *method) {
    enum type type = accessed_type(method);
    enum machine_register replacement = pop_stored_form(emitter, type);
    enum machine_register expected = pop_stored_form(emitter, type);
    struct operand address = pop_unsafe_address(emitter);
    bool gives_witness = strstr(method->name->text, "Exchange");
    if (type == TYPE_REFERENCE)
        emit_log_snapshot(emitter->code, address);
    emit_move(emitter->code, WIDTH_64, in(REGISTER_SCRATCH), in(expected));
    emit_compare_and_swap(emitter->code, accessed_width(method), address, replacement);
    if (gives_witness)
        emit_move(emitter->code, WIDTH_64, in(expected), in(REGISTER_SCRATCH));
    else
        emit_set(emitter->code, IF_EQUAL, expected);
    if (type == TYPE_REFERENCE)
        emit_mark_card(emitter->code, address);
    push_loaded_form(emitter, gives_witness ? type : TYPE_BOOLEAN, expected);
}

static void unsafe_get_and_update(struct emitter *emitter, const struct method *method) {
    enum type type = accessed_type(method);
    enum machine_register value = pop_stored_form(emitter, type);
    struct operand address = pop_unsafe_address(emitter);
    if (type == TYPE_REFERENCE)
        emit_log_snapshot(emitter->code, address);
    if (strstr(method->name->text, "Add"))
        emit_atomic_add(emitter->code, accessed_width(method), address, value);
    else
        emit_atomic_swap(emitter->code, accessed_width(method), address, value);
    if (type == TYPE_REFERENCE)
        emit_mark_card(emitter->code, address);
    push_loaded_form(emitter, type, value);
}

static void unsafe_fence(struct emitter *emitter, const struct method *method) {
    pop_receiver(emitter);
    if (symbol_is(method->name, "fullFence"))
        emit_fence(emitter->code);
}

static void get_class(struct emitter *emitter, const struct method *method) {
    (void)method;
    enum machine_register object = emitter_pop_writable(emitter, 1);
    emit_load_class(emitter->code, object, object);
    emit_move(emitter->code, WIDTH_64, in(object), AT_FIELD(object, class, mirror));
    emit_move(emitter->code, WIDTH_64, in(object), at(object, 0));
    emitter_push_register(emitter, object, 1);
}

static void current_thread(struct emitter *emitter, const struct method *method) {
    bool wants_carrier = symbol_is(method->name, "currentCarrierThread");
    emitter_push_copy(emitter, wants_carrier ? AT_THREAD(carrier_thread) : AT_THREAD(current_thread), 1);
}

static void spin_wait(struct emitter *emitter, const struct method *method) {
    (void)method;
    emit_spin_hint(emitter->code);
}

/* Slots are untyped, so a value and its raw bits are the same thing. */
static void same_bits(struct emitter *emitter, const struct method *method) {
    (void)emitter;
    (void)method;
}

static void square_root(struct emitter *emitter, const struct method *method) {
    (void)method;
    enum machine_register value = emitter_pop_writable_float(emitter, 2);
    emit_float_operation(emitter->code, OPERATION_SQUARE_ROOT, WIDTH_64, value, in(value));
    emitter_push_register(emitter, value, 2);
}

static void minimum_or_maximum(struct emitter *emitter, const struct method *method) {
    enum width width = register_width(method->result_type);
    enum machine_register right = emitter_pop_register(emitter, slots_of(method->result_type));
    enum machine_register left = emitter_pop_writable(emitter, slots_of(method->result_type));
    emit_compare(emitter->code, width, in(left), in(right));
    emit_move_if(emitter->code, symbol_is(method->name, "min") ? IF_GREATER : IF_LESS, width, left, in(right));
    emitter_push_register(emitter, left, slots_of(method->result_type));
}

/* The library has checked the index. */
static struct operand pop_utf16_address(struct emitter *emitter) {
    enum machine_register index = emitter_pop_register(emitter, 1);
    return at_indexed(emitter_pop_register(emitter, 1), index, 1, array_base_offset(TYPE_BYTE));
}

static void load_utf16_char(struct emitter *emitter, const struct method *method) {
    (void)method;
    template_push_from_heap(emitter, TYPE_CHAR, pop_utf16_address(emitter));
}

static void store_utf16_char(struct emitter *emitter, const struct method *method) {
    (void)method;
    struct operand value = emitter_pop_integer(emitter, 1);
    emit_store_value(emitter->code, TYPE_CHAR, pop_utf16_address(emitter), value);
}

static void refers_to(struct emitter *emitter, const struct method *method) {
    (void)method;
    enum machine_register candidate = pop_stored_form(emitter, TYPE_REFERENCE);
    enum machine_register holder = emitter_pop_register(emitter, 1);
    emit_compare(emitter->code, WIDTH_32, in(candidate), at(holder, object_layout.referent_offset));
    emit_set(emitter->code, IF_EQUAL, candidate);
    emitter_push_register(emitter, candidate, 1);
}

const struct intrinsic template_intrinsics[] = {
    {UNSAFE, "getAndAdd*", UNSAFE_ADDRESS, .emit = unsafe_get_and_update},
    {UNSAFE, "getAndSet*", UNSAFE_ADDRESS, .emit = unsafe_get_and_update},
    {UNSAFE, "get*", UNSAFE_ADDRESS ")", .emit = unsafe_load},
    {UNSAFE, "put*", UNSAFE_ADDRESS, .emit = unsafe_store},
    {UNSAFE, "compareAnd*", UNSAFE_ADDRESS, .emit = unsafe_compare_and_swap},
    {UNSAFE, "weakCompareAndSet*", UNSAFE_ADDRESS, .emit = unsafe_compare_and_swap},
    {UNSAFE, "fullFence", "", .emit = unsafe_fence},
    {UNSAFE, "loadFence", "", .emit = unsafe_fence},
    {UNSAFE, "storeFence", "", .emit = unsafe_fence},
    {UNSAFE, "storeStoreFence", "", .emit = unsafe_fence},
    {"java/lang/Object", "getClass", "", .emit = get_class},
    {"java/lang/Thread", "currentThread", "", .emit = current_thread},
    {"java/lang/Thread", "currentCarrierThread", "", .emit = current_thread},
    {"java/lang/Thread", "onSpinWait", "", .emit = spin_wait},
    {"java/lang/Float", "floatToRawIntBits", "", .emit = same_bits},
    {"java/lang/Float", "intBitsToFloat", "", .emit = same_bits},
    {"java/lang/Double", "doubleToRawLongBits", "", .emit = same_bits},
    {"java/lang/Double", "longBitsToDouble", "", .emit = same_bits},
    {"java/lang/Math", "sqrt", "", .emit = square_root},
    {"java/lang/StrictMath", "sqrt", "", .emit = square_root},
    {"java/lang/Math", "min", "(II)", .emit = minimum_or_maximum},
    {"java/lang/Math", "max", "(II)", .emit = minimum_or_maximum},
    {"java/lang/Math", "min", "(JJ)", .emit = minimum_or_maximum},
    {"java/lang/Math", "max", "(JJ)", .emit = minimum_or_maximum},
    {"java/lang/StringUTF16", "getChar", "([BI)", .emit = load_utf16_char},
    {"java/lang/StringUTF16", "putChar", "([BII)", .emit = store_utf16_char},
    {"java/lang/ref/Reference", "refersTo0", "", .emit = refers_to},
    {"java/lang/ref/PhantomReference", "refersTo0", "", .emit = refers_to},
    {0},
};
