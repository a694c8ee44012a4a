#include "run/resume.h"

#include "base/array.h"
#include "results/saved.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <sys/stat.h>

static const size_t most_file_bytes = GIB;
/* Sampling until steady never stops sooner. */
static const double fewest_default_samples = 3;

/* A case on one rank. */
struct identity {
    struct case_id id;
    uint64_t hardware; /* the machine, and the GPU if it ran on one */
};

struct earlier_row {
    struct identity identity;
    struct packed_row *row;
    int order;
    bool taken; /* a list may name a case twice, and then it is done twice */
};

static struct identity identify(const struct row *row) {
    struct identity identity = {case_of(row),
                                hash_text(hash_text(FIRST_HASH, machine_name(row)), row->uuid)};
    identity.id.key +=
        is_part(row) ? hash_text(identity.hardware, row->pci_address) : (uint64_t)row->rank;
    return identity;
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
    int order, first_of_case;
    double case_number, highest_rank;
    bool has_no_total; /* a case under --load has none, so only its ranks tell */
};

static void end_case(struct reading *reading, bool at_total) {
    const bool of_many_ranks = at_total || (reading->has_no_total && reading->highest_rank > 0);
    struct earlier_rows *done = &reading->earlier->done;
    while (of_many_ranks != (reading->facts->ranks > 1) && done->count > reading->first_of_case) {
        free(done->at[--done->count].row);
    }
    for (; reading->first_of_case < done->count; reading->first_of_case++) {
        struct case_id *id = &done->at[reading->first_of_case].identity.id;
        id->key = among_ranks(id->key, reading->highest_rank);
    }
    reading->highest_rank = 0;
}

static bool add_row(struct reading *reading, struct earlier_rows *rows, const struct row *row) {
    if (!MAKE_ROOM(rows->at, rows->count)) {
        return false;
    }
    rows->at[rows->count] =
        (struct earlier_row){identify(row), pack_row(row), ++reading->order, false};
    return rows->at[rows->count++].row != NULL;
}

