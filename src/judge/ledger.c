#include "judge/ledger.h"

#include "base/array.h"
#include "judge/verdict.h"

#include <math.h>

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

struct part *part_at(struct ledger *ledger, const struct row *row, struct place place) {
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
            SET_TEXT(part->remarks, "has this from an earlier run: %s",
                     first_meaning(new_faults != 0 ? new_faults : news));
        }
        /* These words cover the earlier ones, unless a finding has gone since. But NVLinks are
         * counted only at start-up, and no row has words for them. */
        const finding_set covered = reported & ~FOUND(NO_NVLINKS);
        if ((part->findings & ~covered & ~findings_of_status(STATUS_UNAVAILABLE)) != 0) {
            JOIN(part->remarks, earlier.text[0] != '\0' ? "; " : "", "%s", earlier.text);
        }
    }
    part->findings |= reported;
}

void note_parts(struct ledger *ledger, const struct row *row) {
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
    } else if (!is_total(row) && runner_of(row).kind != PLACE_CPU &&
               runner_of(row).kind != PLACE_CORE && runner_of(row).index >= 0) {
        note_runner(ledger, row);
    }
}
