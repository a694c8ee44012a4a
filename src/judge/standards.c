#include "judge/standards.h"

#include "judge/verdict.h"

#include <math.h>

/* Healthy GPUs read at 85 to 97% of their pin rate, and ECC in GDDR costs an eighth of that. */
static const double least_read_share = 0.65;
/* Healthy links reach 70 to 90% of their peak, but less where the host's memory is far away. */
static const double least_link_share = 1.0 / 3;
/* Each PCIe generation doubles the rate, so one that is lower and harms shows as under half. */
static const double least_share_at_lower_generation = 0.5;
/* A copy takes some microseconds to start, so a short one is slow on any link. */
static const double shortest_link_pass_seconds = 100e-6;
/* Firmware keeps back amounts of memory that differ, and peaks are rounded. */
static const double least_share_of_reference = 0.98;

bool has_floors(const struct standards *standards) {
    const struct floor_options *floors = &standards->floors;
    bool any = floors->min_gbps > 0 || floors->min_peak > 0 || standards->reference.is_given;
    for (int kind = 0; kind < FLOOR_KIND_COUNT; kind++) {
        any |= floors->min_gbps_of[kind] > 0;
    }
    return any;
}

enum axis_id slowing_option(const struct row *row) {
    const int64_t *asked = row->asked;
    const double element_bytes = asked[AXIS_TYPE] == TYPE_FLOAT ? sizeof(float) : sizeof(double);
    const bool slows[AXIS_COUNT] = {
        [AXIS_BACKEND] = asked[AXIS_BACKEND] == BACKEND_MANAGED,
        [AXIS_LOAD] = is_under_load(row),
        [AXIS_STRIDE] = row->stride > element_bytes,
        [AXIS_RANDOM] = asked[AXIS_RANDOM] > 0,
        [AXIS_BIND] = asked[AXIS_BIND] == BIND_NONE,
        [AXIS_BLOCK_SIZE] = asked[AXIS_BLOCK_SIZE] > 0,
        [AXIS_BLOCKS] = asked[AXIS_BLOCKS] > 0,
        [AXIS_SIZE] = asked[AXIS_SIZE] != AUTO && row->link_gbps > 0 &&
                      row->seconds<shortest_link_pass_seconds, [AXIS_LAUNCH] = asked[AXIS_LAUNCH]>
                          LAUNCH_FUSED,
        [AXIS_VARIANT] = row->asked_variant.name[0] != '\0',
    };
    enum axis_id axis = 0;
    while (axis < AXIS_COUNT && !slows[axis]) {
        axis++;
    }
    return axis;
}

/* One link, one way, and no other job of its rank beside it. Where only some pairs of GPUs have a
 * bridge, the others are slow by design. */
static enum floor_kind link_kind_of(const struct row *row) {
    const enum reach reach = in_join(row) || !(row->link_gbps > 0) ? REACH_OTHER : reach_of(row);
    const int64_t backend = row->asked[AXIS_BACKEND];
    const bool is_unbridged = row->context.has_nvlinks && !row->context.over_nvlink;
    return reach == REACH_HOST_LINK && backend == BACKEND_PINNED ? FLOOR_HOST_LINK
           : reach == REACH_PEER_LINK && backend == BACKEND_DEVICE && !is_unbridged
               ? FLOOR_PEER_LINK
               : FLOOR_KIND_COUNT;
}

/* A named NUMA node may be far away, or slower than the link. */
bool is_plain_link(const struct row *row) {
    const enum floor_kind kind = link_kind_of(row);
    const bool names_a_node =
        row->from.places.at[0].kind == PLACE_NUMA || row->to.places.at[0].kind == PLACE_NUMA;
    return (kind == FLOOR_HOST_LINK ? !names_a_node
                                    : kind == FLOOR_PEER_LINK && row->context.over_nvlink) &&
           !row->context.is_confidential && slowing_option(row) == AXIS_COUNT;
}

int link_sharers(const struct row *row) {
    return row->context.over_nvlink ? 1 : MAX(row->context.local_ranks, 1);
}

