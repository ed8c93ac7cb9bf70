/* The natives of java.lang.Class that describe the class itself: its name, attributes and relatives. */
#include "merapi/base/options.h"
#include "merapi/base/text.h"
#include "merapi/classes/resolution.h"
#include "merapi/runtime/library_objects.h"
#include "merapi/runtime/reflection.h"
#include "vm/jdk/entry.h"

enum {
    LATEST_MAJOR_VERSION = 69,
    CLASS_ACCESS_FLAGS =
        ACC_PUBLIC | ACC_FINAL | ACC_SUPER | ACC_INTERFACE | ACC_ABSTRACT | ACC_SYNTHETIC | ACC_ANNOTATION | ACC_ENUM,
};

static struct attribute class_attribute(const struct class *class, enum attribute_kind name) {
    return reflection_attribute(class, class->attributes, name);
}

JNIEXPORT jstring JNICALL JVM_InitClassName(JNIEnv *env, jclass mirror) {
    VM_ENTRY(env);
    return jni_local(self, reflection_class_name(self, jni_class(mirror)));
}

JNIEXPORT jboolean JNICALL JVM_IsHiddenClass(JNIEnv *env, jclass mirror) {
    VM_ENTRY(env);
    const struct class *class = jni_class(mirror);
    return class->is_hidden && !class_is_array(class);
}

JNIEXPORT jboolean JNICALL JVM_IsRecord(JNIEnv *env, jclass mirror) {
    VM_ENTRY(env);
    return class_is_record(jni_class(mirror));
}

JNIEXPORT jint JNICALL JVM_GetClassAccessFlags(JNIEnv *env, jclass mirror) {
    VM_ENTRY(env);
    const struct class *class = jni_class(mirror);
    if (class->kind == CLASS_PRIMITIVE)
        return ACC_PUBLIC | ACC_FINAL | ACC_ABSTRACT;
    return class_is_array(class) ? 0 : class->access & CLASS_ACCESS_FLAGS;
}

JNIEXPORT jint JNICALL JVM_GetClassFileVersion(JNIEnv *env, jclass mirror) {
    VM_ENTRY(env);
    const struct class *class = jni_class(mirror);
    return class->pool ? (jint)((uint32_t) class->minor_version << 16 | class->major_version) : LATEST_MAJOR_VERSION;
}

JNIEXPORT jstring JNICALL JVM_GetClassSignature(JNIEnv *env, jclass mirror) {
    VM_ENTRY(env);
    const struct class *class = jni_class(mirror);
    return jni_local(self, reflection_signature(self, class, class->attributes));
}

JNIEXPORT jbyteArray JNICALL JVM_GetClassAnnotations(JNIEnv *env, jclass mirror) {
    VM_ENTRY(env);
    const struct class *class = jni_class(mirror);
    return jni_local(self, reflection_attribute_bytes(self, class, class->attributes, ATTRIBUTE_ANNOTATIONS));
}

JNIEXPORT jbyteArray JNICALL JVM_GetClassTypeAnnotations(JNIEnv *env, jclass mirror) {
    VM_ENTRY(env);
    const struct class *class = jni_class(mirror);
    return jni_local(self, reflection_attribute_bytes(self, class, class->attributes, ATTRIBUTE_TYPE_ANNOTATIONS));
}

/* Lists of classes */

struct class_list {
    VECTOR(struct class *) classes;
};

static void class_list_free(struct class_list *list) {
    VECTOR_FREE(&list->classes);
}

#define CLASS_LIST(name) CLEANUP(class_list_free) struct class_list name = {0}

MAY_THROW static jobjectArray local_class_array(struct thread *self, struct class *const *classes, size_t count) {
    struct object *mirrors = array_new_of(self, known_class(KNOWN_CLASS), (int32_t)count);
    for (size_t i = 0; mirrors && i < count; i++)
        array_store(self, mirrors, (int32_t)i, class_mirror(classes[i]));
    return jni_local(self, mirrors);
}

JNIEXPORT jobjectArray JNICALL JVM_GetClassInterfaces(JNIEnv *env, jclass mirror) {
    VM_ENTRY(env);
    const struct class *class = jni_class(mirror);
    return local_class_array(self, class->interfaces, class->interface_count);
}

/* Appends the classes that an attribute lists. Those that do not resolve are left out, as Class's methods specify. */
MAY_THROW static bool append_resolvable(struct thread *self, struct class_list *list, const struct class *class,
                                        struct attribute attribute) {
    for (uint16_t i = 0; i < attribute_item_count(attribute); i++) {
        struct class *listed = resolve_class(self, class->pool, attribute_item(attribute, i));
        if (!listed && exception_is(self, KNOWN_VIRTUAL_MACHINE_ERROR))
            return false;
        if (!listed)
            exception_take(self);
        else if (!class_is_array(listed))
            VECTOR_PUSH(&list->classes, listed);
    }
    return true;
}

