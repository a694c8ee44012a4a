/* Places as they are typed: gpu0, each-numa, cpu+gpu1. */
#include "cli/options.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_INDEX_DIGITS = 4 };

const char *const term_names[] = {"cpu",       "numa",      "gpu",       "local",    "own",
                                  "each-numa", "each-gpu",  "each-peer", "all-numa", "all-gpus",
                                  "all-peers", "next-rank", "each-rank", NULL};

static bool parse_term(const char *text, size_t length, struct term *term) {
    for (term->kind = 0; term->kind < TERM_COUNT; term->kind++) {
        const size_t name_length = strlen(term_names[term->kind]);
        if (length < name_length || strncasecmp(text, term_names[term->kind], name_length) != 0) {
            continue;
        }
        const size_t digits = strspn(text + name_length, "0123456789");
        const bool numbered = term->kind == TERM_NUMA || term->kind == TERM_GPU;
        term->index = numbered ? (int)strtol(text + name_length, NULL, 10) : 0;
        return name_length + digits == length && numbered == (digits > 0) &&
               digits <= MOST_INDEX_DIGITS;
    }
    return false;
}

bool parse_places(const struct option *option, const char *text, struct place_pattern *pattern,
                  struct error *error) {
    const bool runners = option->kind == LIST_OF_RUNNERS;
    const int most = runners ? COUNT_OF(pattern->term) : MAX_SEGMENTS;
    pattern->count = 0;
    for (const char *rest = text;; rest++) {
        const size_t length = strcspn(rest, "+");
        struct term term;
        if (!parse_term(rest, length, &term) ||
            (runners && (RELATIVE_TERMS >> term.kind & 1) != 0)) {
            return INVALID(
                error,
                "--%s '%.60s': expected cpu, numaN, gpuN, each-numa, each-gpu, all-numa, all-gpus%s"
                ", or several joined by +",
                option->name, text,
                runners ? "" : ", local, own, each-peer, all-peers, next-rank, each-rank");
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
        pattern->term[pattern->count++] = term;
        rest += length;
        if (*rest == '\0') {
            return true;
        }
    }
}
