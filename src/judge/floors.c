#include "base/array.h"
#include "judge/judge.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const size_t most_file_bytes = 64 * MIB;

/* The keys on which a row of any release matches one value only. */
static struct cell key_of(const struct row *row) {
    struct cell key = {""};
    FOR_EACH_COLUMN(column) {
        struct cell room;
        if ((column->uses & KEY) != 0 &&
            (column->older == NULL || strcmp(column->older, MATCHES_ANY) != 0)) {
            APPEND(key.text, "%s,", cell_text(row, column, &room));
        }
    }
    return key;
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
    /* The total of all ranks depends on how many there were. */
    floors->has_file |= is_measured(row);
    if (!is_measured(row) || has_finding(row, FINDINGS_THAT(spoils)) ||
        strcmp(row->on, "all-ranks") == 0) {
        return true;
    }
    if (!MAKE_ROOM(floors->expected, floors->expected_count)) {
        return false;
    }
    struct expectation *added = &floors->expected[floors->expected_count++];
    *added = (struct expectation){.key = strdup(key_of(row).text),
                                  .description = strdup(row_description(row).text),
                                  .beside = strdup(row->beside),
                                  .asked_variant = strdup(row->asked[AXIS_VARIANT]),
                                  .variant = strdup(row->variant),
                                  .gbps = judged_gbps(row)};
    return added->key != NULL && added->description != NULL && added->beside != NULL &&
           added->asked_variant != NULL && added->variant != NULL;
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
        !(floors->has_file || INVALID(error, "it has no measured row"))) {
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
        free(at->description);
        free(at->beside);
        free(at->asked_variant);
        free(at->variant);
    }
    free(floors->expected);
}

bool has_floors(const struct floors *floors) {
    return floors->options.min_gbps > 0 || floors->options.min_peak > 0 || floors->has_file;
}

/* The median of the file's matching rows, as from several good nodes; NaN if it has none. */
static double expected_gbps(struct floors *floors, struct row *row) {
    struct cell key = key_of(row);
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
    for (; at != NULL && at < end && by_key(at, &wanted) == 0; at++) {
        if (matches(at, row) && has_finding(row, FOUND(SHRUNK))) {
            lack = "the file's row is not in-cache";
        } else if (matches(at, row)) {
            at->met = series_add(&rates, at->gbps);
        }
    }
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
    if (options->min_peak > 0 && !is_total(row) && isnan(row->peak_percent)) {
        NOTE(row, FOUND(UNCHECKED), "unchecked by --min-peak: no known peak");
    } else if (options->min_peak > 0 && !is_total(row)) {
        floor = fmax(floor, row->peak_gbps * options->min_peak / 100);
        floors->peak_checked = true;
    }
    return !floors->has_file
               ? floor
               : fmax(floor, expected_gbps(floors, row) * (1 - options->tolerance / 100));
}

void floors_apply(struct floors *floors, const struct rows *rows) {
    FOR_EACH_ROW(row, rows) {
        const double floor = is_measured(row) ? floor_of(floors, row) : 0;
        if (floor > 0) {
            row->floor_gbps = floor;
        }
        if (judged_gbps(row) < floor) {
            row->status = ROW_SLOW;
            NOTE(row, FOUND(UNDER_FLOOR), "%.1f%% under the floor of %.4g GB/s",
                 100 * (1 - judged_gbps(row) / floor), floor);
        }
    }
}
