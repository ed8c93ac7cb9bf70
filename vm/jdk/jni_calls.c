/* JNI's calls into Java: three kinds of dispatch and construction, for ten result types, with the arguments in three
 * forms. All of them meet in `invoke`. */
#include <stdarg.h>

#include "vm/jdk/jni_table.h"

enum dispatch { DISPATCH_STATIC, DISPATCH_VIRTUAL, DISPATCH_DIRECT, DISPATCH_CONSTRUCTOR };

/* One of the two is used. */
struct argument_source {
    va_list *list;
    const jvalue *array;
};

/* C has promoted the narrow types to int, and float to double. */
static jvalue next_variadic(va_list *list, char letter) {
    switch (letter) {
    case 'Z':
        return (jvalue){.z = va_arg(*list, jint) != 0};
    case 'J':
        return (jvalue){.j = va_arg(*list, jlong)};
    case 'F':
        return (jvalue){.f = (jfloat)va_arg(*list, jdouble)};
    case 'D':
        return (jvalue){.d = va_arg(*list, jdouble)};
    case 'L':
    case '[':
        return (jvalue){.l = va_arg(*list, jobject)};
    default:
        return (jvalue){.i = va_arg(*list, jint)};
    }
}

static void read_arguments(const struct method *method, struct argument_source source, union value *values) {
    for (const char *type = method->descriptor->text + 1; *type != ')'; type = descriptor_skip(type)) {
        jvalue given = source.list ? next_variadic(source.list, *type) : *source.array++;
        if (*type == 'L' || *type == '[')
            values++->object = jni_object(given.l);
        else
            values++->j = given.j;
    }
}

MAY_THROW static bool call(struct thread *self, enum dispatch dispatch, jobject receiver, struct method *method,
                           struct argument_source source, union value *result) {
    union value values[method->argument_slots + 1];
    if (method_is_static(method)) {
        read_arguments(method, source, values);
        return call_method(self, method, values, result);
    }
    values[0].object = jni_object(receiver);
    if (UNLIKELY(!values[0].object)) {
        throw_plain(self, KNOWN_NULL_POINTER_EXCEPTION);
        return false;
    }
    read_arguments(method, source, values + 1);
    return (dispatch == DISPATCH_VIRTUAL ? call_virtual : call_method)(self, method, values, result);
}

MAY_THROW static jobject construct(struct thread *self, jclass class, struct method *constructor,
                                   struct argument_source source) {
    jobject object = jni_local(self, object_instantiate(self, jni_class(class)));
    if (object && call(self, DISPATCH_DIRECT, object, constructor, source, NULL))
        return object;
    jni_delete_local(self, object);
    return NULL;
}

/* The target is the receiver, or the class. After an exception the result is zero. */
static jvalue invoke(JNIEnv *env, enum dispatch dispatch, jobject target, jmethodID id, struct argument_source source,
                     enum type result_type) {
    JNI_CALLING_ENTRY(env);
    struct method *method = (struct method *)id;
    if (dispatch == DISPATCH_CONSTRUCTOR)
        return (jvalue){.l = construct(self, target, method, source)};
    union value result;
    if (!call(self, dispatch, target, method, source, &result))
        return (jvalue){.j = 0};
    if (result_type != TYPE_REFERENCE)
        return (jvalue){.j = result.j};
    return (jvalue){.l = method->result_type == TYPE_REFERENCE ? jni_local(self, result.object) : NULL};
}

static jvalue invoke_with_list(JNIEnv *env, enum dispatch dispatch, jobject target, jmethodID id, va_list list,
                               enum type result_type) {
    va_list copy;
    va_copy(copy, list);
    jvalue result = invoke(env, dispatch, target, id, (struct argument_source){.list = &copy}, result_type);
    va_end(copy);
    return result;
}

#define RETURN_MEMBER(result, member) return (result).member
#define RETURN_NOTHING(result, member) (void)(result)

/* Defines name, nameV and nameA. The variadic part is the parameters between the environment and the method. */
#define DEFINE_CALLS(name, dispatch, ctype, member, type, finish, ...)                                     \
    static ctype name(JNIEnv *env, __VA_ARGS__, jmethodID id, ...) {                                       \
        va_list list;                                                                                      \
        va_start(list, id);                                                                                \
        jvalue result = invoke(env, dispatch, target, id, (struct argument_source){.list = &list}, type);  \
        va_end(list);                                                                                      \
        finish(result, member);                                                                            \
    }                                                                                                      \
    static ctype name##V(JNIEnv *env, __VA_ARGS__, jmethodID id, va_list list) {                           \
        finish(invoke_with_list(env, dispatch, target, id, list, type), member);                           \
    }                                                                                                      \
    static ctype name##A(JNIEnv *env, __VA_ARGS__, jmethodID id, const jvalue *array) {                    \
        finish(invoke(env, dispatch, target, id, (struct argument_source){.array = array}, type), member); \
    }

#define DEFINE_DISPATCHES(Type, ctype, member, type, finish)                                                 \
    DEFINE_CALLS(Call##Type##Method, DISPATCH_VIRTUAL, ctype, member, type, finish, jobject target)          \
    DEFINE_CALLS(CallStatic##Type##Method, DISPATCH_STATIC, ctype, member, type, finish, jclass target)      \
    DEFINE_CALLS(CallNonvirtual##Type##Method, DISPATCH_DIRECT, ctype, member, type, finish, jobject target, \
                 jclass class UNUSED)
#define DEFINE_WITH_RESULT(Type, ctype, member, type) DEFINE_DISPATCHES(Type, ctype, member, type, RETURN_MEMBER)

FOR_EACH_JNI_PRIMITIVE(DEFINE_WITH_RESULT)
DEFINE_WITH_RESULT(Object, jobject, l, TYPE_REFERENCE)
DEFINE_DISPATCHES(Void, void, none, TYPE_VOID, RETURN_NOTHING)
DEFINE_CALLS(NewObject, DISPATCH_CONSTRUCTOR, jobject, l, TYPE_REFERENCE, RETURN_MEMBER, jclass target)

static jobject allocate_object(JNIEnv *env, jclass class) {
    JNI_CALLING_ENTRY(env);
    return jni_local(self, object_instantiate(self, jni_class(class)));
}

#define INSTALL_CALLS(name)   \
    table->name = name;       \
    table->name##V = name##V; \
    table->name##A = name##A;
#define INSTALL_DISPATCHES(Type, ...)       \
    INSTALL_CALLS(Call##Type##Method)       \
    INSTALL_CALLS(CallStatic##Type##Method) \
    INSTALL_CALLS(CallNonvirtual##Type##Method)

void jni_install_calls(struct JNINativeInterface_ *table) {
    table->AllocObject = allocate_object;
    FOR_EACH_JNI_PRIMITIVE(INSTALL_DISPATCHES)
    INSTALL_DISPATCHES(Object, )
    INSTALL_DISPATCHES(Void, )
    INSTALL_CALLS(NewObject)
}