JNIEXPORT jobjectArray JNICALL JVM_GetPermittedSubclasses(JNIEnv *env, jclass mirror) {
    VM_ENTRY(env);
    const struct class *class = jni_class(mirror);
    struct attribute permitted = class_attribute(class, ATTRIBUTE_PERMITTED_SUBCLASSES);
    CLASS_LIST(list);
    if (!permitted.bytes || !append_resolvable(self, &list, class, permitted))
        return NULL;
    return local_class_array(self, list.classes.items, list.classes.count);
}

/* Nests */

MAY_THROW static struct class *nest_host(struct thread *self, struct class *class) {
    return class->pool ? class_nest_host(self, class) : class;
}

JNIEXPORT jclass JNICALL JVM_GetNestHost(JNIEnv *env, jclass mirror) {
    VM_ENTRY(env);
    return jni_local_class(self, nest_host(self, jni_class(mirror)));
}

JNIEXPORT jboolean JNICALL JVM_AreNestMates(JNIEnv *env, jclass first, jclass second) {
    VM_ENTRY(env);
    struct class *host = nest_host(self, jni_class(first));
    return host && host == nest_host(self, jni_class(second));
}

JNIEXPORT jobjectArray JNICALL JVM_GetNestMembers(JNIEnv *env, jclass mirror) {
    VM_ENTRY(env);
    struct class *host = nest_host(self, jni_class(mirror));
    CLASS_LIST(claimed);
    if (!host || !append_resolvable(self, &claimed, host, class_attribute(host, ATTRIBUTE_NEST_MEMBERS)))
        return NULL;
    CLASS_LIST(members);
    VECTOR_PUSH(&members.classes, host);
    for (size_t i = 0; i < claimed.classes.count; i++) {
        struct class *own_host = nest_host(self, claimed.classes.items[i]);
        if (!own_host)
            return NULL;
        if (own_host == host)
            VECTOR_PUSH(&members.classes, claimed.classes.items[i]);
    }
    return local_class_array(self, members.classes.items, members.classes.count);
}

/* Inner classes */

/* An entry of InnerClasses, as pool indices. The outer class is 0 for a local class; an anonymous one has no name. */
struct inner_entry {
    uint16_t inner;
    uint16_t outer;
    uint16_t name;
};

static struct inner_entry inner_entry_at(struct attribute inner_classes, size_t index) {
    enum { ITEMS_PER_ENTRY = 4 };
    size_t first = index * ITEMS_PER_ENTRY;
    return (struct inner_entry){attribute_item(inner_classes, first), attribute_item(inner_classes, first + 1),
                                attribute_item(inner_classes, first + 2)};
}

/* A hidden class is named only by its own entry. */
static bool pool_names_class(const struct constant_pool *pool, uint16_t index, const struct class *class) {
    if (pool == class->pool && index == pool->this_index)
        return true;
    return index != 0 && pool_class_name(pool, index) == class->name;
}

/* What `lister` says about `inner`; all zero if nothing. */
static struct inner_entry find_inner_entry(const struct class *lister, const struct class *inner) {
    struct attribute inner_classes = class_attribute(lister, ATTRIBUTE_INNER_CLASSES);
    for (uint16_t i = 0; i < attribute_item_count(inner_classes); i++) {
        struct inner_entry entry = inner_entry_at(inner_classes, i);
        if (pool_names_class(lister->pool, entry.inner, inner))
            return entry;
    }
    return (struct inner_entry){0};
}

/* A class cannot make itself a member of another, or local to it, unless the other agrees. */
MAY_THROW static bool check_outer_agrees(struct thread *self, const struct class *outer, const struct class *inner,
                                         bool is_member) {
    struct inner_entry entry = find_inner_entry(outer, inner);
    if (entry.inner && (is_member ? pool_names_class(outer->pool, entry.outer, outer) : entry.outer == 0)) {
        const struct class *listed = resolve_class(self, outer->pool, entry.inner);
        if (!listed || listed == inner)
            return listed != NULL;
    }
    TEXT(names);
    class_append_name(&names, outer);
    text_append(&names, " and ");
    class_append_name(&names, inner);
    throw_new(self, KNOWN_INCOMPATIBLE_CLASS_CHANGE_ERROR, "%s disagree on InnerClasses attribute",
              text_string(&names));
    return false;
}

JNIEXPORT jobjectArray JNICALL JVM_GetDeclaredClasses(JNIEnv *env, jclass mirror) {
    VM_ENTRY(env);
    const struct class *class = jni_class(mirror);
    struct attribute inner_classes = class_attribute(class, ATTRIBUTE_INNER_CLASSES);
    CLASS_LIST(members);
    for (uint16_t i = 0; i < attribute_item_count(inner_classes); i++) {
        struct inner_entry entry = inner_entry_at(inner_classes, i);
        if (!pool_names_class(class->pool, entry.outer, class))
            continue;
        struct class *member = resolve_class(self, class->pool, entry.inner);
        if (!member)
            return NULL;
        VECTOR_PUSH(&members.classes, member);
    }
    return local_class_array(self, members.classes.items, members.classes.count);
}

