/* JNI's view of classes and their members. It checks no access. */
#include <regex.h>
#include <string.h>

#include "merapi/base/log.h"
#include "merapi/base/text.h"
#include "merapi/classes/resolution.h"
#include "merapi/runtime/boot.h"
#include "merapi/runtime/reflection.h"
#include "vm/jdk/jni_table.h"

MAY_THROW static const struct symbol *class_name_of(struct thread *self, const char *name) {
    size_t length = strlen(name);
    if (length > UINT16_MAX) {
        throw_new(self, KNOWN_NO_CLASS_DEF_FOUND_ERROR, "Class name exceeds maximum length of %d: %s", UINT16_MAX,
                  name);
        return NULL;
    }
    bool is_descriptor = length > 2 && name[0] == 'L' && name[length - 1] == ';'; /* Wrong, but common. */
    return is_descriptor ? symbol_intern(name + 1, length - 2) : symbol_intern(name, length);
}

static jclass define_class(JNIEnv *env, const char *name, jobject loader, const jbyte *bytes, jsize length) {
    JNI_CALLING_ENTRY(env);
    const struct symbol *symbol = name ? class_name_of(self, name) : NULL;
    if (name && !symbol)
        return NULL;
    struct class_definition definition = {
        .loader = loader_of(jni_object(loader)),
        .name = symbol,
        .bytes = (const uint8_t *)bytes,
        .length = (size_t)MAX(length, 0),
    };
    return jni_local_class(self, class_define(self, &definition));
}

/* That of the running native method. In JNI_OnLoad and JNI_OnUnload, that of the class which loaded the library. */
MAY_THROW static struct loader *calling_loader(struct thread *self) {
    struct frame frame;
    if (!frame_first(&frame, &self->anchor))
        return boot_system_loader();
    if (frame.method->holder != known_classes[KNOWN_NATIVE_LIBRARIES])
        return frame.method->holder->loader;
    union value from;
    if (!call_method(self, known_method(METHOD_NATIVE_LIBRARIES_GET_FROM_CLASS), NULL, &from))
        return NULL;
    return from.object ? mirror_class(from.object)->loader : boot_system_loader();
}

MAY_THROW static bool initialize(struct thread *self, struct class *class) {
    return class_is_array(class) || class->kind == CLASS_PRIMITIVE || class_initialize(self, class);
}

static jclass find_class(JNIEnv *env, const char *name) {
    JNI_CALLING_ENTRY(env);
    if (!name) {
        throw_new(self, KNOWN_NO_CLASS_DEF_FOUND_ERROR, "No class name given");
        return NULL;
    }
    const struct symbol *symbol = class_name_of(self, name);
    struct loader *loader = symbol ? calling_loader(self) : NULL;
    struct class *class = loader ? class_load(self, loader, symbol) : NULL;
    return class && initialize(self, class) ? jni_local_class(self, class) : NULL;
}

static jclass get_superclass(JNIEnv *env, jclass mirror) {
    VM_ENTRY(env);
    const struct class *class = jni_class(mirror);
    return class_is_interface(class) ? NULL : jni_local_class(self, class->super);
}

static jboolean is_assignable_from(JNIEnv *env, jclass from, jclass to) {
    VM_ENTRY(env);
    const struct class *source = jni_class(from);
    const struct class *target = jni_class(to);
    if (source->kind == CLASS_PRIMITIVE || target->kind == CLASS_PRIMITIVE)
        return source == target;
    return class_is_subtype(source, target);
}

static jclass get_object_class(JNIEnv *env, jobject object) {
    VM_ENTRY(env);
    return jni_local_class(self, object_class(jni_object(object)));
}

static jboolean is_instance_of(JNIEnv *env, jobject object, jclass mirror) {
    VM_ENTRY(env);
    const struct class *class = jni_class(mirror);
    return !jni_object(object) || (class->kind != CLASS_PRIMITIVE && object_is_instance(jni_object(object), class));
}

