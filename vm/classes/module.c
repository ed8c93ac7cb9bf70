#include "vm/classes/module.h"

#include <string.h>

#include "merapi/base/arena.h"
#include "merapi/classes/objects.h"
#include "vm/classes/loader.h"
#include "vm/classes/messages.h"
#include "vm/classes/mirror.h"

static struct lock modules_lock = LOCK_INITIALIZER(LOCK_RANK_MODULES);
static struct module *base;

static struct module *allocate_module(struct loader *loader, const struct symbol *name) {
    struct module *module = arena_allocate(loader->group->arena, sizeof *module);
    module->loader = loader;
    module->name = name;
    return module;
}

void modules_initialize(void) {
    base = allocate_module(boot_loader(), symbol_from_text("java.base"));
}

struct module *base_module(void) {
    return base;
}

struct module *class_module(const struct class *class) {
    return class->package->module;
}

const struct symbol *module_name(const struct module *module) {
    return module->name;
}

const struct symbol *module_version(const struct module *module) {
    return module->version;
}

struct object *module_object(const struct module *module) {
    if (module->object)
        return *module->object;
    struct object *class_loader = loader_object(module->loader);
    return class_loader ? KNOWN_LOAD(class_loader, CLASS_LOADER_UNNAMED_MODULE) : NULL;
}

struct module *module_of(struct object *module) {
    if (KNOWN_LOAD(module, MODULE_NAME))
        return KNOWN_VALUE(struct module *, module, MODULE_VM_MODULE);
    return &loader_of(KNOWN_LOAD(module, MODULE_LOADER))->unnamed_module;
}

static struct package *package_find(const struct loader *loader, const struct symbol *name) {
    return rcu_table_get(&loader->packages, name);
}

void string_append_internal_name(struct text *out, const struct object *name) {
    size_t start = out->length;
    string_append_utf8(out, name);
    for (size_t i = start; i < out->length; i++)
        if (out->bytes[i] == '.')
            out->bytes[i] = '/';
}

struct package *package_named_by(const struct loader *loader, const struct object *name) {
    TEXT(text);
    string_append_internal_name(&text, name);
    const struct symbol *symbol = symbol_find(text_string(&text), text.length);
    return symbol ? package_find(loader, symbol) : NULL;
}

static struct package *add_package(struct module *module, const struct symbol *name) {
    struct loader *loader = module->loader;
    struct package *package = arena_allocate(loader->group->arena, sizeof *package);
    package->name = name;
    package->module = module;
    package->next = loader->package_list;
    loader->package_list = package;
    rcu_table_put(&loader->packages, name, package);
    return package;
}

static size_t package_name_length(const struct symbol *class_name) {
    const char *slash = memrchr(class_name->text, '/', class_name->length);
    return slash ? (size_t)(slash - class_name->text) : 0;
}

/* Until the library defines java.base, that is the only place to load from. */
static struct module *default_module(struct loader *loader) {
    return loader == base->loader && !base->object ? base : &loader->unnamed_module;
}

struct package *package_for_class(struct loader *loader, const struct symbol *class_name) {
    const struct symbol *name =
        symbol_intern_for(class_group_symbols(loader->group), class_name->text, package_name_length(class_name));
    struct package *package = package_find(loader, name);
    if (package)
        return package;
    LOCK_SCOPE(&modules_lock);
    package = package_find(loader, name);
    return package ? package : add_package(default_module(loader), name);
}

struct module *module_for_class(struct loader *loader, const struct symbol *class_name) {
    /* Asked first: once java.base is defined, all of its packages are there to be found. */
    struct module *otherwise = default_module(loader);
    atomic_thread_fence(memory_order_acquire);
    const struct symbol *name = symbol_find(class_name->text, package_name_length(class_name));
    struct package *package = name ? package_find(loader, name) : NULL;
    return package ? package->module : otherwise;
}

struct package *packages_newest(struct loader *loader) {
    LOCK_SCOPE(&modules_lock);
    return loader->package_list;
}

bool name_is_reserved_for_platform(const char *name) {
    return strncmp(name, "java", 4) == 0 && (name[4] == '/' || name[4] == '\0');
}

/* What stands in the way of defining a module. */
struct clash {
    bool has_same_name;
    const struct package *package;
};

static struct clash find_clash(const struct module *module, const struct module_definition *definition) {
    for (const struct module *other = module->loader->module_list; other; other = other->next)
        if (other->name == module->name)
            return (struct clash){.has_same_name = true};
    for (size_t i = 0; i < definition->package_count; i++) {
        const struct package *package = package_find(module->loader, definition->packages[i]);
        if (package && package->module != module)
            return (struct clash){.package = package};
    }
    return (struct clash){0};
}

