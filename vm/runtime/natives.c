/* Linking native methods. A method of a boot class is looked for in the VM's bindings and then in libjava, which
 * both work before any Java code can; then every method in the libraries that its class loader has loaded. */
#include "merapi/runtime/natives.h"

#include <ctype.h>
#include <dlfcn.h>
#include <string.h>

#include "merapi/base/log.h"
#include "merapi/base/text.h"
#include "merapi/base/utf8.h"
#include "merapi/base/vector.h"
#include "merapi/classes/calls.h"
#include "merapi/classes/loading.h"
#include "merapi/classes/objects.h"

struct bound_class {
    const char *name;
    const struct native_binding *table;
};

/* Both are set during boot, on one thread. */
static VECTOR(struct bound_class) bound_classes;
static void *libjava;

void natives_bind(const char *class_name, const struct native_binding *table) {
    VECTOR_PUSH(&bound_classes, (struct bound_class){class_name, table});
}

void natives_initialize(const char *java_home) {
    AUTO_FREE char *path = memory_format("%s/lib/libjava.so", java_home);
    libjava = dlopen(path, RTLD_LAZY);
    if (!libjava)
        exit_during_boot("Unable to load native library: %s", dlerror());
}

void *natives_find_in_libjava(const char *symbol) {
    return dlsym(libjava, symbol);
}

static void *find_binding(const struct method *method, bool *class_is_bound) {
    for (size_t i = 0; i < bound_classes.count; i++) {
        if (!symbol_is(method->holder->name, bound_classes.items[i].name))
            continue;
        *class_is_bound = true;
        for (const struct native_binding *row = bound_classes.items[i].table; row->name; row++)
            if (symbol_is(method->name, row->name) &&
                (!row->descriptor || symbol_is(method->descriptor, row->descriptor)))
                return row->function;
    }
    return NULL;
}

/* False if a part of the name starts with one of the digits that follow an escape: the result would be ambiguous. */
static bool append_mangled(struct text *out, const char *name, const char *end) {
    static const char escaped[] = "_;[";
    bool starts_part = true;
    while (name < end) {
        uint16_t unit = utf8_next(&name, end);
        const char *escape = unit && unit < 128 ? strchr(escaped, unit) : NULL;
        if (starts_part && unit >= '0' && unit <= '3')
            return false;
        starts_part = unit == '/';
        if (starts_part)
            text_append_char(out, '_');
        else if (escape)
            text_printf(out, "_%d", (int)(escape - escaped) + 1);
        else if (unit < 128 && isalnum(unit))
            text_append_char(out, (char)unit);
        else
            text_printf(out, "_0%04x", unit);
    }
    return true;
}

static bool append_mangled_symbol(struct text *out, const struct symbol *symbol) {
    return append_mangled(out, symbol->text, symbol->text + symbol->length);
}

/* The C names that a method may have, in the order of search: without its parameters, then with them. */
struct entry_names {
    struct text names[2];
    size_t count;
};

static void entry_names_free(struct entry_names *entries) {
    text_free(&entries->names[0]);
    text_free(&entries->names[1]);
}

static void entry_names_fill(struct entry_names *entries, const struct method *method) {
    struct text *short_name = &entries->names[0];
    text_append(short_name, "Java_");
    if (!append_mangled_symbol(short_name, method->holder->name))
        return;
    text_append_char(short_name, '_');
    if (!append_mangled_symbol(short_name, method->name))
        return;
    struct text *long_name = &entries->names[1];
    text_printf(long_name, "%s__", text_string(short_name));
    const char *descriptor = method->descriptor->text;
    entries->count = append_mangled(long_name, descriptor + 1, descriptor_result(descriptor) - 1) ? 2 : 1;
}

/* NULL with no exception pending if the loader's libraries lack the entry. */
MAY_THROW static void *find_through_loader(struct thread *self, const struct method *method, const char *entry) {
    if (!known_class_initialize(self, KNOWN_CLASS_LOADER))
        return NULL;
    HANDLE_SCOPE(self);
    struct handle entry_name = handle_new(self, string_from_text(self, entry));
    struct object *java_name = handle_get(entry_name) ? string_from_text(self, method->name->text) : NULL;
    if (!java_name)
        return NULL;
    const union value arguments[] = {{.object = loader_object(method->holder->loader)},
                                     {.object = class_mirror(method->holder)},
                                     {.object = handle_get(entry_name)},
                                     {.object = java_name}};
    union value address;
    if (!call_method(self, known_method(METHOD_CLASS_LOADER_FIND_NATIVE), arguments, &address))
        return NULL;
    return (void *)(uintptr_t)address.j;
}

/* The registerNatives of a class whose natives are all the VM's. One of them returns an int. */
static int32_t register_nothing(void) {
    return 0;
}

MAY_THROW static void *find_function(struct thread *self, const struct method *method) {
    bool is_boot = method->holder->loader == boot_loader();
    bool class_is_bound = false;
    void *function = is_boot ? find_binding(method, &class_is_bound) : NULL;
    if (function)
        return function;

    CLEANUP(entry_names_free) struct entry_names entries = {0};
    entry_names_fill(&entries, method);
    for (size_t i = 0; is_boot && !function && i < entries.count; i++)
        function = natives_find_in_libjava(text_string(&entries.names[i]));
    if (!function && class_is_bound && symbol_is(method->name, "registerNatives"))
        return (void *)register_nothing;
    for (size_t i = 0; !function && !self->pending_exception && i < entries.count; i++)
        function = find_through_loader(self, method, text_string(&entries.names[i]));
    return function;
}

void *native_link(struct thread *self, struct method *method) {
    void *function = atomic_load_explicit(&method->native_function, memory_order_relaxed);
    if (function)
        return function;
    function = find_function(self, method);
    if (function) {
        log_debug(LOG_JNI_RESOLVE, "Dynamic-linking native method %s.%s", method->holder->name->text,
                  method->name->text);
        atomic_store_explicit(&method->native_function, function, memory_order_relaxed);
    } else if (!self->pending_exception) {
        TEXT(name);
        method_append_name(&name, method);
        throw_new(self, KNOWN_UNSATISFIED_LINK_ERROR, "'%s'", text_string(&name));
    }
    return function;
}
