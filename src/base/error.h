/* Errors travel up as values. A function that can fail returns false and fills one of these. */
#pragma once

#include "base/text.h"

#include <stdbool.h>

enum cause {
    CAUSE_NONE,
    CAUSE_FAULT,       /* wrong data, or a call that should have worked */
    CAUSE_INVALID,     /* wrong on any machine */
    CAUSE_POINTLESS,   /* a combination that measures nothing */
    CAUSE_UNAVAILABLE, /* this machine lacks something */
    CAUSE_BROKEN_GPU,  /* a GPU is present but cannot be used */
    CAUSE_AFTER_CRASH, /* an earlier error has made CUDA unusable in this process */
};

struct error {
    enum cause cause;
    char text[400];
};

PRINTF_LIKE(3) void set_error(struct error *error, enum cause cause, const char *format, ...);

/* Macros, so that compilers and analysers see that the value is false. */
#define FAIL_WITH(error, cause, ...) (set_error(error, cause, __VA_ARGS__), false)
#define FAULT(error, ...) FAIL_WITH(error, CAUSE_FAULT, __VA_ARGS__)
#define INVALID(error, ...) FAIL_WITH(error, CAUSE_INVALID, __VA_ARGS__)
#define POINTLESS(error, ...) FAIL_WITH(error, CAUSE_POINTLESS, __VA_ARGS__)
#define UNAVAILABLE(error, ...) FAIL_WITH(error, CAUSE_UNAVAILABLE, __VA_ARGS__)
#define OUT_OF_MEMORY(error) FAULT(error, "out of memory")
