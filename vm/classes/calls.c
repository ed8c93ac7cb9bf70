/* Calling Java from C. */
#include "merapi/classes/calls.h"

#include "merapi/classes/resolution.h"

bool stack_is_exhausted(const struct thread *self) {
    return (uintptr_t)__builtin_frame_address(0) + THREAD_STACK_RESERVE / 4 < self->stack_limit;
}

/* By [frame.slots]. Only the member of the value that the type names has a meaning. */
static uint64_t slot_of(union value value, char letter) {
    switch (letter) {
    case 'Z':
        return value.z != 0;
    case 'B':
        return (uint32_t)(int32_t)value.b;
    case 'C':
        return value.c;
    case 'S':
        return (uint32_t)(int32_t)value.s;
    case 'I':
    case 'F':
        return (uint32_t)value.i;
    default:
        return value.bits;
    }
}

static void lay_out_arguments(const struct method *method, const union value *arguments, uint64_t *slots) {
    if (!method_is_static(method))
        *slots++ = arguments++->bits;
    for (const char *type = method->descriptor->text + 1; *type != ')'; type = descriptor_skip(type)) {
        *slots++ = slot_of(*arguments++, *type);
        if (*type == 'J' || *type == 'D')
            *slots++ = 0;
    }
}

bool call_method(struct thread *self, struct method *method, const union value *arguments, union value *result) {
    ASSERT(!self->pending_exception, "Java code starts with no exception pending");
    if (UNLIKELY(stack_is_exhausted(self))) {
        throw_stack_overflow(self);
        return false;
    }
    uint64_t slots[method->argument_slots + 1];
    lay_out_arguments(method, arguments, slots);

    struct local_frame outer = self->local_frame; /* For [locals.floor]. */
    self->local_frame = (struct local_frame){.floor = self->handle_top};
    uint64_t bits = frame_call_stub(self, method, slots);
    self->local_frame = outer;

    if (result)
        result->bits = self->pending_exception ? 0 : bits;
    return !self->pending_exception;
}

bool call_virtual(struct thread *self, struct method *method, const union value *arguments, union value *result) {
    struct class *receiver = object_class(arguments[0].object);
    struct method *selected = class_select_method(receiver, method);
    if (UNLIKELY(!selected)) {
        throw_missing_interface(self, receiver, method->holder);
        return false;
    }
    bool is_failure = selected->role == METHOD_CONFLICT || selected->role == METHOD_INACCESSIBLE;
    if (UNLIKELY(is_failure || (selected->access & ACC_ABSTRACT))) {
        throw_selection_error(self, receiver, selected);
        return false;
    }
    return call_method(self, selected, arguments, result);
}
