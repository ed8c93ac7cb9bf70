/* Stubs that have no frame: they choose a call's target and go on to it with the arguments untouched. */
#include "jit/fast_paths.h"
#include "jit/stubs.h"
#include "jit/template/sites.h"

#define RECEIVER (argument_registers[0])

static void generate_choose_entry(void) {
    ASSEMBLER(code);
    for (size_t i = 0; i < ARGUMENT_REGISTER_COUNT; i++)
        emit_push(&code, in(argument_registers[i]));
    emit_leaf_call(&code, RUNTIME_METHOD_ENTRY, RUNTIME_ARGUMENTS(in(REGISTER_METHOD)));
    for (size_t i = ARGUMENT_REGISTER_COUNT; i-- > 0;)
        emit_pop(&code, argument_registers[i]);
    emit_jump(&code, in(REGISTER_RESULT));
    stubs.choose_entry = assembler_install_stub(&code, CODE_STUB, "choose entry", NULL);
}

static void generate_selection_error(void) {
    ASSEMBLER(code);
    emit_throw_from_caller(&code, RUNTIME_THROW_SELECTION, RUNTIME_ARGUMENTS(in(RECEIVER), in(REGISTER_METHOD)));
    stubs.selection_error = assembler_install_stub(&code, CODE_STUB, "selection error", NULL);
}

/* The cache is filled once. A site that sees many classes is only read, so threads do not fight over it. */
static void fill_empty_cache(struct assembler *code, enum machine_register class, enum machine_register site) {
    struct label done = label_new_near(code);
    emit_compare_and_branch(code, WIDTH_64, AT_FIELD(site, interface_site, cache), IF_NOT_EQUAL, constant(0), done);
    emit_move(code, WIDTH_64, in(REGISTER_SPARE), in(REGISTER_METHOD));
    emit_operation(code, OPERATION_SHIFT_LEFT, WIDTH_64, in(REGISTER_SPARE), constant(32));
    emit_operation(code, OPERATION_OR, WIDTH_64, in(REGISTER_SPARE), in(class));
    emit_move(code, WIDTH_64, AT_FIELD(site, interface_site, cache), in(REGISTER_SPARE));
    label_bind(code, done);
}

static void generate_interface_miss(void) {
    ASSEMBLER(code);
    const enum machine_register class = REGISTER_SCRATCH;
    const enum machine_register site = REGISTER_TEMPORARY;
    const enum machine_register interface = REGISTER_INSTRUCTION; /* The interpreter has saved it for the call. */
    struct label missing = label_new(&code);
    struct label select = label_new_near(&code);
    emit_move(&code, WIDTH_64, in(REGISTER_METHOD), AT_FIELD(site, interface_site, method));
    emit_move(&code, WIDTH_64, in(interface), AT_FIELD(site, interface_site, required));
    emit_compare_and_branch(&code, WIDTH_64, in(interface), IF_EQUAL, constant(0), select);
    emit_find_interface(&code, REGISTER_SPARE, class, interface, missing);
    label_bind(&code, select);
    emit_select_method(&code, class, interface, REGISTER_SPARE, missing);
    fill_empty_cache(&code, class, site);
    emit_return(&code);
    label_bind(&code, missing);
    emit_throw_from_caller(&code, RUNTIME_THROW_INTERFACE, RUNTIME_ARGUMENTS(in(RECEIVER), in(interface)));
    stubs.interface_miss = assembler_install_stub(&code, CODE_STUB, "interface dispatch", NULL);
}

void stubs_generate_dispatch(void) {
    generate_choose_entry();
    generate_selection_error();
    generate_interface_miss();
}

/* Takes the last argument, the MemberName, out of the call. */
static void take_last_argument(struct assembler *code, uint32_t slots) {
    if (slots <= ARGUMENT_REGISTER_COUNT) {
        emit_move(code, WIDTH_64, in(REGISTER_METHOD), in(argument_registers[slots - 1]));
        return;
    }
    emit_pop(code, REGISTER_TEMPORARY);
    emit_pop(code, REGISTER_METHOD);
    emit_push(code, in(REGISTER_TEMPORARY));
}

static void follow_field(struct assembler *code, enum machine_register object, uint32_t offset) {
    GUARANTEE(offset, "the classes of java.lang.invoke are loaded before a linker runs");
    emit_load_value(code, TYPE_REFERENCE, REGISTER_METHOD, at(object, offset));
}

static const void *generate_linker(enum method_role role, uint32_t slots) {
    ASSEMBLER(code);
    struct label missing = label_new(&code);
    if (role == METHOD_INVOKE_BASIC) {
        follow_field(&code, RECEIVER, object_layout.handle_form_offset);
        follow_field(&code, REGISTER_METHOD, object_layout.form_entry_offset);
    } else {
        take_last_argument(&code, slots);
    }
    follow_field(&code, REGISTER_METHOD, object_layout.resolved_method_offset);
    emit_move(&code, WIDTH_32, in(REGISTER_METHOD), at(REGISTER_METHOD, object_layout.method_target_offset));
    if (role == METHOD_LINK_TO_SPECIAL)
        emit_touch(&code, RECEIVER);
    if (role == METHOD_LINK_TO_VIRTUAL || role == METHOD_LINK_TO_INTERFACE) {
        emit_load_class(&code, REGISTER_SCRATCH, RECEIVER);
        emit_select_method(&code, REGISTER_SCRATCH, REGISTER_TEMPORARY, REGISTER_SPARE, missing);
    }
    emit_jump(&code, AT_FIELD(REGISTER_METHOD, method, entry));
    label_bind(&code, missing);
    emit_throw_from_caller(&code, RUNTIME_THROW_INTERFACE, RUNTIME_ARGUMENTS(in(RECEIVER), in(REGISTER_TEMPORARY)));
    return assembler_install_stub(&code, CODE_STUB, "method handle linker", NULL);
}

const void *stubs_generate_linker(const struct method *method) {
    if (method->role == METHOD_LINK_TO_NATIVE)
        fatal("MethodHandle.linkToNative was called, but this VM has no foreign linker");
    /* Slots are untyped, so the code depends only on where the last one is. Two threads may both make it. */
    static _Atomic(const void *) linkers[METHOD_LINK_TO_NATIVE][ARGUMENT_REGISTER_COUNT + 2];
    uint32_t slots = MIN(method->argument_slots, ARGUMENT_REGISTER_COUNT + 1);
    _Atomic(const void *) *linker = &linkers[method->role][slots];
    if (!*linker)
        *linker = generate_linker(method->role, slots);
    return *linker;
}
