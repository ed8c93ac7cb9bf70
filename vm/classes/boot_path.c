/* Reading goes through the JDK's own libjimage and libzip. Everything is opened at boot, and only read afterwards. */
#include "vm/classes/boot_path.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/stat.h>

#include "merapi/base/arena.h"
#include "merapi/base/log.h"
#include "merapi/base/options.h"
#include "merapi/classfile/parser.h"

enum { LIBRARY_RELEASE = 25, MAJOR_VERSION_OFFSET = 6, MAJOR_VERSION_OF_RELEASE_0 = 44 };
#define IMAGE_VERSION "9.0"

struct path_entry {
    const struct symbol *module; /* The one that it patches; NULL if it is appended. */
    const struct symbol *path;
    void *jar; /* NULL for a directory. */
};

static struct {
    void *handle;
    int64_t (*find)(void *image, const char *module, const char *version, const char *name, int64_t *size);
    int64_t (*read)(void *image, int64_t location, void *bytes, int64_t size);
} image;

static struct {
    void *(*open)(const char *path, const char **error);
    void *(*find)(void *jar, const char *name, int32_t *size, int32_t *name_length);
    uint8_t (*read)(void *jar, void *entry, void *bytes, char *name);
} zip;

static VECTOR(struct path_entry) entries;

static noreturn void refuse_library(const char *java_home, const char *cause) {
    exit_with_error("Merapi needs the class library of JDK %d, but %s %s", LIBRARY_RELEASE, java_home, cause);
}

static void *load_library(const char *java_home, const char *name) {
    AUTO_FREE char *path = memory_format("%s/lib/%s", java_home, name);
    void *library = dlopen(path, RTLD_LAZY);
    if (!library)
        refuse_library(java_home, memory_format("has no usable %s: %s", name, dlerror()));
    return library;
}

static void *find_function(void *library, const char *name) {
    void *function = dlsym(library, name);
    if (!function)
        exit_with_error("The JDK's libraries lack %s", name);
    return function;
}

static void check_release(const char *java_home) {
    int64_t size = 0;
    int64_t location = image.find(image.handle, "java.base", IMAGE_VERSION, "java/lang/Object.class", &size);
    if (location == 0 || size < MAJOR_VERSION_OFFSET + 2)
        refuse_library(java_home, "has no java.lang.Object in lib/modules");
    AUTO_FREE uint8_t *bytes = memory_allocate((size_t)size);
    image.read(image.handle, location, bytes, size);
    int release = read_u2(bytes + MAJOR_VERSION_OFFSET) - MAJOR_VERSION_OF_RELEASE_0;
    if (release != LIBRARY_RELEASE)
        refuse_library(java_home, memory_format("has that of JDK %d", release));
}

static void open_image(const char *java_home) {
    void *library = load_library(java_home, "libjimage.so");
    void *(*open)(const char *path, int32_t *error) = find_function(library, "JIMAGE_Open");
    image.find = find_function(library, "JIMAGE_FindResource");
    image.read = find_function(library, "JIMAGE_GetResource");
    /* The library's own reader shares our mapping if we spell the path as it does. */
    AUTO_FREE char *path = memory_format("%s/lib/modules", java_home);
    int32_t error = 0;
    image.handle = open(path, &error);
    if (!image.handle)
        refuse_library(java_home, "has no readable module image in lib/modules");
    check_release(java_home);
}

static void *open_jar(const char *java_home, const char *path) {
    if (!zip.open) {
        void *library = load_library(java_home, "libzip.so");
        zip.open = find_function(library, "ZIP_Open");
        zip.find = find_function(library, "ZIP_FindEntry");
        zip.read = find_function(library, "ZIP_ReadEntry");
    }
    const char *error = NULL;
    void *jar = zip.open(path, &error);
    if (!jar)
        log_warning(LOG_CLASS_LOAD, "The boot loader cannot read %s: %s", path, error ? error : "not a jar file");
    return jar;
}

/* As on a class path, an entry that does not exist is passed over. */
static void add_entries(const char *java_home, const struct symbol *module, const char *paths) {
    AUTO_FREE char *copy = memory_copy_string(paths);
    char *rest = copy;
    for (char *path; (path = strsep(&rest, ":"));) {
        struct stat status;
        if (stat(path, &status) != 0)
            continue;
        void *jar = S_ISDIR(status.st_mode) ? NULL : open_jar(java_home, path);
        if (jar || S_ISDIR(status.st_mode))
            VECTOR_PUSH(&entries, (struct path_entry){module, symbol_from_text(path), jar});
    }
}

void boot_path_open(const char *java_home) {
    open_image(java_home);
    for (size_t i = 0; i < options.patch_modules.count; i++) {
        const struct module_patch *patch = &options.patch_modules.items[i];
        add_entries(java_home, symbol_from_text(patch->module), patch->path);
    }
    if (options.boot_class_path_append)
        add_entries(java_home, NULL, options.boot_class_path_append);
}

static bool read_from_jar(void *jar, const char *name, struct arena *arena, struct boot_class_file *file) {
    int32_t size = 0;
    int32_t name_length = 0;
    void *entry = zip.find(jar, name, &size, &name_length);
    if (!entry || size < 0 || !metaspace_has_room((size_t)size))
        return false;
    void *bytes = arena_allocate(arena, (size_t)size);
    AUTO_FREE char *entry_name = memory_allocate((size_t)name_length + 1);
    *file = (struct boot_class_file){.bytes = bytes, .length = (size_t)size};
    return zip.read(jar, entry, bytes, entry_name);
}

static bool read_from_directory(const char *directory, const char *name, struct arena *arena,
                                struct boot_class_file *file) {
    AUTO_FREE char *path = memory_format("%s/%s", directory, name);
    TEXT(content);
    if (!text_append_file(&content, path) || !metaspace_has_room(content.length))
        return false;
    *file = (struct boot_class_file){.bytes = arena_copy(arena, content.bytes, content.length), content.length, NULL};
    return true;
}

static bool read_from_image(const char *module, const char *name, struct arena *arena, struct boot_class_file *file) {
    int64_t size = 0;
    int64_t location = image.find(image.handle, module, IMAGE_VERSION, name, &size);
    if (location == 0)
        return false;
    void *bytes = arena_allocate(arena, (size_t)size);
    *file = (struct boot_class_file){.bytes = bytes, .length = (size_t)size};
    return image.read(image.handle, location, bytes, size) == size;
}

bool boot_path_read(const struct module *module, const struct symbol *class_name, struct arena *arena,
                    struct boot_class_file *file) {
    TEXT(name);
    text_append_bytes(&name, class_name->text, class_name->length);
    text_append(&name, ".class");
    for (size_t i = 0; i < entries.count; i++) {
        const struct path_entry *entry = &entries.items[i];
        if (entry->module != module->name)
            continue;
        if (entry->jar ? read_from_jar(entry->jar, name.bytes, arena, file)
                       : read_from_directory(entry->path->text, name.bytes, arena, file)) {
            file->path = entry->path;
            return true;
        }
    }
    return module->name && read_from_image(module->name->text, name.bytes, arena, file);
}
