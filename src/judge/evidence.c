/* From a row to the parts that it touches, and what it says about them. */
#include "base/array.h"
#include "judge/ledger.h"
#include "judge/verdict.h"
#include "results/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

void open_ledger(struct ledger *ledger, const struct standards *standards, int ranks,
                 bool has_verdict) {
    *ledger = (struct ledger){.standards = standards,
                              .has_verdict = has_verdict,
                              .machines = calloc(ranks, sizeof *ledger->machines),
                              .gpu_parts = calloc(ranks, sizeof *ledger->gpu_parts)};
    ledger->overflowed = ledger->machines == NULL || ledger->gpu_parts == NULL;
    ledger->ranks = ledger->overflowed ? 0 : ranks;
}

void free_ledger(struct ledger *ledger) {
    for (int i = 0; i < ledger->ranks; i++) {
        free(ledger->machines[i].parts);
    }
    for (int i = 0; i < ledger->evidence_count; i++) {
        free(ledger->evidence[i].words);
    }
    free(ledger->machines);
    free(ledger->gpu_parts);
    free(ledger->evidence);
    free(ledger->retries);
}

struct part *new_part(struct ledger *ledger, struct machine_parts *machine, struct place place) {
    if (machine->count == MOST_PARTS || !MAKE_ROOM(machine->parts, machine->count)) {
        ledger->overflowed = true;
        return NULL;
    }
    struct part *part = &machine->parts[machine->count++];
    *part = (struct part){.place = place,
                          .rank = (int)(machine - ledger->machines),
                          .memory_bytes = NAN,
                          .floor_gbps = NAN,
                          .trouble = NO_TROUBLE};
    return part;
}

/* Ranks number their GPUs differently, so a GPU that is there is known by its UUID. */
static bool is_described_by(const struct part *part, const struct row *row) {
    return strcmp(part->uuid, row->uuid) == 0 &&
           (row->uuid[0] != '\0' || (same_place(part->place, runner_of(row)) &&
                                     strcmp(part->pci_address, row->pci_address) == 0));
}

/* The part at a place, as the row's rank numbers it; NULL if there is no room for a new one. */
static struct part *part_at(struct ledger *ledger, const struct row *row, struct place place) {
    struct machine_parts *machine = &ledger->machines[row->context.machine];
    place.kind = is_gpu(place) ? PLACE_GPU : place.kind;
    int16_t *known = is_gpu(place) && place.index >= 0 && place.index < MAX_GPUS
                         ? &ledger->gpu_parts[(int)row->rank][place.index]
                         : &(int16_t){0};
    const bool is_runner = !is_total(row) && same_place(place, runner_of(row));
    for (int i = 0; i < machine->count && *known == 0; i++) {
        const struct part *part = &machine->parts[i];
        if (is_runner ? is_described_by(part, row)
                      : same_place(part->place, place) && part->uuid[0] == '\0') {
            *known = (int16_t)(i + 1);
        }
    }
    struct part *part = *known > 0 ? &machine->parts[*known - 1] : new_part(ledger, machine, place);
    if (part != NULL && *known == 0 && is_runner) {
        SET_TEXT(part->device, "%s", row->device);
        SET_TEXT(part->uuid, "%s", row->uuid);
        SET_TEXT(part->pci_address, "%s", row->pci_address);
    }
    *known = (int16_t)(part != NULL ? part - machine->parts + 1 : 0);
    return part;
}

static void note_part(struct ledger *ledger, const struct row *row) {
    struct part *part = part_at(ledger, row, runner_of(row));
    if (part == NULL) {
        return;
    }
    part->is_asked |= !row->context.is_optional;
    part->has_cores |= has_any_node(&row->context.runner_nodes);
    part->has_memory |= row->memory_bytes > 0;
    part->memory_bytes = fmax(part->memory_bytes, row->memory_bytes);
    if (has_finding(row, FOUND(MISSING)) && part->trouble != UNMEASURED) {
        part->trouble = UNMEASURED;
        part->cause_is_symptom = row->context.is_in_reference;
        SET_TEXT(part->cause, "%s", row->notes);
    } else if (!has_finding(row, FOUND(MISSING)) && has_finding(row, ~part->findings)) {
        JOIN(part->remarks, "; ", "%s", row->notes);
    }
    part->findings |= row->findings;
}

