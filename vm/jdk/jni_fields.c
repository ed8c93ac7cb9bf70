/* JNI's access to fields. A field knows whether it is static, so one function serves both of JNI's forms. */
#include "vm/jdk/jni_table.h"

static uint32_t offset_of(jfieldID id) {
    return ((const struct field *)id)->offset;
}

/* A static field is in the mirror of the class that declares it, which need not be the class that was given. */
static struct object *base_of(jobject object, jfieldID id) {
    const struct field *field = (const struct field *)id;
    return field->access & ACC_STATIC ? class_mirror(field->holder) : jni_object(object);
}

static void finish_store(jfieldID id) {
    if (((const struct field *)id)->access & ACC_VOLATILE)
        atomic_thread_fence(memory_order_seq_cst);
}

#define DEFINE_ACCESSORS(Type, ctype, member, type)                                    \
    static ctype get_##ctype(JNIEnv *env, jobject object, jfieldID id) {               \
        VM_ENTRY(env);                                                                 \
        return OBJECT_FIELD(const volatile ctype, base_of(object, id), offset_of(id)); \
    }                                                                                  \
    static void set_##ctype(JNIEnv *env, jobject object, jfieldID id, ctype value) {   \
        VM_ENTRY(env);                                                                 \
        OBJECT_FIELD(volatile ctype, base_of(object, id), offset_of(id)) =             \
            (type) == TYPE_BOOLEAN ? (ctype)((int)value & 1) : value;                  \
        finish_store(id);                                                              \
    }
FOR_EACH_JNI_PRIMITIVE(DEFINE_ACCESSORS)

static jobject get_jobject(JNIEnv *env, jobject object, jfieldID id) {
    VM_ENTRY(env);
    /* The field may be a Reference's referent. */
    return jni_local(self, heap_keep_alive(object_load(base_of(object, id), offset_of(id))));
}

static void set_jobject(JNIEnv *env, jobject object, jfieldID id, jobject value) {
    VM_ENTRY(env);
    heap_store_reference(self, base_of(object, id), offset_of(id), jni_object(value));
    finish_store(id);
}

#define INSTALL_ACCESSORS(Type, ctype, ...)                                \
    table->Get##Type##Field = table->GetStatic##Type##Field = get_##ctype; \
    table->Set##Type##Field = table->SetStatic##Type##Field = set_##ctype;

void jni_install_fields(struct JNINativeInterface_ *table) {
    FOR_EACH_JNI_PRIMITIVE(INSTALL_ACCESSORS)
    INSTALL_ACCESSORS(Object, jobject, )
}
