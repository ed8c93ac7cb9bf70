/* The message names the failing action from the instruction, and rebuilds the null expression from the instructions
 * that produced its operands. Those are found by running the code in order on stacks of bcis. */
#include "merapi/runtime/null_message.h"

#include <string.h>

#include "merapi/base/arena.h"
#include "merapi/code/bytecode.h"
#include "merapi/code/frame_map.h"

enum {
    SEVERAL_SOURCES = -1,
    MAX_DETAIL = 5,         /* How deep an expression is shown. */
    LONGEST_MESSAGE = 1024, /* Indices do not count as depth, so this is what bounds their nesting. */
    TRACKED_LOCALS = 64,
    VARIABLE_ROW_SIZE = 10,
    MAX_OPERANDS = 1 << 20, /* Bounds the work that merging deep stacks can make. */
};

/* Stacks never change, and share their lower parts. */
struct operand {
    const struct operand *below;
    int32_t source; /* The bci of the instruction that pushed it. */
};

struct state {
    const struct operand *top;
    uint64_t written_locals;
    bool is_reached;
};

struct tracer {
    struct body *body;
    struct scratch *scratch;
    struct state *states; /* By bci. */
    uint32_t operand_count;
    bool has_reached_more;
};

static const struct operand *push(struct tracer *tracer, const struct operand *below, int32_t source) {
    struct operand *operand = scratch_allocate(tracer->scratch, sizeof(*operand));
    *operand = (struct operand){below, source};
    tracer->operand_count++;
    return operand;
}

static const struct operand *pop(const struct operand *top, uint32_t count) {
    while (count-- > 0)
        top = top->below;
    return top;
}

static const struct operand *merge_stacks(struct tracer *tracer, const struct operand *first,
                                          const struct operand *second) {
    const struct operand *top = NULL;
    const struct operand **link = &top;
    for (; first != second; first = first->below, second = second->below) {
        *link = push(tracer, NULL, first->source == second->source ? first->source : SEVERAL_SOURCES);
        link = &((struct operand *)*link)->below;
    }
    *link = first;
    return top;
}

static void flow_to(struct tracer *tracer, uint32_t bci, struct state incoming) {
    struct state *state = &tracer->states[bci];
    if (state->is_reached) {
        state->top = merge_stacks(tracer, state->top, incoming.top);
        state->written_locals |= incoming.written_locals;
    } else {
        *state = incoming;
        tracer->has_reached_more = true;
    }
}

static const struct operand *run_on_stack(struct tracer *tracer, const struct instruction *instruction,
                                          const struct operand *top) {
    if (instruction->traits & TRAIT_SHUFFLES) {
        struct shuffle shuffle = bytecode_shuffle(instruction->opcode);
        const struct operand *result = pop(top, shuffle.pops);
        for (const char *digit = shuffle.pushes; *digit; digit++)
            result = push(tracer, result, pop(top, shuffle.pops - 1U - (uint32_t)(*digit - '0'))->source);
        return result;
    }
    if (instruction->opcode == BYTECODE_CHECKCAST)
        return top;
    struct stack_effect effect = instruction_effect(instruction, tracer->body->pool);
    top = pop(top, effect.pops);
    for (uint32_t i = 0; i < type_table[effect.pushes].slots; i++)
        top = push(tracer, top, (int32_t)instruction->bci);
    return top;
}

static void run(struct tracer *tracer, const struct instruction *instruction) {
    struct state state = tracer->states[instruction->bci];
    state.top = run_on_stack(tracer, instruction, state.top);
    if (instruction->traits & TRAIT_STORES_LOCAL && instruction->index < TRACKED_LOCALS) {
        uint64_t slots = instruction_effect(instruction, tracer->body->pool).pops == 2 ? 3 : 1;
        state.written_locals |= slots << instruction->index;
    }
    if (!(instruction->traits & TRAIT_STOPS))
        flow_to(tracer, instruction->bci + instruction->length, state);
    for (uint32_t i = 0; i < instruction_target_count(instruction); i++)
        flow_to(tracer, instruction_target(instruction, i), state);
}

/* Stops as soon as the order of the code arrives at the wanted instruction with a state, as HotSpot does. So a
 * parameter that a loop assigns further down is still called a parameter. */
static bool trace_to(struct tracer *tracer, uint32_t wanted) {
    const struct method_code *code = &tracer->body->code;
    tracer->states[0].is_reached = true;
    for (uint32_t i = 0; i < code->handler_count; i++) {
        uint32_t target = code->handlers[i].target;
        if (frame_map_at(tracer->body, target).references) /* In an old class file, dead code has not been checked. */
            tracer->states[target] = (struct state){.top = push(tracer, NULL, (int32_t)target), .is_reached = true};
    }
    do {
        tracer->has_reached_more = false;
        for (uint32_t bci = 0; bci < code->length && tracer->operand_count < MAX_OPERANDS;) {
            struct instruction instruction = instruction_decode(code->bytes, bci);
            if (tracer->states[bci].is_reached && bci == wanted)
                return true;
            if (tracer->states[bci].is_reached)
                run(tracer, &instruction);
            bci += instruction.length;
        }
    } while (tracer->has_reached_more);
    return false;
}

