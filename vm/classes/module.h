/* Modules and run-time packages: as much of them as access checks and the boot loader need. Each lies in the arena of
 * its loader. Between pauses, lists only grow, at the head, so they are read without a lock. */
#pragma once
#include "merapi/classes/modules.h"
#include "merapi/threads/thread.h"

struct module_link {
    const struct module *module;
    struct module_link *next;
};

struct module {
    struct loader *loader;
    const struct symbol *name;
    const struct symbol *version;
    const struct symbol *location; /* May be NULL. */
    struct object **object;        /* NULL where ClassLoader.unnamedModule has it, and early in boot. */
    _Atomic(struct module_link *) reads;
    _Atomic bool reads_all_unnamed;
    bool is_open;
    struct module *next;
};

/* Two classes are in the same run-time package if they point to the same one of these. */
struct package {
    const struct symbol *name; /* With slashes; empty for the unnamed package. */
    struct module *module;
    _Atomic(struct module_link *) exported_to;
    _Atomic bool is_exported_to_all;
    _Atomic bool is_exported_to_all_unnamed;
    _Atomic(const struct symbol *) boot_source; /* Where the boot loader last found a class of it. */
    struct package *next;
};

void modules_initialize(void);
struct module *base_module(void);
struct module *module_of(struct object *module); /* NULL for a named module that was never defined. */

/* The name of a class or package, from a java.lang.String, with slashes for dots. */
void string_append_internal_name(struct text *out, const struct object *name);

struct package *package_named_by(const struct loader *loader, const struct object *name); /* NULL if there is none. */
/* The package that a class of this name would be in. One that no module has is added to the unnamed module. */
struct package *package_for_class(struct loader *loader, const struct symbol *class_name);
/* The same package's module, with nothing added. */
struct module *module_for_class(struct loader *loader, const struct symbol *class_name);
struct package *packages_newest(struct loader *loader); /* The others follow by `next`. */
bool name_is_reserved_for_platform(const char *name);   /* A class or package at or below java/. */

struct module_definition {
    struct handle object;
    const struct symbol *version;
    const struct symbol *location;
    const struct symbol *const *packages;
    size_t package_count;
    bool is_open;
};
MAY_THROW bool module_define(struct thread *self, const struct module_definition *definition);
void module_set_boot_unnamed(struct thread *self, struct object *module);

void modules_purge(struct loader *loader); /* Drops its reads of dead modules, and its exports to them. */
void module_add_reads(struct module *module, const struct module *other);
void package_add_export(struct package *package, const struct module *to);
bool module_reads(const struct module *module, const struct module *other);
bool package_is_exported_to(const struct package *package, const struct module *module);
