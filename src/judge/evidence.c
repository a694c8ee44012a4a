/* From a row to the parts that it touches, and what it says about them. */
#include "base/array.h"
#include "judge/ledger.h"
#include "results/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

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
static void find_parts(struct ledger *ledger, const struct row *row, struct observation *seen) {
    const bool whole_case = is_total(row) || row->context.cause_is_shared;
    const struct places *runners = whole_case ? &row->joined.places : &row->on.places;
    for (const struct place *runner = runners->at; runner < runners->at + runners->count;
         runner++) {
        bool counts = is_gpu(*runner) || is_total(row);
        for (int side = 0; side < SIDE_COUNT; side++) {
            const struct places *places = side_places(row, side);
            for (const struct place *place = places->at; place < places->at + places->count;
                 place++) {
                seen->uses_host_memory |= !is_gpu(*place);
                if (is_gpu(*place) || (place->kind == PLACE_NUMA && !is_gpu(*runner))) {
                    const struct part *memory = touch(ledger, row, *place, &seen->parts);
                    counts |= runner->kind == PLACE_NUMA && memory != NULL && memory->has_cores;
                } else if (!is_gpu(*runner)) {
                    touch_nodes(ledger, row, &row->memory_nodes, &seen->parts);
                    counts = true;
                }
            }
        }
        if (counts && (runner->kind == PLACE_CPU || runner->kind == PLACE_CORE)) {
            touch_nodes(ledger, row, &row->context.runner_nodes, &seen->parts);
        } else if (counts) {
            (void)touch(ledger, row, *runner, &seen->parts);
        }
    }
    /* Cores can be in no NUMA node. */
    if (count_parts(&seen->parts) == 0 && runners->at[0].kind == PLACE_CPU) {
        (void)touch(ledger, row, runners->at[0], &seen->parts);
    }
    seen->on_whole_cpu = runners->count == 1 && runners->at[0].kind == PLACE_CPU;
    seen->involvement =
        is_total(row) ? IN_TOTAL
        : in_join(row) && reach_of(row) != REACH_OWN && count_parts(&seen->parts) == 1
            ? BESIDE_OTHERS
            : ALONE;
}

void set_trouble(struct observation *seen, enum trouble trouble, finding_set found,
                 const char *format, ...) {
    char words[sizeof((struct part *)0)->cause + 4];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(words, sizeof words, format, arguments);
    va_end(arguments);
    free(seen->words);
    seen->words = strdup(words);
    seen->trouble = trouble;
    seen->findings = found;
}

