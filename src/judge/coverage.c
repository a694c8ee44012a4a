/* What a run should have measured, and did not. */
#include "base/array.h"
#include "judge/judge.h"

enum { MOST_GAP_ROWS = 256 };

/* A value that the user typed must lead to a measured row, if any case uses it. */
struct typed_value {
    const struct value *value; /* NULL until a case uses it */
    bool ran;
    char *skip_reason; /* the first */
};

/* A processor in its own memory, or a link. */
struct part {
    char name[64], on[16], from[16], to[16];
    bool ran;
    char skip_reason[sizeof((struct error *)0)->text]; /* the first */
};

static void note_typed_value(struct judge *judge, enum axis_id axis, const struct value *value,
                             const char *skip_reason) {
    int *count = &judge->typed_count[axis];
    for (; *count < value->typed && MAKE_ROOM(judge->typed[axis], *count); ++*count) {
        judge->typed[axis][*count] = (struct typed_value){0};
    }
    if (*count >= value->typed) {
        struct typed_value *typed = &judge->typed[axis][value->typed - 1];
        typed->value = value;
        typed->ran |= skip_reason == NULL;
        if (!typed->ran && typed->skip_reason == NULL) {
            typed->skip_reason = strdup(skip_reason);
        }
    }
}

static void note_part(struct judge *judge, const struct row *row, const char *skip_reason) {
    const struct phrase name = part_text(row);
    /* An array that is split over several places stands for no one link. */
    if (strchr(name.text, '+') != NULL) {
        return;
    }
    int at = judge->part_count - 1;
    while (at >= 0 && strcmp(judge->parts[at].name, name.text) != 0) {
        at--;
    }
    if (at < 0 && MAKE_ROOM(judge->parts, judge->part_count)) {
        struct part *part = &judge->parts[at = judge->part_count++];
        *part = (struct part){.ran = false};
        SET_TEXT(part->name, "%s", name.text);
        SET_TEXT(part->on, "%s", row->on);
        SET_TEXT(part->from, "%s", row->from);
        SET_TEXT(part->to, "%s", row->to);
        SET_TEXT(part->skip_reason, "%s", skip_reason != NULL ? skip_reason : "");
    }
    if (at >= 0) {
        judge->parts[at].ran |= skip_reason == NULL;
    }
}

/* A list can name what this process never had: a slot for which only other ranks have a GPU, a node
 * without cores as a runner, or a node whose memory it may not use. */
static bool never_had(const struct machine *machine, struct place place, bool as_runner) {
    const struct numa_node *node =
        place.kind == PLACE_NUMA ? find_node(machine, place.index) : NULL;
    return place.index < 0 ||
           (node != NULL &&
            (as_runner ? node->cores == 0 : node->total_bytes == 0 || !node->memory_allowed));
}

static bool stands_for_a_part(const struct job *job) {
    bool lacks = never_had(job->machine, job->on, true);
    for (int side = 0; side < SIDE_COUNT; side++) {
        lacks |=
            has_side(job->kernel, side) && never_had(job->machine, job->side[side].at[0], false);
    }
    return !lacks;
}

/* The nodes whose memory the job would have used, if they had any. */
static void note_nodes(struct judge *judge, const struct job *job) {
    const struct machine *machine = job->machine;
    for (int side = 0; side < SIDE_COUNT; side++) {
        const struct place first = job->side[side].at[0];
        const struct place meant = first.kind == PLACE_CPU ? job->on : first;
        for (const struct numa_node *node = machine->nodes;
             node < machine->nodes + machine->node_count && has_side(job->kernel, side); node++) {
            if (meant.kind == PLACE_CPU ||
                (meant.kind == PLACE_NUMA && meant.index == node->index)) {
                add_node(&judge->meant_nodes, node->index);
            }
        }
    }
}

void cover_case(struct judge *judge, const struct bench_case *bench, const struct error *error) {
    const bool ran = error->cause == CAUSE_NONE || error->cause == CAUSE_FAULT;
    const bool is_nonsense = error->cause == CAUSE_POINTLESS || error->cause == CAUSE_INVALID;
    judge->broken_gpu |= error->cause == CAUSE_BROKEN_GPU;
    judge->any_ran |= ran && bench->job_count > 0;
    for (int j = 0; j < bench->job_count && judge->is_strict && !is_nonsense; j++) {
        note_nodes(judge, &bench->jobs[j]);
        if (stands_for_a_part(&bench->jobs[j])) {
            struct row row;
            describe_job(&row, judge->facts, bench, &bench->jobs[j]);
            note_part(judge, &row, ran ? NULL : error->text);
        }
    }
    for (enum axis_id axis = 0; axis < AXIS_COUNT && bench->job_count > 0; axis++) {
        if (bench->value[axis] != NULL && bench->value[axis]->typed > 0) {
            note_typed_value(judge, axis, bench->value[axis], ran ? NULL : error->text);
        }
    }
}

