/* Native libraries, and the small services that the JDK's own ones expect of the VM. */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>

#include "merapi/base/memory.h"
#include "vm/jdk/entry.h"
#include "vm/jdk/properties.h"

JNIEXPORT void *JVM_LoadLibrary(const char *path, jboolean throws_on_failure) {
    void *library = dlopen(path, RTLD_LAZY);
    if (!library && throws_on_failure) {
        AUTO_FREE char *cause = memory_copy_string(dlerror());
        VM_ENTRY((JNIEnv *)thread_current());
        throw_new(self, KNOWN_UNSATISFIED_LINK_ERROR, "%s: %s", path, cause);
    }
    return library;
}

JNIEXPORT void JVM_UnloadLibrary(void *library) {
    dlclose(library);
}

JNIEXPORT void *JVM_FindLibraryEntry(void *library, const char *name) {
    return dlsym(library, name);
}

/* For libjimage, to read a compressed image. */
JNIEXPORT void *JVM_LoadZipLibrary(void) {
    AUTO_FREE char *path = memory_format("%s/lib/libzip.so", properties_java_home());
    return dlopen(path, RTLD_LAZY);
}

JNIEXPORT char *JVM_NativePath(char *path) {
    return path;
}

/* Unlike vsnprintf, it returns -1 if the text was cut short. */
JNIEXPORT PRINTF_FORMAT(3, 0) int jio_vsnprintf(char *buffer, size_t size, const char *format, va_list arguments) {
    if ((intptr_t)size <= 0)
        return -1;
    int length = vsnprintf(buffer, size, format, arguments);
    return (size_t)length < size ? length : -1;
}

JNIEXPORT PRINTF_FORMAT(3, 4) int jio_snprintf(char *buffer, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = jio_vsnprintf(buffer, size, format, arguments);
    va_end(arguments);
    return length;
}

JNIEXPORT PRINTF_FORMAT(2, 0) int jio_vfprintf(FILE *file, const char *format, va_list arguments) {
    return vfprintf(file, format, arguments);
}

JNIEXPORT PRINTF_FORMAT(2, 3) int jio_fprintf(FILE *file, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = jio_vfprintf(file, format, arguments);
    va_end(arguments);
    return length;
}
