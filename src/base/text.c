#include "base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void text_join(char *buffer, size_t size, const char *separator, const char *format, ...) {
    size_t used = strlen(buffer);
    for (; used > 0 && used + 1 < size && *separator != '\0'; separator++) {
        buffer[used++] = *separator;
    }
    va_list arguments;
    va_start(arguments, format);
    const size_t wanted = vsnprintf(buffer + used, size - used, format, arguments);
    va_end(arguments);
    if (used + wanted >= size && size > 1) {
        char *last = buffer + size - 2;
        while (last > buffer && (*last & 0xC0) == 0x80) {
            last--;
        }
        last[utf8_length(last)] = '\0';
    }
}

struct phrase byte_text(uint64_t bytes) {
    static const char *const binary[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    static const char *const decimal[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    int power = 0;
    uint64_t thousands = 1;
    while (power + 1 < COUNT_OF(binary) && bytes >> (10 * (power + 1)) != 0) {
        power++;
        thousands *= 1000;
    }
    const uint64_t unit = (uint64_t)1 << (10 * power);
    struct phrase phrase;
    if (bytes % unit != 0 && bytes % thousands == 0) {
        SET_TEXT(phrase.text, "%" PRIu64 " %s", bytes / thousands, decimal[power]);
    } else {
        SET_TEXT(phrase.text, "%.4g %s", (double)bytes / (double)unit, binary[power]);
    }
    return phrase;
}

struct phrase count_text(uint64_t count, const char *noun) {
    struct phrase phrase;
    SET_TEXT(phrase.text, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
    return phrase;
}

int utf8_length(const char *text) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *byte = (const unsigned char *)text;
    if (byte[0] < 0x80) {
        return 1;
    }
    const int length = __builtin_clz(~((uint32_t)byte[0] << 24));
    if (length < 2 || length > 4) {
        return 0;
    }
    uint32_t code = byte[0] & (0x7FU >> length);
    for (int i = 1; i < length; i++) {
        if ((byte[i] & 0xC0) != 0x80) {
            return 0;
        }
        code = code << 6 | (byte[i] & 0x3FU);
    }
    const int surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code < smallest[length] || code > 0x10FFFF || surrogate ? 0 : length;
}

uint64_t hash_bytes(uint64_t hash, const void *data, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) {
        hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001B3U;
    }
    return hash;
}

uint64_t hash_text(uint64_t hash, const char *text) {
    return hash_bytes(hash, text, strlen(text) + 1);
}