JNIEXPORT jclass JNICALL JVM_GetDeclaringClass(JNIEnv *env, jclass mirror) {
    VM_ENTRY(env);
    const struct class *class = jni_class(mirror);
    struct inner_entry entry = find_inner_entry(class, class);
    struct attribute enclosing = class_attribute(class, ATTRIBUTE_ENCLOSING_METHOD);
    bool is_member = entry.outer != 0;
    if (!entry.inner || (!is_member && !enclosing.bytes))
        return NULL;
    const struct class *outer = resolve_class(self, class->pool, is_member ? entry.outer : read_u2(enclosing.bytes));
    if (!outer || !check_outer_agrees(self, outer, class, is_member))
        return NULL;
    return is_member ? jni_local_class(self, outer) : NULL;
}

JNIEXPORT jstring JNICALL JVM_GetSimpleBinaryName(JNIEnv *env, jclass mirror) {
    VM_ENTRY(env);
    const struct class *class = jni_class(mirror);
    uint16_t name = find_inner_entry(class, class).name;
    return name ? jni_local(self, string_from_symbol(self, pool_utf8(class->pool, name))) : NULL;
}

/* {class, name, descriptor}. The last two are null if the class is enclosed by an initialiser. */
MAY_THROW static struct object *enclosing_method_info(struct thread *self, struct constant_pool *pool,
                                                      const uint8_t *attribute) {
    HANDLE_SCOPE(self);
    struct handle info = handle_new(self, library_array_new(self, KNOWN_OBJECT, 3));
    if (!handle_get(info) ||
        !element_store_result(self, info, 0, mirror_or_null(resolve_class(self, pool, read_u2(attribute)))))
        return NULL;
    uint16_t name_and_type = read_u2(attribute + 2);
    for (int32_t part = 0; name_and_type && part < 2; part++) {
        const struct symbol *text = pool_utf8(pool, read_u2(pool_entry(pool, name_and_type) + (size_t)part * 2));
        if (!element_store_result(self, info, 1 + part, string_from_symbol(self, text)))
            return NULL;
    }
    return handle_get(info);
}

JNIEXPORT jobjectArray JNICALL JVM_GetEnclosingMethodInfo(JNIEnv *env, jclass mirror) {
    VM_ENTRY(env);
    const struct class *class = jni_class(mirror);
    struct attribute enclosing = class_attribute(class, ATTRIBUTE_ENCLOSING_METHOD);
    /* Shrinkers may strip InnerClasses alone, and the class then passes for a top-level one. */
    if (!enclosing.bytes || !class_attribute(class, ATTRIBUTE_INNER_CLASSES).bytes)
        return NULL;
    return jni_local(self, enclosing_method_info(self, class->pool, enclosing.bytes));
}

/* Assertions */

JNIEXPORT jboolean JNICALL JVM_DesiredAssertionStatus(JNIEnv *env, jclass unused, jclass mirror) {
    VM_ENTRY(env);
    (void)unused;
    const struct class *class = jni_class(mirror);
    return class->pool && options_assertions_enabled(class->name->text, class->loader == boot_loader());
}

/* Stores the directives for packages, or those for classes, as an array of names and one of booleans. */
MAY_THROW static bool store_directives(struct thread *self, struct handle directives, bool for_packages) {
    HANDLE_SCOPE(self);
    int32_t count = 0;
    for (size_t i = 0; i < options.assertion_directives.count; i++)
        count += options.assertion_directives.items[i].is_package == for_packages;
    struct handle names = handle_new(self, library_array_new(self, KNOWN_STRING, count));
    if (!handle_get(names))
        return false;
    struct handle enabled = handle_new(self, array_new(self, primitive_array_class(TYPE_BOOLEAN), count));
    if (!handle_get(enabled))
        return false;
    int32_t index = 0;
    for (size_t i = 0; i < options.assertion_directives.count; i++) {
        const struct assertion_directive *directive = &options.assertion_directives.items[i];
        if (directive->is_package != for_packages)
            continue;
        ((uint8_t *)array_elements(handle_get(enabled)))[index] = directive->enabled;
        if (!element_store_result(self, names, index++, string_from_text(self, directive->name)))
            return false;
    }
    return field_store_result(self, directives, for_packages ? FIELD_ASSERTIONS_PACKAGES : FIELD_ASSERTIONS_CLASSES,
                              handle_get(names)) &&
           field_store_result(self, directives,
                              for_packages ? FIELD_ASSERTIONS_PACKAGE_ENABLED : FIELD_ASSERTIONS_CLASS_ENABLED,
                              handle_get(enabled));
}

JNIEXPORT jobject JNICALL JVM_AssertionStatusDirectives(JNIEnv *env, jclass unused) {
    VM_ENTRY(env);
    (void)unused;
    jobject directives = jni_local(self, library_object_new(self, KNOWN_ASSERTIONS));
    if (!directives || !store_directives(self, jni_handle(directives), false) ||
        !store_directives(self, jni_handle(directives), true))
        return NULL;
    KNOWN_VALUE(uint8_t, jni_object(directives), ASSERTIONS_DEFLT) = options.user_assertions;
    return directives;
}