static jobject get_module(JNIEnv *env, jclass mirror) {
    VM_ENTRY(env);
    if (!jni_object(mirror))
        throw_new(self, KNOWN_NULL_POINTER_EXCEPTION, "class is null");
    else if (object_class(jni_object(mirror))->kind != CLASS_MIRROR)
        throw_new(self, KNOWN_ILLEGAL_ARGUMENT_EXCEPTION, "Invalid class");
    else
        return jni_local(self, KNOWN_LOAD(jni_object(mirror), CLASS_MODULE));
    return NULL;
}

/* Text that was never interned names no member. */
static bool member_symbols(struct member_request *request, const char *name, const char *descriptor) {
    request->name = symbol_find(name, strlen(name));
    request->descriptor = symbol_find(descriptor, strlen(descriptor));
    return request->name && request->descriptor && request->class->kind != CLASS_PRIMITIVE;
}

static struct method *find_method(struct class *class, const char *name, const char *descriptor) {
    struct member_request request = {.class = class_is_array(class) ? class->super : class};
    if (!member_symbols(&request, name, descriptor))
        return NULL;
    if (name[0] == '<') /* Constructors are not inherited. */
        return class_find_method(class, request.name, request.descriptor);
    return lookup_method(request.class, request.name, request.descriptor);
}

static jmethodID method_id(JNIEnv *env, jclass mirror, const char *name, const char *descriptor, bool is_static) {
    JNI_CALLING_ENTRY(env);
    struct class *class = jni_class(mirror);
    if (!initialize(self, class))
        return NULL;
    if (!name)
        name = "<init>";
    struct method *method = find_method(class, name, descriptor);
    if (method && method_is_static(method) == is_static)
        return (jmethodID)method;
    throw_new(self, KNOWN_NO_SUCH_METHOD_ERROR, "%sL%s;.%s%s", is_static ? "static " : "", class->name->text, name,
              descriptor);
    return NULL;
}

static jmethodID get_method_id(JNIEnv *env, jclass mirror, const char *name, const char *descriptor) {
    return method_id(env, mirror, name, descriptor, false);
}

static jmethodID get_static_method_id(JNIEnv *env, jclass mirror, const char *name, const char *descriptor) {
    return method_id(env, mirror, name, descriptor, true);
}

/* A field of the other kind does not hide one further up. */
static struct field *find_field(struct class *class, const char *name, const char *descriptor, bool is_static) {
    struct member_request request = {.class = class};
    if (!member_symbols(&request, name, descriptor))
        return NULL;
    for (; class; class = class->super) {
        struct field *field = lookup_field(class, request.name, request.descriptor);
        if (!field || ((field->access & ACC_STATIC) != 0) == is_static)
            return field;
    }
    return NULL;
}

static jfieldID field_id(JNIEnv *env, jclass mirror, const char *name, const char *descriptor, bool is_static) {
    JNI_CALLING_ENTRY(env);
    struct class *class = jni_class(mirror);
    if (!initialize(self, class))
        return NULL;
    struct field *field = find_field(class, name, descriptor, is_static);
    if (field) /* Initialising a class does not initialise the interfaces whose constants it inherits. */
        return initialize(self, field->holder) ? (jfieldID)field : NULL;
    TEXT(class_name);
    class_append_name(&class_name, class);
    if (is_static)
        throw_new(self, KNOWN_NO_SUCH_FIELD_ERROR, "%s", name);
    else
        throw_new(self, KNOWN_NO_SUCH_FIELD_ERROR, "%s.%s %s", text_string(&class_name), name, descriptor);
    return NULL;
}

static jfieldID get_field_id(JNIEnv *env, jclass mirror, const char *name, const char *descriptor) {
    return field_id(env, mirror, name, descriptor, false);
}

static jfieldID get_static_field_id(JNIEnv *env, jclass mirror, const char *name, const char *descriptor) {
    return field_id(env, mirror, name, descriptor, true);
}

static jmethodID from_reflected_method(JNIEnv *env, jobject executable) {
    JNI_CALLING_ENTRY(env);
    struct method *method = reflection_to_method(jni_object(executable));
    return initialize(self, method->holder) ? (jmethodID)method : NULL;
}

static jfieldID from_reflected_field(JNIEnv *env, jobject reflected) {
    JNI_CALLING_ENTRY(env);
    struct field *field = reflection_to_field(jni_object(reflected));
    return initialize(self, field->holder) ? (jfieldID)field : NULL;
}

