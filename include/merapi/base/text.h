/* Growable strings on the C heap. A zeroed text is empty and ready.
 *   [text.terminated]  Once anything was appended, bytes[length] is NUL. */
#pragma once
#include <stdarg.h>

#include "merapi/base/support.h"

struct text {
    char *bytes;
    size_t length;
    size_t capacity;
};

void text_append(struct text *text, const char *string);
void text_append_bytes(struct text *text, const void *bytes, size_t length);
void text_append_char(struct text *text, char character);
void text_printf(struct text *text, const char *format, ...) PRINTF_FORMAT(2, 3); /* Appends. */
void text_vprintf(struct text *text, const char *format, va_list arguments) PRINTF_FORMAT(2, 0);
/* Appends the whole file. On failure the result is false and errno says why. */
bool text_append_file(struct text *text, const char *path);

const char *text_string(const struct text *text); /* Never NULL; valid until the text changes. */
void text_truncate(struct text *text, size_t length);
char *text_take(struct text *text); /* Hands the bytes over, for memory_free, and leaves the text empty. */
void text_free(struct text *text);

/* Declares an empty text that is freed when it goes out of scope. */
#define TEXT(name) CLEANUP(text_free) struct text name = {0}
