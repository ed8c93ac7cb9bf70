/* The natives of jdk.internal.misc.Unsafe, but for single loads, stores and exchanges, which the execution engine
 * generates, and for parking. Java has checked the arguments. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "merapi/base/memory.h"
#include "merapi/base/text.h"
#include "merapi/runtime/natives.h"
#include "merapi/runtime/reflection.h"
#include "vm/jdk/bindings.h"
#include "vm/jdk/entry.h"

/* This memory is the program's, and comes from libc: native libraries free what Unsafe allocated, and the reverse. */
static jlong allocate_memory(JNIEnv *env UNUSED, jobject unsafe UNUSED, jlong size) {
    return (intptr_t)malloc((size_t)size);
}

static jlong reallocate_memory(JNIEnv *env UNUSED, jobject unsafe UNUSED, jlong address, jlong size) {
    return (intptr_t)realloc((void *)address, (size_t)size);
}

static void free_memory(JNIEnv *env UNUSED, jobject unsafe UNUSED, jlong address) {
    free((void *)address);
}

struct bulk_access {
    void (*run)(const struct bulk_access *access, char *to, const char *from);
    jobject from_base;
    jlong from_offset;
    jobject to_base;
    jlong to_offset;
    size_t size;
    int detail; /* The byte to fill with, or the size of the elements to swap. */
};

static void run_fill(const struct bulk_access *access, char *to, const char *from UNUSED) {
    memset(to, access->detail, access->size);
}

static void run_copy(const struct bulk_access *access, char *to, const char *from) {
    memmove(to, from, access->size);
}

#define SWAP_ELEMENTS(bits, bytes, size)                                               \
    for (char *element = (bytes); element < (bytes) + (size); element += (bits) / 8) { \
        uint##bits##_t value;                                                          \
        memcpy(&value, element, sizeof(value));                                        \
        value = __builtin_bswap##bits(value);                                          \
        memcpy(element, &value, sizeof(value));                                        \
    }

static void run_copy_swapping(const struct bulk_access *access, char *to, const char *from) {
    size_t size = access->size;
    memmove(to, from, size); /* First, since the ranges may overlap. */
    if (access->detail == sizeof(uint16_t)) {
        SWAP_ELEMENTS(16, to, size)
    } else if (access->detail == sizeof(uint32_t)) {
        SWAP_ELEMENTS(32, to, size)
    } else {
        SWAP_ELEMENTS(64, to, size)
    }
}

static char *address_of(jobject base, jlong offset) {
    return (char *)((uintptr_t)jni_object(base) + (uintptr_t)offset);
}

/* False if the access ran into the part of a mapped file that has been cut off. */
static bool run_guarded(struct thread *self, const struct bulk_access *access) {
    sigjmp_buf recovery;
    if (sigsetjmp(recovery, false)) { /* Saving the signal mask would cost every access a system call. */
        self->fault_recovery = NULL;
        sigset_t bus;
        sigemptyset(&bus);
        sigaddset(&bus, SIGBUS);
        pthread_sigmask(SIG_UNBLOCK, &bus, NULL);
        return false;
    }
    self->fault_recovery = &recovery;
    access->run(access, address_of(access->to_base, access->to_offset),
                address_of(access->from_base, access->from_offset));
    self->fault_recovery = NULL;
    return true;
}

static void access_in_bulk(JNIEnv *env, const struct bulk_access *access) {
    VM_ENTRY(env);
    bool is_off_heap = !access->from_base && !access->to_base;
    if (is_off_heap) /* It may be long, and need not hold up a safepoint. */
        thread_become_safe(self, THREAD_NATIVE);
    bool is_done = run_guarded(self, access);
    if (is_off_heap)
        thread_become_running(self);
    if (!is_done)
        throw_new(self, KNOWN_INTERNAL_ERROR, "a fault occurred in an unsafe memory access operation");
}

