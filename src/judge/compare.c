/* The standards that come from several rows: similar processors, similar links, and the sum of a
 * machine's cores. */
#include "base/array.h"
#include "base/statistics.h"
#include "judge/ledger.h"
#include "judge/similar.h"

#include <math.h>

/* Links of one kind differ with the distance to the memory, but not by this much. */
static const double least_share_of_best_link = 0.5;

/* The rows of one group, with the best try of each processor or link. */
struct similar_rows {
    struct ledger *ledger;
    struct observation **best;
    double *room;
    int count;
    bool is_final;
};

/* The final time, a row that still lacks its second try has a miss that nothing has confirmed. */
static void try_again(const struct similar_rows *group, struct observation *at,
                      struct second_try second_try) {
    struct ledger *ledger = group->ledger;
    if (at->trouble != NO_TROUBLE) {
        return;
    }
    if (group->is_final && at->tries < 2 && second_try.finding != 0) {
        set_trouble(at, SPOILT, FOUND(BEHIND),
                    "could not be judged: it was slow in %s, and had no sound second try",
                    at->work);
    } else if (!group->is_final && MAKE_ROOM(ledger->retries, ledger->retry_count)) {
        ledger->retries[ledger->retry_count++] =
            (struct retry){at->rank, at->case_number, at->job, second_try};
    } else {
        ledger->overflowed |= !group->is_final;
    }
}

static void compare_processor(const struct similar_rows *group,
                              const struct group_standard *standard, struct observation *at) {
    const enum standing standing = standing_in(standard, at->speed);
    const double others = standing == NOT_JUDGED ? standard->best : standard->typical;
    const double shortfall = 1 - at->speed / others;
    const double limit = fmax(standard->threshold, SIMILAR_LEAST_LIMIT);
    if (at->may_fail_by_others && standing == NOT_JUDGED) {
        try_again(group, at, (struct second_try){0});
    } else if (at->may_fail_by_others && shortfall > limit) {
        try_again(group, at, (struct second_try){FOUND(UNDER_LIKE), others * (1 - limit), others});
    }
    if (!group->is_final || at->trouble != NO_TROUBLE) {
        return;
    }
    /* In a split group, the slower ones among the slow are not judged either. */
    const bool is_split = standing_in(standard, standard->typical) == NOT_JUDGED;
    if (at->may_fail_by_others && (standing == NOT_JUDGED || (standing == SLOWER && is_split))) {
        at->shortfall = 1 - at->speed / standard->best;
        set_trouble(at, SPOILT, FOUND(SPLIT),
                    "could not be judged: in %s it is %.0f%% under the fastest of its model, and "
                    "so are most others",
                    at->work, 100 * at->shortfall);
    } else if (standing != LEVEL) {
        at->shortfall = shortfall;
        set_trouble(at, BEHIND, FOUND(BEHIND) | (standing == NOT_JUDGED ? FOUND(SPLIT) : 0),
                    "is %.0f%% slower than others of its model in %s", 100 * shortfall, at->work);
    }
    at->met |= at->may_fail_by_others ? MET_BUILT_IN : 0;
}

static void compare_processors(const struct similar_rows *group) {
    if (group->count < 2) {
        return;
    }
    int known = 0;
    for (int i = 0; i < group->count; i++) {
        group->room[known] = group->best[i]->spread;
        known += !isnan(group->room[known]);
    }
    const double spread = summarise(group->room, known).median;
    for (int i = 0; i < group->count; i++) {
        group->room[i] = group->best[i]->speed;
    }
    const struct group_standard standard = standard_of_group(group->room, group->count, spread);
    group->ledger->any_compared = true;
    for (int i = 0; i < group->count; i++) {
        compare_processor(group, &standard, group->best[i]);
    }
}

