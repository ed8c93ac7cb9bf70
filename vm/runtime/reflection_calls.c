/* Calls through Method and Constructor objects. The library comes here until method handles work, and afterwards
 * for what they cannot call, such as a method with 255 argument slots. */
#include "merapi/classes/calls.h"
#include "merapi/classes/loading.h"
#include "merapi/classes/objects.h"
#include "merapi/runtime/reflection.h"

enum { MAX_ARGUMENTS = 255 };

MAY_THROW static bool unpack_argument(struct thread *self, const struct class *type, struct object *argument,
                                      union value *value) {
    bool fits;
    if (type->kind != CLASS_PRIMITIVE) {
        value->object = argument;
        fits = !argument || object_is_instance(argument, type);
    } else if (!argument) {
        throw_plain(self, KNOWN_ILLEGAL_ARGUMENT_EXCEPTION);
        return false;
    } else {
        enum type boxed = box_read(argument, value);
        fits = boxed != TYPE_NONE && value_widen(value, boxed, type->element_type);
    }
    if (!fits)
        throw_new(self, KNOWN_ILLEGAL_ARGUMENT_EXCEPTION, "argument type mismatch");
    return fits;
}

/* Reaches a safepoint only when it throws, so the values are good for a call that follows at once. */
MAY_THROW static bool unpack_arguments(struct thread *self, const struct object *types, const struct object *arguments,
                                       union value *values) {
    int32_t count = arguments ? array_length(arguments) : 0;
    if (count != array_length(types)) {
        throw_new(self, KNOWN_ILLEGAL_ARGUMENT_EXCEPTION, "wrong number of arguments");
        return false;
    }
    for (int32_t i = 0; i < count; i++) {
        if (!unpack_argument(self, mirror_class(array_load(types, i)), array_load(arguments, i), &values[i]))
            return false;
    }
    return true;
}

MAY_THROW static bool check_receiver(struct thread *self, const struct class *holder, const struct object *receiver) {
    if (object_is_instance(receiver, holder))
        return true;
    if (receiver)
        throw_new(self, KNOWN_ILLEGAL_ARGUMENT_EXCEPTION, "object is not an instance of declaring class");
    else
        throw_plain(self, KNOWN_NULL_POINTER_EXCEPTION);
    return false;
}

bool reflection_invoke(struct thread *self, struct handle method, struct handle receiver, struct handle arguments,
                       struct object **result) {
    struct method *target = reflection_to_method(handle_get(method));
    bool is_static = method_is_static(target);
    if (!class_initialize(self, target->holder) ||
        (!is_static && !check_receiver(self, target->holder, handle_get(receiver))))
        return false;
    union value values[1 + MAX_ARGUMENTS];
    values[0].object = handle_get(receiver);
    if (!unpack_arguments(self, KNOWN_LOAD(handle_get(method), METHOD_PARAMETER_TYPES), handle_get(arguments),
                          values + 1))
        return false;

    union value value;
    if (!(is_static ? call_method(self, target, values + 1, &value) : call_virtual(self, target, values, &value))) {
        throw_wrapping(self, KNOWN_INVOCATION_TARGET_EXCEPTION, NULL);
        return false;
    }
    if (target->result_type == TYPE_VOID)
        *result = NULL;
    else if (target->result_type == TYPE_REFERENCE)
        *result = value.object;
    else
        *result = box_new(self, target->result_type, value);
    return !self->pending_exception;
}

struct object *reflection_construct(struct thread *self, struct handle constructor, struct handle arguments) {
    HANDLE_SCOPE(self);
    struct method *target = reflection_to_method(handle_get(constructor));
    ASSERT(!(target->holder->access & ACC_ABSTRACT), "the library refuses to construct an abstract class");
    if (!class_initialize(self, target->holder))
        return NULL;
    struct handle instance = handle_new(self, object_new(self, target->holder));
    union value values[1 + MAX_ARGUMENTS];
    values[0].object = handle_get(instance);
    if (!handle_get(instance) ||
        !unpack_arguments(self, KNOWN_LOAD(handle_get(constructor), CONSTRUCTOR_PARAMETER_TYPES), handle_get(arguments),
                          values + 1))
        return NULL;
    if (!call_method(self, target, values, NULL)) {
        throw_wrapping(self, KNOWN_INVOCATION_TARGET_EXCEPTION, NULL);
        return NULL;
    }
    return handle_get(instance);
}
