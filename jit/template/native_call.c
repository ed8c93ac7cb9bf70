/* The entry of a native method: an ordinary frame whose locals are the arguments, around a call by JNI's rules. */
#include "jit/fast_paths.h"
#include "jit/template/templates.h"
#include "jit/template/tiers.h"

static void load_function(struct emitter *emitter, const struct method *method) {
    struct slow_path link =
        emitter_call_path(emitter, RUNTIME_LINK_NATIVE, RUNTIME_ARGUMENTS(address_of(method)), REGISTER_PRESERVED);
    emit_move(emitter->code, WIDTH_64, in(REGISTER_PRESERVED),
              at_pointer(address_of(method), offsetof(struct method, native_function)));
    emit_compare_and_branch(emitter->code, WIDTH_64, in(REGISTER_PRESERVED), IF_EQUAL, constant(0), link.entry);
    label_bind(emitter->code, link.resume);
}

/* The anchor is still set, and an exception that is pending must wait until the handles are released. */
static void emit_return_poll(struct emitter *emitter, const struct slow_path *path) {
    emit_leaf_call(emitter->code, RUNTIME_POLL, RUNTIME_ARGUMENTS(in(REGISTER_THREAD)));
    emit_branch(emitter->code, ALWAYS, path->resume);
}

static void finish_result(struct assembler *code, enum type type) {
    if (type != TYPE_REFERENCE) {
        emit_normalize(code, type, REGISTER_PRESERVED);
        return;
    }
    struct label is_null = label_new_near(code);
    emit_compare_and_branch(code, WIDTH_64, in(REGISTER_PRESERVED), IF_EQUAL, constant(0), is_null);
    emit_move(code, WIDTH_64, in(REGISTER_PRESERVED), at(REGISTER_PRESERVED, 0));
    emit_encode_reference(code, REGISTER_SPARE, in(REGISTER_PRESERVED));
    emit_log_snapshot(code, in(REGISTER_SPARE)); /* The reference may have been a weak one. */
    label_bind(code, is_null);
}

const void *native_call_generate(struct body *body) {
    ASSEMBLER(code);
    SCRATCH(scratch);
    const struct method *method = body->method;
    struct emitter emitter = {.code = &code, .scratch = &scratch, .body = body};
    emitter_start(&emitter, 1);
    emitter.available &= ~REGISTER_BIT(REGISTER_PRESERVED);
    template_enter_method(&emitter);
    emitter.bci = 0;
    assembler_mark(&code, 0);
    emit_move(&code, WIDTH_64, at_frame_word(FRAME_HANDLE_TOP), AT_THREAD(handle_top));
    load_function(&emitter, method);
    emit_c_call(&code, method, C_JNI);
    emit_move(&code, WIDTH_64, in(REGISTER_PRESERVED), in(REGISTER_RESULT));

    struct slow_path *poll = emitter_add_slow_path(&emitter, emit_return_poll);
    emit_compare_and_branch(&code, WIDTH_64, in(REGISTER_STACK), IF_BELOW, AT_THREAD(poll), poll->entry);
    label_bind(&code, poll->resume);
    emit_move(&code, WIDTH_64, AT_THREAD(handle_top), at_frame_word(FRAME_HANDLE_TOP));
    emit_compare(&code, WIDTH_64, AT_THREAD(pending_exception), constant(0));
    emit_branch_to(&code, IF_NOT_EQUAL, stubs.unwind);
    finish_result(&code, method->result_type);
    template_unlock_method(&emitter);
    emit_move(&code, WIDTH_64, in(REGISTER_RESULT), in(REGISTER_PRESERVED));
    emit_leave_frame(&code);
    emit_return(&code);
    emitter_finish(&emitter);
    return assembler_install_stub(&code, CODE_NATIVE_CALL, "native ", body);
}
