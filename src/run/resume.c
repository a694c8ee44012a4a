/* --resume: which cases a file has already, and how they came out. */
#include "base/array.h"
#include "run/run.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <sys/stat.h>

static const size_t most_file_bytes = GIB;

enum { ANY = 0 };

struct identity {
    uint64_t key;
    uint64_t beside, variant; /* what an older file lacks, and a row of one may match ANY */
    double threads;
    bool variant_is_asked; /* and not the one that ran */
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

static uint64_t hash_or_any(const char *text) {
    return strcmp(text, MATCHES_ANY) == 0 ? ANY : hash_text(FIRST_HASH, text);
}

static uint64_t variant_of(const struct row *row) {
    const char *asked = row->asked[AXIS_VARIANT];
    const char *name = strcmp(asked, MATCHES_ANY) == 0 ? row->variant : asked;
    return *name == '\0' || strcmp(name, "auto") == 0 ? ANY : hash_text(FIRST_HASH, name);
}

static struct identity identify(const struct row *row) {
    return (struct identity){hash_text(FIRST_HASH, key_text(row).text) + (uint64_t)row->rank,
                             hash_or_any(row->beside), variant_of(row),
                             row->threads > 0 ? row->threads : ANY,
                             strcmp(row->asked[AXIS_VARIANT], MATCHES_ANY) != 0};
}

/* A requeued job may land on a node with other cores, so a default thread count matches any. */
static struct identity identify_wanted(const struct row *row) {
    struct identity identity = identify(row);
    const bool is_typed = isdigit((unsigned char)row->asked[AXIS_THREADS][0]) ||
                          (row->context.varying >> AXIS_THREADS & 1) != 0;
    identity.threads = is_typed ? identity.threads : ANY;
    return identity;
}

/* A row of an older file matches the variant that it ran, and also a case that asks for none. */
static bool matches(const struct identity *saved, const struct identity *wanted) {
    return (wanted->threads == ANY || saved->threads == wanted->threads) &&
           (saved->beside == ANY || saved->beside == wanted->beside) &&
           (saved->variant == wanted->variant ||
            (!saved->variant_is_asked && (saved->variant == ANY || wanted->variant == ANY)));
}

/* The same case on another number of ranks is another measurement. */
static uint64_t among_ranks(uint64_t key, double last_rank) {
    return key + ((uint64_t)last_rank << 32);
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
    bool has_no_total; /* a case under --load has none, so only its ranks tell */
};

static void end_case(struct reading *reading, bool at_total) {
    const bool of_many_ranks = at_total || (reading->has_no_total && reading->highest_rank > 0);
    struct earlier_rows *done = &reading->earlier->done;
    if (of_many_ranks != (reading->facts->ranks > 1)) {
        done->count = reading->first_of_case;
    }
    for (; reading->first_of_case < done->count; reading->first_of_case++) {
        struct identity *identity = &done->at[reading->first_of_case].identity;
        identity->key = among_ranks(identity->key, reading->highest_rank);
    }
    reading->highest_rank = 0;
}

static bool add_row(struct earlier_rows *rows, const struct row *row) {
    if (!MAKE_ROOM(rows->at, rows->count)) {
        return false;
    }
    rows->at[rows->count] =
        (struct earlier_row){identify(row),
                             {row->status, row->findings, row->gbps, row->link_gbps, row->peak_gbps,
                              row->spread_percent, row->latency_ns},
                             .order = rows->count};
    rows->count++;
    return true;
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
    if (!is_ours || !(row->rank >= 0 && row->rank < INT_MAX)) {
        return true;
    }
    if (is_window(row)) {
        return row->status == ROW_OK || add_row(&earlier->bad_windows, row);
    }
    /* An older file has no column for findings, but only the row of a missing part lacks a kernel.
     */
    if (!is_measured(row) && (has_finding(row, findings_of_status(STATUS_UNAVAILABLE)) ||
                              *row->asked[AXIS_KERNEL] == '\0')) {
        return add_row(&earlier->gaps, row);
    }
    reading->highest_rank = row->rank;
    reading->has_no_total = is_under_load(row);
    return has_finding(row, FOUND(CUT_SHORT)) || add_row(&earlier->done, row);
}

static int by_key_and_order(const void *left, const void *right) {
    const struct earlier_row *one = left;
    const struct earlier_row *other = right;
    return one->identity.key != other->identity.key
               ? (one->identity.key > other->identity.key ? 1 : -1)
               : one->order - other->order;
}

static void sort_rows(const struct earlier_rows *rows) {
    if (rows->count > 0) {
        qsort(rows->at, rows->count, sizeof *rows->at, by_key_and_order);
    }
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
    sort_rows(&earlier->done);
    sort_rows(&earlier->bad_windows);
    sort_rows(&earlier->gaps);
    return true;
}

static const struct earlier_row *take(const struct earlier_rows *rows, struct identity wanted) {
    int low = 0;
    for (int high = rows->count; low < high;) {
        const int middle = low + (high - low) / 2;
        if (rows->at[middle].identity.key < wanted.key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    for (; low < rows->count && rows->at[low].identity.key == wanted.key; low++) {
        struct earlier_row *row = &rows->at[low];
        if (!row->taken && matches(&row->identity, &wanted)) {
            row->taken = true;
            return row;
        }
    }
    return NULL;
}

bool recall_gap(struct earlier_run *earlier, const struct row *row) {
    return take(&earlier->gaps, identify(row)) != NULL;
}

/* Only rank 0 is sure to see the file, so it answers for all. Each rank has `width` places. */
struct inquiry {
    struct earlier_run *earlier;
    struct answer {
        struct outcome done, worst_window;
    } * answers;
    int width, answered;
    double last_rank;
    bool any_lacking;
};

static struct outcome worst_window(struct earlier_run *earlier, struct identity wanted) {
    struct outcome worst = {.status = ROW_OK};
    for (const struct earlier_row *window = NULL;
         (window = take(&earlier->bad_windows, wanted)) != NULL;) {
        worst.status = MAX(worst.status, window->outcome.status);
        worst.findings |= window->outcome.findings & findings_of_status(STATUS_SLOW);
    }
    return worst;
}

static void answer(const void *data, size_t bytes, void *context) {
    struct inquiry *inquiry = context;
    const struct identity *wanted = data;
    for (size_t i = 0; i < bytes / sizeof *wanted; i++) {
        struct answer *given = &inquiry->answers[(size_t)inquiry->answered * inquiry->width + i];
        struct identity whole = wanted[i];
        whole.key = among_ranks(whole.key, inquiry->last_rank);
        const struct earlier_row *found = take(&inquiry->earlier->done, whole);
        inquiry->any_lacking |= found == NULL;
        given->done = found != NULL ? found->outcome : given->done;
        given->worst_window = worst_window(inquiry->earlier, wanted[i]);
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
    note_faults(row, row->findings);
}

bool recall_case(struct earlier_run *earlier, const struct ranks *ranks, const struct rows *rows) {
    struct identity wanted[MAX_JOBS + 1];
    int count = 0;
    FOR_EACH_ROW(row, rows) {
        wanted[count++] = identify_wanted(row);
    }
    struct {
        double width, last_rank;
    } all = {MAX(count, 1), count > 0 ? ranks->rank : 0};
    AGREE(ranks, all);
    struct inquiry inquiry = {earlier, .width = (int)all.width, .last_rank = all.last_rank};
    if (ranks->rank == 0) {
        inquiry.answers = calloc((size_t)ranks->count * inquiry.width, sizeof *inquiry.answers);
    }
    if (most_on_any_rank(ranks, inquiry.answers != NULL) == 0) {
        free(inquiry.answers);
        return false; /* out of memory, and to run the case again loses nothing */
    }
    ranks->gather(wanted, count * sizeof *wanted, answer, &inquiry);
    const bool done = most_on_any_rank(ranks, inquiry.any_lacking) == 0;
    struct answer mine[MAX_JOBS + 1];
    const struct answer *next = mine;
    ranks->scatter(inquiry.answers, inquiry.width * sizeof *mine, mine);
    FOR_EACH_ROW(row, rows) {
        restore(row, done ? &next->done : &next->worst_window);
        next++;
    }
    free(inquiry.answers);
    return done;
}

void free_earlier_run(struct earlier_run *earlier) {
    free(earlier->done.at);
    free(earlier->bad_windows.at);
    free(earlier->gaps.at);
}
