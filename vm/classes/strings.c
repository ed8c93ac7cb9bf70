/* java.lang.String as the VM makes and reads it.
 *   [string.compact]  A string whose characters all fit Latin-1 is stored so. String.equals relies on that. */
#include <string.h>

#include "merapi/base/text.h"
#include "merapi/base/utf8.h"
#include "merapi/classes/objects.h"

/* Also the log2 of a character's size. */
enum coder { CODER_LATIN1, CODER_UTF16 };

static enum coder coder_of(const struct object *string) {
    return KNOWN_VALUE(const uint8_t, string, STRING_CODER);
}

static void *characters_of(const struct object *string) {
    return (char *)KNOWN_LOAD(string, STRING_VALUE) + array_base_offset(TYPE_BYTE);
}

/* The caller fills in the characters. */
MAY_THROW static struct object *string_new(struct thread *self, size_t length, enum coder coder) {
    struct object *bytes = array_new(self, primitive_array_class(TYPE_BYTE), (int32_t)MIN(length << coder, INT32_MAX));
    if (!bytes)
        return NULL;
    HANDLE_SCOPE(self);
    struct handle value = handle_new(self, bytes);
    struct object *string = object_new(self, known_class(KNOWN_STRING));
    if (!string)
        return NULL;
    KNOWN_VALUE(uint8_t, string, STRING_CODER) = coder;
    KNOWN_STORE(self, string, STRING_VALUE, handle_get(value));
    return string;
}

struct object *string_from_utf8(struct thread *self, const char *text, size_t length) {
    bool is_ascii = utf8_is_ascii(text, length);
    enum coder coder = is_ascii || utf8_is_latin1(text, length) ? CODER_LATIN1 : CODER_UTF16;
    struct object *string = string_new(self, is_ascii ? length : utf8_utf16_length(text, length), coder);
    if (!string)
        return NULL;
    if (is_ascii)
        memcpy(characters_of(string), text, length);
    else if (coder == CODER_LATIN1)
        utf8_to_latin1(text, length, characters_of(string));
    else
        utf8_to_utf16(text, length, characters_of(string));
    return string;
}

struct object *string_from_text(struct thread *self, const char *text) {
    return string_from_utf8(self, text, strlen(text));
}

struct object *string_from_utf16(struct thread *self, const uint16_t *units, int32_t length) {
    uint16_t all_bits = 0;
    for (int32_t i = 0; i < length; i++)
        all_bits |= units[i];
    enum coder coder = all_bits > UINT8_MAX ? CODER_UTF16 : CODER_LATIN1;
    struct object *string = string_new(self, (size_t)length, coder);
    if (!string)
        return NULL;
    uint8_t *characters = characters_of(string);
    if (coder == CODER_UTF16) {
        memcpy(characters, units, (size_t)length * sizeof(*units));
        return string;
    }
    for (int32_t i = 0; i < length; i++)
        characters[i] = (uint8_t)units[i];
    return string;
}

bool string_is_latin1(const struct object *string) {
    return coder_of(string) == CODER_LATIN1;
}

int32_t string_length(const struct object *string) {
    return array_length(KNOWN_LOAD(string, STRING_VALUE)) >> coder_of(string);
}

uint16_t string_char_at(const struct object *string, int32_t index) {
    const void *characters = characters_of(string);
    return string_is_latin1(string) ? ((const uint8_t *)characters)[index] : ((const uint16_t *)characters)[index];
}

void string_get_utf16(const struct object *string, int32_t start, int32_t count, uint16_t *units) {
    if (string_is_latin1(string)) {
        const uint8_t *characters = (const uint8_t *)characters_of(string) + start;
        for (int32_t i = 0; i < count; i++)
            units[i] = characters[i];
    } else if (count > 0) {
        memcpy(units, (const uint16_t *)characters_of(string) + start, (size_t)count * sizeof(*units));
    }
}

size_t string_utf8_length(const struct object *string) {
    size_t count = (size_t)string_length(string);
    return string_is_latin1(string) ? utf8_length_of_latin1(characters_of(string), count)
                                    : utf8_length_of_utf16(characters_of(string), count);
}

size_t string_get_utf8(const struct object *string, int32_t start, int32_t count, char *bytes) {
    if (string_is_latin1(string))
        return utf8_from_latin1((const uint8_t *)characters_of(string) + start, (size_t)count, bytes);
    return utf8_from_utf16((const uint16_t *)characters_of(string) + start, (size_t)count, bytes);
}

enum { CHUNK_CHARACTERS = 256, MAX_BYTES_PER_CHARACTER = 3 };

void string_append_utf8(struct text *out, const struct object *string) {
    char bytes[CHUNK_CHARACTERS * MAX_BYTES_PER_CHARACTER];
    int32_t start = 0;
    int32_t length = string_length(string);
    do { /* Even an empty string leaves the text terminated. */
        int32_t count = MIN(length - start, CHUNK_CHARACTERS);
        text_append_bytes(out, bytes, string_get_utf8(string, start, count, bytes));
        start += count;
    } while (start < length);
}

const struct symbol *string_to_symbol(struct symbol_owner *owner, const struct object *string) {
    size_t length = (size_t)string_length(string);
    if (string_is_latin1(string) && utf8_is_ascii(characters_of(string), length))
        return symbol_intern_for(owner, characters_of(string), length);
    TEXT(text);
    string_append_utf8(&text, string);
    return symbol_intern_for(owner, text_string(&text), text.length);
}
