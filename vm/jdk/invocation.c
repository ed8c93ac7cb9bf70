/* The invocation API: how a launcher, or any other program, creates the VM, attaches its threads and ends it.
 *   [vm.once]  A process has one VM, once. Only a creation that failed on its options may be tried again. */
#include <string.h>

#include "merapi/base/arena.h"
#include "merapi/base/flags.h"
#include "merapi/base/options.h"
#include "merapi/code/code_cache.h"
#include "merapi/jit/engine.h"
#include "merapi/runtime/boot.h"
#include "merapi/runtime/java_thread.h"
#include "merapi/runtime/natives.h"
#include "merapi/runtime/shutdown.h"
#include "merapi/runtime/signals.h"
#include "merapi/service/faults.h"
#include "vm/jdk/bindings.h"
#include "vm/jdk/jni_table.h"
#include "vm/jdk/properties.h"

enum vm_state { VM_ABSENT, VM_BOOTING, VM_RUNNING, VM_DESTROYED };

static _Atomic(enum vm_state) vm_state;
static const struct JNINativeInterface_ *jni_functions;

static bool vm_is_alive(void) {
    enum vm_state state = vm_state;
    return state == VM_BOOTING || state == VM_RUNNING;
}

/* Its pthread keeps the VM's thread after DestroyJavaVM, which must then not be handed out. */
static struct thread *attached_thread(void) {
    return vm_is_alive() ? thread_current() : NULL;
}

static jint attach(void **env, const JavaVMAttachArgs *arguments, bool is_daemon) {
    if (!vm_is_alive())
        return JNI_ERR;
    struct thread *self = thread_current();
    if (!self) {
        bool is_described = arguments && jni_version_is_supported(arguments->version);
        self = thread_attach();
        if (!java_thread_attach(self, is_described ? arguments->name : NULL,
                                jni_handle(is_described ? arguments->group : NULL), is_daemon)) {
            self->pending_exception = NULL;
            thread_detach(self);
            return JNI_ERR;
        }
        thread_become_safe(self, THREAD_NATIVE);
    }
    *env = self;
    return JNI_OK;
}

static jint attach_current_thread(JavaVM *vm UNUSED, void **env, void *arguments) {
    return attach(env, arguments, false);
}

static jint attach_current_thread_as_daemon(JavaVM *vm UNUSED, void **env, void *arguments) {
    return attach(env, arguments, true);
}

static jint detach_current_thread(JavaVM *vm UNUSED) {
    if (!vm_is_alive())
        return JNI_ERR;
    struct thread *self = thread_current();
    if (!self)
        return JNI_OK;
    if (self->anchor.pointer)
        return JNI_ERR; /* A native method is calling. */
    thread_become_running(self);
    java_thread_detach(self);
    return JNI_OK;
}

static jint get_env(JavaVM *vm UNUSED, void **env, jint version) {
    struct thread *self = attached_thread();
    bool is_supported = jni_version_is_supported(version);
    *env = is_supported ? self : NULL;
    if (!self)
        return JNI_EDETACHED;
    return is_supported ? JNI_OK : JNI_EVERSION;
}

static jint destroy_java_vm(JavaVM *vm UNUSED) {
    void *env = NULL;
    JavaVMAttachArgs arguments = {.version = JNI_VERSION_1_2, .name = "DestroyJavaVM"};
    jint status = attach(&env, &arguments, false);
    if (status != JNI_OK)
        return status;
    struct thread *self = env;
    if (self->anchor.pointer)
        return JNI_ERR;
    thread_become_running(self);
    shutdown_destroy(self);
    vm_state = VM_DESTROYED;
    return JNI_OK;
}

JavaVM *jni_java_vm(void) {
    static const struct JNIInvokeInterface_ functions = {
        .DestroyJavaVM = destroy_java_vm,
        .AttachCurrentThread = attach_current_thread,
        .DetachCurrentThread = detach_current_thread,
        .GetEnv = get_env,
        .AttachCurrentThreadAsDaemon = attach_current_thread_as_daemon,
    };
    static JavaVM vm = &functions;
    return &vm;
}

static bool parse_options(const JavaVMInitArgs *arguments) {
    VECTOR(const char *) strings = {0};
    for (jint i = 0; i < arguments->nOptions; i++) {
        const JavaVMOption *option = &arguments->options[i];
        VECTOR_PUSH(&strings, option->optionString);
        if (strcmp(option->optionString, "exit") == 0)
            shutdown_set_exit_hook((void (*)(int))option->extraInfo);
    }
    bool is_valid = options_parse(strings.count, strings.items, arguments->ignoreUnrecognized);
    VECTOR_FREE(&strings);
    return is_valid;
}

static void give_jni_functions(struct thread *self) {
    self->jni_functions = jni_functions;
}

static void bind_natives(void) {
    object_bind_natives();
    unsafe_bind_natives();
    perf_bind_natives();
    feature_bind_natives();
    thread_bind_natives();
    monitor_bind_natives();
    scoped_memory_bind_natives();
    method_handle_bind_natives();
}

/* The reservations come first, in the order of their addresses, before a library can take one of them. */
static struct thread *start_vm(void) {
    static const struct thread_observer jni_observer = {.attached = give_jni_functions};
    properties_initialize();
    metaspace_reserve();
    code_cache_initialize();
    heap_initialize();
    flags_print_requested();
    faults_initialize();
    signals_initialize();
    engine_initialize();

    jni_functions = jni_table_initialize();
    threads_add_observer(&jni_observer);
    struct thread *self = thread_attach();
    symbol_table_initialize();
    string_table_initialize();
    classes_initialize(self, properties_java_home()); /* First: it is what notices another JDK's library. */
    natives_initialize(properties_java_home());
    bind_natives();
    boot_class_library(self);
    return self;
}

JNIEXPORT jint JNI_CreateJavaVM(JavaVM **vm, void **env, void *args) {
    const JavaVMInitArgs *arguments = args;
    if (arguments->version == JNI_VERSION_1_1 || !jni_version_is_supported(arguments->version))
        return JNI_EVERSION;
    enum vm_state state = VM_ABSENT;
    if (!atomic_compare_exchange_strong(&vm_state, &state, VM_BOOTING))
        return state == VM_DESTROYED ? JNI_ERR : JNI_EEXIST;
    if (!parse_options(arguments)) {
        vm_state = VM_ABSENT;
        return JNI_EINVAL;
    }
    struct thread *self = start_vm();
    thread_become_safe(self, THREAD_NATIVE);
    vm_state = VM_RUNNING;
    *vm = jni_java_vm();
    *env = self;
    return JNI_OK;
}

JNIEXPORT jint JNI_GetCreatedJavaVMs(JavaVM **vms, jsize capacity, jsize *count) {
    bool is_running = vm_state == VM_RUNNING;
    if (is_running && capacity > 0)
        vms[0] = jni_java_vm();
    if (count)
        *count = is_running;
    return JNI_OK;
}

/* The start of JNI 1.1's arguments. The launcher asks for them only to learn the default size of a stack. */
struct legacy_arguments {
    jint version;
    char **properties;
    jint check_source;
    jint native_stack_size;
    jint java_stack_size;
};

JNIEXPORT jint JNI_GetDefaultJavaVMInitArgs(void *args) {
    JavaVMInitArgs *arguments = args;
    if (arguments->version != JNI_VERSION_1_1)
        return jni_version_is_supported(arguments->version) ? JNI_OK : JNI_ERR;
    arguments->version = JNI_VERSION_1_2;
    ((struct legacy_arguments *)args)->java_stack_size = (jint)((size_t)flags.thread_stack_size * KB);
    return JNI_ERR;
}
