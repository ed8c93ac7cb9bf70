/* What the rest of the VM may ask about modules and loaders. Nothing here takes a lock or reaches a safepoint. */
#pragma once
#include "merapi/object/roots.h"

struct module;
struct text;

/* Never NULL. An array is in its element's module, and a primitive in java.base. */
struct module *class_module(const struct class *class);
const struct symbol *module_name(const struct module *module);    /* With dots; NULL for an unnamed module. */
const struct symbol *module_version(const struct module *module); /* NULL if it has none. */
struct object *module_object(const struct module *module);        /* NULL early in boot. */

/* The java.lang.String that the loader was given as its name; NULL for the boot loader and for one with no name. */
struct object *loader_name(const struct loader *loader);
/* As messages name it: 'bootstrap', 'app', 'name' @1b6d3586, a.MyLoader @1b6d3586. */
void loader_append_name(struct text *out, const struct loader *loader);
bool loader_is_platform(const struct loader *loader);
bool loader_is_built_in(const struct loader *loader); /* The boot, platform or application loader. */

/* "a.B is in module m of loader 'app'", and the same of two classes, joined if they are in one module. */
void class_append_place(struct text *out, const struct class *class);
void classes_append_places(struct text *out, const struct class *first, const struct class *second);
