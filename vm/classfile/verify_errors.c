/* The text of the type checker's errors, laid out as HotSpot's: a headline, the place, the reason and the frames. */
#include <ctype.h>

#include "vm/classfile/checker.h"

bool checker_fail_format(struct checker *checker, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    checker->error_class = KNOWN_CLASS_FORMAT_ERROR;
    text_vprintf(&checker->error, format, arguments);
    va_end(arguments);
    if (!checker->is_table_corrupt) {
        text_append(&checker->error, " in method '");
        method_append_name(&checker->error, checker->method);
        text_append_char(&checker->error, '\'');
    }
    return false;
}

bool checker_fail(struct checker *checker, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    checker->error_class = KNOWN_VERIFY_ERROR;
    checker->error_bci = checker->frame.bci;
    text_vprintf(&checker->error, format, arguments);
    va_end(arguments);
    return false;
}

static void append_instruction_name(struct text *out, const struct method_code *code, uint32_t bci) {
    bool is_defined = bci < code->length && code->bytes[bci] < BYTECODE_COUNT;
    const char *name = is_defined           ? bytecode_table[code->bytes[bci]].name
                       : bci < code->length ? "<illegal>"
                                            : "<invalid>";
    for (; *name; name++)
        text_append_char(out, (char)tolower(*name));
}

bool checker_explain(struct checker *checker, const char *format, ...) {
    struct text *out = &checker->error;
    text_printf(out, "\nException Details:\n  Location:\n    %s.%s%s @%u: ", checker->class->name->text,
                checker->method->name->text, checker->method->descriptor->text, checker->error_bci);
    append_instruction_name(out, &checker->code, checker->error_bci);
    text_append(out, "\n  Reason:\n    ");
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(out, format, arguments);
    va_end(arguments);
    text_append_char(out, '\n');
    return false;
}

static void append_type(struct text *out, vtype type) {
    static const char *const simple_names[] = {"top",  "integer",           "float",      "double",   "long",
                                               "null", "uninitializedThis", "double_2nd", "long_2nd", "reference type",
                                               "void", "category1 type"};
    if (vtype_is_named(type))
        text_printf(out, "'%s'", vtype_name(type)->text);
    else if (vtype_is_new(type))
        text_printf(out, "uninitialized %u", type >> VTYPE_TAG_BITS);
    else
        text_append(out, simple_names[type >> VTYPE_TAG_BITS]);
}

static void append_types(struct text *out, const char *label, const vtype *types, uint32_t count) {
    text_printf(out, "    %s: {", label);
    for (uint32_t i = 0; i < count; i++) {
        text_append(out, i == 0 ? " " : ", ");
        append_type(out, types[i]);
    }
    text_append(out, " }\n");
}

bool checker_show_frame(struct checker *checker, const char *title, const struct type_frame *frame) {
    text_printf(&checker->error, "  %s:\n    bci: @%u\n    flags: {%s }\n", title, frame->bci,
                frame->has_uninitialized_this ? " flagThisUninit" : "");
    append_types(&checker->error, "locals", frame->locals, frame->local_count);
    append_types(&checker->error, "stack", frame->stack, frame->depth);
    return false;
}

bool checker_explain_code(struct checker *checker) {
    return checker_explain(checker, "Error exists in the bytecode");
}

bool checker_fail_code(struct checker *checker, const char *headline) {
    checker_fail(checker, "%s", headline);
    return checker_explain_code(checker);
}

bool checker_explain_frame(struct checker *checker, const char *reason) {
    checker_explain(checker, "%s", reason);
    struct type_frame frame = checker->frame;
    frame.depth = checker->starting_depth;
    return checker_show_frame(checker, "Current Frame", &frame);
}

/* The frame's stack lies after its locals, in one array. */
bool checker_explain_type(struct checker *checker, const vtype *slot, vtype expected, const char *origin) {
    bool is_local = slot < checker->frame.stack;
    TEXT(reason);
    text_append(&reason, expected == VTYPE_TOP ? "Invalid type: " : "Type ");
    append_type(&reason, *slot);
    text_printf(&reason, " (current frame, %s[%td])", is_local ? "locals" : "stack",
                slot - (is_local ? checker->frame.locals : checker->frame.stack));
    if (expected != VTYPE_TOP) {
        text_append(&reason, " is not assignable to ");
        append_type(&reason, expected);
        text_append(&reason, origin);
    }
    return checker_explain_frame(checker, reason.bytes);
}
