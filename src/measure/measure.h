/* From a case to its samples. All ranks go through these steps together, also those whose case
 * cannot run. */
#pragma once

#include "base/statistics.h"
#include "plan/plan.h"

#include <stdatomic.h>

struct timings {
    struct sample_log pass_seconds; /* per sample */
    int64_t starved; /* samples; under --time, their number is scaled to their duration */
    double weight, starved_weight;
};

struct job_samples {
    struct variant variant;
    uint32_t passes; /* per sample */
    struct timings whole, window;
    bool ungated;
    int chaser;         /* as in struct sample_result, of the last sample */
    struct error wrong; /* what the check found */
    struct telemetry telemetry;
    /* Of its host arrays, as in struct buffer, and over every look before and after samples: */
    uint64_t page_bytes;
    struct node_set nodes;
    bool misplaced, unlocated;
};

/* What this stage hands on. */
struct case_samples {
    struct error error; /* what kept the whole case from running, or stopped it */
    int stopped_by;     /* a signal, once all ranks know of it */
    struct job_samples job[MAX_JOBS];
    bool in_turns;     /* other cases were sampled between these */
    bool unfinished;   /* more samples were wanted than these */
    double window_end; /* under --interval, of the window that the last stretch closed; else 0 */
    struct sample_log intervals, rank_intervals; /* of this rank's jobs; the longest of all ranks */
};

struct measurement {
    const struct bench_case *bench; /* NULL unless it is open */
    const struct ranks *ranks;
    const atomic_int *signal; /* non-zero asks to stop */
    struct case_samples samples;

    struct task tasks[MAX_JOBS];
    int opened;
    int running; /* all the tasks, or none once there is an error */
    double pass_estimate[MAX_JOBS];
    double start,
        elapsed; /* of the sampling on the host's clock, and from there to its last sample */
    double windows_ended;
    double tuned_at;     /* when the last search for a variant began */
    double locate_again; /* when a long case can next afford to look where its pages are */
    bool paced; /* loads keep to their pace; before that, they show their unthrottled rate */
    bool warm;  /* the search was warm-up enough for a job that runs alone */
    struct sampling sampling; /* the case's, until a first turn has settled how many samples */
    bool shares_arrays;       /* other cases may use them before each of its stretches */
    bool long_passes;         /* on some rank */
    bool crowded;             /* somewhere, ranks share a core or a GPU */
};

/* sampling.c. Opening allocates, fills, searches and warms up. Sampling goes in stretches, each of
 * which poisons, samples for up to a few seconds and checks, until the samples are no longer
 * unfinished or a signal stops them. It may be started again. */
void measure_open(struct measurement *measurement, const struct bench_case *bench,
                  const struct ranks *ranks, const atomic_int *signal);
void measure_start(struct measurement *measurement);
/* Stops once it has that share of the samples that it needs. False if it had them already, or if a
 * signal came so soon that the new ones are dropped unchecked. */
bool measure_stretch(struct measurement *measurement, double share);
/* Do the samples of its first job fall far apart, as when the machine's speed has changed? */
bool is_divided(const struct measurement *measurement);
/* Roughly how long the sampling of an open case will take. */
double expected_seconds(const struct measurement *measurement);
void measure_close(struct measurement *measurement);

/* stopping.c. Has a job that share of the samples that it needs, after sampling for so long? */
bool has_enough(const struct sampling *sampling, const struct job *job,
                const struct series *samples, double elapsed, double share);
/* Where none are exact or steady, if each takes so long. */
double most_samples(const struct job *job, double each);

/* sample.c. Tasks that start together, each with what is asked of it. */
struct group {
    struct sample at[MAX_JOBS];
    int count;
    void (*wait_for_others)(void); /* optional; called exactly once, just before the start */
    struct job_samples *observers; /* optional, one per task: get telemetry while the tasks run */
};

struct timing {
    double interval;             /* from the first start to the last end */
    double host_start, host_end; /* on the clock that the ranks of a machine share */
};

/* Fills the group's results, and checks that its passes ran. */
bool take_sample(struct group *group, struct timing *timing, struct error *error);
/* Of a sample that has been taken. */
double pass_seconds_of(const struct sample *sample);
/* The pass count nearest to `wanted` that the task's kernel and variant allow. */
uint32_t allowed_passes(const struct task *task, double wanted);
/* How long a sample should last when one pass takes this long. */
double sample_seconds(const struct job *job, double pass_seconds);

/* search.c. Selects the fastest variant, or the one asked for, and estimates the time of its pass.
 * The group is one task, or twins: what is fastest alone tends to starve the other direction.
 * Nothing timed here is reported. */
struct estimate {
    double pass_seconds;
    bool from_trials; /* and not from one sample, which anything may have interrupted */
};
bool choose_variant(struct group *group, struct estimate *estimate, struct error *error);

/* load_rate.c, for tasks that are loads. Checking one also fails its chase if it is wrong. */
bool tune_load(struct measurement *measurement, struct task *task, struct error *error);
void note_unthrottled_rate(struct measurement *measurement, const struct sample *sample);
double pace_of(const struct measurement *measurement, const struct task *task);
void check_load(struct measurement *measurement, struct task *task);

/* buffers.c. The first frees those that none of these cases can use, and comes before any of them
 * is opened. The second gives tasks those that suit them, and allocates the rest. */
void make_room_for(const struct bench_case *const *cases, int count, const struct ranks *ranks);
bool provide_buffers(struct task *tasks, int count, struct error *error);
void free_buffers(void);
/* Adds where the running tasks' pages are to their samples. Fails if they are not as asked. */
bool locate_pages(struct measurement *measurement, bool bound_too, struct error *error);