static bool take_row(const struct row *row, void *context) {
    struct reading *reading = context;
    struct earlier_run *earlier = reading->earlier;
    const bool is_ours = is_same_label(row->label, reading->facts->label);
    if (is_ours && is_total_of_ranks(row)) {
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
    if (is_window(row) || is_part(row)) {
        return add_row(reading, is_part(row) ? &earlier->parts : &earlier->windows, row);
    }
    reading->highest_rank = row->rank;
    reading->has_no_total = is_under_load(row);
    return has_finding(row, FOUND(CUT_SHORT)) || add_row(reading, &earlier->done, row);
}

static int by_key_and_order(const void *left, const void *right) {
    const int by_key = by_leading_key(left, right);
    return by_key != 0 ? by_key
                       : ((const struct earlier_row *)left)->order -
                             ((const struct earlier_row *)right)->order;
}

bool read_earlier_run(struct earlier_run *earlier, const char *path, const struct run_facts *facts,
                      struct error *error) {
    struct stat file;
    if (stat(path, &file) != 0 || file.st_size == 0) {
        return true;
    }
    /* Other runs may be adding to it meanwhile. */
    const size_t bytes = MIN((size_t)file.st_size + MIB, most_file_bytes);
    struct reading reading = {earlier, facts, .case_number = NAN};
    if (!read_saved_rows(path, bytes, take_row, &reading, error)) {
        return FAIL_WITH(error, error->cause, "cannot resume %.150s: %s", path, error->text);
    }
    end_case(&reading, false);
    SORT(earlier->done.at, earlier->done.count, by_key_and_order);
    SORT(earlier->windows.at, earlier->windows.count, by_key_and_order);
    SORT(earlier->parts.at, earlier->parts.count, by_key_and_order);
    return true;
}

/* The next after `*at`, which starts negative. A requeued job may land on another node, whose rows
 * then count, but no verdict may rest on them. */
static bool next_match(const struct earlier_run *earlier, const struct earlier_rows *rows,
                       const struct identity *wanted, int *at, struct row *row) {
    *at = *at < 0 ? FIRST_WITH_KEY(rows->at, rows->count, wanted->id.key) : *at + 1;
    for (; *at < rows->count && rows->at[*at].identity.id.key == wanted->id.key; ++*at) {
        const struct earlier_row *saved = &rows->at[*at];
        if (!saved->taken && same_case(&saved->identity.id, &wanted->id) &&
            (!earlier->has_verdict || saved->identity.hardware == wanted->hardware)) {
            unpack_row(saved->row, row);
            return true;
        }
    }
    return false;
}

bool has_part_row(const struct earlier_run *earlier, const struct row *row) {
    const struct identity wanted = identify(row);
    struct row saved;
    bool same = false;
    for (int at = -1; next_match(earlier, &earlier->parts, &wanted, &at, &saved);) {
        same = earlier->parts.at[at].order > earlier->last_recalled &&
               saved.status == row->status && saved.findings == row->findings;
    }
    return same;
}

struct question {
    struct identity identity;
    bool can_run, has_shrunk;
};

struct answer {
    struct row done, worst_window;
    bool has_window;
};

/* Rank 0 answers for all. Each rank has `width` places. */
struct inquiry {
    struct earlier_run *earlier;
    const struct sampling *sampling;
    struct answer *answers;
    int width, answered;
    double last_rank;
    bool any_lacking;
};

static void find_worst_window(const struct earlier_run *earlier, const struct identity *wanted,
                              struct answer *answer) {
    struct row window;
    for (int at = -1; next_match(earlier, &earlier->windows, wanted, &at, &window);) {
        const struct row *worst = &answer->worst_window;
        if (!answer->has_window || window.status > worst->status ||
            (window.status == worst->status && judged_gbps(&window) < judged_gbps(worst))) {
            answer->worst_window = window;
            answer->has_window = true;
        }
    }
}

/* A failure stands. But what was skipped or shrunk for want of memory is tried again once there is
 * some, and so is what other work kept from giving a verdict. A figure counts only if it was
 * sampled for as long as is asked now. */
static bool counts(const struct inquiry *inquiry, const struct question *question,
                   const struct answer *answer) {
    const struct row *saved = &answer->done;
    const struct sampling *sampling = inquiry->sampling;
    const double samples =
        sampling->samples > 0 ? (double)sampling->samples : fewest_default_samples;
    if (!is_measured(saved)) {
        return saved->status == ROW_FAILED || !question->can_run;
    }
    return (!has_finding(saved, FOUND(SHRUNK)) || question->has_shrunk) &&
           (!inquiry->earlier->has_verdict || interference(saved) == 0 || sampling->seconds > 0) &&
           (sampling->window_seconds == 0 || answer->has_window || is_total(saved)) &&
           (sampling->seconds > 0 ? saved->time_s >= sampling->seconds * (1 - 1e-8)
                                  : saved->samples >= samples);
}

static void answer_rank(const void *data, size_t bytes, void *context) {
    struct inquiry *inquiry = context;
    struct earlier_run *earlier = inquiry->earlier;
    const struct question *questions = data;
    for (size_t i = 0; i < bytes / sizeof *questions; i++) {
        struct answer *answer = &inquiry->answers[(size_t)inquiry->answered * inquiry->width + i];
        struct identity wanted = questions[i].identity;
        find_worst_window(earlier, &wanted, answer);
        wanted.id.key = among_ranks(wanted.id.key, inquiry->last_rank);
        bool found = false;
        int at = -1;
        while (!found && next_match(earlier, &earlier->done, &wanted, &at, &answer->done)) {
            found = counts(inquiry, &questions[i], answer);
        }
        if (found) {
            earlier->done.at[at].taken = true;
            earlier->last_recalled = MAX(earlier->last_recalled, earlier->done.at[at].order);
        }
        inquiry->any_lacking |= !found;
    }
    inquiry->answered++;
}

static struct question ask_about(const struct row *row, const struct bench_case *bench) {
    struct question question = {identify(row), can_run(bench), false};
    for (int j = 0; j < bench->job_count; j++) {
        question.has_shrunk |= has_shrunk(&bench->jobs[j]);
    }
    /* Another node may have other cores, so a default thread count matches any. */
    if (row->asked[AXIS_THREADS] <= 0 && (row->context.varying >> AXIS_THREADS & 1) == 0) {
        question.identity.id.threads = 0;
    }
    return question;
}

/* The saved row, with what a file does not hold from the row that describes its job. */
static struct row restored(const struct row *saved, const struct row *described) {
    struct row row = *saved;
    row.context = described->context;
    row.context.cause = saved->status == ROW_FAILED ? CAUSE_FAULT
                        : is_measured(saved)        ? CAUSE_NONE
                                                    : row.context.cause;
    row.context.cause_is_shared &= saved->status == ROW_SKIPPED;
    row.context.is_from_elsewhere = identify(saved).hardware != identify(described).hardware;
    row.case_ = described->case_;
    row.from = described->from;
    row.to = described->to;
    row.findings &= ~FOUND(UNCHECKED);
    memcpy(row.asked, described->asked, sizeof row.asked);
    row.asked_variant = described->asked_variant;
    return row;
}

bool recall_case(struct earlier_run *earlier, const struct ranks *ranks,
                 const struct bench_case *bench, const struct rows *rows, struct rows *windows) {
    struct question questions[MAX_JOBS + 1];
    int count = 0;
    FOR_EACH_ROW(row, rows) {
        questions[count++] = ask_about(row, bench);
    }
    struct {
        double width, last_rank;
    } all = {MAX(count, 1), count > 0 ? ranks->rank : 0};
    AGREE(ranks, all);
    struct inquiry inquiry = {earlier, &bench->sampling, .width = (int)all.width,
                              .last_rank = all.last_rank};
    struct answer *mine = calloc(inquiry.width, sizeof *mine);
    inquiry.answers =
        calloc((size_t)(ranks->rank == 0 ? ranks->count : 1) * inquiry.width, sizeof *mine);
    /* Without memory for this, to run the case again loses nothing. */
    const bool has_room =
        most_on_any_rank(ranks, mine == NULL || inquiry.answers == NULL) == 0 && mine != NULL;
    if (has_room) {
        ranks->gather(questions, count * sizeof *questions, answer_rank, &inquiry);
        ranks->scatter(inquiry.answers, inquiry.width * sizeof *mine, mine);
    }
    const bool done = has_room && most_on_any_rank(ranks, inquiry.any_lacking) == 0;
    const struct answer *next = mine;
    for (struct row *row = rows_next(rows, NULL); row != NULL && has_room;
         row = rows_next(rows, row), next++) {
        if (next->has_window) {
            const struct row window = restored(&next->worst_window, row);
            (void)rows_add(windows, &window, NULL);
        }
        *row = done ? restored(&next->done, row) : *row;
    }
    free(mine);
    free(inquiry.answers);
    return done;
}

void free_earlier_run(struct earlier_run *earlier) {
    struct earlier_rows *const lists[] = {&earlier->done, &earlier->windows, &earlier->parts};
    for (int i = 0; i < COUNT_OF(lists); i++) {
        while (lists[i]->count > 0) {
            free(lists[i]->at[--lists[i]->count].row);
        }
        free(lists[i]->at);
    }
}
