/* A program that embeds a VM: embedder LIBJVM CLASS_PATH MODE. It calls JniEmbedding.guest(MODE). */
#include <dlfcn.h>
#include <stdlib.h>

#include "test/native/report.h"

static jint (*create_vm)(JavaVM **vm, void **env, void *arguments);
static jint (*created_vms)(JavaVM **vms, jsize capacity, jsize *count);
static jint (*default_arguments)(void *arguments);

static void on_exit_of_vm(jint status) {
    report("exit hook: %d", status);
}

static void report_vm_count(void) {
    JavaVM *vm = NULL;
    jsize count = -1;
    created_vms(&vm, 1, &count);
    report("VMs: %d", count);
}

static void call_guest(JNIEnv *env, const char *mode) {
    jclass class = JNI(FindClass, "JniEmbedding");
    jmethodID guest = JNI(GetStaticMethodID, class, "guest", "(Ljava/lang/String;)V");
    JNI(CallStaticVoidMethod, class, guest, JNI(NewStringUTF, mode));
    report_exception(env, "the guest threw");
}

static int embed(char *class_path, const char *mode) {
    JavaVMOption options[] = {{class_path, NULL},
                              {"-Xmx32m", NULL},
                              {"-Dgreeting=hello there", NULL},
                              {"exit", (void *)on_exit_of_vm},
                              {"-Xno-such-option", NULL}};
    JavaVMInitArgs arguments = {.version = 0x7f0000, .nOptions = 5, .options = options, .ignoreUnrecognized = JNI_TRUE};
    JavaVM *vm = NULL;
    JNIEnv *env = NULL;
    report("defaults for an unknown version: %d", default_arguments(&arguments));
    report("unknown version: %d", create_vm(&vm, (void **)&env, &arguments));
    report_vm_count();

    arguments.version = JNI_VERSION_21;
    report("defaults: %d", default_arguments(&arguments));
    if (create_vm(&vm, (void **)&env, &arguments) != JNI_OK)
        return EXIT_FAILURE;
    report_vm_count();
    JavaVM *second_vm = NULL;
    void *second_env = NULL;
    report("a second VM: %d", create_vm(&second_vm, &second_env, &arguments));
    call_guest(env, mode);

    report("detach: %d", (*vm)->DetachCurrentThread(vm));
    report("attach: %d", (*vm)->AttachCurrentThread(vm, (void **)&env, NULL));
    call_guest(env, "name");
    report("destroy: %d", (*vm)->DestroyJavaVM(vm));
    report_vm_count();
    report("environment afterwards: %d", (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_21));
    report("attach afterwards: %d", (*vm)->AttachCurrentThread(vm, (void **)&env, NULL));
    report("create afterwards: %d", create_vm(&vm, (void **)&env, &arguments));
    return EXIT_SUCCESS;
}

int main(int count, char **arguments) {
    void *library = count == 4 ? dlopen(arguments[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
    char *class_path = NULL;
    if (!library || asprintf(&class_path, "-Djava.class.path=%s", arguments[2]) < 0) {
        report("%s", count == 4 ? dlerror() : "Usage: embedder LIBJVM CLASS_PATH MODE");
        return EXIT_FAILURE;
    }
    create_vm = dlsym(library, "JNI_CreateJavaVM");
    created_vms = dlsym(library, "JNI_GetCreatedJavaVMs");
    default_arguments = dlsym(library, "JNI_GetDefaultJavaVMInitArgs");
    int status = embed(class_path, arguments[3]);
    free(class_path);
    return status;
}
