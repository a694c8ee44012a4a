/* The exit status, and what explains it. */
#include "judge/judge.h"
#include "machine/pci/pci.h"
#include "results/text.h"

#include <math.h>

static void note_narrowing(struct verdict *verdict, const struct option_set *typed) {
    for (enum axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        const struct values *values = &typed->axis[axis];
        for (int i = 0; i < values->count && (axis <= AXIS_KERNEL || axis == AXIS_SIZE); i++) {
            if (i == 0) {
                JOIN(verdict->narrowed_to, " ", "--%s ", values->at[i].option);
            }
            APPEND(verdict->narrowed_to, "%s%s", i > 0 ? "," : "",
                   asked_value_text(axis, &values->at[i]).text);
        }
    }
}

static bool weighs_parts(const struct judge *judge) {
    return (has_verdict(&judge->verdict) || judge->ranks->count > 1) &&
           !judge->plan->request->dry_run;
}

void judge_start(struct judge *judge, const struct option_set *typed) {
    judge->verdict.has_floors = most_on_any_rank(judge->ranks, has_floors(&judge->standards)) > 0;
    if (judge->facts->machine->gpu_count == 0 && asks_for_every_gpu(judge->plan->request)) {
        judge->verdict.withheld_gpus = count_withheld_gpus(judge->facts->machine);
    }
    if (judge->verdict.is_health_check) {
        note_narrowing(&judge->verdict, typed);
    }
    if (weighs_parts(judge) && judge->ranks->rank == 0) {
        open_ledger(&judge->ledger, &judge->standards, judge->ranks->count,
                    has_verdict(&judge->verdict));
    }
    if (weighs_parts(judge)) {
        enter_parts(judge);
    }
}

static void mention(const struct judge *judge, struct mention *mention, const struct row *row) {
    if (mention->rows++ == 0) {
        SET_TEXT(mention->first, "%s on %s%s", kernel_of(row)->name, row_places_text(&row->on).text,
                 route_text(row).text);
        if (judge->ranks->count > 1) {
            APPEND(mention->first, " of %s", machine_name(row));
        }
    }
}

static void note_unchecked(struct judge *judge, const struct row *row) {
    struct verdict *verdict = &judge->verdict;
    if (has_finding(row, FOUND(IN_CACHE))) {
        mention(judge, &verdict->in_cache, row);
    }
    if (has_finding(row, FOUND(UNCHECKED))) {
        mention(judge, &verdict->without_floor, row);
    }
    const enum reach reach = reach_of(row);
    const bool is_held = is_measured(row) && ((row->context.met & ~MET_BUILT_IN) != 0 ||
                                              (is_plain_link(row) && link_sharers(row) == 1));
    if (verdict->is_health_check && reach >= REACH_HOST_LINK && !in_join(row) && !in_ns(row) &&
        !is_held && runner_of(row).index >= 0 &&
        (is_measured(row) ? slowing_option(row) == AXIS_COUNT : !isnan(row->local_rank))) {
        mention(judge, is_measured(row) ? &verdict->unchecked_links : &verdict->skipped, row);
    }
    verdict->lacks_telemetry |=
        is_gpu(runner_of(row)) && row->samples > 0 && isnan(row->sm_mhz) && isnan(row->ecc_errors);
    const enum axis_id axis = slowing_option(row);
    if (verdict->is_health_check && is_measured(row) && !in_ns(row) && axis < AXIS_COUNT &&
        verdict->slowed_by[0] == '\0') {
        SET_TEXT(verdict->slowed_by, "--%s %s", axes[axis].option.name,
                 axis == AXIS_SIZE ? byte_text((uint64_t)row->array_bytes).text
                                   : asked_text(row, axis).text);
    }
}

void weigh_row(struct judge *judge, const struct row *row) {
    struct verdict *verdict = &judge->verdict;
    add_to_ledger(&judge->ledger, row);
    if (is_window(row)) {
        return;
    }
    if ((!is_total(row) || row->status == ROW_SLOW) && verdict->rows[row->status]++ == 0) {
        SET_TEXT(verdict->first[row->status], "%s of %s: %s", row_description(row).text,
                 machine_name(row), row->notes);
    }
    if (!is_total(row)) {
        note_unchecked(judge, row);
    }
}

/* The first of these that any part has is the run's. */
static int gravity(int status) {
    return status == STATUS_OK ? 0 : STATUS_SIGNAL - status;
}

static bool is_graver(const struct named_part *one, const struct named_part *other) {
    return one->status != other->status ? gravity(one->status) > gravity(other->status)
                                        : one->shortfall > other->shortfall + 0.005;
}

static struct phrase name_of(const struct judge *judge, const struct row *row) {
    const bool is_lost = row->pci_address[0] != '\0' && row->uuid[0] == '\0';
    struct phrase name = row_places_text(&row->on);
    if (judge->ranks->count > 1 &&
        (row->on.places.count > 1 || (row->on.word[0] != '\0' && !is_lost) ||
         runner_of(row).kind == PLACE_CPU)) {
        APPEND(name.text, " of %s", machine_name(row));
    } else if (judge->ranks->count > 1) {
        APPEND(name.text, " of %s (rank %.0f%s%s)", machine_name(row), row->rank,
               row->pci_address[0] != '\0' ? ", " : "", row->pci_address);
    } else if (is_lost) {
        APPEND(name.text, " (%s)", row->pci_address);
    }
    return name;
}

static void add_named(struct verdict *verdict, const struct named_part *named) {
    int at = MIN(verdict->named_count, MOST_NAMED);
    verdict->named_count++;
    for (; at > 0 && is_graver(named, &verdict->named[at - 1]); at--) {
        if (at < MOST_NAMED) {
            verdict->named[at] = verdict->named[at - 1];
        }
    }
    if (at < MOST_NAMED) {
        verdict->named[at] = *named;
    }
}