/* What the driver says under load is about the job's GPU, whatever else the job touches. */
static void note_runner(struct ledger *ledger, const struct row *row) {
    struct part *part = part_at(ledger, row, runner_of(row));
    if (part == NULL) {
        return;
    }
    if (!part->has_run) {
        part->has_run = true;
        part->place = runner_of(row);
        part->rank = (int)row->rank;
    }
    const finding_set reported = row->findings & FINDINGS_THAT(from_driver);
    const finding_set news = reported & ~part->findings;
    const finding_set new_faults = news & findings_of_status(STATUS_SLOW);
    if (news != 0) {
        struct phrase earlier;
        SET_TEXT(earlier.text, "%s", part->remarks);
        if (row->context.gpu_remarks[0] != '\0') {
            SET_TEXT(part->remarks, "%s", row->context.gpu_remarks);
        } else {
            SET_TEXT(part->remarks, "was found so earlier: %s",
                     first_meaning(new_faults != 0 ? new_faults : news));
        }
        /* These words cover the earlier ones, unless something was reported then that is not now.
         */
        if ((part->findings & ~reported & ~findings_of_status(STATUS_UNAVAILABLE)) != 0) {
            JOIN(part->remarks, earlier.text[0] != '\0' ? "; " : "", "%s", earlier.text);
        }
    }
    part->findings |= reported;
}

static struct part *touch(struct ledger *ledger, const struct row *row, struct place place,
                          struct part_set *set) {
    struct part *part = place.index >= 0 ? part_at(ledger, row, place) : NULL;
    if (part != NULL) {
        add_part(set, (int)(part - ledger->machines[row->context.machine].parts));
    }
    return part;
}

static void touch_nodes(struct ledger *ledger, const struct row *row, const struct node_set *nodes,
                        struct part_set *set) {
    for (int node = 0; node < MAX_NODES; node++) {
        if (has_node(nodes, node)) {
            (void)touch(ledger, row, (struct place){PLACE_NUMA, node}, set);
        }
    }
}

/* A host link belongs to its GPU, so a GPU's row touches no NUMA node. Cores that read a named node
 * measure that node, and their own too if the data crosses between two nodes with cores. */
static void find_parts(struct ledger *ledger, const struct row *row, struct observation *evidence) {
    const bool whole_case = is_total(row) || row->context.cause_is_shared;
    const struct places *runners = whole_case ? &row->joined.places : &row->on.places;
    for (const struct place *runner = runners->at; runner < runners->at + runners->count;
         runner++) {
        bool counts = is_gpu(*runner) || is_total(row);
        for (int side = 0; side < SIDE_COUNT; side++) {
            const struct places *places = side_places(row, side);
            for (const struct place *place = places->at; place < places->at + places->count;
                 place++) {
                evidence->uses_host_memory |= !is_gpu(*place);
                if (is_gpu(*place) || (place->kind == PLACE_NUMA && !is_gpu(*runner))) {
                    const struct part *memory = touch(ledger, row, *place, &evidence->parts);
                    counts |= runner->kind == PLACE_NUMA && memory != NULL && memory->has_cores;
                } else if (!is_gpu(*runner)) {
                    touch_nodes(ledger, row, &row->memory_nodes, &evidence->parts);
                    counts = true;
                }
            }
        }
        if (counts && runner->kind == PLACE_CPU) {
            touch_nodes(ledger, row, &row->context.runner_nodes, &evidence->parts);
        } else if (counts) {
            (void)touch(ledger, row, *runner, &evidence->parts);
        }
    }
    /* Cores can be in no NUMA node. */
    if (count_parts(&evidence->parts) == 0 && runners->at[0].kind == PLACE_CPU) {
        (void)touch(ledger, row, runners->at[0], &evidence->parts);
    }
    evidence->on_whole_cpu = runners->count == 1 && runners->at[0].kind == PLACE_CPU;
    evidence->involvement =
        is_total(row) ? IN_TOTAL
        : in_join(row) && reach_of(row) != REACH_OWN && count_parts(&evidence->parts) == 1
            ? BESIDE_OTHERS
            : ALONE;
}

