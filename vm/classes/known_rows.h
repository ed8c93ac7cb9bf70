/* The boot loader's side of known.h. */
#pragma once
#include "merapi/classes/known.h"

void known_rows_initialize(void);

/* Which known class has the name; KNOWN_CLASS_COUNT if none has. */
enum known_class known_class_named(const struct symbol *name);

/* Writes the fields that the VM adds to a class, unless `fields` is NULL, and returns their count. */
uint16_t known_added_fields(enum known_class class, struct field *fields);

/* Fills in the rows of a boot class, if it has any, and what object_layout takes from them. */
void known_rows_bind(struct class *class);
