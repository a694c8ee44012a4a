/* --resume: which cases a file has already, and how they came out. */
#include "base/array.h"
#include "run/run.h"

#include <ctype.h>
#include <math.h>
#include <sys/stat.h>

static const size_t most_file_bytes = GIB;

enum { ANY = 0 };

struct identity {
    uint64_t key;
    uint64_t options; /* of the keys that an older file lacks; ANY there */
};

struct outcome {
    int status;
    finding_set findings;
    double gbps, link_gbps, peak_gbps, spread_percent, latency_ns;
};

struct earlier_row {
    struct identity identity;
    struct outcome outcome;
    int order;
    bool taken; /* a list may name a case twice, and then it is done twice */
};

static struct identity identify(const struct row *row) {
    const char *variant = row->asked[AXIS_VARIANT];
    const bool older = strcmp(variant, MATCHES_ANY) == 0 || strcmp(row->beside, MATCHES_ANY) == 0;
    return (struct identity){hash_text(FIRST_HASH, key_text(row).text) + (uint64_t)row->rank,
                             older ? ANY : hash_text(hash_text(FIRST_HASH, variant), row->beside)};
}

/* Reading a file drops the spaces round a cell. */
static bool is_same_label(const char *saved, const char *given) {
    given += strspn(given, " ");
    size_t length = strlen(given);
    while (length > 0 && isspace((unsigned char)given[length - 1])) {
        length--;
    }
    return strlen(saved) == length && strncmp(saved, given, length) == 0;
}

/* A case's closing rows stand together in the file, and show how many ranks ran it. */
struct reading {
    struct earlier_run *earlier;
    const struct run_facts *facts;
    int first_of_case;
    double case_number, highest_rank;
};

static void end_case(struct reading *reading, bool of_many_ranks) {
    const int ranks = reading->facts->ranks;
    if (of_many_ranks != (ranks > 1) || reading->highest_rank >= ranks) {
        reading->earlier->count = reading->first_of_case;
    }
    reading->first_of_case = reading->earlier->count;
    reading->highest_rank = 0;
}

static bool take_row(const struct row *row, void *context) {
    struct reading *reading = context;
    struct earlier_run *earlier = reading->earlier;
    const bool is_ours = is_same_label(row->label, reading->facts->label);
    if (is_ours && strcmp(row->on, "all-ranks") == 0) {
        end_case(reading, true);
        return true;
    }
    if (!is_ours || row->case_ != reading->case_number || row->rank < reading->highest_rank) {
        end_case(reading, false);
    }
    reading->case_number = row->case_;
    const bool is_gap =
        !is_measured(row) && has_finding(row, findings_of_status(STATUS_UNAVAILABLE));
    earlier->has_gaps |= is_ours && is_gap;
    if (!is_ours || is_gap || is_window(row) || has_finding(row, FOUND(CUT_SHORT)) ||
        !(row->rank >= 0)) {
        return true;
    }
    if (!MAKE_ROOM(earlier->rows, earlier->count)) {
        return false;
    }
    reading->highest_rank = row->rank;
    earlier->rows[earlier->count] =
        (struct earlier_row){identify(row),
                             {row->status, row->findings, row->gbps, row->link_gbps, row->peak_gbps,
                              row->spread_percent, row->latency_ns},
                             .order = earlier->count};
    earlier->count++;
    return true;
}

static int by_key_and_order(const void *left, const void *right) {
    const struct earlier_row *one = left;
    const struct earlier_row *other = right;
    return one->identity.key != other->identity.key
               ? (one->identity.key > other->identity.key ? 1 : -1)
               : one->order - other->order;
}