static void set_memory(JNIEnv *env, jobject unsafe UNUSED, jobject base, jlong offset, jlong size, jbyte value) {
    access_in_bulk(env, &(struct bulk_access){run_fill, NULL, 0, base, offset, (size_t)size, (uint8_t)value});
}

static void copy_memory(JNIEnv *env, jobject unsafe UNUSED, jobject from, jlong from_offset, jobject to,
                        jlong to_offset, jlong size) {
    access_in_bulk(env, &(struct bulk_access){run_copy, from, from_offset, to, to_offset, (size_t)size, 0});
}

static void copy_swap_memory(JNIEnv *env, jobject unsafe UNUSED, jobject from, jlong from_offset, jobject to,
                             jlong to_offset, jlong size, jlong element_size) {
    access_in_bulk(env, &(struct bulk_access){run_copy_swapping, from, from_offset, to, to_offset, (size_t)size,
                                              (int)element_size});
}

MAY_THROW static const struct field *field_of_kind(struct thread *self, jobject reflected, bool is_static) {
    const struct field *field = reflection_to_field(jni_object(reflected));
    if (((field->access & ACC_STATIC) != 0) == is_static)
        return field;
    throw_plain(self, KNOWN_ILLEGAL_ARGUMENT_EXCEPTION);
    return NULL;
}

static jlong field_offset(JNIEnv *env, jobject reflected, bool is_static) {
    VM_ENTRY(env);
    const struct field *field = field_of_kind(self, reflected, is_static);
    return field ? field->offset : 0;
}

static jlong object_field_offset(JNIEnv *env, jobject unsafe UNUSED, jobject reflected) {
    return field_offset(env, reflected, false);
}

static jlong static_field_offset(JNIEnv *env, jobject unsafe UNUSED, jobject reflected) {
    return field_offset(env, reflected, true);
}

static jobject static_field_base(JNIEnv *env, jobject unsafe UNUSED, jobject reflected) {
    VM_ENTRY(env);
    const struct field *field = field_of_kind(self, reflected, true);
    return field ? jni_local_class(self, field->holder) : NULL;
}

static jlong named_field_offset(JNIEnv *env, jobject unsafe UNUSED, jclass mirror, jstring name) {
    VM_ENTRY(env);
    const struct class *class = jni_class(mirror);
    SYMBOL_OWNER(names);
    const struct symbol *symbol = string_to_symbol(&names, jni_object(name));
    for (uint16_t i = 0; i < class->field_count; i++)
        if (class->fields[i].name == symbol)
            return class->fields[i].offset;
    throw_plain(self, KNOWN_INTERNAL_ERROR);
    return 0;
}

MAY_THROW static const struct class *array_class_of(struct thread *self, jclass mirror) {
    const struct class *class = jni_class(mirror);
    if (class_is_array(class))
        return class;
    throw_new(self, KNOWN_NO_CLASS_DEF_FOUND_ERROR, "java/lang/InvalidClassException"); /* As HotSpot does. */
    return NULL;
}

static jint get_array_base_offset(JNIEnv *env, jobject unsafe UNUSED, jclass mirror) {
    VM_ENTRY(env);
    const struct class *class = array_class_of(self, mirror);
    return class ? (jint) class->instance_size : 0;
}

static jint get_array_index_scale(JNIEnv *env, jobject unsafe UNUSED, jclass mirror) {
    VM_ENTRY(env);
    const struct class *class = array_class_of(self, mirror);
    return class ? 1 << class->element_shift : 0;
}

static bool needs_initialization(const struct class *class) {
    return !class_is_array(class) && class->kind != CLASS_PRIMITIVE && !class_is_initialized(class);
}

static jboolean should_be_initialized(JNIEnv *env, jobject unsafe UNUSED, jclass mirror) {
    VM_ENTRY(env);
    return needs_initialization(jni_class(mirror));
}

static void ensure_class_initialized(JNIEnv *env, jobject unsafe UNUSED, jclass mirror) {
    VM_ENTRY(env);
    if (needs_initialization(jni_class(mirror)))
        IGNORE_RESULT(class_initialize(self, jni_class(mirror)));
}

