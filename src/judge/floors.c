#include "base/array.h"
#include "judge/judge.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const size_t most_file_bytes = 64 * MIB;

static char *pack_keys(const struct row *row) {
    struct cell packed = {""};
    FOR_EACH_COLUMN(column) {
        struct cell room;
        if ((column->uses & KEY) != 0) {
            APPEND(packed.text, "%s\n", cell_text(row, column, &room));
        }
    }
    return strdup(packed.text);
}

void expected_row(const struct expectation *expected, struct row *row) {
    struct cell packed;
    SET_TEXT(packed.text, "%s", expected->cells);
    char *rest = packed.text;
    row_clear(row);
    FOR_EACH_COLUMN(column) {
        if ((column->uses & KEY) != 0 && rest != NULL) {
            const char *text = strsep(&rest, "\n");
            (void)set_cell(row, column, strcmp(text, MATCHES_ANY) != 0 ? text : "");
        }
    }
}

/* An older file does not say which variant was asked for: it was none, or the one that ran. */
static bool matches(const struct expectation *expected, const struct row *row) {
    const char *asked = row->asked[AXIS_VARIANT];
    const bool same_variant = strcmp(expected->asked_variant, MATCHES_ANY) != 0
                                  ? strcmp(expected->asked_variant, asked) == 0
                                  : is_total(row) || *asked == '\0' || strcmp(asked, "auto") == 0 ||
                                        strcmp(expected->variant, asked) == 0;
    return same_variant && (strcmp(expected->beside, MATCHES_ANY) == 0 ||
                            strcmp(expected->beside, row->beside) == 0);
}

static bool expect_row(const struct row *row, void *context) {
    struct floors *floors = context;
    floors->has_file |= is_measured(row);
    /* The total of all ranks depends on how many there were. */
    if (!is_measured(row) || has_finding(row, FOUND(CUT_SHORT)) || is_window(row) ||
        is_load_row(row) || strcmp(row->on, "all-ranks") == 0) {
        return true;
    }
    if (!MAKE_ROOM(floors->expected, floors->expected_count)) {
        return false;
    }
    struct expectation *added = &floors->expected[floors->expected_count++];
    *added = (struct expectation){.key = strdup(key_text(row).text),
                                  .cells = pack_keys(row),
                                  .part = strdup(part_text(row).text),
                                  .threads = row->threads,
                                  .peak_gbps = row->peak_gbps,
                                  .beside = strdup(row->beside),
                                  .asked_variant = strdup(row->asked[AXIS_VARIANT]),
                                  .variant = strdup(row->variant),
                                  .gbps = judged_gbps(row)};
    added->is_disturbed = has_finding(row, FOUND(STARVED) | FOUND(MISPLACED));
    added->met = added->is_spoilt = has_finding(row, FINDINGS_THAT(spoils));
    return added->key != NULL && added->cells != NULL && added->part != NULL &&
           added->beside != NULL && added->asked_variant != NULL && added->variant != NULL;
}

static int by_key(const void *left, const void *right) {
    return strcmp(((const struct expectation *)left)->key,
                  ((const struct expectation *)right)->key);
}

bool floors_load(struct floors *floors, const struct floor_options *options, struct error *error) {
    *floors = (struct floors){.options = *options};
    if (options->expect == NULL) {
        return true;
    }
    if (!read_saved_rows(options->expect, most_file_bytes, expect_row, floors, error) ||
        !(floors->has_file ||
          INVALID(error, "it has no measured row; record one with --output on a good machine"))) {
        return FAIL_WITH(error, error->cause, "--expect %.150s: %s", options->expect, error->text);
    }
    if (floors->expected_count > 0) {
        qsort(floors->expected, floors->expected_count, sizeof *floors->expected, by_key);
    }
    return true;
}

void floors_free(struct floors *floors) {
    for (struct expectation *at = floors->expected; floors->expected_count-- > 0; at++) {
        free(at->key);
        free(at->cells);
        free(at->part);
        free(at->beside);
        free(at->asked_variant);
        free(at->variant);
    }
    free(floors->expected);
}

bool has_floors(const struct floors *floors) {
    return floors->options.min_gbps > 0 || floors->options.min_peak > 0 || floors->has_file;
}