static jobject to_reflected_method(JNIEnv *env, jclass mirror UNUSED, jmethodID id, jboolean is_static UNUSED) {
    JNI_CALLING_ENTRY(env);
    return jni_local(self, reflection_from_method(self, (struct method *)id));
}

static jobject to_reflected_field(JNIEnv *env, jclass mirror UNUSED, jfieldID id, jboolean is_static UNUSED) {
    JNI_CALLING_ENTRY(env);
    return jni_local(self, reflection_from_field(self, (struct field *)id));
}

#define FIELD_DESCRIPTOR_PATTERN "\\[*([BCDFIJSZ]|L[^;]+;)"

static bool is_method_descriptor(const char *text) {
    static const char pattern[] = "^\\((" FIELD_DESCRIPTOR_PATTERN ")*\\)(V|" FIELD_DESCRIPTOR_PATTERN ")$";
    CLEANUP(regfree) regex_t grammar = {0};
    return regcomp(&grammar, pattern, REG_EXTENDED | REG_NOSUB) == 0 && regexec(&grammar, text, 0, NULL, 0) == 0;
}

MAY_COLLECT static void throw_not_registrable(struct thread *self, struct class *class, const JNINativeMethod *native,
                                              const char *problem) {
    TEXT(name);
    struct method described = {
        .holder = class, .name = symbol_from_text(native->name), .descriptor = symbol_from_text(native->signature)};
    if (is_method_descriptor(native->signature)) {
        method_append_name(&name, &described);
    } else {
        class_append_name(&name, class);
        text_printf(&name, ".%s%s", native->name, native->signature);
    }
    throw_new(self, KNOWN_NO_SUCH_METHOD_ERROR, "Method '%s' %s", text_string(&name), problem);
}

MAY_THROW static bool register_native(struct thread *self, struct class *class, const JNINativeMethod *native) {
    struct member_request request = {.class = class};
    struct method *method = NULL;
    if (member_symbols(&request, native->name, native->signature))
        for (struct class *holder = class; holder && !method; holder = holder->super)
            method = class_find_method(holder, request.name, request.descriptor);
    if (!method || !(method->access & ACC_NATIVE)) {
        throw_not_registrable(self, class, native,
                              method ? "is not declared as native" : "name or signature does not match");
        return false;
    }
    log_debug(LOG_JNI_RESOLVE, "Registering JNI native method %s.%s", method->holder->name->text, native->name);
    atomic_store_explicit(&method->native_function, native->fnPtr, memory_order_relaxed);
    return true;
}

static jint register_natives(JNIEnv *env, jclass mirror, const JNINativeMethod *natives, jint count) {
    VM_ENTRY(env);
    for (jint i = 0; i < count; i++)
        if (!register_native(self, jni_class(mirror), &natives[i]))
            return JNI_ERR;
    return JNI_OK;
}

static jint unregister_natives(JNIEnv *env, jclass mirror) {
    VM_ENTRY(env);
    struct class *class = jni_class(mirror);
    for (uint16_t i = 0; i < class->method_count; i++)
        if (class->methods[i].access & ACC_NATIVE)
            atomic_store_explicit(&class->methods[i].native_function, NULL, memory_order_relaxed);
    return JNI_OK;
}

void jni_install_classes(struct JNINativeInterface_ *table) {
    table->DefineClass = define_class;
    table->FindClass = find_class;
    table->GetSuperclass = get_superclass;
    table->IsAssignableFrom = is_assignable_from;
    table->GetObjectClass = get_object_class;
    table->IsInstanceOf = is_instance_of;
    table->GetModule = get_module;
    table->GetMethodID = get_method_id;
    table->GetStaticMethodID = get_static_method_id;
    table->GetFieldID = get_field_id;
    table->GetStaticFieldID = get_static_field_id;
    table->FromReflectedMethod = from_reflected_method;
    table->FromReflectedField = from_reflected_field;
    table->ToReflectedMethod = to_reflected_method;
    table->ToReflectedField = to_reflected_field;
    table->RegisterNatives = register_natives;
    table->UnregisterNatives = unregister_natives;
}
