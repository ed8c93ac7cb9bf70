/* Making objects from C: instances, arrays, strings and boxes. */
#pragma once
#include "merapi/classes/known.h"
#include "merapi/gc/heap.h"

struct text;

/* The class is linked and concrete. Neither initialises it nor runs a constructor. */
MAY_THROW struct object *object_new(struct thread *self, struct class *class);
/* For any class: throws InstantiationException unless it is concrete, and initialises it. Runs no constructor. */
MAY_THROW struct object *object_instantiate(struct thread *self, struct class *class);
MAY_THROW struct object *array_new(struct thread *self, struct class *array_class, int32_t length);
MAY_THROW struct object *array_new_of(struct thread *self, struct class *component, int32_t length);
MAY_THROW struct object *array_new_multi(struct thread *self, struct class *array_class, uint32_t dimensions,
                                         const int32_t *lengths);
/* Throws NegativeArraySizeException for the first that is negative, as the functions above do. */
MAY_THROW bool array_check_lengths(struct thread *self, uint32_t dimensions, const int32_t *lengths);
MAY_THROW struct object *byte_array_from(struct thread *self, const void *bytes, size_t length);

/* Text is modified UTF-8; four-byte sequences and stray bytes from native code are tolerated. */
MAY_THROW struct object *string_from_utf8(struct thread *self, const char *text, size_t length);
MAY_THROW struct object *string_from_text(struct thread *self, const char *text);
MAY_THROW struct object *string_from_utf16(struct thread *self, const uint16_t *units, int32_t length);
MAY_THROW struct object *string_from_symbol(struct thread *self, const struct symbol *symbol); /* Interned. */
struct object *string_intern(struct object *string);
void string_table_initialize(void);                 /* After the heap, and before the first class loads. */
bool string_is_latin1(const struct object *string); /* Otherwise its value holds UTF-16 in native order. */
int32_t string_length(const struct object *string);
uint16_t string_char_at(const struct object *string, int32_t index);
void string_get_utf16(const struct object *string, int32_t start, int32_t count, uint16_t *units);
size_t string_utf8_length(const struct object *string);
/* Returns the count of bytes, and writes no terminator. */
size_t string_get_utf8(const struct object *string, int32_t start, int32_t count, char *bytes);
void string_append_utf8(struct text *out, const struct object *string);
const struct symbol *string_to_symbol(struct symbol_owner *owner, const struct object *string);

/* A new box of a primitive. For TYPE_REFERENCE, use the object itself. */
MAY_THROW struct object *box_new(struct thread *self, enum type type, union value value);
enum type box_read(const struct object *box, union value *value); /* TYPE_NONE if it is null or no box. */
/* A widening primitive conversion (JLS 5.1.2), or the identity. False if there is none between the two types. */
bool value_widen(union value *value, enum type from, enum type to);
