/* Finding intrinsics, and the entries through which the interpreter and reflection reach them. */
#include "jit/intrinsics.h"

#include <string.h>

#include "jit/fast_paths.h"
#include "jit/kernels/kernels.h"
#include "jit/stubs.h"
#include "jit/template/templates.h"
#include "jit/template/tiers.h"
#include "merapi/classes/known.h"
#include "merapi/classes/loading.h"

/* A method remembers its intrinsic in a byte: the table's number from one, then the row. Zero is "not yet known". */
enum { NOT_AN_INTRINSIC = 1, MOST_ROWS = 32 };

static const struct intrinsic *const tables[] = {template_intrinsics, leaf_intrinsics, string_kernels,
                                                 checksum_kernels,    cipher_kernels,  big_integer_kernels};

static bool matches(const struct intrinsic *intrinsic, const struct method *method) {
    size_t stem = strcspn(intrinsic->name, "*");
    return strncmp(method->name->text, intrinsic->name, intrinsic->name[stem] ? stem : stem + 1) == 0 &&
           symbol_is(method->holder->name, intrinsic->class_name) &&
           strncmp(method->descriptor->text, intrinsic->descriptor, strlen(intrinsic->descriptor)) == 0;
}

static uint8_t search(const struct method *method) {
    bool is_candidate = method->annotations & ANNOTATION_INTRINSIC_CANDIDATE || method->access & ACC_NATIVE;
    if (!is_candidate || method->holder->loader != boot_loader())
        return NOT_AN_INTRINSIC;
    for (size_t table = 0; table < ARRAY_LENGTH(tables); table++) {
        for (size_t row = 0; tables[table][row].name; row++) {
            const struct intrinsic *intrinsic = &tables[table][row];
            ASSERT(row < MOST_ROWS, "a table of intrinsics is too long");
            if (matches(intrinsic, method) && (!intrinsic->prepare || intrinsic->prepare(method)))
                return (uint8_t)((table + 1) * MOST_ROWS + row);
        }
    }
    return NOT_AN_INTRINSIC;
}

const struct intrinsic *intrinsic_of(const struct method *method) {
    if (!method->intrinsic)
        ((struct method *)method)->intrinsic = search(method);
    uint8_t number = method->intrinsic;
    return number == NOT_AN_INTRINSIC ? NULL : &tables[number / MOST_ROWS - 1][number % MOST_ROWS];
}

static bool may_decline(const struct method *method) {
    const struct intrinsic *intrinsic = intrinsic_of(method);
    return intrinsic && intrinsic->leaf && !type_is_floating(method->result_type);
}

bool intrinsic_may_run_bytecode(const struct method *method) {
    return !(method->access & ACC_NATIVE) && may_decline(method);
}

bool intrinsic_emit_inline(struct emitter *emitter, const struct method *method) {
    const struct intrinsic *intrinsic = intrinsic_of(method);
    if (!intrinsic || !intrinsic->emit)
        return false;
    intrinsic->emit(emitter, method);
    return true;
}

/* The arguments are a picture of an operand stack that is all in registers, so the stub needs no frame. */
static void emit_template_entry(struct assembler *code, const struct method *method) {
    SCRATCH(scratch);
    struct body no_locals = {0};
    struct emitter emitter = {.code = code, .scratch = &scratch, .body = &no_locals};
    emitter_start(&emitter, ARGUMENT_REGISTER_COUNT);
    uint32_t slot = 0;
    if (!method_is_static(method))
        emitter_push_register(&emitter, argument_registers[slot++], 1);
    for (const char *letter = method->descriptor->text + 1; *letter != ')'; letter = descriptor_skip(letter)) {
        uint32_t slots = slots_of(type_from_letter(*letter));
        emitter_push_register(&emitter, argument_registers[slot], slots);
        slot += slots;
    }
    intrinsic_of(method)->emit(&emitter, method);
    if (method->result_type != TYPE_VOID)
        emit_move(code, WIDTH_64, in(REGISTER_RESULT), emitter_pop_any(&emitter, slots_of(method->result_type)));
    emit_return(code);
}