void set_trouble(struct observation *evidence, enum trouble trouble, finding_set found,
                 const char *format, ...) {
    char words[sizeof((struct part *)0)->cause + 4];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(words, sizeof words, format, arguments);
    va_end(arguments);
    free(evidence->words);
    evidence->words = strdup(words);
    evidence->trouble = trouble;
    evidence->findings = found;
}

static void find_trouble(const struct row *row, struct observation *evidence) {
    const struct row_context *context = &row->context;
    const char *work = evidence->work;
    evidence->shortfall = context->shortfall;
    if (row->status == ROW_FAILED) {
        evidence->shortfall = 1;
        set_trouble(evidence, WRONG, FOUND(WRONG_DATA), "failed in %s: %s", work, row->notes);
    } else if (row->status == ROW_SKIPPED) {
        evidence->is_skip = !context->is_in_reference;
        set_trouble(evidence, UNMEASURED, FOUND(MISSING), "is unusable, as %s was skipped: %s",
                    work, row->notes);
    } else if (has_finding(row, FOUND(MISSING))) {
        set_trouble(evidence, UNMEASURED, FOUND(MISSING) | FOUND(SHRUNK),
                    "was not measured: %s; free some memory, or give --size",
                    findings[FINDING_SHRUNK].meaning);
    } else if (context->lacks_reference) {
        set_trouble(evidence, UNMEASURED, FOUND(NO_REFERENCE),
                    "has no reference for %s: %s; record the --expect file again, with these "
                    "options on a good, idle machine",
                    work, context->miss);
    } else if (context->is_slice && context->shortfall > 0 && reach_of(row) != REACH_OWN) {
        set_trouble(
            evidence, SPOILT, FOUND(OTHER_PROCESS),
            "could not be judged, as other slices of its card share its link: it is slow in %s: %s",
            work, context->miss);
    } else if (row->status == ROW_SLOW && has_finding(row, MISSES & ~FOUND(NVLINKS_DOWN))) {
        set_trouble(
            evidence, SLOW, row->findings & MISSES & ~FOUND(NVLINKS_DOWN), "is slow in %s: %s",
            work, context->miss[0] != '\0' ? context->miss : first_meaning(row->findings & MISSES));
    } else if (context->shortfall > 0) {
        set_trouble(evidence, SLOW, FOUND(NVLINKS_DOWN), "is slow in %s: %s", work, context->miss);
    }
}

/* The links of one kind and peak, with the same case and direction. */
static uint64_t similar_link_of(const struct row *row) {
    struct row any = *row;
    const bool inward =
        side_places(row, SIDE_FROM)->count > 0 && are_apart(row->from.places.at[0], runner_of(row));
    any.on = any.joined = any.from = any.to = (struct row_places){.word = ""};
    any.local_rank = NAN;
    const struct case_id id = case_of(&any);
    const double link[] = {reach_of(row), inward, row->peak_gbps > 0 ? row->peak_gbps : 0,
                           row->context.local_ranks};
    return hash_text(HASH(id.key, link), row->device);
}

static void describe_figure(const struct ledger *ledger, const struct row *row,
                            struct observation *evidence) {
    const bool is_health_check = ledger->standards->is_health_check;
    const bool is_own = reach_of(row) == REACH_OWN;
    evidence->speed = in_ns(row) ? 1 / row->latency_ns : judged_gbps(row);
    evidence->spread = row->spread_percent / 100;
    evidence->is_rate = !in_ns(row);
    evidence->peak_known = !isnan(row->peak_percent);
    evidence->of_memory =
        !in_ns(row) && !has_finding(row, FOUND(IN_CACHE)) && (is_own || !is_gpu(runner_of(row)));
    evidence->may_fail_by_others =
        is_health_check && is_own && !in_ns(row) && slowing_option(row) == AXIS_COUNT;
    if (!has_finding(row, FOUND(OVERSUBSCRIBED) | FINDINGS_THAT(spoils))) {
        evidence->similar_case = similar_case_of(row);
        evidence->similar_link = is_health_check && is_plain_link(row) ? similar_link_of(row) : 0;
    }
    const enum floor_kind kind = floor_kind_of(row, is_health_check);
    if (is_summed(row, is_health_check)) {
        struct row any = *row;
        any.on.places.at[0].index = 0;
        any.joined = any.from = any.to = any.on;
        const struct case_id id = case_of(&any);
        evidence->summed_case = HASH(id.key + id.variant, evidence->machine);
    } else if (kind < FLOOR_KIND_COUNT) {
        ledger->machines[evidence->machine].has_kind[kind] = true;
    }
}

