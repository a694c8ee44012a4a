/* From the evidence to each part's verdict. */
#include "base/array.h"
#include "judge/ledger.h"
#include "judge/verdict.h"

#include <math.h>

/* The evidence of one machine. */
struct machine_evidence {
    struct ledger *ledger;
    struct machine_parts *machine;
    struct observation *first, *end;
};

static void charge(struct part *part, enum trouble trouble, finding_set found, double shortfall,
                   const char *words) {
    if (trouble < part->trouble || (trouble == part->trouble && part->cause_is_symptom)) {
        part->cause_is_symptom = false;
        part->trouble = trouble;
        part->shortfall = shortfall;
        SET_TEXT(part->cause, "%s", words != NULL ? words : first_meaning(found));
    }
    part->findings |= trouble < BEHIND || part->trouble == BEHIND ? found : 0;
    part->is_asked = true;
}

static bool has_fault(const struct part *part) {
    return (part->findings & findings_of_status(STATUS_SLOW)) != 0;
}

int status_of(const struct part *part) {
    return part->trouble == WRONG        ? STATUS_FAILED
           : part->trouble == UNMEASURED ? STATUS_UNAVAILABLE
           : has_fault(part)             ? STATUS_SLOW
           : part->trouble == SPOILT     ? STATUS_UNKNOWN
                                         : STATUS_OK;
}

/* One kernel that cannot run leaves nothing missing, if another has measured the same route. But a
 * latency does not stand in for a rate. */
static void excuse_skips(struct ledger *ledger) {
    SORT_EVIDENCE(ledger, route);
    for (struct observation *at = ledger->evidence;
         at < ledger->evidence + ledger->evidence_count;) {
        const struct observation *end = end_of_group(ledger, at);
        bool ran[2] = {false}; /* anything; a rate */
        for (const struct observation *other = at; other < end; other++) {
            ran[false] |= other->speed > 0 || other->trouble == WRONG;
            ran[true] |= (other->speed > 0 && other->is_rate) || other->trouble == WRONG;
        }
        for (; at < end; at++) {
            at->trouble = at->is_skip && ran[at->is_rate] ? NO_TROUBLE : at->trouble;
        }
    }
}

/* A miss beside other work, or in memory that is elsewhere, shows nothing. Another process also
 * slows the rows that the GPU's peers run, which cannot know of it. */
static void explain_miss(const struct machine_evidence *evidence, struct observation *at) {
    struct part_set busy = {{0}};
    FOR_EACH_PART(part, &at->parts) {
        if ((evidence->machine->parts[part].findings & FOUND(OTHER_PROCESS)) != 0) {
            add_part(&busy, part);
        }
    }
    const finding_set cause = count_parts(&busy) > 0 ? FOUND(OTHER_PROCESS) : at->interference;
    if (cause != 0 && (at->findings & (FOUND(NVLINKS_DOWN) | FOUND(LESS_MEMORY))) == 0) {
        at->parts = count_parts(&busy) > 0 ? busy : at->parts;
        /* The GPU's remarks name the other process. */
        set_trouble(at, SPOILT, cause, "could not be judged%s%s: it %s",
                    count_parts(&busy) > 0 ? "" : ", as ",
                    count_parts(&busy) > 0 ? "" : first_meaning(cause), at->words);
    }
}

static void explain_trouble(const struct machine_evidence *evidence) {
    bool host_is_wrong = false;
    for (const struct observation *at = evidence->first; at < evidence->end; at++) {
        host_is_wrong |= at->trouble == WRONG &&
                         !is_gpu(evidence->machine->parts[next_part(&at->parts, 0)].place);
    }
    for (struct observation *at = evidence->first; at < evidence->end; at++) {
        if (at->trouble == SLOW && at->words != NULL) {
            explain_miss(evidence, at);
        } else if (at->trouble == WRONG && host_is_wrong && at->uses_host_memory &&
                   at->words != NULL &&
                   is_gpu(evidence->machine->parts[next_part(&at->parts, 0)].place)) {
            set_trouble(at, SPOILT, FOUND(SHARED_FAULT),
                        "could not be judged, as the host's memory gave wrong data; it %s",
                        at->words);
        }
    }
}

