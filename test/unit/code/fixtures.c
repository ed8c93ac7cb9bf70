#include "test/unit/code/fixtures.h"

#include <urcu/urcu-memb.h>

#include "merapi/base/arena.h"

static struct text code;
static struct text handlers;
static struct arena *arena;

int start_metadata(void **state) {
    (void)state;
    metaspace_reserve();
    urcu_memb_register_thread();
    symbol_table_initialize();
    return 0;
}

static void append_u2(struct text *out, size_t value) {
    text_append_bytes(out, (uint8_t[]){(uint8_t)(value >> 8), (uint8_t)value}, 2);
}

uint32_t here(void) {
    return (uint32_t)code.length;
}

void emit_bytes(const uint8_t *bytes, size_t count) {
    text_append_bytes(&code, bytes, count);
}

void emit_local(enum bytecode opcode, uint32_t local) {
    if (local > UINT8_MAX)
        EMIT(BYTECODE_WIDE, opcode, local >> 8, local & UINT8_MAX);
    else
        EMIT(opcode, local);
}

uint32_t emit_branch(enum bytecode opcode) {
    EMIT(opcode, 0, 0);
    return here() - 3;
}

void set_target(uint32_t branch, uint32_t target) {
    code.bytes[branch + 1] = (char)((target - branch) >> 8);
    code.bytes[branch + 2] = (char)(target - branch);
}

void add_handler(uint32_t start, uint32_t end, uint32_t target) {
    append_u2(&handlers, start);
    append_u2(&handlers, end);
    append_u2(&handlers, target);
    append_u2(&handlers, 0);
}

struct method *method_of(const char *descriptor, uint16_t max_locals, uint16_t max_stack) {
    static const uint8_t file_of_version_49[] = {0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 49};
    static struct constant_pool pool = {.file = file_of_version_49};
    assert_in_range(code.length, 1, UINT16_MAX);
    TEXT(attribute);
    append_u2(&attribute, max_stack);
    append_u2(&attribute, max_locals);
    append_u2(&attribute, 0);
    append_u2(&attribute, code.length);
    text_append_bytes(&attribute, code.bytes, code.length);
    append_u2(&attribute, handlers.length / 8);
    text_append_bytes(&attribute, text_string(&handlers), handlers.length);
    append_u2(&attribute, 0);
    text_free(&code);
    text_free(&handlers);

    if (arena)
        arena_destroy(arena);
    arena = arena_create();
    struct class holder = {.arena = arena, .pool = &pool};
    struct method method = {
        .holder = arena_copy(arena, &holder, sizeof(holder)),
        .descriptor = symbol_from_text(descriptor),
        .code = arena_copy(arena, attribute.bytes, attribute.length),
        .access = ACC_STATIC,
        .argument_slots = (uint8_t)descriptor_parameter_slots(descriptor),
    };
    return arena_copy(arena, &method, sizeof(method));
}

struct body *body_of(struct method *method) {
    struct body body = {.method = method, .pool = method->holder->pool, .code = method_code_read(method)};
    return arena_copy(method->holder->arena, &body, sizeof(body));
}
