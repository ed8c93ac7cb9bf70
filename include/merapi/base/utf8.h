/* Modified UTF-8 (JVMS 4.4.7), the encoding of class files and JNI: NUL is two bytes, and each half of a surrogate
 * pair is three. Lengths count bytes or UTF-16 units, and nothing here reads or writes a terminator. */
#pragma once
#include "merapi/base/support.h"

/* No NUL, no truncated sequence, and no longer form than a character needs. Class files before version 48 may have
 * such longer forms. */
bool utf8_is_valid(const char *bytes, size_t length);
bool utf8_is_valid_allowing_overlong(const char *bytes, size_t length);
bool utf8_is_ascii(const char *bytes, size_t length); /* Every byte is 1 to 127. */

/* Decoding accepts any bytes, since JNI callers pass anything: one that starts no sequence stands for itself. */
uint16_t utf8_next(const char **cursor, const char *end);   /* Decodes one unit; *cursor is before `end`. */
size_t utf8_utf16_length(const char *bytes, size_t length); /* The count of units. */
bool utf8_is_latin1(const char *bytes, size_t length);      /* Every unit is below 256. */
size_t utf8_to_utf16(const char *bytes, size_t length, uint16_t *units); /* Returns the count of units. */
size_t utf8_to_latin1(const char *bytes, size_t length, uint8_t *units); /* Needs utf8_is_latin1. */

size_t utf8_length_of_latin1(const uint8_t *units, size_t count);
size_t utf8_length_of_utf16(const uint16_t *units, size_t count);
size_t utf8_from_latin1(const uint8_t *units, size_t count, char *bytes); /* Returns the count of bytes. */
size_t utf8_from_utf16(const uint16_t *units, size_t count, char *bytes);