/* `all-gpus` or `cpu` where the members are all of their kind; else the members' own names. */
static struct part *joint_part(const struct machine_evidence *evidence,
                               const struct part_set *members, bool on_whole_cpu) {
    struct machine_parts *machine = evidence->machine;
    int gpus = 0;
    int other_gpus = 0;
    for (int i = 0; i < machine->count; i++) {
        struct part *part = &machine->parts[i];
        if (part->is_joint && memcmp(&part->members, members, sizeof *members) == 0) {
            return part;
        }
        const bool is_one_gpu = is_gpu(part->place) && !part->is_joint && part->place.index >= 0;
        gpus += is_one_gpu && has_part(members, i);
        other_gpus += is_one_gpu && !has_part(members, i);
    }
    const bool all_gpus = gpus > 2 && other_gpus == 0 && gpus == count_parts(members);
    struct part *joint = new_part(evidence->ledger, machine,
                                  (struct place){all_gpus                    ? PLACE_GPU
                                                 : on_whole_cpu && gpus == 0 ? PLACE_CPU
                                                                             : PLACE_NUMA,
                                                 0});
    if (joint != NULL) {
        joint->is_joint = true;
        joint->members = *members;
    }
    return joint;
}

static void blame(const struct machine_evidence *evidence, const struct part_set *blamed,
                  const struct observation *worst, finding_set found) {
    const bool is_joint = count_parts(blamed) > 1 && worst->trouble != SPOILT;
    struct part *joint = is_joint ? joint_part(evidence, blamed, worst->on_whole_cpu) : NULL;
    if (joint != NULL) {
        charge(joint, worst->trouble, found, worst->shortfall, worst->words);
    }
    FOR_EACH_PART(index, blamed) {
        struct part *part = &evidence->machine->parts[index];
        if (joint == NULL) {
            charge(part, worst->trouble, found, worst->shortfall, worst->words);
        } else if (worst->trouble != BEHIND) {
            joint->floor_gbps = fmax(joint->floor_gbps, part->floor_gbps);
            charge(part, SPOILT, FOUND(SHARED_FAULT), 0, "is blamed together with other parts");
        }
    }
}

static struct part_set known_to_explain(const struct machine_parts *machine, enum trouble trouble) {
    struct part_set set = {{0}};
    for (int i = 0; i < machine->count; i++) {
        const struct part *part = &machine->parts[i];
        const bool slows = (part->findings & (SLOWING_FAULTS | FOUND(WRONG_DATA))) != 0;
        if (trouble == SLOW ? slows : trouble != SPOILT && part->trouble <= trouble) {
            add_part(&set, i);
        }
    }
    return set;
}

static void blame_for(const struct machine_evidence *evidence, enum trouble trouble) {
    const size_t most = evidence->end - evidence->first;
    struct suspicion *all = calloc(most + 1, sizeof *all);
    struct charge {
        const struct observation *worst;
        finding_set findings;
    } *charges = calloc(most + 1, sizeof *charges);
    int count = 0;
    evidence->ledger->overflowed |= all == NULL || charges == NULL;
    for (const struct observation *at = evidence->first;
         at < evidence->end && all != NULL && charges != NULL; at++) {
        /* A row with other trouble speaks neither for its parts nor against them. */
        if (at->trouble != trouble && (at->trouble < BEHIND || at->is_skip)) {
            continue;
        }
        int i = 0;
        while (i < count && (all[i].involvement != at->involvement ||
                             memcmp(&all[i].parts, &at->parts, sizeof at->parts) != 0)) {
            i++;
        }
        count = MAX(count, i + 1);
        all[i].parts = at->parts;
        all[i].involvement = at->involvement;
        if (at->trouble == trouble) {
            const struct observation *worst = charges[i].worst;
            /* Of rows that are about as bad, the first is the plainest. */
            const bool is_worse =
                worst == NULL || at->shortfall > worst->shortfall + 0.02 ||
                (at->shortfall > worst->shortfall - 0.02 && at->order < worst->order);
            all[i].is_bad = true;
            charges[i] = (struct charge){is_worse ? at : worst, charges[i].findings | at->findings};
        }
    }
    assign_blame(all, count, known_to_explain(evidence->machine, trouble));
    for (int size = 1; size <= 2; size++) {
        for (int i = 0; i < count; i++) {
            const struct part_set *blamed =
                trouble == SPOILT && all[i].is_bad ? &all[i].parts : &all[i].blamed;
            if (count_parts(blamed) > 0 && MIN(count_parts(&all[i].parts), 2) == size) {
                blame(evidence, blamed, charges[i].worst, charges[i].findings);
            }
        }
    }
    free(all);
    free(charges);
}