enum floor_kind floor_kind_of(const struct row *row, bool is_health_check) {
    if (is_total(row) || in_ns(row) || is_load_row(row) || has_finding(row, FOUND(IN_CACHE))) {
        return FLOOR_KIND_COUNT;
    }
    if (reach_of(row) != REACH_OWN) {
        return row->context.local_ranks > 1 ? FLOOR_KIND_COUNT : link_kind_of(row);
    }
    const bool whole_cpu = is_health_check ? row->asked[AXIS_KERNEL] == KERNEL_triad
                                           : runner_of(row).kind == PLACE_CPU;
    const bool has_its_cores =
        is_summed(row) || row->context.share_of_cores >= LEAST_SHARE_OF_CORES;
    return is_gpu(runner_of(row))       ? FLOOR_GPU
           : whole_cpu && has_its_cores ? FLOOR_CPU
                                        : FLOOR_KIND_COUNT;
}

bool is_summed(const struct row *row) {
    return runner_of(row).kind != PLACE_CPU || row->context.local_ranks > 1;
}

finding_set interference(const struct row *row) {
    return row->findings & (FOUND(STARVED) | FOUND(MISPLACED) | FOUND(OTHER_PROCESS));
}

static void miss(struct row *row, finding_set finding, double shortfall, const char *words) {
    /* A row of an earlier run has the note already. */
    if (!has_finding(row, finding)) {
        NOTE(row, finding, "%s", words);
    }
    if (shortfall > row->context.shortfall) {
        row->context.shortfall = shortfall;
        SET_TEXT(row->context.miss, "%s", words);
    }
}

static void hold_to_floor(struct row *row, double floor) {
    const double gbps = judged_gbps(row);
    struct phrase words;
    if (in_ns(row) && !isnan(row->latency_ns)) {
        SET_TEXT(words.text, "%.4g ns is over the %.4g ns that the floor allows", row->latency_ns,
                 row->latency_ns * gbps / floor);
    } else {
        SET_TEXT(words.text, "%.4g GB/s is %.1f%% under the floor of %.4g GB/s", gbps,
                 100 * (1 - gbps / floor), floor);
    }
    row->floor_gbps = floor;
    if (gbps < floor) {
        miss(row, FOUND(UNDER_FLOOR), 1 - gbps / floor, words.text);
    }
}

/* Where all of a machine's GPUs have lost as many NVLinks, only the reference shows it. And only
 * the reference shows that empty channels were not meant to be. */
static void compare_hardware(struct row *row, const struct expectation *expected) {
    const double peak_share = row->peak_gbps / expected->peak_gbps;
    const double memory_share = row->memory_bytes / expected->memory_bytes;
    struct phrase words;
    if (!is_total(row) && reach_of(row) == REACH_PEER_LINK &&
        peak_share < least_share_of_reference) {
        SET_TEXT(words.text, "its NVLinks allow %.4g GB/s, and those of the reference %.4g",
                 row->peak_gbps, expected->peak_gbps);
        miss(row, FOUND(NVLINKS_DOWN), 1 - peak_share, words.text);
    }
    const double share = fmin(peak_share, memory_share);
    if (has_finding(row, FOUND(EMPTY_CHANNELS) | FOUND(UNSEEN_MODULES)) &&
        share < least_share_of_reference) {
        SET_TEXT(words.text, "its memory has only %.0f%% of the reference's %s", 100 * share,
                 share == peak_share ? "peak" : "capacity");
        miss(row, FOUND(LESS_MEMORY), 1 - share, words.text);
    }
}

/* NaN if the file has no floor for the row. */
static double floor_from_reference(struct standards *standards, struct row *row) {
    const struct expectation expected = expect(&standards->reference, row);
    compare_hardware(row, &expected);
    if (!expected.has_case) {
        NOTE(row, FOUND(UNCHECKED), "unchecked by --expect: %s", expected.lack);
    }
    if (expected.is_gap) {
        row->context.lacks_reference = true;
        SET_TEXT(row->context.miss, "%s", expected.lack);
    }
    return expected.gbps * (1 - standards->floors.tolerance / 100);
}