/* With dots, and with Object and String shortened. */
static void append_class_name(struct text *out, const char *name, size_t length) {
    const struct pool_text text = {name, (uint32_t)length};
    bool is_shortened = pool_text_is(text, "java/lang/Object") || pool_text_is(text, "java/lang/String");
    for (size_t i = is_shortened ? strlen("java/lang/") : 0; i < length; i++)
        text_append_char(out, name[i] == '/' ? '.' : name[i]);
}

static void append_member_name(struct text *out, const struct constant_pool *pool, uint32_t index) {
    const struct symbol *class_name = pool_class_name(pool, pool_member_class_index(pool, index));
    append_class_name(out, class_name->text, class_name->length);
    text_printf(out, ".%s", pool_member_name(pool, index)->text);
}

/* Among parameters, HotSpot also shortens the names that only start like Object or String. */
static void append_parameter(struct text *out, const char *descriptor) {
    static const char package[] = "java.lang.";
    TEXT(name);
    descriptor_append_source_name(&name, descriptor);
    bool is_shortened = strncmp(name.bytes, "java.lang.Object", strlen("java.lang.Object")) == 0 ||
                        strncmp(name.bytes, "java.lang.String", strlen("java.lang.String")) == 0;
    text_append(out, name.bytes + (is_shortened ? strlen(package) : 0));
}

static void append_method(struct text *out, const struct constant_pool *pool, uint32_t index) {
    append_member_name(out, pool, index);
    text_append_char(out, '(');
    const char *first = pool_member_descriptor(pool, index)->text + 1;
    for (const char *next = first; *next != ')'; next = descriptor_skip(next)) {
        text_append(out, next == first ? "" : ", ");
        append_parameter(out, next);
    }
    text_append_char(out, ')');
}

static const struct symbol *declared_name(const struct body *body, uint32_t local, uint32_t running_bci) {
    int32_t bci = body_original_bci(body, (int32_t)running_bci);
    struct attribute_cursor cursor = attribute_cursor(method_code_attributes(body->method));
    for (struct attribute table; (table = attribute_next(body->pool, &cursor, "LocalVariableTable")).bytes;) {
        for (const uint8_t *row = table.bytes + 2; row < table.bytes + table.length; row += VARIABLE_ROW_SIZE) {
            if (read_u2(row + 8) == local && read_u2(row) <= bci && bci <= read_u2(row) + read_u2(row + 2))
                return pool_utf8(body->pool, read_u2(row + 4));
        }
    }
    return NULL;
}

/* Counts from 1, for a slot that holds a parameter. */
static uint32_t parameter_number(const struct method *method, uint32_t local) {
    uint32_t number = 0;
    const char *next = method->descriptor->text + 1;
    for (uint32_t slot = !method_is_static(method); slot <= local; next = descriptor_skip(next)) {
        slot += type_table[type_from_letter(*next)].slots;
        number++;
    }
    return number;
}

static void append_local(struct text *out, const struct body *body, const struct instruction *load,
                         uint64_t written_locals) {
    const struct method *method = body->method;
    uint32_t local = load->index;
    const struct symbol *name = declared_name(body, local, load->bci);
    bool is_argument = local < MIN(method->argument_slots, TRACKED_LOCALS) && !(written_locals >> local & 1);
    if (name)
        text_append(out, name->text);
    else if (!is_argument)
        text_printf(out, "<local%u>", local);
    else if (local == 0 && !method_is_static(method))
        text_append(out, "this");
    else
        text_printf(out, "<parameter%u>", parameter_number(method, local));
}

/* The instruction that pushed the operand at that depth. False if there is no single one. */
static bool find_source(const struct tracer *tracer, uint32_t bci, uint32_t depth, struct instruction *source) {
    int32_t source_bci = pop(tracer->states[bci].top, depth)->source;
    if (source_bci == SEVERAL_SOURCES)
        return false;
    *source = instruction_decode(tracer->body->code.bytes, (uint32_t)source_bci);
    return true;
}

static bool is_call_with_name(const struct instruction *instruction) {
    return instruction->traits & TRAIT_INVOKES && instruction->opcode != BYTECODE_INVOKEDYNAMIC;
}

static bool append_constant(struct text *out, const struct instruction *instruction) {
    enum bytecode opcode = instruction->opcode;
    if (opcode == BYTECODE_ACONST_NULL)
        text_append(out, "null");
    else if (opcode >= BYTECODE_ICONST_M1 && opcode <= BYTECODE_ICONST_5)
        text_printf(out, "%d", (int)opcode - BYTECODE_ICONST_0);
    else if (opcode == BYTECODE_BIPUSH || opcode == BYTECODE_SIPUSH)
        text_printf(out, "%d", instruction->value);
    else
        return false;
    return true;
}