/* A part passes only on evidence: some rate of it must be undisturbed, or have met a floor. */
static void weigh_rates(const struct machine_evidence *evidence, int index, bool is_complete) {
    struct part *part = &evidence->machine->parts[index];
    const bool peak_is_false = evidence->machine->peak_disproved && !is_gpu(part->place);
    finding_set spoilt_by = 0;
    bool has_evidence = false;
    bool met_floor = false;
    bool was_measured = part->is_joint;
    for (const struct observation *at = evidence->first; at < evidence->end; at++) {
        if (!has_part(&at->parts, index)) {
            continue;
        }
        was_measured |= at->speed > 0;
        const unsigned met = at->met & ~(peak_is_false ? MET_MIN_PEAK : 0U);
        const finding_set spoiling = at->interference & FINDINGS_THAT(spoils);
        part->speed_checked |= met != 0;
        part->memory_checked |= met != 0 && at->of_memory;
        has_evidence |= (at->is_rate && at->speed > 0 && spoiling == 0);
        met_floor |= (met & ~MET_BUILT_IN) != 0;
        spoilt_by |= at->is_rate ? spoiling : 0;
    }
    /* Beside another process, only a standard that was met shows that there is no shortfall. */
    if ((part->findings & FOUND(OTHER_PROCESS)) != 0 && !part->memory_checked && !met_floor) {
        charge(part, SPOILT, 0, 0, "could not be judged, as no standard applies to its memory");
    } else if (spoilt_by != 0 && !has_evidence && !met_floor) {
        struct phrase words;
        SET_TEXT(words.text, "could not be judged, as %s", first_meaning(spoilt_by));
        charge(part, SPOILT, spoilt_by, 0, words.text);
    } else if (is_complete && part->is_asked && !was_measured && part->trouble == NO_TROUBLE) {
        charge(part, UNMEASURED, FOUND(MISSING), 0, "is unusable, as all its rows were skipped");
    }
}

/* A machine with no GPU, or no row of the kind at all, lacks it as a whole. */
static void find_missing_kind(const struct machine_evidence *evidence, enum floor_kind kind) {
    static const char *const needs[] = {
        [FLOOR_GPU] = "a rate of a GPU in its own memory, beyond its cache",
        [FLOOR_CPU] = "a rate of all the machine's cores in their own memory, beyond the cache",
        [FLOOR_HOST_LINK] = "a rate of a host link alone, one way, from pinned memory",
        [FLOOR_PEER_LINK] = "a rate of a link between two GPUs alone, one way"};
    struct machine_parts *machine = evidence->machine;
    const struct place whole = {kind == FLOOR_CPU ? PLACE_CPU : PLACE_GPU, 0};
    struct phrase words;
    SET_TEXT(words.text, "was not measured for --min-gbps %s=, which needs %s",
             floor_kind_names[kind], needs[kind]);
    struct part *joint = NULL;
    bool any = false;
    for (struct part *part = machine->parts; part < machine->parts + machine->count; part++) {
        any |= part->has_kind[kind];
        joint = part->is_joint && same_place(part->place, whole) ? part : joint;
    }
    for (struct part *part = machine->parts; part < machine->parts + machine->count && any;
         part++) {
        if (is_gpu(whole) && is_gpu(part->place) && part->has_run && !part->has_kind[kind] &&
            status_of(part) == STATUS_OK) {
            charge(part, UNMEASURED, FOUND(MISSING), 0, words.text);
        }
    }
    joint = any || joint != NULL ? joint : new_part(evidence->ledger, machine, whole);
    if (!any && joint != NULL) {
        joint->is_joint = true;
        charge(joint, UNMEASURED, FOUND(MISSING), 0, words.text);
    }
}

