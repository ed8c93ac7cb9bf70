/* jdk.internal.perf.Perf. The class library's counters live in private memory, for as long as the VM does: Merapi
 * publishes no counter file. Tools that run on it can still read the files of other VMs. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "merapi/base/memory.h"
#include "merapi/base/os.h"
#include "merapi/runtime/natives.h"
#include "vm/jdk/bindings.h"
#include "vm/jdk/entry.h"

static jobject create_long(JNIEnv *env, jobject perf UNUSED, jstring name UNUSED, jint variability UNUSED,
                           jint units UNUSED, jlong value) {
    jlong *counter = memory_allocate(sizeof(*counter));
    *counter = value;
    return (*env)->NewDirectByteBuffer(env, counter, sizeof(*counter));
}

static jobject create_byte_array(JNIEnv *env, jobject perf UNUSED, jstring name UNUSED, jint variability UNUSED,
                                 jint units UNUSED, jbyteArray value, jint max_length) {
    jsize length = (*env)->GetArrayLength(env, value);
    jsize size = MAX(max_length, length);
    jbyte *bytes = memory_allocate_zeroed((size_t)size + 1);
    (*env)->GetByteArrayRegion(env, value, 0, length, bytes);
    return (*env)->NewDirectByteBuffer(env, bytes, size);
}

/* On failure the result is MAP_FAILED, and errno says why. */
static void *map_file(const char *path, size_t *size) {
    int file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return MAP_FAILED;
    struct stat status;
    *size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    void *address = mmap(NULL, *size, PROT_READ, MAP_SHARED, file, 0);
    close(file);
    return address;
}

static jobject attach(JNIEnv *env, jobject perf UNUSED, jint pid) {
    AUTO_FREE char *pattern = memory_format("/tmp/hsperfdata_*/%d", pid ? pid : getpid());
    CLEANUP(globfree) glob_t found = {0};
    size_t size = 0;
    void *address = glob(pattern, 0, NULL, &found) == 0 ? map_file(found.gl_pathv[0], &size) : MAP_FAILED;
    if (address != MAP_FAILED)
        return (*env)->NewDirectByteBuffer(env, address, (jlong)size);
    const char *cause = found.gl_pathc ? strerror(errno) : "it publishes none";
    VM_ENTRY(env);
    throw_new(self, KNOWN_ILLEGAL_ARGUMENT_EXCEPTION, "Cannot read the counters of process %d: %s", pid, cause);
    return NULL;
}

static void detach(JNIEnv *env, jobject perf UNUSED, jobject buffer) {
    munmap((*env)->GetDirectBufferAddress(env, buffer), (size_t)(*env)->GetDirectBufferCapacity(env, buffer));
}

static jlong high_resolution_counter(JNIEnv *env UNUSED, jobject perf UNUSED) {
    return os_uptime_nanos();
}

static jlong high_resolution_frequency(JNIEnv *env UNUSED, jobject perf UNUSED) {
    return NANOS_PER_SECOND;
}

void perf_bind_natives(void) {
    static const struct native_binding bindings[] = {
        {"createLong", NULL, (void *)create_long},
        {"createByteArray", NULL, (void *)create_byte_array},
        {"attach0", NULL, (void *)attach},
        {"detach", NULL, (void *)detach},
        {"highResCounter", NULL, (void *)high_resolution_counter},
        {"highResFrequency", NULL, (void *)high_resolution_frequency},
        {0},
    };
    natives_bind("jdk/internal/perf/Perf", bindings);
}
