/* Choosing how a class is verified. Files with stack maps go to the type checker. Older ones need type inference (JVMS
 * 4.10.2), which the JDK ships as libverify; it reads the class through vm/jdk/verifier_queries.c. A version 50 file
 * that fails the first gets a second chance there, and if it fails again, the message is the first one. */
#include "merapi/classfile/verifier.h"

#include <dlfcn.h>

#include "merapi/base/flags.h"
#include "merapi/base/options.h"
#include "merapi/classes/calls.h"
#include "merapi/classes/loading.h"
#include "vm/classfile/checker.h"

enum { FIRST_VERSION_WITH_STACK_MAPS = 50, INFERENCE_MESSAGE_SIZE = 1024 };

enum inference_outcome { INFERENCE_VERIFY_ERROR, INFERENCE_VALID, INFERENCE_OUT_OF_MEMORY, INFERENCE_FORMAT_ERROR };

/* The thread is its JNIEnv, and a root its jclass. */
static uint8_t (*infer_types)(struct thread *self, struct object **mirror, char *message, int32_t message_size,
                              int32_t major_version);

static void load_inference(void) {
    AUTO_FREE char *path = memory_format("%s/lib/libverify.so", options_get_property("java.home"));
    void *library = dlopen(path, RTLD_LAZY);
    infer_types = library ? dlsym(library, "VerifyClassForMajorVersion") : NULL;
}

static MAY_THROW bool check_inlining(struct thread *self, const struct class *class) {
    for (const struct method *method = class->methods; method < class->methods + class->method_count; method++) {
        if (!(method->access & (ACC_NATIVE | ACC_ABSTRACT)) && !method_code_is_readable(method)) {
            throw_new(self, KNOWN_VERIFY_ERROR, "(class: %s, method: %s signature: %s) Subroutines are too complex",
                      class->name->text, method->name->text, method->descriptor->text);
            return false;
        }
    }
    return true;
}

static MAY_THROW bool verify_by_inference(struct thread *self, struct class *class) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    HANDLE_SCOPE(self);
    struct handle mirror = handle_new(self, class_mirror(class));
    char message[INFERENCE_MESSAGE_SIZE] = "The JDK's libverify.so, which verifies old class files, cannot be loaded";
    thread_become_safe(self, THREAD_NATIVE);
    pthread_once(&once, load_inference);
    enum inference_outcome outcome =
        infer_types ? infer_types(self, mirror.slot, message, sizeof(message), class->major_version)
                    : INFERENCE_VERIFY_ERROR;
    thread_become_running(self);
    if (self->pending_exception)
        return false;
    if (outcome == INFERENCE_VALID)
        return check_inlining(self, class);
    if (outcome == INFERENCE_OUT_OF_MEMORY)
        throw_out_of_memory(self, message);
    else
        throw_new(self, outcome == INFERENCE_FORMAT_ERROR ? KNOWN_CLASS_FORMAT_ERROR : KNOWN_VERIFY_ERROR, "%s",
                  message);
    return false;
}

static MAY_THROW bool verify_by_checking(struct thread *self, struct class *class) {
    struct checker checker = {.thread = self, .class = class};
    if (check_class_types(&checker))
        return true;
    AUTO_FREE char *message = text_take(&checker.error);
    if (self->pending_exception)
        return false;
    if (class->major_version == FIRST_VERSION_WITH_STACK_MAPS && !checker.is_table_corrupt) {
        if (verify_by_inference(self, class))
            return true;
        checker.error_class = exception_is(self, KNOWN_VERIFY_ERROR) ? KNOWN_VERIFY_ERROR : KNOWN_CLASS_FORMAT_ERROR;
        if (!exception_is(self, checker.error_class))
            return false;
        exception_take(self);
    }
    throw_new(self, checker.error_class, "%s", message);
    return false;
}

/* The classes that the boot loader links before Throwable could not report an error anyway, and to verify them would
 * load the others out of order. */
static bool needs_verification(const struct class *class) {
    if (class->loader == boot_loader())
        return flags.bytecode_verification_local && known_classes[KNOWN_THROWABLE];
    return flags.bytecode_verification_remote || flags.bytecode_verification_local;
}

bool verify_class(struct thread *self, struct class *class) {
    if (!needs_verification(class))
        return true;
    if (class->major_version < FIRST_VERSION_WITH_STACK_MAPS)
        return verify_by_inference(self, class);
    return verify_by_checking(self, class);
}