/* Appends the expression that gave an operand of the instruction at `bci`. False, with nothing appended, if unknown. */
static bool append_operand(struct text *out, const struct tracer *tracer, uint32_t bci, uint32_t depth, int detail) {
    const struct constant_pool *pool = tracer->body->pool;
    struct instruction source;
    if (detail == 0 || !find_source(tracer, bci, depth, &source))
        return false;
    if (source.traits & TRAIT_LOADS_LOCAL) {
        append_local(out, tracer->body, &source, tracer->states[bci].written_locals);
    } else if (source.opcode == BYTECODE_AALOAD || source.opcode == BYTECODE_IALOAD) {
        if (!append_operand(out, tracer, source.bci, 1, detail - 1))
            text_append(out, "<array>");
        text_append_char(out, '[');
        if (out->length > LONGEST_MESSAGE || !append_operand(out, tracer, source.bci, 0, detail))
            text_append(out, "...");
        text_append_char(out, ']');
    } else if (source.opcode == BYTECODE_GETSTATIC) {
        append_member_name(out, pool, source.index);
    } else if (source.opcode == BYTECODE_GETFIELD) {
        if (append_operand(out, tracer, source.bci, 0, detail - 1))
            text_append_char(out, '.');
        text_append(out, pool_member_name(pool, source.index)->text);
    } else if (is_call_with_name(&source)) {
        append_method(out, pool, source.index);
    } else {
        return append_constant(out, &source);
    }
    return true;
}

static void append_cause(struct text *out, struct body *body, const struct instruction *failed) {
    SCRATCH(scratch);
    struct tracer tracer = {
        .body = body,
        .scratch = &scratch,
        .states = scratch_allocate(&scratch, (body->code.length + 1) * sizeof(struct state)),
    };
    /* In every instruction that can fail, the reference is the deepest operand. */
    uint32_t depth = instruction_effect(failed, body->pool).pops - 1;
    struct instruction source;
    if (!trace_to(&tracer, failed->bci) || !find_source(&tracer, failed->bci, depth, &source))
        return;
    size_t length = out->length;
    text_append(out, is_call_with_name(&source) ? " because the return value of \"" : " because \"");
    if (append_operand(out, &tracer, failed->bci, depth, MAX_DETAIL))
        text_append(out, "\" is null");
    else
        text_truncate(out, length);
}

static bool append_array_action(struct text *out, enum bytecode opcode) {
    static const char *const elements[] = {"int", "long", "float", "double", "object", "byte/boolean", "char", "short"};
    if (opcode >= BYTECODE_IALOAD && opcode <= BYTECODE_SALOAD)
        text_printf(out, "Cannot load from %s array", elements[opcode - BYTECODE_IALOAD]);
    else if (opcode >= BYTECODE_IASTORE && opcode <= BYTECODE_SASTORE)
        text_printf(out, "Cannot store to %s array", elements[opcode - BYTECODE_IASTORE]);
    else
        return false;
    return true;
}

static bool append_action(struct text *out, const struct constant_pool *pool, const struct instruction *failed) {
    switch (failed->opcode) {
    case BYTECODE_ARRAYLENGTH:
        text_append(out, "Cannot read the array length");
        return true;
    case BYTECODE_ATHROW:
        text_append(out, "Cannot throw exception");
        return true;
    case BYTECODE_MONITORENTER:
    case BYTECODE_MONITOREXIT:
        text_printf(out, "Cannot %s synchronized block", failed->opcode == BYTECODE_MONITORENTER ? "enter" : "exit");
        return true;
    case BYTECODE_GETFIELD:
    case BYTECODE_PUTFIELD:
        text_printf(out, "Cannot %s field \"%s\"", failed->opcode == BYTECODE_GETFIELD ? "read" : "assign",
                    pool_member_name(pool, failed->index)->text);
        return true;
    case BYTECODE_INVOKEVIRTUAL:
    case BYTECODE_INVOKESPECIAL:
    case BYTECODE_INVOKEINTERFACE:
        if (pool_member_name(pool, failed->index) == SYMBOL(INIT))
            return false;
        text_append(out, "Cannot invoke \"");
        append_method(out, pool, failed->index);
        text_append_char(out, '"');
        return true;
    default:
        return append_array_action(out, failed->opcode);
    }
}

bool null_message_append(struct text *out, struct body *body, int32_t bci) {
    if (bci < 0 || (uint32_t)bci >= body->code.length)
        return false;
    struct instruction failed = instruction_decode(body->code.bytes, (uint32_t)bci);
    if (!append_action(out, body->pool, &failed))
        return false;
    append_cause(out, body, &failed);
    return true;
}
