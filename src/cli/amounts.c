/* Numbers with units. */
#include "cli/options.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* K and KiB are binary, kB is decimal. 0 if the suffix is none that the option takes. */
static long double multiplier(const struct option *option, const char *suffix) {
    static const char prefixes[] = "kmgtp";
    if (*suffix == '\0' || (counts_bytes(option) && strcasecmp(suffix, "b") == 0) ||
        (option->kind == LIST_OF_COUNTS && option->most == 100 && strcmp(suffix, "%") == 0)) {
        return 1;
    }
    if (option->kind == A_REAL) {
        static const struct {
            const char *argument, *unit;
            double factor;
        } units[] = {{"PERCENT", "%", 1},      {"RATE", "GB/s", 1},     {"RATE", "MB/s", 1e-3},
                     {"DURATION", "ms", 1e-3}, {"DURATION", "s", 1},    {"DURATION", "m", 60},
                     {"DURATION", "min", 60},  {"DURATION", "h", 3600}, {"DURATION", "d", 86400}};
        /* Gb/s is bits, as networks count. */
        const bool is_bits = isupper((unsigned char)*suffix) && suffix[1] == 'b';
        for (int i = 0; i < COUNT_OF(units) && !is_bits; i++) {
            if (strcmp(option->argument, units[i].argument) == 0 &&
                strcasecmp(suffix, units[i].unit) == 0) {
                return units[i].factor;
            }
        }
        return 0;
    }
    const char *prefix = strchr(prefixes, tolower((unsigned char)*suffix));
    if (prefix == NULL) {
        return 0;
    }
    const long double power = (long double)(prefix - prefixes + 1);
    if (suffix[1] == '\0' || (counts_bytes(option) && strcasecmp(suffix + 1, "ib") == 0)) {
        return powl(1024, power);
    }
    return counts_bytes(option) && strcasecmp(suffix + 1, "b") == 0 ? powl(1000, power) : 0;
}

static const char *accepted(const struct option *option) {
    switch (option->kind) {
    case LIST_OF_SIZES:
        return "a size such as 512M, 1.5GiB, 2GB, 1e9 or 10%";
    case LIST_OF_BYTES:
        return "bytes such as 64 or 4K";
    case A_REAL:
        if (strcmp(option->argument, "DURATION") == 0) {
            return "a time above 0, such as 90s, 30m or 2h";
        }
        return strcmp(option->argument, "RATE") == 0 ? "a rate above 0 in GB/s, such as 200 or 12.5"
               : option->may_be_zero                 ? "a percentage such as 5"
                                                     : "a percentage above 0, such as 80";
    default:
        return option->may_be_zero ? "a whole number, 0 or more" : "a whole number above 0";
    }
}

bool parse_amount(const struct option *option, const char *text, double *amount, enum unit *unit,
                  struct error *error) {
    /* strtold alone would also take signs, hexadecimal, inf and nan. */
    char *suffix = NULL;
    long double number = strtold(text, &suffix);
    const bool plain = suffix != text && strchr("0123456789.", text[0]) != NULL &&
                       (size_t)(suffix - text) <= strspn(text, "0123456789.eE+-");
    suffix += strspn(suffix, " ");
    const bool percent = option->kind == LIST_OF_SIZES && strcmp(suffix, "%") == 0;
    const long double scale = percent ? 1 : multiplier(option, suffix);
    *unit = percent ? UNIT_PERCENT : option->kind == LIST_OF_ELEMENTS ? UNIT_ELEMENTS : UNIT_BYTES;
    number *= scale;
    bool whole = true;
    if (!percent && option->kind != A_REAL) {
        /* 0.1GB is a whole number of bytes that binary fractions just miss. */
        whole = fabsl(number - roundl(number)) < 1e-3;
        number = whole ? roundl(number) : floorl(number);
    }
    if (!plain || scale == 0 || (!whole && option->kind != LIST_OF_SIZES) ||
        (number <= 0 && !option->may_be_zero)) {
        return INVALID(error, "--%s '%.60s': expected %s", option->name, text, accepted(option));
    }
    /* Managed arrays may be larger than the GPU's memory. */
    const double most = percent ? 1000 : option->most;
    if (number > most) {
        char limit[sizeof(struct phrase)];
        SET_TEXT(limit, "%.0f%s", most, percent ? "%" : "");
        return INVALID(error, "--%s '%.60s' is over the limit of %s; give that or less",
                       option->name, text,
                       counts_bytes(option) && !percent ? byte_text((uint64_t)most).text : limit);
    }
    *amount = (double)number;
    return true;
}
