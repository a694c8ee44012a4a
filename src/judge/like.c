/* Like against like: processors of one model that ran the same case should be equally fast. */
#include "base/array.h"
#include "judge/judge.h"

#include <ctype.h>
#include <math.h>

struct compared_job {
    uint64_t group;
    bool in_ns;
    double figure, noise;
    struct outlier identity;
    struct suspect position;
    bool may_be_suspect;
};

static struct outlier identify(const struct row *row) {
    struct outlier outlier = {.first_case = (int)row->case_};
    SET_TEXT(outlier.name, "%s %s (rank %.0f%s%s)", machine_name(row), row->on, row->rank,
             row->pci_address[0] != '\0' ? ", " : "", row->pci_address);
    SET_TEXT(outlier.work, "%s%s", row->asked[AXIS_KERNEL], route_text(row).text);
    SET_TEXT(outlier.notes, "%s", notes_text(row).text);
    return outlier;
}

/* A hash of all that like jobs have in common. Any processor in its own memory or the
 * host's is like any other, so its number is left out; one pair of GPUs is not like another. */
static uint64_t group_of(const struct row *row) {
    uint64_t hash = FIRST_HASH ^ (row->findings & FINDINGS_THAT(separates));
    FOR_EACH_COLUMN(column) {
        const bool is_place = IS_COLUMN(column, on) || IS_COLUMN(column, joined) ||
                              IS_COLUMN(column, from) || IS_COLUMN(column, to);
        if (IS_COLUMN(column, beside) ||
            !((column->uses & KEY) != 0 || IS_COLUMN(column, device))) {
            continue;
        }
        struct cell room;
        struct cell kept;
        char *end = kept.text;
        for (const char *letter = cell_text(row, column, &room); *letter != '\0'; letter++) {
            *end = *letter;
            end += !is_place || !row->context.in_near_memory || !isdigit((unsigned char)*letter);
        }
        *end = '\0';
        hash = hash_text(hash, kept.text);
    }
    return hash;
}

static int by_gravity(const void *left, const void *right) {
    const struct outlier *one = left;
    const struct outlier *other = right;
    return one->cause != other->cause
               ? (int)one->cause - (int)other->cause
               : (one->shortfall < other->shortfall) - (one->shortfall > other->shortfall);
}

static void add_outlier(struct comparison_set *set, struct outlier outlier, int cause,
                        double shortfall) {
    outlier.cause = cause;
    outlier.shortfall = shortfall;
    for (int i = 0; i < set->outlier_count; i++) {
        struct outlier *known = &set->outliers[i];
        if (strcmp(known->name, outlier.name) == 0) {
            const bool several = known->in_other_cases || known->first_case != outlier.first_case;
            *known = by_gravity(&outlier, known) < 0 ? outlier : *known;
            known->in_other_cases = several;
            return;
        }
    }
    if (MAKE_ROOM(set->outliers, set->outlier_count)) {
        set->outliers[set->outlier_count++] = outlier;
    } else {
        set->incomplete = true;
    }
}

void compare_row(struct comparison_set *set, const struct row *row) {
    if (row->status == ROW_SLOW) {
        add_outlier(set, identify(row), OUTLIER_UNDER_FLOOR,
                    fmax(0, 1 - judged_gbps(row) / row->floor_gbps));
    } else if (row->status == ROW_FAILED && !is_total(row)) {
        add_outlier(set, identify(row), OUTLIER_FAILED, 1);
    }
    if (!is_measured(row) || is_total(row) || is_load_row(row) ||
        has_finding(row, FOUND(OVERSUBSCRIBED) | FINDINGS_THAT(spoils))) {
        return;
    }
    if (!MAKE_ROOM(set->jobs, set->job_count)) {
        set->incomplete = true;
        return;
    }
    const bool in_ns = row->context.in_ns;
    const struct suspect position = {(int)row->rank, (int)row->case_, row->context.job, 0};
    const bool may_be_suspect = row->status == ROW_OK && !in_ns && route_text(row).text[0] == '\0';
    set->jobs[set->job_count++] = (struct compared_job){group_of(row),
                                                        in_ns,
                                                        in_ns ? row->latency_ns : judged_gbps(row),
                                                        row->spread_percent / 100,
                                                        identify(row),
                                                        position,
                                                        may_be_suspect};
}

