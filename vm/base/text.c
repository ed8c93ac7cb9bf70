/* Growable strings. */
#include "merapi/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "merapi/base/memory.h"

/* Makes room for `length` more bytes and the terminator, and returns where they go. */
static char *reserve(struct text *text, size_t length) {
    size_t needed = text->length + length + 1;
    if (needed > text->capacity) {
        text->capacity = MAX(needed, MAX(text->capacity * 2, 64));
        text->bytes = memory_reallocate(text->bytes, text->capacity);
    }
    return text->bytes + text->length;
}

static void advance(struct text *text, size_t length) {
    text->length += length;
    text->bytes[text->length] = '\0';
}

void text_append_bytes(struct text *text, const void *bytes, size_t length) {
    char *end = reserve(text, length);
    if (length > 0) /* The bytes of an empty vector or text are NULL, which memcpy forbids. */
        memcpy(end, bytes, length);
    advance(text, length);
}

void text_append(struct text *text, const char *string) {
    text_append_bytes(text, string, strlen(string));
}

void text_append_char(struct text *text, char character) {
    *reserve(text, 1) = character;
    advance(text, 1);
}

void text_vprintf(struct text *text, const char *format, va_list arguments) {
    va_list retry;
    va_copy(retry, arguments);
    char *end = reserve(text, 0);
    size_t room = text->capacity - text->length;
    int length = vsnprintf(end, room, format, arguments);
    GUARANTEE(length >= 0, "the format is valid and its result is below 2 GB");
    if ((size_t)length >= room)
        vsnprintf(reserve(text, length), (size_t)length + 1, format, retry);
    va_end(retry);
    advance(text, length);
}

void text_printf(struct text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}

bool text_append_file(struct text *text, const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t length;
    do {
        length = TEMP_FAILURE_RETRY(read(file, reserve(text, 4 * KB), 4 * KB));
        advance(text, MAX(length, 0));
    } while (length > 0);
    int cause = errno;
    close(file);
    errno = cause;
    return length == 0;
}

const char *text_string(const struct text *text) {
    return text->bytes ? text->bytes : "";
}

void text_truncate(struct text *text, size_t length) {
    if (length < text->length) {
        text->length = length;
        text->bytes[length] = '\0';
    }
}

char *text_take(struct text *text) {
    char *bytes = text->bytes ? text->bytes : memory_copy_string("");
    *text = (struct text){0};
    return bytes;
}

void text_free(struct text *text) {
    memory_free(text->bytes);
    *text = (struct text){0};
}