static void emit_jump_to_own_code(struct assembler *code, struct method *method) {
    struct body *body = body_prepare(method);
    if (method->access & ACC_NATIVE) {
        emit_jump(code, address_of(native_call_generate(body)));
        return;
    }
    struct label interpreted = label_new_near(code);
    emit_move(code, WIDTH_64, in(REGISTER_METHOD), address_of(method));
    emit_move(code, WIDTH_64, in(REGISTER_SCRATCH), address_of(body));
    emit_move(code, WIDTH_64, in(REGISTER_SCRATCH), AT_FIELD(REGISTER_SCRATCH, body, compiled));
    emit_compare_and_branch(code, WIDTH_64, in(REGISTER_SCRATCH), IF_EQUAL, constant(0), interpreted);
    emit_address(code, REGISTER_SCRATCH, AT_FIELD(REGISTER_SCRATCH, compiled_code, instructions));
    emit_jump(code, in(REGISTER_SCRATCH));
    label_bind(code, interpreted);
    emit_jump(code, address_of(stubs.interpreter_entry));
}

static void emit_leaf_entry(struct assembler *code, struct method *method) {
    struct label declined = label_new(code);
    emit_enter_frame(code);
    emit_address(code, REGISTER_STACK, emitter_local_address(method->argument_slots));
    for (uint32_t i = 0; i < method->argument_slots; i++)
        emit_move(code, WIDTH_64, emitter_local_address(i), in(argument_registers[i]));
    emit_move(code, WIDTH_64, in(REGISTER_PRESERVED), constant((int64_t)(uintptr_t)intrinsic_of(method)->leaf));
    emit_c_call(code, method, C_PLAIN);
    /* Subtracting one overflows from INTRINSIC_DECLINED alone. */
    if (may_decline(method))
        emit_compare_and_branch(code, WIDTH_64, in(REGISTER_RESULT), IF_OVERFLOW, constant(1), declined);
    emit_normalize(code, method->result_type, REGISTER_RESULT);
    emit_leave_frame(code);
    emit_return(code);
    label_bind(code, declined);
    if (!may_decline(method))
        return;
    for (uint32_t i = 0; i < method->argument_slots; i++)
        emit_move(code, WIDTH_64, in(argument_registers[i]), emitter_local_address(i));
    emit_leave_frame(code);
    emit_jump_to_own_code(code, method);
}

/* JLS 12.6.1: an object becomes finalizable when Object's constructor completes. */
static void emit_object_constructor(struct assembler *code) {
    struct label finalizable = label_new_near(code);
    emit_load_class(code, REGISTER_SCRATCH, argument_registers[0]);
    emit_compare_and_branch(code, WIDTH_8, AT_FIELD(REGISTER_SCRATCH, class, has_finalizer), IF_NOT_EQUAL, constant(0),
                            finalizable);
    emit_return(code);
    label_bind(code, finalizable);
    emit_move(code, WIDTH_64, in(REGISTER_METHOD), address_of(&known_methods[METHOD_FINALIZER_REGISTER]));
    emit_move(code, WIDTH_64, in(REGISTER_METHOD), at(REGISTER_METHOD, 0));
    emit_jump(code, AT_FIELD(REGISTER_METHOD, method, entry));
}

const void *intrinsic_generate_entry(struct method *method) {
    ASSEMBLER(code);
    const struct intrinsic *intrinsic = intrinsic_of(method);
    if (!method->holder->super && method->name == SYMBOL(INIT))
        emit_object_constructor(&code);
    else if (!intrinsic)
        return NULL;
    else if (intrinsic->emit)
        emit_template_entry(&code, method);
    else
        emit_leaf_entry(&code, method);
    return assembler_install_stub(&code, CODE_STUB, method->name->text, NULL);
}
