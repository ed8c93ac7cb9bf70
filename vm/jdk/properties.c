/* System properties, and the other text that the VM hands from its command line to Java. */
#include "vm/jdk/properties.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "merapi/base/options.h"
#include "merapi/base/text.h"
#include "merapi/runtime/natives.h"
#include "vm/jdk/entry.h"

#define JAVA_VERSION "25"

static char *java_home;

const char *properties_java_home(void) {
    return java_home;
}

/* This library is HOME/lib/server/libjvm.so. The file itself may be a link into a build tree, so only its folder is
 * resolved. */
static char *find_java_home(void) {
    Dl_info library;
    GUARANTEE(dladdr((void *)properties_initialize, &library), "the VM is in a loaded library");
    AUTO_FREE char *path = memory_copy_string(library.dli_fname);
    AUTO_FREE char *home = memory_format("%s/../..", dirname(path));
    char *resolved = realpath(home, NULL);
    if (!resolved)
        exit_during_boot("Cannot find the JDK image at %s: %s", home, strerror(errno));
    return resolved;
}

static char *read_library_version(void) {
    static const char key[] = "\nJAVA_VERSION=\"";
    AUTO_FREE char *path = memory_format("%s/release", java_home);
    TEXT(release);
    text_append_char(&release, '\n');
    if (!text_append_file(&release, path))
        exit_during_boot("Cannot read %s: %s", path, strerror(errno));
    const char *line = strstr(text_string(&release), key);
    if (!line)
        exit_during_boot("%s names no JAVA_VERSION", path);
    const char *version = line + strlen(key);
    return memory_copy_substring(version, strcspn(version, "\"\r\n"));
}

static void set_default(const char *key, const char *value) {
    if (!options_get_property(key))
        options_set_property(key, value);
}

static void set_paths(void) {
    const char *given = getenv("LD_LIBRARY_PATH");
    AUTO_FREE char *library_path = memory_format("%s%s/usr/java/packages/lib:/usr/lib64:/lib64:/lib:/usr/lib",
                                                 given ? given : "", given ? ":" : "");
    const char *added = options_get_property("sun.boot.library.path");
    AUTO_FREE char *boot_library_path = memory_format("%s/lib%s%s", java_home, added ? ":" : "", added ? added : "");
    set_default("java.home", java_home);
    set_default("java.class.path", "");
    set_default("java.library.path", library_path);
    options_set_property("sun.boot.library.path", boot_library_path);
}

static void set_identity(const char *library_version) {
    static const char *const modes[] = {[EXECUTION_MIXED] = "mixed mode",
                                        [EXECUTION_INTERPRETED] = "interpreted mode",
                                        [EXECUTION_COMPILED] = "compiled mode"};
    /* Programs parse it as a Java version, so it starts with one. */
    AUTO_FREE char *version = memory_format("%s-merapi-%s", library_version, MERAPI_VERSION);
    options_set_property("java.vm.name", "Merapi OpenJDK 64-Bit Server VM");
    options_set_property("java.vm.vendor", "The Merapi Project");
    options_set_property("java.vm.version", version);
    options_set_property("java.vm.info", modes[options.execution_mode]);
    options_set_property("java.vm.specification.name", "Java Virtual Machine Specification");
    options_set_property("java.vm.specification.vendor", "Oracle Corporation");
    options_set_property("java.vm.specification.version", JAVA_VERSION);
    options_set_property("jdk.debug", "release");
    if (options.execution_mode != EXECUTION_INTERPRETED)
        options_set_property("sun.management.compiler", "Merapi 64-Bit Tiered Compilers");
}

void properties_initialize(void) {
    java_home = find_java_home();
    AUTO_FREE char *version = read_library_version();
    size_t feature_length = strspn(version, "0123456789");
    if (feature_length != strlen(JAVA_VERSION) || strncmp(version, JAVA_VERSION, feature_length) != 0)
        exit_during_boot("Merapi needs the class library of JDK %s, but %s holds version %s", JAVA_VERSION, java_home,
                         version);
    set_paths();
    set_identity(version);
}

/* The command line is in the locale's encoding, which libjava knows. */
static jstring platform_string(JNIEnv *env, const char *text) {
    jstring (*convert)(JNIEnv *, const char *) = natives_find_in_libjava("JNU_NewStringPlatform");
    GUARANTEE(convert, "libjava converts strings");
    return convert(env, text);
}

static jobjectArray platform_strings(JNIEnv *env, const char *const *texts, size_t count) {
    jclass string_class = (*env)->FindClass(env, "java/lang/String");
    jobjectArray array = string_class ? (*env)->NewObjectArray(env, (jsize)count, string_class, NULL) : NULL;
    for (size_t i = 0; array && i < count; i++) {
        jstring string = platform_string(env, texts[i]);
        if (!string)
            return NULL;
        (*env)->SetObjectArrayElement(env, array, (jsize)i, string);
        (*env)->DeleteLocalRef(env, string);
    }
    return array;
}

JNIEXPORT jobjectArray JVM_GetProperties(JNIEnv *env) {
    VECTOR(const char *) texts = {0};
    for (size_t i = 0; i < options.properties.count; i++) {
        VECTOR_PUSH(&texts, options.properties.items[i].key);
        VECTOR_PUSH(&texts, options.properties.items[i].value);
    }
    jobjectArray array = platform_strings(env, texts.items, texts.count);
    VECTOR_FREE(&texts);
    return array;
}

JNIEXPORT jobjectArray JVM_GetVmArguments(JNIEnv *env) {
    return platform_strings(env, (const char *const *)options.vm_arguments.items, options.vm_arguments.count);
}

static bool put_property(JNIEnv *env, jobject properties, const char *key, const char *value) {
    jmethodID put = (*env)->GetMethodID(env, (*env)->GetObjectClass(env, properties), "put",
                                        "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;");
    jstring key_string = put ? platform_string(env, key) : NULL;
    jstring value_string = key_string ? platform_string(env, value ? value : "") : NULL;
    if (value_string)
        (*env)->CallObjectMethod(env, properties, put, key_string, value_string);
    return !(*env)->ExceptionCheck(env);
}

JNIEXPORT jobject JVM_InitAgentProperties(JNIEnv *env, jobject properties) {
    TEXT(arguments);
    for (size_t i = 0; i < options.vm_arguments.count; i++)
        text_printf(&arguments, "%s%s", i ? " " : "", options.vm_arguments.items[i]);
    bool is_complete = put_property(env, properties, "sun.java.command", options_get_property("sun.java.command")) &&
                       put_property(env, properties, "sun.jvm.flags", "") &&
                       put_property(env, properties, "sun.jvm.args", text_string(&arguments));
    return is_complete ? properties : NULL;
}

/* Where tools and VMs find each other, so no property changes it. */
JNIEXPORT jstring JVM_GetTemporaryDirectory(JNIEnv *env) {
    return platform_string(env, "/tmp");
}
