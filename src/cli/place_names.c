/* Places as they are typed: gpu0, each-numa, cpu+gpu1, numa0:3+numa1:1. */
#include "cli/options.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_INDEX_DIGITS = 4 };

const char *const term_names[] = {
    "cpu",       "numa",      "core",      "gpu",           "local",    "own",
    "each-numa", "each-core", "each-gpu",  "each-peer",     "all-numa", "all-gpus",
    "all-peers", "next-rank", "each-rank", "each-distance", NULL};

static bool parse_term(const char *text, size_t length, struct term *term) {
    for (term->kind = 0; term->kind < TERM_COUNT; term->kind++) {
        const size_t name_length = strlen(term_names[term->kind]);
        if (length < name_length || strncasecmp(text, term_names[term->kind], name_length) != 0) {
            continue;
        }
        const size_t digits = strspn(text + name_length, "0123456789");
        const bool numbered = term->kind > TERM_CPU && term->kind <= TERM_GPU;
        term->index = numbered ? (int)strtol(text + name_length, NULL, 10) : 0;
        return name_length + digits == length && numbered == (digits > 0) &&
               digits <= MOST_INDEX_DIGITS;
    }
    return false;
}

/* `text` follows the colon. */
static bool parse_weight(const char *text, size_t length, int *weight) {
    *weight = (int)MIN(strtoul(text, NULL, 10), MAX_WEIGHT + 1);
    return length > 0 && strspn(text, "0123456789") == length && *weight <= MAX_WEIGHT;
}

/* A place of weight 0 holds nothing, so a list of splits can sweep from none to all. */
static bool drop_weightless(struct place_pattern *pattern) {
    const int all = pattern->count;
    pattern->count = 0;
    for (int i = 0; i < all; i++) {
        pattern->term[pattern->count] = pattern->term[i];
        pattern->count += pattern->term[i].weight > 0;
    }
    return pattern->count > 0;
}

bool parse_places(const struct option *option, const char *text, struct place_pattern *pattern,
                  struct error *error) {
    const bool runners = option->kind == LIST_OF_RUNNERS;
    const int most = runners ? COUNT_OF(pattern->term) : MAX_SEGMENTS;
    pattern->count = 0;
    for (const char *rest = text;; rest++) {
        const size_t length = strcspn(rest, "+:");
        struct term term = {.weight = 1};
        if (!parse_term(rest, length, &term) ||
            (runners && (RELATIVE_TERMS >> term.kind & 1) != 0)) {
            return INVALID(error,
                           "--%s '%.60s': expected cpu, numaN, coreN, gpuN, each-numa, each-core, "
                           "each-gpu, all-numa, all-gpus%s"
                           ", or several joined by +",
                           option->name, text,
                           runners ? ""
                                   : ", local, own, each-peer, all-peers, next-rank, each-rank, "
                                     "each-distance");
        }
        for (const struct term *earlier = pattern->term; earlier < pattern->term + pattern->count;
             earlier++) {
            if (earlier->kind == term.kind && earlier->index == term.index) {
                return INVALID(error, "--%s '%.60s' joins %.*s with itself; name it once",
                               option->name, text, (int)length, rest);
            }
            if ((EACH_TERMS >> earlier->kind & EACH_TERMS >> term.kind & 1) != 0) {
                return INVALID(
                    error, "--%s '%.60s': only one of the places joined by + may start with each-",
                    option->name, text);
            }
        }
        if (pattern->count == most) {
            return INVALID(error, "--%s '%.60s' has too many places; join at most %d with +",
                           option->name, text, most);
        }
        const char *colon = rest + length;
        rest += strcspn(rest, "+");
        if (*colon == ':' && (runners || strchr(text, '+') == NULL)) {
            return INVALID(error,
                           "--%s '%.60s': weights are for the places that an array is split over, "
                           "as in --memory numa0:3+numa1:1",
                           option->name, text);
        }
        if (*colon == ':' && !parse_weight(colon + 1, rest - colon - 1, &term.weight)) {
            return INVALID(error,
                           "--%s '%.60s': a weight is a whole number from 0 to %d, as in "
                           "numa0:3+numa1:1",
                           option->name, text, MAX_WEIGHT);
        }
        pattern->term[pattern->count++] = term;
        if (*rest == '\0') {
            return drop_weightless(pattern) ||
                   INVALID(error, "--%s '%.60s': at least one weight must be above 0", option->name,
                           text);
        }
    }
}