/* A floor that could check no row must not pass the run. NULL if there is none, or if a row has
 * trouble that says more. */
static const char *idle_floor(const struct ledger *ledger) {
    const struct floor_options *floors = &ledger->standards->floors;
    bool any_rate = false;
    bool any_peak = false;
    for (const struct observation *at = ledger->evidence;
         at < ledger->evidence + ledger->evidence_count; at++) {
        if (at->trouble <= SPOILT) {
            return NULL;
        }
        const struct machine_parts *machine = &ledger->machines[at->machine];
        any_rate |= at->is_rate && at->speed > 0;
        any_peak |= at->peak_known && (!machine->peak_disproved ||
                                       is_gpu(machine->parts[next_part(&at->parts, 0)].place));
    }
    return floors->min_gbps > 0 && !any_rate
               ? "has no floor: --min-gbps could check no row, as it does not apply to latency; "
                 "use --expect FILE instead"
           : floors->min_peak > 0 && !any_peak
               ? "has no floor: --min-peak could check no row, as none has a known peak. For a "
                 "CPU, run all its cores; if --list shows no peak, or a rate was above it, give "
                 "--peak-gbps. Or use --min-gbps"
               : NULL;
}

static void judge_machine(const struct machine_evidence *evidence, bool is_complete,
                          const char *idle) {
    const bool has_verdict = evidence->ledger->has_verdict;
    bool has_trouble[NO_TROUBLE + 1] = {false};
    explain_trouble(evidence);
    for (const struct observation *at = evidence->first; at < evidence->end; at++) {
        has_trouble[at->trouble] = has_verdict || at->trouble == WRONG || at->trouble == BEHIND;
    }
    for (enum trouble trouble = 0; trouble < NO_TROUBLE; trouble++) {
        if (has_trouble[trouble]) {
            blame_for(evidence, trouble);
        }
    }
    for (int i = 0; i < evidence->machine->count && has_verdict; i++) {
        struct part *part = &evidence->machine->parts[i];
        weigh_rates(evidence, i, is_complete);
        if (part->is_asked && !is_complete) {
            charge(part, SPOILT, FOUND(CUT_SHORT), 0,
                   "could not be judged, as the run was stopped");
        } else if (part->is_asked && idle != NULL && !has_fault(part)) {
            charge(part, UNMEASURED, FOUND(NO_REFERENCE), 0, idle);
        }
    }
    for (enum floor_kind kind = 0; kind < FLOOR_KIND_COUNT && is_complete; kind++) {
        if (evidence->ledger->standards->floors.min_gbps_of[kind] > 0) {
            find_missing_kind(evidence, kind);
        }
    }
}

void judge_parts(struct ledger *ledger, bool is_complete) {
    excuse_skips(ledger);
    const char *idle = idle_floor(ledger);
    SORT_EVIDENCE(ledger, machine);
    struct machine_evidence evidence = {ledger, NULL, ledger->evidence, ledger->evidence};
    for (int i = 0; i < ledger->ranks; i++) {
        evidence.machine = &ledger->machines[i];
        evidence.first = evidence.end;
        if (evidence.first < ledger->evidence + ledger->evidence_count &&
            evidence.first->machine == i) {
            evidence.end = end_of_group(ledger, evidence.first);
        }
        if (evidence.machine->count > 0) {
            judge_machine(&evidence, is_complete && !ledger->overflowed, idle);
        }
    }
}