static void apply_floors(struct standards *standards, struct row *row) {
    const struct floor_options *floors = &standards->floors;
    const bool is_rate = !is_total(row) && !in_ns(row);
    const enum floor_kind kind = floor_kind_of(row, standards->is_health_check);
    double floor = is_rate ? floors->min_gbps : 0;
    if (kind < FLOOR_KIND_COUNT && !(kind == FLOOR_CPU && is_summed(row))) {
        floor = fmax(floor, floors->min_gbps_of[kind]);
    }
    double by_peak = 0;
    if (is_rate && floors->min_peak > 0 && isnan(row->peak_percent)) {
        NOTE(row, FOUND(UNCHECKED), "unchecked by --min-peak: its peak is not known");
    } else if (is_rate) {
        by_peak = row->peak_gbps * floors->min_peak / 100;
    }
    if (standards->reference.is_given) {
        floor = fmax(floor, floor_from_reference(standards, row));
    }
    if (fmax(floor, by_peak) > 0) {
        hold_to_floor(row, fmax(floor, by_peak));
    }
    if (!has_finding(row, FOUND(UNDER_FLOOR))) {
        row->context.met |= (floor > 0 ? MET_FLOOR : 0) | (by_peak > 0 ? MET_MIN_PEAK : 0);
    }
}

static void hold_to_peak(struct row *row, finding_set finding, double least_share,
                         const char *owner) {
    const double share = judged_gbps(row) / row->peak_gbps;
    struct phrase words;
    SET_TEXT(words.text, "%.4g GB/s is only %.0f%% of its %s's peak", judged_gbps(row), 100 * share,
             owner);
    if (share < least_share) {
        miss(row, finding, 1 - share, words.text);
    } else if (share >= least_share) { /* and so its peak is known */
        row->context.met |= MET_BUILT_IN;
    }
}

static void apply_built_in(const struct standards *standards, struct row *row) {
    if (standards->is_health_check && is_gpu(runner_of(row)) && reach_of(row) == REACH_OWN &&
        row->asked[AXIS_KERNEL] == KERNEL_read && slowing_option(row) == AXIS_COUNT &&
        !has_finding(row, FOUND(SLICE) | FOUND(OVERSUBSCRIBED))) {
        hold_to_peak(row, FOUND(UNDER_PEAK), least_read_share, "memory");
    }
    const bool lower_generation = has_finding(row, FOUND(SLOW_LINK)) && !row->context.over_nvlink;
    if (is_plain_link(row) && (standards->is_health_check || lower_generation)) {
        const double least = lower_generation ? least_share_at_lower_generation : least_link_share;
        hold_to_peak(row, FOUND(UNDER_LINK), least / link_sharers(row), "link");
    }
}

static void hold_to_others(struct row *row, const struct second_try *second_try) {
    const double shortfall = 1 - judged_gbps(row) / second_try->others_gbps;
    struct phrase words;
    SET_TEXT(words.text, "in two tries, %.4g GB/s is %.0f%% under the %.4g GB/s of %s",
             judged_gbps(row), 100 * shortfall, second_try->others_gbps,
             second_try->finding == FOUND(UNDER_LINK) ? "similar links" : "others of its model");
    if (judged_gbps(row) < second_try->least_gbps) {
        miss(row, second_try->finding, shortfall, words.text);
    }
}

void set_status(struct row *row) {
    if (row->context.cause != CAUSE_NONE) {
        row->status = row->context.cause == CAUSE_FAULT ? ROW_FAILED : ROW_SKIPPED;
    }
}

void judge_row(struct standards *standards, struct row *row, const struct second_try *second_try) {
    set_status(row);
    if (!(standards->is_health_check || has_floors(standards)) || is_load_row(row) ||
        has_finding(row, FOUND(CUT_SHORT))) {
        return;
    }
    if (!is_measured(row)) {
        row->context.is_in_reference = expect(&standards->reference, row).has_case;
        return;
    }
    apply_floors(standards, row);
    if (!is_total(row)) {
        apply_built_in(standards, row);
    }
    if (second_try != NULL) {
        hold_to_others(row, second_try);
    }
    if (row->scope == SCOPE_JOB && has_finding(row, FOUND(SHRUNK))) {
        row->findings |= FOUND(MISSING);
    }
    if (has_finding(row, findings_of_status(STATUS_SLOW))) {
        row->status = ROW_SLOW;
    }
}
