/* The natives of java.lang.invoke. copyOutBootstrapArguments is not among them: the library calls it only for a VM
 * that passes a bootstrap method's arguments by their pool indices. */
#include "merapi/runtime/library_objects.h"
#include "merapi/runtime/member_names.h"
#include "merapi/runtime/natives.h"
#include "vm/jdk/bindings.h"
#include "vm/jdk/entry.h"

#define STATIC_NATIVE_PARAMETERS JNIEnv *env, __attribute__((unused)) jclass natives

enum { LOOKUP_UNCONDITIONAL = 0x20 };

static void JNICALL initialize_member(STATIC_NATIVE_PARAMETERS, jobject member, jobject reflected) {
    VM_ENTRY(env);
    IGNORE_RESULT(member_name_initialize(self, jni_handle(member), jni_handle(reflected)));
}

static void JNICALL expand_member(STATIC_NATIVE_PARAMETERS, jobject member) {
    VM_ENTRY(env);
    IGNORE_RESULT(member_name_expand(self, jni_handle(member)));
}

static jobject JNICALL resolve_member(STATIC_NATIVE_PARAMETERS, jobject member, jclass caller, jint lookup_mode,
                                      jboolean is_speculative) {
    VM_ENTRY(env);
    /* The public lookup's class is only a stand-in, whose loader must not be constrained by what others look up. */
    struct class *accessor = caller && lookup_mode != LOOKUP_UNCONDITIONAL ? jni_class(caller) : NULL;
    if (member_name_resolve(self, jni_handle(member), accessor, is_speculative))
        return member;
    if (is_speculative && exception_is(self, KNOWN_LINKAGE_ERROR))
        exception_take(self);
    return NULL;
}

static jlong JNICALL field_offset(STATIC_NATIVE_PARAMETERS, jobject member) {
    VM_ENTRY(env);
    return member_name_field(jni_object(member))->offset;
}

static jobject JNICALL static_field_base(STATIC_NATIVE_PARAMETERS, jobject member) {
    VM_ENTRY(env);
    return jni_local_class(self, member_name_field(jni_object(member))->holder);
}

/* Serves the plain form too: no compiled code takes a call site's target for a constant. */
static void JNICALL set_call_site_target(STATIC_NATIVE_PARAMETERS, jobject site, jobject target) {
    VM_ENTRY(env);
    KNOWN_STORE(self, jni_object(site), CALL_SITE_TARGET, jni_object(target));
    atomic_thread_fence(memory_order_seq_cst);
}

static int64_t member_index(const struct object *member) {
    enum reference_kind kind = member_name_kind(member);
    if (kind <= REFERENCE_PUT_STATIC)
        return member_name_field(member)->offset;
    bool dispatches = kind == REFERENCE_INVOKE_VIRTUAL || kind == REFERENCE_INVOKE_INTERFACE;
    return dispatches ? member_name_method(member)->table_index : METHOD_NO_INDEX;
}

/* For the library's assertions: {offset, class} of a field, or {table index, member} of a method. */
static jobject JNICALL member_vm_info(STATIC_NATIVE_PARAMETERS, jobject member) {
    VM_ENTRY(env);
    union value index = {.j = member_index(jni_object(member))};
    jobject info = jni_local(self, library_array_new(self, KNOWN_OBJECT, 2));
    if (!info || !element_store_result(self, jni_handle(info), 0, box_new(self, TYPE_LONG, index)))
        return NULL;
    const struct field *field = member_name_field(jni_object(member));
    array_store(self, jni_object(info), 1, field ? class_mirror(field->holder) : jni_object(member));
    return info;
}

/* For the library's assertions, which compare our constants with theirs until the name is left null. */
static jint JNICALL named_constant(STATIC_NATIVE_PARAMETERS, jint index, jobjectArray name) {
    VM_ENTRY(env);
#define AS_NAMED_CONSTANT(name, value) {"MN_" #name, value},
    static const struct {
        const char *name;
        int32_t value;
    } constants[] = {FOR_EACH_MEMBER_FLAG(AS_NAMED_CONSTANT)};
    if ((size_t)index >= ARRAY_LENGTH(constants))
        return 0;
    element_store_result(self, jni_handle(name), 0, string_from_text(self, constants[index].name));
    return constants[index].value;
}

/* A signature-polymorphic method runs as a native method only when reflection or JNI calls it. */
static jobject refuse_reflective_call(JNIEnv *env, const char *what) {
    VM_ENTRY(env);
    throw_new(self, KNOWN_UNSUPPORTED_OPERATION_EXCEPTION, "%s cannot be invoked reflectively", what);
    return NULL;
}

static jobject JNICALL refuse_invoke(JNIEnv *env) {
    return refuse_reflective_call(env, "MethodHandle.invoke");
}

static jobject JNICALL refuse_invoke_exact(JNIEnv *env) {
    return refuse_reflective_call(env, "MethodHandle.invokeExact");
}

static jobject JNICALL refuse_access_mode(JNIEnv *env) {
    return refuse_reflective_call(env, "VarHandle access mode methods");
}

#define ACCESS_MODE(name) \
    { name, NULL, refuse_access_mode }
#define ORDERED_ACCESS_MODES(name) ACCESS_MODE(name), ACCESS_MODE(name "Acquire"), ACCESS_MODE(name "Release")

void method_handle_bind_natives(void) {
    static const struct native_binding natives[] = {
        {"init", NULL, initialize_member},
        {"expand", NULL, expand_member},
        {"resolve", NULL, resolve_member},
        {"objectFieldOffset", NULL, field_offset},
        {"staticFieldOffset", NULL, field_offset},
        {"staticFieldBase", NULL, static_field_base},
        {"setCallSiteTargetNormal", NULL, set_call_site_target},
        {"setCallSiteTargetVolatile", NULL, set_call_site_target},
        {"getMemberVMInfo", NULL, member_vm_info},
        {"getNamedCon", NULL, named_constant},
        {0},
    };
    static const struct native_binding invokers[] = {
        {"invoke", NULL, refuse_invoke},
        {"invokeExact", NULL, refuse_invoke_exact},
        {0},
    };
    static const struct native_binding access_modes[] = {
        ACCESS_MODE("get"),
        ACCESS_MODE("set"),
        ACCESS_MODE("getVolatile"),
        ACCESS_MODE("setVolatile"),
        ACCESS_MODE("getOpaque"),
        ACCESS_MODE("setOpaque"),
        ACCESS_MODE("getAcquire"),
        ACCESS_MODE("setRelease"),
        ACCESS_MODE("compareAndSet"),
        ACCESS_MODE("weakCompareAndSetPlain"),
        ORDERED_ACCESS_MODES("weakCompareAndSet"),
        ORDERED_ACCESS_MODES("compareAndExchange"),
        ORDERED_ACCESS_MODES("getAndSet"),
        ORDERED_ACCESS_MODES("getAndAdd"),
        ORDERED_ACCESS_MODES("getAndBitwiseOr"),
        ORDERED_ACCESS_MODES("getAndBitwiseAnd"),
        ORDERED_ACCESS_MODES("getAndBitwiseXor"),
        {0},
    };
    natives_bind("java/lang/invoke/MethodHandleNatives", natives);
    natives_bind("java/lang/invoke/MethodHandle", invokers);
    natives_bind("java/lang/invoke/VarHandle", access_modes);
}