/* Values that were skipped for the same reason share a complaint. */
static void find_unmeasured_values(struct judge *judge) {
    struct complaints *complaints = &judge->complaints;
    const char *last_reason = NULL;
    char names[200] = "";
    for (enum axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        for (int i = 0; i < judge->typed_count[axis]; i++) {
            const struct typed_value *typed = &judge->typed[axis][i];
            if (typed->value == NULL || typed->ran) {
                continue;
            }
            const char *reason = typed->skip_reason != NULL ? typed->skip_reason : "";
            if (last_reason != NULL && strcmp(last_reason, reason) == 0) {
                complaints->count--;
            } else {
                names[0] = '\0';
            }
            last_reason = reason;
            JOIN(names, ", ", "--%s %s", typed->value->option, value_text(axis, typed->value).text);
            complain(complaints, "nothing was measured for %s: %s", names, reason);
        }
    }
}

/* `row` says which part it is, and its notes what is wrong. */
static void add_gap(struct judge *judge, struct row *row, finding_set finding) {
    describe_run(row, judge->facts);
    row->status = ROW_SKIPPED;
    row->findings = finding;
    row->context.is_gap = true;
    const bool is_symptom = finding == FOUND(MISSING) && row->asked[AXIS_KERNEL][0] != '\0';
    struct complaints *complaints = is_symptom ? &judge->lacking_rows : &judge->complaints;
    const int before = complaints->count;
    complain(complaints, "%s", row->notes);
    if (complaints->count > before && before < MOST_GAP_ROWS) {
        (void)rows_add(&judge->gaps, row, NULL);
    }
}

static const char *this_machine(const struct judge *judge) {
    const struct machine *machine = judge->facts->machine;
    return machine->scheduler_node[0] != '\0' ? machine->scheduler_node : machine->host;
}

static void find_lost_gpus(struct judge *judge) {
    const struct machine *machine = judge->facts->machine;
    const bool wants_all = asks_for_every_gpu(judge->plan->request);
    struct row row;
    for (int i = 0; i < machine->lost_gpu_count && wants_all; i++) {
        row_clear(&row);
        SET_TEXT(row.on, "lost-gpu");
        SET_TEXT(row.pci_address, "%s", machine->lost_gpus[i].pci_address);
        SET_TEXT(row.notes, "the GPU at %s of %s is lost: %s", row.pci_address, this_machine(judge),
                 machine->lost_gpus[i].reason);
        add_gap(judge, &row, FOUND(MISSING));
    }
    if (machine->no_gpu.cause == CAUSE_BROKEN_GPU || judge->broken_gpu) {
        row_clear(&row);
        SET_TEXT(row.on, "lost-gpu");
        SET_TEXT(row.notes, "a GPU of %s is unusable%s%s", this_machine(judge),
                 machine->no_gpu.cause != CAUSE_NONE ? ": " : "", machine->no_gpu.text);
        add_gap(judge, &row, FOUND(MISSING));
    }
}

static bool has_reference(const struct floors *floors, const char *part, bool or_disturbed) {
    for (int i = 0; i < floors->expected_count; i++) {
        if (strcmp(floors->expected[i].part, part) == 0 &&
            (or_disturbed || !floors->expected[i].is_disturbed)) {
            return true;
        }
    }
    return false;
}

/* Cores whose modules have all failed run on, in another node's memory. Some machines are built so,
 * and then the reference has such a row too. */
static void find_lost_memory(struct judge *judge) {
    const struct machine *machine = judge->facts->machine;
    const struct numa_node *const end = machine->nodes + machine->node_count;
    bool sizes_known = false; /* some firmware gives its nodes none */
    for (const struct numa_node *node = machine->nodes; node < end; node++) {
        sizes_known |= node->total_bytes > 0;
    }
    for (const struct numa_node *node = machine->nodes; node < end && sizes_known; node++) {
        if (node->cores == 0 || node->total_bytes > 0 ||
            !has_node(&judge->meant_nodes, node->index)) {
            continue;
        }
        struct row row;
        row_clear(&row);
        SET_TEXT(row.on, "%s", place_text((struct place){PLACE_NUMA, node->index}).text);
        SET_TEXT(row.notes, "%s of %s has cores but no memory", row.on, this_machine(judge));
        struct phrase borrowing;
        SET_TEXT(borrowing.text, "%s from cpu to cpu", row.on);
        if (!has_reference(&judge->floors, borrowing.text, true)) {
            add_gap(judge, &row, FOUND(MISSING));
        }
    }
}

