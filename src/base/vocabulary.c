/* The names in stream.h: kernels, option values and places. */
#include "stream.h"

#define KERNEL_ROW(name, alias, inputs, shape, scalar, expression) \
    {#name, alias, #expression, KERNEL_##name, inputs, shape, scalar},
const struct kernel kernels[KERNEL_COUNT] = {
    KERNELS(KERNEL_ROW) // and the two that are not loops over elements:
    {"memcpy", "", "the platform's own copy", KERNEL_memcpy, 1, SHAPE_MEMCPY, 0},
    {"latency", "", "a dependent pointer chase", KERNEL_latency, 1, SHAPE_LATENCY, 0},
};

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define KERNEL_NAME(name, ...) #name,
const char *const *const value_names[AXIS_COUNT] = {
    [AXIS_BACKEND] = NAMES("host", "device", "pinned", "managed"),
    [AXIS_KERNEL] = NAMES(KERNELS(KERNEL_NAME) "memcpy", "latency"),
    [AXIS_TYPE] = NAMES("double", "float"),
    [AXIS_MIGRATE] = NAMES("fault", "prefetch"),
    [AXIS_ADVISE] = NAMES("none", "accessed-by", "preferred", "read-mostly"),
    [AXIS_BIND] = NAMES("spread", "close", "none"),
    [AXIS_PAGES] = NAMES("huge", "normal"),
    [AXIS_ISA] = NAMES("portable", "sse2", "avx2", "avx512", "neon"),
    [AXIS_STORES] = NAMES("normal", "streaming"),
};

struct phrase place_text(struct place place) {
    static const char *const kinds[] = {"cpu", "numa", "gpu"};
    struct phrase phrase;
    SET_TEXT(phrase.text, "%s", kinds[place.kind]);
    if (place.kind != PLACE_CPU && place.index >= 0) {
        APPEND(phrase.text, "%d", place.index);
    }
    return phrase;
}

struct phrase places_text(const struct places *places) {
    struct phrase phrase = {""};
    for (int i = 0; i < places->count; i++) {
        JOIN(phrase.text, "+", "%s", place_text(places->at[i]).text);
    }
    return phrase;
}