/* One GPU's bad links can be most of a small machine's, so the standard is the best. */
static void compare_links(const struct similar_rows *group) {
    double best = 0;
    for (int i = 0; i < group->count; i++) {
        best = fmax(best, group->best[i]->speed);
    }
    for (int i = 0; i < group->count && group->count > 1; i++) {
        struct observation *at = group->best[i];
        const double least = best * least_share_of_best_link / at->link_sharers;
        if (at->speed < least) {
            try_again(group, at, (struct second_try){FOUND(UNDER_LINK), least, best});
        } else if (at->speed >= best * least_share_of_best_link || (at->met & MET_FLOOR) != 0) {
            at->met |= MET_BUILT_IN;
        } else if (!group->is_final) {
            try_again(group, at, (struct second_try){0});
        } else if (at->trouble == NO_TROUBLE) {
            at->shortfall = 1 - at->speed / best;
            set_trouble(at, SPOILT, FOUND(BEHIND),
                        "could not be judged: in %s it is %.0f%% under similar links, but other "
                        "ranks may share its PCIe switch; check the node with one process",
                        at->work, 100 * at->shortfall);
        }
    }
}

static void compare_sum(const struct similar_rows *group) {
    struct observation *first = group->best[0];
    struct machine_parts *machine = &group->ledger->machines[first->machine];
    const double floor = group->ledger->standards->floors.min_gbps_of[FLOOR_CPU];
    struct part_set nodes = {{0}};
    finding_set interference = 0;
    double sum = 0;
    double share_of_cores = 0;
    for (int i = 0; i < group->count; i++) {
        add_parts(&nodes, &group->best[i]->parts);
        interference |= group->best[i]->interference;
        sum += group->best[i]->speed;
        share_of_cores += group->best[i]->share_of_cores;
    }
    machine->share_of_cores = fmax(machine->share_of_cores, share_of_cores);
    if (share_of_cores < LEAST_SHARE_OF_CORES || floor <= 0) {
        return;
    }
    FOR_EACH_PART(part, &nodes) {
        machine->parts[part].floor_gbps = floor;
        machine->parts[part].has_kind[FLOOR_CPU] = true;
    }
    struct observation *sound = NULL;
    for (int i = 0; i < group->count; i++) {
        sound = sound == NULL && group->best[i]->trouble > SLOW ? group->best[i] : sound;
        if (sum < floor) {
            try_again(group, group->best[i], (struct second_try){0});
        } else {
            group->best[i]->met |= MET_FLOOR;
        }
    }
    /* One of the rows stands for them all, unless each has graver trouble already. */
    if (group->is_final && sum < floor && sound != NULL) {
        sound->parts = nodes;
        sound->on_whole_cpu = true;
        sound->interference = interference;
        sound->shortfall = 1 - sum / floor;
        set_trouble(sound, SLOW, FOUND(UNDER_FLOOR),
                    "is slow in %s: all cores' %.4g GB/s is %.1f%% under the floor of %.4g GB/s",
                    sound->work, sum, 100 * sound->shortfall, floor);
    }
}

/* The evidence is sorted by the member that makes the groups. */
static void for_each_group(struct similar_rows *group,
                           void (*compare)(const struct similar_rows *)) {
    const struct ledger *ledger = group->ledger;
    for (struct observation *at = ledger->evidence;
         at < ledger->evidence + ledger->evidence_count;) {
        const struct observation *end = end_of_group(ledger, at);
        for (group->count = 0; at < end; at++) {
            struct observation **last = &group->best[group->count - (group->count > 0)];
            if (group->count == 0 || (*last)->route != at->route) {
                at->tries = 1;
                group->best[group->count++] = at;
            } else {
                at->tries = ++(*last)->tries;
                *last = at->speed > (*last)->speed ? at : *last;
            }
        }
        if (group->count > 0 && end[-1].sort_key != 0) {
            compare(group);
        }
    }
}

void compare_evidence(struct ledger *ledger, bool is_final) {
    struct similar_rows group = {ledger,
                                 calloc(ledger->evidence_count + 1, sizeof(struct observation *)),
                                 calloc(ledger->evidence_count + 1, sizeof(double)), 0, is_final};
    if (group.best != NULL && group.room != NULL) {
        SORT_EVIDENCE(ledger, similar_link);
        for_each_group(&group, compare_links);
        SORT_EVIDENCE(ledger, summed_case);
        for_each_group(&group, compare_sum);
        SORT_EVIDENCE(ledger, similar_case);
        for_each_group(&group, compare_processors);
    } else {
        ledger->overflowed = true;
    }
    free(group.best);
    free(group.room);
}
