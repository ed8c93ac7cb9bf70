/* The C heap. mimalloc is opened with RTLD_LOCAL: linked plainly, it would take over C++ `new` and `delete` in users'
 * JNI libraries. Sanitizer builds use malloc, which the sanitizer watches. */
#include "merapi/base/memory.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "merapi/base/text.h"
#include "merapi/base/vector.h"

struct allocator {
    void *(*allocate)(size_t size);
    void *(*allocate_zeroed)(size_t count, size_t size);
    void *(*reallocate)(void *block, size_t size);
    void (*release)(void *block);
};

#ifdef MERAPI_SANITIZE
static const struct allocator allocator = {malloc, calloc, realloc, free};
#else
static struct allocator allocator;

/* 101 is the first priority open to programs, so this runs before the VM's other constructors. */
__attribute__((constructor(101))) static void open_mimalloc(void) {
    void *library = dlopen("libmimalloc.so.2", RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        exit_with_error("Merapi needs mimalloc 2 (Debian's libmimalloc2.0): %s", dlerror());
    allocator.allocate = dlsym(library, "mi_malloc");
    allocator.allocate_zeroed = dlsym(library, "mi_calloc");
    allocator.reallocate = dlsym(library, "mi_realloc");
    allocator.release = dlsym(library, "mi_free");
}
#endif

static void *require(void *block, size_t size) {
    if (UNLIKELY(!block))
        fatal("out of native memory: cannot allocate %zu bytes", size);
    return block;
}

void *memory_try_allocate(size_t size) {
    return allocator.allocate(size);
}

void *memory_try_reallocate(void *block, size_t size) {
    return allocator.reallocate(block, MAX(size, 1)); /* For 0, realloc would free the block. */
}

void *memory_allocate(size_t size) {
    return require(memory_try_allocate(size), size);
}

void *memory_allocate_zeroed(size_t size) {
    return require(allocator.allocate_zeroed(1, size), size);
}

void *memory_reallocate(void *block, size_t size) {
    return require(memory_try_reallocate(block, size), size);
}

void memory_free(const void *block) {
    allocator.release((void *)block);
}

char *memory_copy_substring(const char *bytes, size_t length) {
    char *copy = memory_allocate(length + 1);
    memcpy(copy, bytes, length);
    copy[length] = '\0';
    return copy;
}

char *memory_copy_string(const char *string) {
    return memory_copy_substring(string, strlen(string));
}

char *memory_format(const char *format, ...) {
    struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    return text_take(&text);
}

void *vector_grow(void *items, size_t *capacity, size_t item_size) {
    *capacity = MAX(*capacity * 2, 4);
    return memory_reallocate(items, *capacity * item_size);
}