static struct clash try_install(struct module *module, const struct module_definition *definition) {
    LOCK_SCOPE(&modules_lock);
    struct clash clash = find_clash(module, definition);
    if (clash.has_same_name || clash.package)
        return clash;
    struct loader *loader = module->loader;
    struct object **root = root_group_add(&loader->group->roots, handle_get(definition->object));
    module->version = definition->version;
    module->location = definition->location;
    module->is_open = definition->is_open;
    module->next = loader->module_list;
    loader->module_list = module;
    /* A class may be defined as soon as its package is there, and its mirror needs the module. The order for
     * java.base is the reverse: see module_for_class. */
    if (module != base)
        module->object = root;
    for (size_t i = 0; i < definition->package_count; i++)
        if (!package_find(loader, definition->packages[i]))
            add_package(module, definition->packages[i]);
    atomic_thread_fence(memory_order_release);
    module->object = root;
    KNOWN_VALUE(struct module *, *root, MODULE_VM_MODULE) = module;
    return clash;
}

static void throw_clash(struct thread *self, const struct module *module, struct clash clash) {
    if (clash.has_same_name)
        throw_message(self, KNOWN_ILLEGAL_STATE_EXCEPTION, "Module %N is already defined", module->name);
    else if (clash.package->module->name)
        throw_message(self, KNOWN_ILLEGAL_STATE_EXCEPTION,
                      "Package %s for module %N is already in another module, %N, defined to the class loader",
                      clash.package->name->text, module->name, clash.package->module->name);
    else
        throw_message(self, KNOWN_ILLEGAL_STATE_EXCEPTION,
                      "Package %s for module %N is already in the unnamed module defined to the class loader",
                      clash.package->name->text, module->name);
}

bool module_define(struct thread *self, const struct module_definition *definition) {
    struct object *object = handle_get(definition->object);
    struct loader *loader = loader_of(KNOWN_LOAD(object, MODULE_LOADER));
    for (size_t i = 0; i < definition->package_count; i++) {
        if (!loader_is_privileged(loader) && name_is_reserved_for_platform(definition->packages[i]->text)) {
            throw_message(self, KNOWN_ILLEGAL_ARGUMENT_EXCEPTION,
                          "Class loader (instance of): %L tried to define prohibited package name: %N", loader,
                          definition->packages[i]);
            return false;
        }
    }
    const struct symbol *name = string_to_symbol(NULL, KNOWN_LOAD(object, MODULE_NAME));
    struct module *module = loader == base->loader && name == base->name ? base : allocate_module(loader, name);
    struct clash clash = try_install(module, definition);
    if (clash.has_same_name || clash.package) {
        throw_clash(self, module, clash);
        return false;
    }
    if (module == base)
        class_groups_for_each_class(mirror_set_module, self);
    return true;
}

void module_set_boot_unnamed(struct thread *self, struct object *module) {
    struct loader *boot = boot_loader();
    boot->unnamed_module.object = root_group_add(&boot->group->roots, module);
    class_groups_for_each_class(mirror_set_module, self);
}

static bool list_contains(const struct module_link *list, const struct module *module) {
    while (list && list->module != module)
        list = list->next;
    return list != NULL;
}

static void list_add(_Atomic(struct module_link *) *list, const struct module *owner, const struct module *module) {
    LOCK_SCOPE(&modules_lock);
    if (list_contains(*list, module))
        return;
    struct loader *loader = owner->loader;
    struct module_link *link = loader->spare_links;
    if (link)
        loader->spare_links = link->next;
    else
        link = arena_allocate(loader->group->arena, sizeof *link);
    *link = (struct module_link){module, *list};
    *list = link;
}

static void list_purge(_Atomic(struct module_link *) *list, struct loader *owner) {
    struct module_link *first = *list;
    if (!first)
        return;
    for (struct module_link **place = &first, *link; (link = *place);) {
        if (link->module->loader->group->roots.is_unreached) {
            *place = link->next;
            link->next = owner->spare_links;
            owner->spare_links = link;
        } else {
            place = &link->next;
        }
    }
    *list = first;
}

void modules_purge(struct loader *loader) {
    for (struct module *module = loader->module_list; module; module = module->next)
        list_purge(&module->reads, loader);
    for (struct package *package = loader->package_list; package; package = package->next)
        list_purge(&package->exported_to, loader);
}

void module_add_reads(struct module *module, const struct module *other) {
    if (!module_reads(module, other))
        list_add(&module->reads, module, other);
}

void package_add_export(struct package *package, const struct module *to) {
    list_add(&package->exported_to, package->module, to);
}

bool module_reads(const struct module *module, const struct module *other) {
    if (!module->name || other == module || other == base || (!other->name && module->reads_all_unnamed))
        return true;
    return list_contains(module->reads, other);
}

bool package_is_exported_to(const struct package *package, const struct module *module) {
    const struct module *owner = package->module;
    if (package->is_exported_to_all || owner == module || !owner->name || owner->is_open)
        return true;
    return (!module->name && package->is_exported_to_all_unnamed) || list_contains(package->exported_to, module);
}
