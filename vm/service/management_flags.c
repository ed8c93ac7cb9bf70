#include "vm/service/management_flags.h"

#include "merapi/base/flags.h"
#include "merapi/runtime/library_objects.h"
#include "vm/jdk/entry.h"

enum management_type { MANAGEMENT_BOOLEAN = 1, MANAGEMENT_STRING, MANAGEMENT_LONG, MANAGEMENT_DOUBLE };

/* As libmanagement_ext lays it out. */
struct management_flag {
    jstring name;
    jvalue value;
    enum management_type type;
    int32_t origin;
    uint32_t is_writeable : 1;
    uint32_t is_external : 1;
    void *spare[2];
};
_Static_assert(sizeof(struct management_flag) == 48, "the library steps through an array of them");

/* The flags that the VM reads afresh at each use, and that may therefore change while it runs. All are booleans. */
static bool is_writeable(const struct flag *flag) {
    return flag == FLAG(show_code_details_in_exception_messages);
}

MAY_THROW static struct object *flag_names(struct thread *self) {
    HANDLE_SCOPE(self);
    struct handle names = handle_new(self, library_array_new(self, KNOWN_STRING, FLAG_COUNT));
    for (int32_t i = 0; handle_get(names) && i < FLAG_COUNT; i++) {
        if (!element_store_result(self, names, i, string_from_text(self, flag_table[i].name)))
            return NULL;
    }
    return handle_get(names);
}

jobjectArray management_get_flag_names(JNIEnv *env) {
    VM_ENTRY(env);
    return jni_local(self, flag_names(self));
}

static const struct flag *find_named(const struct object *name) {
    TEXT(text);
    string_append_utf8(&text, name);
    return flag_find(text_string(&text));
}

MAY_THROW static bool describe_value(struct thread *self, struct management_flag *out, const struct flag *flag) {
    switch (flag->type) {
    case FLAG_TYPE_BOOL:
        out->type = MANAGEMENT_BOOLEAN;
        out->value.z = *(bool *)flag->value;
        break;
    case FLAG_TYPE_INT:
        out->type = MANAGEMENT_LONG;
        out->value.j = *(int *)flag->value;
        break;
    case FLAG_TYPE_SIZE:
        out->type = MANAGEMENT_LONG;
        out->value.j = *(jlong *)flag->value;
        break;
    case FLAG_TYPE_DOUBLE:
        out->type = MANAGEMENT_DOUBLE;
        out->value.d = *(double *)flag->value;
        break;
    case FLAG_TYPE_STRING:
        out->type = MANAGEMENT_STRING;
        if (*(char **)flag->value)
            out->value.l = jni_local(self, string_from_text(self, *(char **)flag->value));
        break;
    }
    return !self->pending_exception;
}

MAY_THROW static bool describe(struct thread *self, struct management_flag *out, const struct flag *flag) {
    static const int32_t origins[] = {
        [FLAG_ORIGIN_DEFAULT] = 1,     [FLAG_ORIGIN_COMMAND_LINE] = 2, [FLAG_ORIGIN_MANAGEMENT] = 3,
        [FLAG_ORIGIN_ENVIRONMENT] = 4, [FLAG_ORIGIN_CONFIG_FILE] = 5,  [FLAG_ORIGIN_ERGONOMIC] = 6,
    };
    *out = (struct management_flag){
        .name = jni_local(self, string_from_text(self, flag->name)),
        .origin = origins[flag_origin(flag)],
        .is_writeable = is_writeable(flag),
        .is_external = is_writeable(flag),
    };
    return out->name && describe_value(self, out, flag);
}

jint management_get_flags(JNIEnv *env, jobjectArray names, struct management_flag *descriptions, jint capacity) {
    VM_ENTRY(env);
    int32_t count = MIN(capacity, names ? array_length(jni_object(names)) : FLAG_COUNT);
    jint found = 0;
    for (int32_t i = 0; i < count; i++) {
        const struct object *name = names ? array_load(jni_object(names), i) : NULL;
        if (names && !name) {
            throw_new(self, KNOWN_NULL_POINTER_EXCEPTION, "flag name is null.");
            return 0;
        }
        const struct flag *flag = name ? find_named(name) : &flag_table[i];
        descriptions[i].name = NULL;
        if (flag && !describe(self, &descriptions[i], flag))
            return 0;
        found += flag != NULL;
    }
    return found;
}

void management_set_flag(JNIEnv *env, jstring name, jvalue value) {
    VM_ENTRY(env);
    const struct flag *flag = find_named(jni_object(name));
    if (!flag || !is_writeable(flag)) {
        throw_new(self, KNOWN_ILLEGAL_ARGUMENT_EXCEPTION, "This flag is not writeable.");
        return;
    }
    *(bool *)flag->value = value.z;
    flag_note_origin(flag, FLAG_ORIGIN_MANAGEMENT);
}