static int most_unchecked_named(const struct judge *judge) {
    return judge->ranks->count > 1 ? 1 : 3;
}

/* A health check is there to judge each part's memory, so a link that met a standard is not enough.
 */
static void note_unchecked_speed(struct judge *judge, const struct part *part, struct row *row,
                                 int *count) {
    struct verdict *verdict = &judge->verdict;
    if (row->verdict != PART_OK || part->is_joint ||
        (verdict->is_health_check ? part->memory_checked : part->speed_checked)) {
        return;
    }
    const bool only_memory = part->speed_checked && is_gpu(part->place);
    NOTE(row, FOUND(UNCHECKED),
         only_memory ? "was verified, but the speed of its memory is unchecked"
                     : "was verified, but its speed is unchecked");
    if ((*count)++ < most_unchecked_named(judge)) {
        JOIN(verdict->unchecked_speed, ", ", "%s%s", only_memory ? "the memory of " : "",
             row_places_text(&row->on).text);
        if (judge->ranks->count > 1) {
            APPEND(verdict->unchecked_speed, " of %s", machine_name(row));
        }
    }
}

/* A launcher or OMP_NUM_THREADS may leave a check so few cores that they cannot fill the memory's
 * channels, and then a lost channel does not show. */
static void note_few_cores(struct judge *judge) {
    const struct ledger *ledger = &judge->ledger;
    for (const struct machine_parts *machine = ledger->machines;
         machine < ledger->machines + ledger->ranks && judge->verdict.is_health_check; machine++) {
        if (machine->share_of_cores > 0 && machine->share_of_cores < LEAST_SHARE_OF_CORES) {
            JOIN(judge->verdict.narrowed_to, " and ", "%.2g%% of the cores of %s",
                 100 * machine->share_of_cores, *machine->node ? machine->node : machine->host);
            return;
        }
    }
}

/* Returns the status that the parts give the run. */
static int close_ledger(struct judge *judge, bool is_complete, void (*take)(struct row *, void *),
                        void *context) {
    struct verdict *verdict = &judge->verdict;
    struct ledger *ledger = &judge->ledger;
    const bool judged = has_verdict(verdict);
    int status = STATUS_OK;
    int unchecked = 0;
    compare_evidence(ledger, true);
    judge_parts(ledger, is_complete);
    note_few_cores(judge);
    verdict->any_compared = ledger->any_compared;
    for (const struct machine_parts *machine = ledger->machines;
         machine < ledger->machines + ledger->ranks; machine++) {
        for (const struct part *part = machine->parts; part < machine->parts + machine->count;
             part++) {
            if (!part->is_asked) {
                continue;
            }
            struct row row;
            row_clear(&row);
            describe_run(&row, judge->facts);
            fill_part_row(&row, machine, part);
            struct named_part named = {.status = judged || part->trouble == WRONG ? status_of(part)
                                                                                  : STATUS_OK,
                                       .shortfall = part->shortfall};
            SET_TEXT(named.name, "%s", name_of(judge, &row).text);
            SET_TEXT(named.cause, "%s", row.notes);
            const bool is_member = named.status == STATUS_UNKNOWN && part->shortfall == 0 &&
                                   has_finding(&row, FOUND(SHARED_FAULT));
            if (judged ? row.notes[0] != '\0' && !is_member
                       : part->trouble == WRONG || part->trouble == BEHIND) {
                add_named(verdict, &named);
            }
            if (named.status == STATUS_UNAVAILABLE) {
                complain(&verdict->complaints, "%s %s", named.name, named.cause);
            }
            status = gravity(named.status) > gravity(status) ? named.status : status;
            /* Parts that are only slower together pass, each in its own row. */
            if (judged && !(part->is_joint && row.verdict == PART_OK)) {
                verdict->parts[row.verdict] += !is_member;
                note_unchecked_speed(judge, part, &row, &unchecked);
                take(&row, context);
            }
        }
    }
    if (unchecked > most_unchecked_named(judge)) {
        APPEND(verdict->unchecked_speed, " and %d more", unchecked - most_unchecked_named(judge));
    }
    if (ledger->overflowed) {
        complain(&verdict->complaints, "there was too little memory to judge every part");
    }
    return status;
}

void judge_end(struct judge *judge, int stopped, void (*take)(struct row *, void *),
               void *context) {
    struct verdict *verdict = &judge->verdict;
    if (stopped == 0) {
        gather_complaints(judge);
    }
    if (stopped == 0 && weighs_parts(judge) &&
        most_on_any_rank(judge->ranks, judge->standards.reference.count) > 0) {
        enter_missing_rows(judge);
    }
    const int by_parts = judge->ledger.standards != NULL
                             ? close_ledger(judge, stopped == 0, take, context)
                             : STATUS_OK;
    /* Without a verdict, a row is slow only if the run that this one resumes had a floor. */
    const int status = verdict->rows[ROW_FAILED] > 0   ? STATUS_FAILED
                       : verdict->complaints.count > 0 ? STATUS_UNAVAILABLE
                       : has_verdict(verdict)          ? by_parts
                       : verdict->rows[ROW_SLOW] > 0   ? STATUS_SLOW
                                                       : STATUS_OK;
    verdict->status = stopped != 0 ? stopped : (int)most_on_any_rank(judge->ranks, status);
}

void judge_free(struct judge *judge) {
    free_listed_values(judge);
    free_reference(&judge->standards.reference);
    free_ledger(&judge->ledger);
}
