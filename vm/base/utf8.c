/* Modified UTF-8. Nearly all names are ASCII, so the scans skip ASCII a word at a time. */
#include "merapi/base/utf8.h"

#include <string.h>

#define EVERY_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

/* The length of the prefix whose bytes are all 1 to 127. */
static size_t plain_prefix(const char *bytes, size_t length) {
    size_t i = 0;
    for (; i + sizeof(uint64_t) <= length; i += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, bytes + i, sizeof word);
        if ((word | (word - EVERY_BYTE(1))) & EVERY_BYTE(0x80)) /* Only a zero byte borrows. */
            break;
    }
    while (i < length && (int8_t)bytes[i] > 0)
        i++;
    return i;
}

static bool is_continuation(char byte) {
    return (byte & 0xc0) == 0x80;
}

static size_t encoded_length(uint16_t unit) {
    if (unit >= 0x800)
        return 3;
    return unit >= 0x80 || unit == 0 ? 2 : 1;
}

uint16_t utf8_next(const char **cursor, const char *end) {
    const char *bytes = *cursor;
    uint8_t first = (uint8_t)bytes[0];
    if ((first & 0xe0) == 0xc0 && end - bytes >= 2 && is_continuation(bytes[1])) {
        *cursor += 2;
        return (first & 0x1f) << 6 | (bytes[1] & 0x3f);
    }
    if ((first & 0xf0) == 0xe0 && end - bytes >= 3 && is_continuation(bytes[1]) && is_continuation(bytes[2])) {
        *cursor += 3;
        return (first & 0x0f) << 12 | (bytes[1] & 0x3f) << 6 | (bytes[2] & 0x3f);
    }
    *cursor += 1;
    return first;
}

static bool validate(const char *bytes, size_t length, bool allow_overlong) {
    const char *end = bytes + length;
    for (bytes += plain_prefix(bytes, length); bytes < end;) {
        const char *start = bytes;
        size_t shortest = encoded_length(utf8_next(&bytes, end));
        size_t taken = bytes - start;
        /* A NUL or a stray byte decodes to a unit that needs two bytes, so it counts as too short. */
        if (taken < shortest || (taken > shortest && !allow_overlong))
            return false;
    }
    return true;
}

bool utf8_is_valid(const char *bytes, size_t length) {
    return validate(bytes, length, false);
}

bool utf8_is_valid_allowing_overlong(const char *bytes, size_t length) {
    return validate(bytes, length, true);
}

bool utf8_is_ascii(const char *bytes, size_t length) {
    return plain_prefix(bytes, length) == length;
}

size_t utf8_utf16_length(const char *bytes, size_t length) {
    const char *end = bytes + length;
    size_t count = plain_prefix(bytes, length);
    for (bytes += count; bytes < end; count++)
        utf8_next(&bytes, end);
    return count;
}

bool utf8_is_latin1(const char *bytes, size_t length) {
    const char *end = bytes + length;
    for (bytes += plain_prefix(bytes, length); bytes < end;) {
        if (utf8_next(&bytes, end) > UINT8_MAX)
            return false;
    }
    return true;
}

size_t utf8_to_utf16(const char *bytes, size_t length, uint16_t *units) {
    const char *end = bytes + length;
    size_t count = 0;
    while (bytes < end)
        units[count++] = utf8_next(&bytes, end);
    return count;
}

size_t utf8_to_latin1(const char *bytes, size_t length, uint8_t *units) {
    const char *end = bytes + length;
    size_t count = plain_prefix(bytes, length);
    if (count > 0)
        memcpy(units, bytes, count);
    for (bytes += count; bytes < end;)
        units[count++] = (uint8_t)utf8_next(&bytes, end);
    return count;
}

size_t utf8_length_of_latin1(const uint8_t *units, size_t count) {
    size_t length = plain_prefix((const char *)units, count);
    for (size_t i = length; i < count; i++)
        length += encoded_length(units[i]);
    return length;
}

size_t utf8_length_of_utf16(const uint16_t *units, size_t count) {
    size_t length = 0;
    for (size_t i = 0; i < count; i++)
        length += encoded_length(units[i]);
    return length;
}

static size_t encode(uint16_t unit, char *bytes) {
    size_t length = encoded_length(unit);
    if (length == 1) {
        bytes[0] = (char)unit;
    } else if (length == 2) {
        bytes[0] = (char)(0xc0 | unit >> 6);
        bytes[1] = (char)(0x80 | (unit & 0x3f));
    } else {
        bytes[0] = (char)(0xe0 | unit >> 12);
        bytes[1] = (char)(0x80 | (unit >> 6 & 0x3f));
        bytes[2] = (char)(0x80 | (unit & 0x3f));
    }
    return length;
}

size_t utf8_from_latin1(const uint8_t *units, size_t count, char *bytes) {
    size_t length = 0;
    for (size_t i = 0; i < count; i++)
        length += encode(units[i], bytes + length);
    return length;
}

size_t utf8_from_utf16(const uint16_t *units, size_t count, char *bytes) {
    size_t length = 0;
    for (size_t i = 0; i < count; i++)
        length += encode(units[i], bytes + length);
    return length;
}
