/* Where the boot loader finds class files: a named module's are in its --patch-module entries or else the module
 * image, and all others in -Xbootclasspath/a. */
#pragma once
#include "vm/classes/module.h"

struct boot_class_file {
    const uint8_t *bytes;
    size_t length;
    const struct symbol *path; /* The directory or jar; NULL for the module image. */
};

/* Ends the process with a message unless `java_home` has the class library that the VM was written for. */
void boot_path_open(const char *java_home);
/* Reads a class file into the arena. False if there is none. */
bool boot_path_read(const struct module *module, const struct symbol *class_name, struct arena *arena,
                    struct boot_class_file *file);