static bool is_gpu_or_unused(const char *place) {
    return *place == '\0' || strncmp(place, "gpu", strlen("gpu")) == 0 ||
           strncmp(place, "rank", strlen("rank")) == 0;
}

static bool is_between_gpus(const struct row *row) {
    return row->context.has_peer && !is_total(row) && strchr(route_text(row).text, '+') == NULL &&
           is_gpu_or_unused(row->from) && is_gpu_or_unused(row->to);
}

/* Where all of a machine's GPUs have lost as many links, only the reference shows it. */
static void compare_links(struct row *row, double expected_peak_gbps) {
    if (is_between_gpus(row) && row->peak_gbps < 0.99 * expected_peak_gbps &&
        !has_finding(row, FOUND(NVLINKS_DOWN))) {
        NOTE(row, FOUND(NVLINKS_DOWN),
             "its NVLinks allow %.4g GB/s, and those of the reference %.4g", row->peak_gbps,
             expected_peak_gbps);
    }
}

/* The median of the file's matching rows, as from several good nodes; NaN if it has none. */
static double expected_gbps(struct floors *floors, struct row *row) {
    struct cell key = key_text(row);
    const struct expectation wanted = {.key = key.text};
    struct expectation *const end = floors->expected + floors->expected_count;
    struct expectation *at =
        floors->expected_count == 0
            ? NULL
            : bsearch(&wanted, floors->expected, floors->expected_count, sizeof *at, by_key);
    while (at != NULL && at > floors->expected && by_key(at - 1, &wanted) == 0) {
        at--;
    }
    const char *lack = "the file has no such row";
    struct series rates = {0};
    double least_peak = NAN;
    for (; at != NULL && at < end && by_key(at, &wanted) == 0; at++) {
        if (!matches(at, row)) {
            continue;
        }
        if (at->is_spoilt) {
            lack = "the file's row was not a sound measurement";
        } else if (at->threads > 0 && at->threads != row->threads) {
            lack = "the file's row ran with another number of threads";
            at->other_threads = row->threads;
        } else if (has_finding(row, FOUND(SHRUNK))) {
            lack = "these arrays shrank into the cache, and the file's did not";
        } else {
            at->met = series_add(&rates, at->gbps);
            least_peak = fmin(least_peak, at->peak_gbps);
        }
    }
    compare_links(row, least_peak);
    const double median = summarise(rates.values, rates.count).median;
    series_free(&rates);
    if (isnan(median)) {
        NOTE(row, FOUND(UNCHECKED), "unchecked by --expect: %s", lack);
    }
    return median;
}

static double floor_of(struct floors *floors, struct row *row) {
    const struct floor_options *options = &floors->options;
    double floor = 0;
    if (!is_total(row) && !row->context.in_ns) {
        floor = options->min_gbps;
        floors->rate_checked = true;
    }
    const bool by_peak = options->min_peak > 0 && !is_total(row) && !row->context.in_ns;
    if (by_peak && isnan(row->peak_percent)) {
        NOTE(row, FOUND(UNCHECKED), "unchecked by --min-peak: its peak is not known");
    } else if (by_peak) {
        floor = fmax(floor, row->peak_gbps * options->min_peak / 100);
        floors->peak_checked = true;
    }
    return !floors->has_file
               ? floor
               : fmax(floor, expected_gbps(floors, row) * (1 - options->tolerance / 100));
}

void floors_apply(struct floors *floors, struct row *row) {
    const double floor = floor_of(floors, row);
    if (floor > 0) {
        row->floor_gbps = floor;
    }
    if (judged_gbps(row) < floor && row->context.in_ns && !isnan(row->latency_ns)) {
        NOTE(row, FOUND(UNDER_FLOOR), "%.4g ns is over the %.4g ns that the floor allows",
             row->latency_ns, row->latency_ns * judged_gbps(row) / floor);
    } else if (judged_gbps(row) < floor) {
        NOTE(row, FOUND(UNDER_FLOOR), "%.1f%% under the floor of %.4g GB/s",
             100 * (1 - judged_gbps(row) / floor), floor);
    }
}
