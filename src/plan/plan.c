#include "plan/choice.h"

/* Too large for a stack. */
static struct bench_case bench;

struct survey {
    struct plan *plan;
    int choices;
    uint32_t fingerprint; /* of what all ranks must have in common */
    bool some_machine_could;
    struct error impossible;
};

static bool count_choice(const struct choice *choice, void *context) {
    struct survey *survey = context;
    static const enum axis_id common[] = {AXIS_BACKEND, AXIS_KERNEL, AXIS_TYPE};
    for (int i = 0; i < COUNT_OF(common); i++) {
        survey->fingerprint = 31 * survey->fingerprint + (uint32_t)chosen(choice, common[i]) + 2;
    }
    return ++survey->choices <= MAX_CASES;
}

static bool survey_choice(const struct choice *choice, void *context) {
    struct survey *survey = context;
    resolve_case(choice, survey->plan->platform, &bench);
    if (is_optional_size(&bench)) {
        (void)size_case(survey->plan->platform, &bench, &bench.skip);
    }
    for (int j = 0; j < bench.job_count && can_run(&bench); j++) {
        if (is_gpu(bench.jobs[j].on)) {
            survey->plan->runs_on_gpu[bench.jobs[j].on.index] = true;
        }
    }
    survey->plan->case_count += bench.job_count > 0;
    if (bench.skip.cause != CAUSE_INVALID) {
        survey->some_machine_could |= bench.job_count > 0 && bench.skip.cause != CAUSE_POINTLESS;
    } else if (survey->impossible.cause == CAUSE_NONE) {
        survey->impossible = bench.skip;
    }
    return true;
}

bool make_plan(struct plan *plan, const struct request *request, const struct platform *platform,
               const struct ranks *ranks, struct error *error) {
    *plan = (struct plan){.request = request, .platform = platform};
    struct survey survey = {.plan = plan, .fingerprint = request->dry_run};
    if (for_each_choice(request, platform, count_choice, &survey)) {
        (void)for_each_choice(request, platform, survey_choice, &survey);
    }
    const double identity = survey.choices * 0x1p32 + survey.fingerprint;
    struct {
        double highest_identity, minus_lowest_identity, cases, possible, impossible;
    } all = {identity, -identity, plan->case_count, survey.some_machine_could,
             survey.impossible.cause != CAUSE_NONE};
    AGREE(ranks, all);
    plan->case_count = (int)all.cases;
    if (all.highest_identity != -all.minus_lowest_identity) {
        return INVALID(error,
                       "the ranks were given different cases; give them all the same options");
    }
    if (survey.choices > MAX_CASES) {
        return INVALID(error, "the lists multiply to more than the limit of %d cases; shorten them",
                       MAX_CASES);
    }
    return all.possible > 0 || all.impossible == 0 || INVALID(error, "%s", survey.impossible.text);
}

bool asks_for_every_gpu(const struct request *request) {
    bool asks = false;
    for (const struct option_set *set = request->sets; set < request->sets + request->set_count;
         set++) {
        const struct values *runners = &set->axis[AXIS_ON];
        asks |= runners->count == 0;
        for (int i = 0; i < runners->count; i++) {
            asks |= count_terms(&runners->at[i], 1 << TERM_EACH_GPU | 1 << TERM_ALL_GPUS) > 0;
        }
    }
    return asks && may_use_gpu(request);
}

static bool has_term(const struct request *request, struct term wanted) {
    bool found = false;
    for (const struct option_set *set = request->sets; set < request->sets + request->set_count;
         set++) {
        for (enum axis_id axis = AXIS_ON; axis <= AXIS_TO; axis++) {
            for (int i = 0; i < set->axis[axis].count; i++) {
                const struct place_pattern *pattern = set->axis[axis].at[i].places;
                for (int t = 0; t < pattern->count; t++) {
                    found |= pattern->term[t].kind == wanted.kind &&
                             pattern->term[t].index == wanted.index;
                }
            }
        }
    }
    return found;
}

bool may_borrow(const struct request *request) {
    return has_term(request, (struct term){TERM_NEXT_RANK, 0}) ||
           has_term(request, (struct term){TERM_EACH_RANK, 0});
}

void find_named_gpus(const struct request *request, bool named[MAX_GPUS]) {
    for (int gpu = 0; gpu < MAX_GPUS; gpu++) {
        named[gpu] = has_term(request, (struct term){TERM_GPU, gpu});
    }
}

struct visitor {
    const struct platform *platform;
    bool (*visit)(const struct bench_case *, void *);
    void *context;
};

static bool visit_choice(const struct choice *choice, void *context) {
    const struct visitor *visitor = context;
    resolve_case(choice, visitor->platform, &bench);
    if (can_run(&bench)) {
        (void)size_case(visitor->platform, &bench, &bench.skip);
    }
    return visitor->visit(&bench, visitor->context);
}

bool for_each_case(const struct plan *plan, bool (*visit)(const struct bench_case *, void *),
                   void *context) {
    return for_each_choice(plan->request, plan->platform, visit_choice,
                           &(struct visitor){plan->platform, visit, context});
}
