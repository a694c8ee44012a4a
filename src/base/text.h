/* Text in fixed buffers. What does not fit is cut off, between two UTF-8 characters. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Puts `separator` first unless the buffer is empty. */
PRINTF_LIKE(4)
void text_join(char *buffer, size_t size, const char *separator, const char *format, ...);

#define JOIN(array, separator, ...) text_join(array, sizeof(array), separator, __VA_ARGS__)
#define APPEND(array, ...) JOIN(array, "", __VA_ARGS__)
#define SET_TEXT(array, ...) ((array)[0] = '\0', APPEND(array, __VA_ARGS__))

/* Returned by value, so that it can be an argument: printf("%s", byte_text(n).text). */
struct phrase {
    char text[600]; /* holds a join of 64 NUMA nodes */
};

/* "512 MiB", "640 MB", "1.91 GiB". */
struct phrase byte_text(uint64_t bytes);
/* "1 thread", "2 threads". */
struct phrase count_text(uint64_t count, const char *noun);

/* Bytes in the UTF-8 character at `text`; 0 if it is not one. */
int utf8_length(const char *text);

/* 64-bit FNV-1a. Each adds to a hash: bytes, an object without padding, or a text and its end. */
#define FIRST_HASH UINT64_C(0xCBF29CE484222325)
uint64_t hash_bytes(uint64_t hash, const void *data, size_t bytes);
#define HASH(hash, object) hash_bytes(hash, &(object), sizeof(object))
uint64_t hash_text(uint64_t hash, const char *text);
