#include "merapi/runtime/stack_trace.h"

#include "merapi/base/text.h"
#include "merapi/classes/modules.h"
#include "merapi/runtime/library_objects.h"
#include "merapi/runtime/reflection.h"

void stack_trace_capture(struct stack_trace *trace, const struct thread *target, int32_t max_depth) {
    int32_t depth = 0;
    FOR_EACH_FRAME(frame, &target->anchor) {
        if (depth == max_depth)
            return;
        if (method_is_hidden(frame.method))
            continue;
        VECTOR_PUSH(&trace->frames, trace_frame_of(&frame));
        depth++;
    }
}

/* Leaves the field null if there is no text. */
MAY_THROW static bool store_text(struct thread *self, struct handle element, enum known_field field,
                                 const struct symbol *text) {
    return !text || field_store_result(self, element, field, string_from_symbol(self, text));
}

bool stack_trace_fill_element(struct thread *self, struct handle element, struct trace_frame frame) {
    const struct body *body = trace_frame_body(frame);
    struct class *class = body->method->holder;
    const struct module *module = class_module(class);
    struct object *object = handle_get(element);
    KNOWN_STORE(self, object, STACK_TRACE_ELEMENT_DECLARING_CLASS_OBJECT, class_mirror(class));
    KNOWN_STORE(self, object, STACK_TRACE_ELEMENT_CLASS_LOADER_NAME, loader_name(class->loader));
    KNOWN_VALUE(int32_t, object, STACK_TRACE_ELEMENT_LINE_NUMBER) = body_line_number(body, frame.bci);
    return field_store_result(self, element, FIELD_STACK_TRACE_ELEMENT_DECLARING_CLASS,
                              reflection_class_name(self, class)) &&
           store_text(self, element, FIELD_STACK_TRACE_ELEMENT_METHOD_NAME, body->method->name) &&
           store_text(self, element, FIELD_STACK_TRACE_ELEMENT_FILE_NAME, class->source_file) &&
           store_text(self, element, FIELD_STACK_TRACE_ELEMENT_MODULE_NAME, module_name(module)) &&
           store_text(self, element, FIELD_STACK_TRACE_ELEMENT_MODULE_VERSION, module_version(module));
}

MAY_THROW static struct object *element_new(struct thread *self, struct trace_frame frame) {
    HANDLE_SCOPE(self);
    struct handle element = handle_new(self, library_object_new(self, KNOWN_STACK_TRACE_ELEMENT));
    return handle_get(element) && stack_trace_fill_element(self, element, frame) ? handle_get(element) : NULL;
}

struct object *stack_trace_to_array(struct thread *self, const struct stack_trace *trace) {
    HANDLE_SCOPE(self);
    int32_t depth = (int32_t)trace->frames.count;
    struct handle elements = handle_new(self, library_array_new(self, KNOWN_STACK_TRACE_ELEMENT, depth));
    if (!handle_get(elements))
        return NULL;
    for (int32_t i = 0; i < depth; i++) {
        if (!element_store_result(self, elements, i, element_new(self, trace->frames.items[i])))
            return NULL;
    }
    return handle_get(elements);
}

static void append_module(struct text *out, const struct module *module) {
    if (!module_name(module))
        return;
    text_append(out, module_name(module)->text);
    if (module_version(module))
        text_printf(out, "@%s", module_version(module)->text);
    text_append_char(out, '/');
}

void stack_trace_append_frame(struct text *out, struct trace_frame frame) {
    const struct body *body = trace_frame_body(frame);
    const struct class *class = body->method->holder;
    class_append_name(out, class);
    text_printf(out, ".%s(", body->method->name->text);
    append_module(out, class_module(class));
    int32_t line = body_line_number(body, frame.bci);
    if (body->method->access & ACC_NATIVE)
        text_append(out, "Native Method");
    else if (!class->source_file)
        text_append(out, "Unknown Source");
    else if (line < 0)
        text_append(out, class->source_file->text);
    else
        text_printf(out, "%s:%d", class->source_file->text, line);
    text_append_char(out, ')');
}

bool method_is_call_adapter(const struct method *method) {
    const struct class *accessor = known_classes[KNOWN_METHOD_ACCESSOR];
    return (method->annotations & ANNOTATION_LAMBDA_FORM) || method == known_methods[METHOD_METHOD_INVOKE] ||
           (accessor && class_is_subtype(method->holder, accessor));
}