static jobject allocate_instance(JNIEnv *env, jobject unsafe UNUSED, jclass mirror) {
    VM_ENTRY(env);
    if (LIKELY(mirror))
        return jni_local(self, object_instantiate(self, jni_class(mirror)));
    throw_plain(self, KNOWN_NULL_POINTER_EXCEPTION);
    return NULL;
}

/* The name may have dots. */
static const struct symbol *internal_name_of(const struct object *string) {
    TEXT(name);
    string_append_utf8(&name, string);
    for (char *dot = name.bytes; (dot = strchr(dot, '.'));)
        *dot = '/';
    return symbol_intern(name.bytes, name.length);
}

static jclass define_class(JNIEnv *env, jobject unsafe UNUSED, jstring name, jbyteArray data, jint start, jint length,
                           jobject loader, jobject protection_domain) {
    if (start < 0 || length > (*env)->GetArrayLength(env, data) - start) {
        (*env)->GetByteArrayRegion(env, data, start, length, NULL); /* For its exception. */
        return NULL;
    }
    VM_ENTRY(env);
    AUTO_FREE char *bytes = memory_copy_substring((char *)array_elements(jni_object(data)) + start, (size_t)length);
    struct class_definition definition = {
        .loader = loader_of(jni_object(loader)),
        .name = name ? internal_name_of(jni_object(name)) : NULL,
        .bytes = (const uint8_t *)bytes,
        .length = (size_t)length,
        .protection_domain = jni_handle(protection_domain),
    };
    return jni_local_class(self, class_define(self, &definition));
}

static void throw_exception(JNIEnv *env, jobject unsafe UNUSED, jthrowable throwable) {
    VM_ENTRY(env);
    if (throwable)
        self->pending_exception = jni_object(throwable);
    else
        throw_plain(self, KNOWN_NULL_POINTER_EXCEPTION);
}

static jint get_load_average(JNIEnv *env, jobject unsafe UNUSED, jdoubleArray out, jint count) {
    double averages[3];
    int found = getloadavg(averages, count);
    if (found > 0)
        (*env)->SetDoubleArrayRegion(env, out, 0, found, averages);
    return found;
}

static jobject get_uncompressed_object(JNIEnv *env, jobject unsafe UNUSED, jlong address) {
    VM_ENTRY(env);
    return jni_local(self, *(struct object **)address);
}

/* The natives for cache line writeback are left out: UnsafeConstants says that there is none. */
void unsafe_bind_natives(void) {
    static const struct native_binding bindings[] = {
        {"allocateMemory0", NULL, (void *)allocate_memory},
        {"reallocateMemory0", NULL, (void *)reallocate_memory},
        {"freeMemory0", NULL, (void *)free_memory},
        {"setMemory0", NULL, (void *)set_memory},
        {"copyMemory0", NULL, (void *)copy_memory},
        {"copySwapMemory0", NULL, (void *)copy_swap_memory},
        {"objectFieldOffset0", NULL, (void *)object_field_offset},
        {"objectFieldOffset1", NULL, (void *)named_field_offset},
        {"staticFieldOffset0", NULL, (void *)static_field_offset},
        {"staticFieldBase0", NULL, (void *)static_field_base},
        {"arrayBaseOffset0", NULL, (void *)get_array_base_offset},
        {"arrayIndexScale0", NULL, (void *)get_array_index_scale},
        {"shouldBeInitialized0", NULL, (void *)should_be_initialized},
        {"ensureClassInitialized0", NULL, (void *)ensure_class_initialized},
        {"allocateInstance", NULL, (void *)allocate_instance},
        {"defineClass0", NULL, (void *)define_class},
        {"throwException", NULL, (void *)throw_exception},
        {"getLoadAverage0", NULL, (void *)get_load_average},
        {"getUncompressedObject", NULL, (void *)get_uncompressed_object},
        {0},
    };
    natives_bind("jdk/internal/misc/Unsafe", bindings);
}
