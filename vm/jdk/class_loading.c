/* Finding and defining classes, for ClassLoader, Class, Lookup and the launcher. */
#include <string.h>

#include "merapi/base/text.h"
#include "merapi/base/vector.h"
#include "merapi/classes/resolution.h"
#include "vm/classes/loader.h"
#include "vm/jdk/entry.h"

enum { LONGEST_NAME = UINT16_MAX };

/* The flags of Lookup.ClassDefiner. */
enum { DEFINE_NESTMATE = 1, DEFINE_HIDDEN = 2, DEFINE_STRONG = 4, DEFINE_WITH_VM_ANNOTATIONS = 8 };

static MAY_THROW struct class *find_by_text(struct thread *self, struct loader *loader, const char *name) {
    if (!name || strlen(name) > LONGEST_NAME)
        return NULL;
    SYMBOL_OWNER(names);
    return class_find(self, loader, symbol_intern_for(&names, name, strlen(name)));
}

EXPORTED jclass JVM_FindClassFromBootLoader(JNIEnv *env, const char *name) {
    VM_ENTRY(env);
    return jni_local_class(self, find_by_text(self, boot_loader(), name));
}

EXPORTED jclass JVM_FindClassFromCaller(JNIEnv *env, const char *name, jboolean initialize, jobject loader,
                                        jclass caller) {
    (void)caller;
    VM_ENTRY(env);
    struct class *class = find_by_text(self, loader_of(jni_object(loader)), name);
    if (!class && !self->pending_exception)
        throw_new(self, KNOWN_CLASS_NOT_FOUND_EXCEPTION, "%s", name ? name : "");
    if (!class || (initialize && !class_initialize(self, class)))
        return NULL;
    return jni_local_class(self, class);
}

EXPORTED jclass JVM_FindLoadedClass(JNIEnv *env, jobject loader, jstring name) {
    VM_ENTRY(env);
    if (!name)
        return NULL;
    heap_watch_metaspace(self); /* A loader that never defines a class has an arena too. */
    TEXT(text);
    string_append_internal_name(&text, jni_object(name));
    const struct symbol *symbol = symbol_find(text_string(&text), text.length);
    return symbol ? jni_local_class(self, class_find_loaded(loader_of(jni_object(loader)), symbol)) : NULL;
}

EXPORTED jclass JVM_FindPrimitiveClass(JNIEnv *env, const char *name) {
    VM_ENTRY(env);
    for (int type = TYPE_BOOLEAN; type < TYPE_LIMIT; type++)
        if (primitive_class(type) && symbol_is(primitive_class(type)->name, name))
            return jni_local_class(self, primitive_class(type));
    throw_new(self, KNOWN_CLASS_NOT_FOUND_EXCEPTION, "%s", name);
    return NULL;
}

static MAY_THROW struct class *define(struct thread *self, struct class_definition *definition, const char *name,
                                      const jbyte *bytes, jsize length) {
    if (name && strlen(name) > LONGEST_NAME) {
        throw_new(self, KNOWN_NO_CLASS_DEF_FOUND_ERROR, "Class name exceeds maximum length of %d: %.128s ...",
                  LONGEST_NAME, name);
        return NULL;
    }
    SYMBOL_OWNER(names);
    definition->name = name ? symbol_intern_for(&names, name, strlen(name)) : NULL;
    definition->bytes = (const uint8_t *)bytes;
    definition->length = (size_t)length;
    return class_define(self, definition);
}

EXPORTED jclass JVM_DefineClassWithSource(JNIEnv *env, const char *name, jobject loader, const jbyte *bytes,
                                          jsize length, jobject protection_domain, const char *source) {
    VM_ENTRY(env);
    struct class_definition definition = {
        .loader = loader_of(jni_object(loader)), .source = source, .protection_domain = jni_handle(protection_domain)};
    return jni_local_class(self, define(self, &definition, name, bytes, length));
}

/* Lookup has checked the flags, and that the class is in the lookup class's package. */
EXPORTED jclass JVM_LookupDefineClass(JNIEnv *env, jclass lookup, const char *name, const jbyte *bytes, jsize length,
                                      jobject protection_domain, jboolean initialize, int flags, jobject class_data) {
    VM_ENTRY(env);
    struct class *lookup_class = jni_class(lookup);
    struct class_definition definition = {
        .loader = lookup_class->loader,
        .source = "__JVM_LookupDefineClass__",
        .protection_domain = jni_handle(protection_domain),
        .class_data = jni_handle(class_data),
        .is_hidden = flags & DEFINE_HIDDEN,
        .is_strong = flags & DEFINE_STRONG,
        .obeys_vm_annotations = flags & DEFINE_WITH_VM_ANNOTATIONS,
    };
    TEXT(host_name);
    if (flags & DEFINE_NESTMATE) {
        definition.nest_host = class_nest_host(self, lookup_class);
        if (!definition.nest_host)
            return NULL;
        class_append_name(&host_name, definition.nest_host);
        definition.source = text_string(&host_name);
    }
    struct class *class = define(self, &definition, name, bytes, length);
    jclass mirror = jni_local_class(self, class); /* Before anything can collect, since it alone holds the class. */
    return class && (initialize ? class_initialize(self, class) : class_link(self, class)) ? mirror : NULL;
}

EXPORTED jstring JVM_GetSystemPackage(JNIEnv *env, jstring name) {
    VM_ENTRY(env);
    const struct package *package = package_named_by(boot_loader(), jni_object(name));
    if (!package || !package->boot_source)
        return NULL;
    const struct symbol *location = package->module->location ? package->module->location : package->boot_source;
    return jni_local(self, string_from_text(self, location->text));
}

static MAY_THROW struct object *names_to_array(struct thread *self, const struct symbol *const *names, int32_t count) {
    HANDLE_SCOPE(self);
    struct handle array = handle_new(self, array_new_of(self, known_class(KNOWN_STRING), count));
    for (int32_t i = 0; handle_get(array) && i < count; i++) {
        struct object *name = string_from_text(self, names[i]->text);
        if (!name)
            return NULL;
        array_store(self, handle_get(array), i, name);
    }
    return handle_get(array);
}

EXPORTED jobjectArray JVM_GetSystemPackages(JNIEnv *env) {
    VM_ENTRY(env);
    VECTOR(const struct symbol *) names = {0};
    for (const struct package *package = packages_newest(boot_loader()); package; package = package->next)
        if (package->boot_source && package->name->length > 0)
            VECTOR_PUSH(&names, package->name);
    struct object *array = names_to_array(self, names.items, (int32_t)names.count);
    VECTOR_FREE(&names);
    return jni_local(self, array);
}