static void find_unjudged_parts(struct judge *judge) {
    for (const struct part *part = judge->parts; part < judge->parts + judge->part_count; part++) {
        struct row row;
        row_clear(&row);
        SET_TEXT(row.on, "%s", part->on);
        SET_TEXT(row.joined, "%s", part->on);
        SET_TEXT(row.from, "%s", part->from);
        SET_TEXT(row.to, "%s", part->to);
        if (!part->ran) {
            SET_TEXT(row.notes, "%s of %s is unusable, as all its cases were skipped: %s",
                     part->name, this_machine(judge), part->skip_reason);
            add_gap(judge, &row, FOUND(MISSING));
        } else if (judge->floors.has_file && !judge->plan->request->dry_run &&
                   !has_reference(&judge->floors, part->name, false)) {
            SET_TEXT(row.notes, "%s of %s is unchecked: the --expect file %s", part->name,
                     this_machine(judge),
                     has_reference(&judge->floors, part->name, true)
                         ? "was recorded on a busy machine, or with pages on the wrong node; "
                           "record it again on an idle one"
                         : "has no measured row for it; record the file again with these options");
            add_gap(judge, &row, FOUND(NO_REFERENCE));
        }
    }
}

static void add_expected_gap(struct judge *judge, const struct expectation *expected) {
    struct row row;
    expected_row(expected, &row);
    SET_TEXT(row.notes, "%s did not measure a row that the --expect file has: %s",
             this_machine(judge), row_description(&row).text);
    if (expected->other_threads > 0) {
        APPEND(row.notes, "; the reference was recorded with %s, and this run had %.0f",
               count_text((uint64_t)row.threads, "thread").text, expected->other_threads);
    }
    add_gap(judge, &row, FOUND(MISSING));
}

/* The ranks of a machine divide its GPUs, so it is the machine that must have every row. */
static void find_missing_rows(struct judge *judge) {
    const struct floors *floors = &judge->floors;
    const struct ranks *ranks = judge->ranks;
    const size_t count = floors->expected_count;
    char *met = calloc(ranks->local_count + 1, count);
    if (met == NULL) {
        complain(&judge->complaints, "out of memory");
        return;
    }
    for (size_t i = 0; i < count; i++) {
        met[i] = (char)floors->expected[i].met;
    }
    ranks->share_locally(met, count, met + count);
    for (size_t i = 0; i < count && ranks->local_rank == 0; i++) {
        for (int rank = 0; rank < ranks->local_count; rank++) {
            met[i] = (char)(met[i] | met[(rank + 1) * count + i]);
        }
        /* A file from several good nodes has each row several times. */
        const bool repeats =
            i > 0 && strcmp(floors->expected[i].cells, floors->expected[i - 1].cells) == 0;
        if (!met[i] && !repeats) {
            add_expected_gap(judge, &floors->expected[i]);
        }
    }
    free(met);
}

/* Such a run must not pass, also not later in polystream-report, which sees only the rows.
 * A row that failed or missed its memory fails it already, and says more. */
static void find_idle_floors(struct judge *judge) {
    const struct floors *floors = &judge->floors;
    struct {
        double failed, ran, rate_checked, peak_checked;
    } any = {judge->verdict.rows[ROW_FAILED] + judge->verdict.mentions[FINDING_MISSING].rows,
             judge->any_ran, floors->rate_checked, floors->peak_checked};
    AGREE(judge->ranks, any);
    const char *const reasons[] = {
        floors->options.min_gbps > 0 && any.rate_checked + any.failed == 0 && any.ran > 0
            ? "--min-gbps could check no row: it does not apply to latency; use --expect FILE "
              "instead"
            : NULL,
        floors->options.min_peak > 0 && any.peak_checked + any.failed == 0 && any.ran > 0
            ? "--min-peak could check no row: none has a known peak. For a CPU, run all its cores; "
              "if --list shows no peak, or a rate was above it, give --peak-gbps. Or use "
              "--min-gbps"
            : NULL,
    };
    for (int i = 0; i < COUNT_OF(reasons) && judge->ranks->local_rank == 0; i++) {
        if (reasons[i] != NULL) {
            struct row row;
            row_clear(&row);
            SET_TEXT(row.notes, "%s", reasons[i]);
            add_gap(judge, &row, FOUND(NO_REFERENCE));
        }
    }
}

void find_gaps(struct judge *judge) {
    find_unmeasured_values(judge);
    if (judge->is_strict) {
        find_lost_gpus(judge);
        find_lost_memory(judge);
        find_unjudged_parts(judge);
    }
    if (!judge->plan->request->dry_run && judge->floors.expected_count > 0) {
        find_missing_rows(judge);
    }
    if (!judge->plan->request->dry_run) {
        find_idle_floors(judge);
    }
}

void free_coverage(struct judge *judge) {
    for (enum axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        for (int i = 0; i < judge->typed_count[axis]; i++) {
            free(judge->typed[axis][i].skip_reason);
        }
        free(judge->typed[axis]);
    }
    free(judge->parts);
    free(judge->gaps.data);
}