static void add_evidence(struct ledger *ledger, const struct row *row) {
    struct observation evidence = {.order = ledger->evidence_count,
                                   .machine = row->context.machine,
                                   .rank = (int)row->rank,
                                   .case_number = (int)row->case_,
                                   .job = row->context.job,
                                   .trouble = NO_TROUBLE,
                                   .route = route_of(row) + (uint64_t)row->rank,
                                   .met = row->context.met,
                                   .interference = interference(row),
                                   .local_ranks = MAX(row->context.local_ranks, 1)};
    find_parts(ledger, row, &evidence);
    struct machine_parts *machine = &ledger->machines[evidence.machine];
    const bool counts =
        row->status != ROW_SKIPPED || !row->context.is_optional || row->context.is_in_reference;
    FOR_EACH_PART(part, &evidence.parts) {
        machine->parts[part].is_asked |= counts || machine->parts[part].trouble == UNMEASURED;
    }
    if (!counts || count_parts(&evidence.parts) == 0) {
        return;
    }
    SET_TEXT(evidence.work, "%s", kernel_of(row)->name);
    if (count_parts(&evidence.parts) > 1 || evidence.on_whole_cpu) {
        APPEND(evidence.work, " on %s", row_places_text(&row->on).text);
    }
    APPEND(evidence.work, "%s%s", route_text(row).text,
           evidence.involvement == BESIDE_OTHERS ? " beside other links" : "");
    find_trouble(row, &evidence);
    if (is_measured(row) && !is_total(row)) {
        describe_figure(ledger, row, &evidence);
        machine->peak_disproved |= has_finding(row, FOUND(ABOVE_PEAK)) && isnan(row->peak_gbps);
    }
    if (MAKE_ROOM(ledger->evidence, ledger->evidence_count)) {
        ledger->evidence[ledger->evidence_count++] = evidence;
    } else {
        ledger->overflowed = true;
        free(evidence.words);
    }
}

void add_to_ledger(struct ledger *ledger, const struct row *row) {
    /* What is wrong with a window comes again in its case's row, and so does what is wrong with a
     * total that has no figure in its jobs' rows. */
    if (ledger->ranks == 0 || row->context.is_from_elsewhere || is_window(row) ||
        (is_total(row) && !is_measured(row)) || (is_load_row(row) && row->status != ROW_FAILED)) {
        return;
    }
    struct machine_parts *machine = &ledger->machines[row->context.machine];
    if (machine->count == 0) {
        SET_TEXT(machine->host, "%s", row->host);
        SET_TEXT(machine->node, "%s", row->node);
        SET_TEXT(machine->job_id, "%s", row->job_id);
    }
    if (row->driver[0] != '\0') {
        SET_TEXT(machine->driver, "%s", row->driver);
    }
    if (is_part(row)) {
        note_part(ledger, row);
        return;
    }
    if (!is_total(row) && runner_of(row).kind != PLACE_CPU && runner_of(row).index >= 0) {
        note_runner(ledger, row);
    }
    add_evidence(ledger, row);
}

static int by_key_rank_and_route(const void *left, const void *right) {
    const struct observation *one = left;
    const struct observation *other = right;
    return one->sort_key != other->sort_key ? by_leading_key(left, right)
           : one->rank != other->rank       ? one->rank - other->rank
           : one->route != other->route     ? by_leading_key(&one->route, &other->route)
                                            : one->order - other->order;
}

void sort_evidence(struct ledger *ledger) {
    SORT(ledger->evidence, ledger->evidence_count, by_key_rank_and_route);
}

struct observation *end_of_group(const struct ledger *ledger, struct observation *first) {
    struct observation *end = first;
    while (end < ledger->evidence + ledger->evidence_count && end->sort_key == first->sort_key) {
        end++;
    }
    return end;
}
