/* Reading the Code attribute (JVMS 4.7.3) and its line numbers. */
#include "merapi/base/arena.h"
#include "merapi/code/body.h"
#include "vm/code/subroutines.h"

enum {
    CODE_MAX_STACK = 0,
    CODE_MAX_LOCALS = 2,
    CODE_LENGTH = 4,
    CODE_BYTES = 8,
    HANDLER_SIZE = 8,
    LAST_VERSION_WITH_SUBROUTINES = 50,
    LINE_UNKNOWN = -1,
    LINE_NATIVE = -2,
};

/* At its count. */
static const uint8_t *handler_table(const struct method *method) {
    return method->code + CODE_BYTES + read_u4(method->code + CODE_LENGTH);
}

const uint8_t *method_code_attributes(const struct method *method) {
    const uint8_t *table = handler_table(method);
    return table + 2 + (size_t)read_u2(table) * HANDLER_SIZE;
}

struct exception_handler method_code_handler(const struct method *method, uint32_t position) {
    const uint8_t *row = handler_table(method) + 2 + (size_t)position * HANDLER_SIZE;
    return (struct exception_handler){read_u2(row), read_u2(row + 2), read_u2(row + 4), read_u2(row + 6)};
}

struct method_code method_code_view(const struct method *method, struct scratch *scratch) {
    uint32_t count = read_u2(handler_table(method));
    struct exception_handler *handlers = count && scratch ? scratch_allocate(scratch, count * sizeof(*handlers)) : NULL;
    for (uint32_t i = 0; handlers && i < count; i++)
        handlers[i] = method_code_handler(method, i);
    return (struct method_code){
        .bytes = method->code + CODE_BYTES,
        .handlers = handlers,
        .length = read_u4(method->code + CODE_LENGTH),
        .handler_count = count,
        .max_locals = read_u2(method->code + CODE_MAX_LOCALS),
        .max_stack = read_u2(method->code + CODE_MAX_STACK),
    };
}

static bool read_inlined(const struct method *method, struct method_code *code, struct scratch *scratch) {
    const struct constant_pool *pool = method->holder->pool;
    *code = method_code_view(method, scratch);
    if (pool_major_version(pool) > LAST_VERSION_WITH_SUBROUTINES || !subroutines_are_called(code))
        return true;
    return subroutines_inline(code, pool, scratch);
}

bool method_code_is_readable(const struct method *method) {
    SCRATCH(scratch);
    struct method_code code;
    return read_inlined(method, &code, &scratch);
}

struct method_code method_code_read(const struct method *method) {
    SCRATCH(scratch);
    struct method_code code;
    if (!read_inlined(method, &code, &scratch))
        fatal("The subroutines of %s.%s, which was not verified, cannot be inlined", method->holder->name->text,
              method->name->text);
    struct arena *arena = method->holder->arena;
    size_t handlers_size = code.handler_count * sizeof(*code.handlers);
    code.handlers = handlers_size ? arena_copy(arena, code.handlers, handlers_size) : NULL;
    if (code.original_bcis) {
        code.bytes = arena_copy(arena, code.bytes, code.length);
        code.original_bcis = arena_copy(arena, code.original_bcis, code.length * sizeof(*code.original_bcis));
    }
    return code;
}

int32_t body_original_bci(const struct body *body, int32_t bci) {
    return body->code.original_bcis && bci >= 0 ? body->code.original_bcis[bci] : bci;
}

/* The rows come in any order, in any number of tables. The first that starts at the bci wins; failing that, the last
 * of those that start nearest before it. */
int32_t body_line_number(const struct body *body, int32_t bci) {
    const struct method *method = body->method;
    if (method->access & ACC_NATIVE)
        return LINE_NATIVE;
    if (!method->code)
        return LINE_UNKNOWN;
    int32_t wanted = body_original_bci(body, MAX(bci, 0));
    int32_t best_start = 0;
    int32_t best_line = LINE_UNKNOWN;
    struct attribute_cursor cursor = attribute_cursor(method_code_attributes(method));
    for (struct attribute table; (table = attribute_next(body->pool, &cursor, "LineNumberTable")).bytes;) {
        for (const uint8_t *row = table.bytes + 2; row < table.bytes + table.length; row += 4) {
            int32_t start = read_u2(row);
            if (start == wanted)
                return read_u2(row + 2);
            if (start < wanted && start >= best_start) {
                best_start = start;
                best_line = read_u2(row + 2);
            }
        }
    }
    return best_line;
}