static void find_trouble(const struct row *row, struct observation *seen) {
    const struct row_context *context = &row->context;
    const char *work = seen->work;
    seen->shortfall = context->shortfall;
    if (row->status == ROW_FAILED) {
        seen->shortfall = 1;
        set_trouble(seen, WRONG, FOUND(WRONG_DATA), "failed in %s: %s", work, row->notes);
    } else if (context->cause == CAUSE_AFTER_CRASH) {
        set_trouble(seen, SPOILT, FOUND(SHARED_FAULT), "could not be judged: %s", row->notes);
    } else if (row->status == ROW_SKIPPED) {
        seen->is_skip = !context->is_in_reference;
        set_trouble(seen, UNMEASURED, FOUND(MISSING), "is unusable, as %s was skipped: %s", work,
                    row->notes);
    } else if (has_finding(row, FOUND(MISSING))) {
        set_trouble(seen, UNMEASURED, FOUND(MISSING) | FOUND(SHRUNK),
                    "was not measured: %s; free some memory, or give --size",
                    findings[FINDING_SHRUNK].meaning);
    } else if (context->lacks_reference) {
        set_trouble(seen, UNMEASURED, FOUND(NO_REFERENCE),
                    "has no reference for %s: %s; record the --expect file again, with these "
                    "options on a good, idle machine",
                    work, context->miss);
    } else if (has_finding(row, FOUND(SLICE)) && context->shortfall > 0 &&
               reach_of(row) != REACH_OWN) {
        set_trouble(
            seen, SPOILT, FOUND(OTHER_PROCESS),
            "could not be judged, as other slices of its card share its link: it is slow in %s: %s",
            work, context->miss);
    } else if (row->status == ROW_SLOW && has_finding(row, MISSES & ~FOUND(NVLINKS_DOWN))) {
        set_trouble(seen, SLOW, row->findings & MISSES & ~FOUND(NVLINKS_DOWN), "is slow in %s: %s",
                    work, context->miss[0] != '\0' ? context->miss : row->notes);
    } else if (context->shortfall > 0) {
        set_trouble(seen, SLOW, FOUND(NVLINKS_DOWN), "is slow in %s: %s", work, context->miss);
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
                            struct observation *seen) {
    const bool is_health_check = ledger->standards->is_health_check;
    const bool is_own = reach_of(row) == REACH_OWN;
    seen->speed = in_ns(row) ? 1 / row->latency_ns : judged_gbps(row);
    seen->spread = row->spread_percent / 100;
    seen->peak_known = !isnan(row->peak_percent);
    seen->of_memory =
        !in_ns(row) && !has_finding(row, FOUND(IN_CACHE)) && (is_own || !is_gpu(runner_of(row)));
    seen->may_fail_by_others =
        is_health_check && is_own && !in_ns(row) && slowing_option(row) == AXIS_COUNT;
    if (!has_finding(row, FOUND(OVERSUBSCRIBED) | FINDINGS_THAT(spoils))) {
        seen->similar_case = similar_case_of(row);
        seen->similar_link = is_health_check && is_plain_link(row) ? similar_link_of(row) : 0;
    }
    const enum floor_kind kind = floor_kind_of(row, is_health_check);
    if (kind == FLOOR_CPU && is_summed(row)) {
        struct row any = *row;
        any.on.places.at[0].index = 0;
        any.joined = any.from = any.to = any.on;
        const struct case_id id = case_of(&any);
        seen->summed_case = HASH(id.key + id.variant, seen->machine);
    } else if (kind < FLOOR_KIND_COUNT) {
        FOR_EACH_PART(part, &seen->parts) {
            ledger->machines[seen->machine].parts[part].has_kind[kind] = true;
        }
    }
}

static void add_evidence(struct ledger *ledger, const struct row *row) {
    struct observation seen = {.order = ledger->evidence_count,
                               .machine = row->context.machine,
                               .rank = (int)row->rank,
                               .case_number = (int)row->case_,
                               .job = row->context.job,
                               .trouble = NO_TROUBLE,
                               .route = route_of(row) + (uint64_t)row->rank,
                               .met = row->context.met,
                               .interference = interference(row),
                               .is_rate = !in_ns(row) && !is_total(row),
                               .link_sharers = link_sharers(row),
                               .share_of_cores = row->context.share_of_cores};
    find_parts(ledger, row, &seen);
    struct machine_parts *machine = &ledger->machines[seen.machine];
    const bool counts =
        row->status != ROW_SKIPPED || !row->context.is_optional || row->context.is_in_reference;
    /* A GPU that only took another's copies has not been examined, so it is not said to be ok. */
    FOR_EACH_PART(index, &seen.parts) {
        struct part *part = &machine->parts[index];
        const bool is_only_peer = is_gpu(runner_of(row)) && !part->has_run && row->status == ROW_OK;
        part->is_asked |= (counts && !is_only_peer) || part->trouble == UNMEASURED;
    }
    if (!counts || count_parts(&seen.parts) == 0) {
        return;
    }
    SET_TEXT(seen.work, "%s", kernel_of(row)->name);
    if (count_parts(&seen.parts) > 1 || seen.on_whole_cpu) {
        APPEND(seen.work, " on %s", row_places_text(&row->on).text);
    }
    APPEND(seen.work, "%s%s", route_text(row).text,
           seen.involvement == BESIDE_OTHERS ? " beside other links" : "");
    find_trouble(row, &seen);
    if (is_measured(row) && !is_total(row)) {
        describe_figure(ledger, row, &seen);
        machine->peak_disproved |= has_finding(row, FOUND(ABOVE_PEAK)) && isnan(row->peak_gbps);
    }
    if (MAKE_ROOM(ledger->evidence, ledger->evidence_count)) {
        ledger->evidence[ledger->evidence_count++] = seen;
    } else {
        ledger->overflowed = true;
        free(seen.words);
    }
}

void add_to_ledger(struct ledger *ledger, const struct row *row) {
    /* What is wrong with a window comes again in its case's row, and so does what is wrong with a
     * total that has no figure in its jobs' rows. */
    if (ledger->ranks == 0 || row->context.is_from_elsewhere || is_window(row) ||
        (is_total(row) && !is_measured(row)) || (is_load_row(row) && row->status != ROW_FAILED)) {
        return;
    }
    note_parts(ledger, row);
    if (!is_part(row)) {
        add_evidence(ledger, row);
    }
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