bool read_earlier_run(struct earlier_run *earlier, const struct output_options *output,
                      const struct run_facts *facts, struct error *error) {
    const struct output *csv = output->at;
    while (csv->format != FORMAT_CSV) {
        csv++;
    }
    struct stat file;
    if (stat(csv->path, &file) != 0 || file.st_size == 0) {
        return true;
    }
    /* Other runs may be adding to it meanwhile. */
    const size_t bytes = MIN((size_t)file.st_size + MIB, most_file_bytes);
    struct reading reading = {earlier, facts, .case_number = NAN};
    if (!read_saved_rows(csv->path, bytes, take_row, &reading, error)) {
        return FAIL_WITH(error, error->cause, "cannot resume %.150s: %s", csv->path, error->text);
    }
    end_case(&reading, false);
    if (earlier->count > 0) {
        qsort(earlier->rows, earlier->count, sizeof *earlier->rows, by_key_and_order);
    }
    return true;
}

static struct earlier_row *take(struct earlier_run *earlier, struct identity wanted) {
    int low = 0;
    for (int high = earlier->count; low < high;) {
        const int middle = low + (high - low) / 2;
        if (earlier->rows[middle].identity.key < wanted.key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    for (; low < earlier->count && earlier->rows[low].identity.key == wanted.key; low++) {
        struct earlier_row *row = &earlier->rows[low];
        if (!row->taken &&
            (row->identity.options == ANY || row->identity.options == wanted.options)) {
            row->taken = true;
            return row;
        }
    }
    return NULL;
}

/* Only rank 0 is sure to see the file, so it answers for all. Each rank has `width` places. */
struct inquiry {
    struct earlier_run *earlier;
    struct outcome *outcomes;
    int width, answered;
    bool any_lacking;
};

static void answer(const void *data, size_t bytes, void *context) {
    struct inquiry *inquiry = context;
    const struct identity *wanted = data;
    for (size_t i = 0; i < bytes / sizeof *wanted; i++) {
        const struct earlier_row *found =
            inquiry->outcomes != NULL ? take(inquiry->earlier, wanted[i]) : NULL;
        inquiry->any_lacking |= found == NULL;
        if (found != NULL) {
            inquiry->outcomes[(size_t)inquiry->answered * inquiry->width + i] = found->outcome;
        }
    }
    inquiry->answered++;
}

static void restore(struct row *row, const struct outcome *outcome) {
    row->status = outcome->status;
    row->gbps = outcome->gbps;
    row->link_gbps = outcome->link_gbps;
    row->peak_gbps = outcome->peak_gbps;
    row->peak_percent = 100 * judged_gbps(row) / row->peak_gbps;
    row->spread_percent = outcome->spread_percent;
    row->latency_ns = outcome->latency_ns;
    row->findings = outcome->findings & ~FOUND(UNCHECKED);
    SET_TEXT(row->notes, "in an earlier run");
    for (int i = 0; i < FINDING_COUNT; i++) {
        if ((row->findings >> i & 1) != 0 && findings[i].status != 0) {
            NOTE(row, 0, "%s", findings[i].meaning);
        }
    }
}

bool recall_case(struct earlier_run *earlier, const struct ranks *ranks, const struct rows *rows) {
    struct identity wanted[MAX_JOBS + 1];
    int count = 0;
    FOR_EACH_ROW(row, rows) {
        wanted[count++] = identify(row);
    }
    struct inquiry inquiry = {earlier, .width = (int)most_on_any_rank(ranks, MAX(count, 1))};
    if (ranks->rank == 0) {
        inquiry.outcomes = calloc((size_t)ranks->count * inquiry.width, sizeof *inquiry.outcomes);
    }
    ranks->gather(wanted, count * sizeof *wanted, answer, &inquiry);
    const bool done = most_on_any_rank(ranks, inquiry.any_lacking) == 0;
    if (done) {
        struct outcome mine[MAX_JOBS + 1];
        const struct outcome *next = mine;
        ranks->scatter(inquiry.outcomes, inquiry.width * sizeof *mine, mine);
        FOR_EACH_ROW(row, rows) {
            restore(row, next++);
        }
    }
    free(inquiry.outcomes);
    return done;
}

void free_earlier_run(struct earlier_run *earlier) {
    free(earlier->rows);
}
