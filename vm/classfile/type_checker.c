/* The pass over each method: its instructions' boundaries, its tables, its first frame, then the instructions. */
#include "vm/classfile/checker.h"

enum { VARIABLE_ROW_SIZE = 10 };

static bool mark_instructions(struct checker *checker) {
    const struct method_code *code = &checker->code;
    checker->marks = scratch_allocate(&checker->method_scratch, code->length + 1);
    for (uint32_t bci = 0; bci < code->length;) {
        uint32_t length = instruction_checked_length(code->bytes, code->length, bci);
        if (length == 0) {
            checker->frame.bci = bci;
            return checker_fail_code(checker, "Bad instruction");
        }
        checker->marks[bci] = MARK_INSTRUCTION;
        bci += length;
    }
    checker->marks[code->length] = MARK_INSTRUCTION;
    return true;
}

static bool check_boundary(struct checker *checker, uint32_t bci, const char *what, uint32_t shown) {
    return checker->marks[bci] & MARK_INSTRUCTION || checker_fail_format(checker, "Illegal %s %u", what, shown);
}

static bool check_catch_type(struct checker *checker, const struct exception_handler *handler) {
    if (!handler->catch_index)
        return true;
    const struct symbol *caught = verified_class_name(checker->class, handler->catch_index);
    enum verdict verdict = vtype_assign(checker, vtype_named(caught), checker->throwable_type);
    if (verdict != VERDICT_NO)
        return verdict == VERDICT_YES;
    checker->frame.bci = handler->target;
    checker_fail(checker, "Catch type is not a subclass of Throwable in exception handler %u", handler->target);
    return checker_explain(checker, "Type '%s' (constant pool %u) is not assignable to 'java/lang/Throwable'",
                           caught->text, handler->catch_index);
}

static bool check_handler_table(struct checker *checker) {
    for (uint32_t i = 0; i < checker->code.handler_count; i++) {
        const struct exception_handler *handler = &checker->code.handlers[i];
        if (!check_boundary(checker, handler->start, "exception table start_pc", handler->start) ||
            !check_boundary(checker, handler->end, "exception table end_pc", handler->end) ||
            !check_boundary(checker, handler->target, "exception table handler_pc", handler->target) ||
            !check_catch_type(checker, handler))
            return false;
        checker->marks[handler->start] |= MARK_TRY_START;
    }
    return true;
}

static bool check_variable_tables(struct checker *checker) {
    struct attribute_cursor cursor = attribute_cursor(method_code_attributes(checker->method));
    for (struct attribute table; (table = attribute_next(checker->pool, &cursor, "LocalVariableTable")).bytes;) {
        for (const uint8_t *row = table.bytes + 2; row < table.bytes + table.length; row += VARIABLE_ROW_SIZE) {
            uint32_t start = read_u2(row);
            uint32_t length = read_u2(row + 2);
            if (!check_boundary(checker, start, "local variable table start_pc", start) ||
                !check_boundary(checker, start + length, "local variable table length", length))
                return false;
        }
    }
    return true;
}

/* The stack has a spare slot, for comparing with a handler in a method that declares none. */
static struct type_frame frame_new(struct checker *checker) {
    const struct method_code *code = &checker->code;
    vtype *slots = scratch_allocate(&checker->method_scratch, (code->max_locals + code->max_stack + 1) * sizeof(vtype));
    return (struct type_frame){.locals = slots, .stack = slots + code->max_locals};
}

static void enter_method(struct checker *checker) {
    const struct method *method = checker->method;
    const struct signature *signature = signature_parse(checker, method->descriptor->text, &checker->method_scratch);
    checker->result_type = signature->result;
    checker->maps = NULL;
    checker->map_frame = frame_new(checker);
    checker->frame = frame_new(checker);
    struct type_frame *frame = &checker->frame;
    frame->has_uninitialized_this = method->name == SYMBOL(INIT) && checker->class->super;
    if (!method_is_static(method))
        frame->locals[frame->local_count++] =
            frame->has_uninitialized_this ? VTYPE_UNINITIALIZED_THIS : checker->this_type;
    for (uint32_t i = 0; i < signature->parameter_count; i++) {
        vtype type = signature->parameters[i];
        frame->locals[frame->local_count++] = type;
        if (vtype_is_pair(type))
            frame->locals[frame->local_count++] = vtype_second_half(type);
    }
}

/* The answers can differ from the last ones only if a local has changed, or a range starts here. */
bool check_active_handlers(struct checker *checker) {
    uint32_t bci = checker->frame.bci;
    if (!checker->have_locals_changed && !(checker->marks[bci] & MARK_TRY_START))
        return true;
    for (uint32_t i = 0; i < checker->code.handler_count; i++) {
        const struct exception_handler *handler = &checker->code.handlers[i];
        bool is_due =
            checker->have_locals_changed ? handler->start <= bci && bci < handler->end : handler->start == bci;
        if (is_due && !stack_map_check_handler(checker, handler))
            return false;
    }
    checker->have_locals_changed = false;
    return true;
}

static bool check_instructions(struct checker *checker) {
    struct type_frame *frame = &checker->frame;
    bool is_fallen_into = true;
    while (frame->bci < checker->code.length) {
        struct instruction instruction = instruction_decode(checker->code.bytes, frame->bci);
        if (!stack_map_enter(checker, is_fallen_into))
            return false;
        checker->starting_depth = frame->depth;
        if (!check_active_handlers(checker) || !check_instruction(checker, &instruction))
            return false;
        is_fallen_into = !(instruction.traits & TRAIT_STOPS);
        frame->bci += instruction.length;
    }
    return !is_fallen_into || checker_fail_code(checker, "Control flow falls through code end");
}

static bool check_method(struct checker *checker, const struct method *method) {
    checker->method = method;
    checker->code = method_code_view(method, &checker->method_scratch);
    enter_method(checker);
    bool is_valid = mark_instructions(checker) && check_handler_table(checker) && check_variable_tables(checker) &&
                    stack_maps_read(checker) && check_instructions(checker);
    scratch_free(&checker->method_scratch);
    return is_valid;
}

bool check_class_types(struct checker *checker) {
    const struct class *class = checker->class;
    checker->pool = class->pool;
    checker->signatures = scratch_allocate(&checker->class_scratch, class->pool->count * sizeof(struct signature *));
    checker->this_type = vtype_named(class->name);
    checker->object_type = vtype_named(known_class(KNOWN_OBJECT)->name);
    checker->throwable_type = vtype_of_descriptor(checker, "Ljava/lang/Throwable;");
    bool is_valid = true;
    for (uint32_t i = 0; is_valid && i < class->method_count; i++) {
        if (!(class->methods[i].access & (ACC_NATIVE | ACC_ABSTRACT)))
            is_valid = check_method(checker, &class->methods[i]);
    }
    scratch_free(&checker->class_scratch);
    return is_valid;
}