static int by_group_and_name(const void *left, const void *right) {
    const struct compared_job *one = left;
    const struct compared_job *other = right;
    return one->group != other->group ? (one->group > other->group) - (one->group < other->group)
                                      : strcmp(one->identity.name, other->identity.name);
}

/* Of the jobs' figures or noises, less the unknown ones. `room` holds `count` values. */
static struct summary summarise_jobs(const struct compared_job *jobs, int count, bool noises,
                                     double *room) {
    int known = 0;
    for (int i = 0; i < count; i++) {
        room[known] = noises ? jobs[i].noise : jobs[i].figure;
        known += !isnan(room[known]);
    }
    return summarise(room, known);
}

static double shortfall_of(const struct compared_job *job, double standard) {
    return 1 - (job->in_ns ? standard / job->figure : job->figure / standard);
}

static void add_suspect(struct comparison_set *set, struct suspect suspect, double standard) {
    suspect.standard_gbps = standard;
    if (MAKE_ROOM(set->suspects, set->suspect_count)) {
        set->suspects[set->suspect_count++] = suspect;
    } else {
        set->incomplete = true;
    }
}

static void judge_group(struct comparison_set *set, const struct compared_job *jobs, int count,
                        double *room) {
    const struct summary figures = summarise_jobs(jobs, count, false, room);
    /* Of two, either may be the odd one, so the better is the standard and there is no scatter. */
    const double standard = count > 2 ? figures.median : jobs->in_ns ? figures.least : figures.most;
    /* The group's noise and not a job's own, because a faulty processor is often noisy too. */
    double threshold = fmax(LIKE_LEAST_SHORTFALL, summarise_jobs(jobs, count, true, room).median);
    for (int i = 0; i < count; i++) {
        room[i] = count > 2 ? fabs(shortfall_of(&jobs[i], standard)) : 0;
    }
    threshold =
        fmax(threshold, LIKE_DEVIATIONS * LIKE_SIGMA_PER_MAD * summarise(room, count).median);
    set->any_compared |= count > 1;
    for (int i = 0; i < count; i++) {
        const double shortfall = shortfall_of(&jobs[i], standard);
        if (shortfall > threshold) {
            add_outlier(set, jobs[i].identity, OUTLIER_SLOWER, shortfall);
        }
        if (shortfall > fmax(threshold, LIKE_FAULTY_SHORTFALL) && jobs[i].may_be_suspect) {
            add_suspect(set, jobs[i].position, standard);
        }
    }
}

void find_outliers(struct comparison_set *set) {
    struct compared_job *const jobs = set->jobs;
    double *room = malloc((set->job_count + 1) * sizeof *room);
    set->incomplete |= room == NULL;
    if (set->job_count > 0 && room != NULL) {
        qsort(jobs, set->job_count, sizeof *jobs, by_group_and_name);
        /* A processor that repeated a case counts once, with its medians. */
        int count = 0;
        for (int first = 0, end = 1; first < set->job_count; first = end++, count++) {
            while (end < set->job_count && by_group_and_name(&jobs[first], &jobs[end]) == 0) {
                end++;
            }
            struct compared_job typical = jobs[first];
            typical.figure = summarise_jobs(&jobs[first], end - first, false, room).median;
            typical.noise = summarise_jobs(&jobs[first], end - first, true, room).median;
            jobs[count] = typical;
        }
        set->job_count = count;
        for (int first = 0, end = 1; first < count; first = end++) {
            while (end < count && jobs[end].group == jobs[first].group) {
                end++;
            }
            judge_group(set, &jobs[first], end - first, room);
        }
    }
    free(room);
}

void sort_outliers(struct comparison_set *set) {
    if (set->outlier_count > 0) {
        qsort(set->outliers, set->outlier_count, sizeof *set->outliers, by_gravity);
    }
}

void free_comparisons(struct comparison_set *set) {
    free(set->jobs);
    free(set->outliers);
    free(set->suspects);
    *set = (struct comparison_set){0};
}
