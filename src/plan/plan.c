#include "plan/plan.h"

#include "plan/choice.h"

/* Too large for a stack. */
static struct bench_case bench;

struct census {
    struct plan *plan;
    int choices;
    uint32_t fingerprint; /* of what all ranks must have in common */
    bool some_machine_could;
    struct error impossible;
    struct reach reach;
};

static bool count_choice(const struct choice *choice, void *context) {
    struct census *census = context;
    static const enum axis_id common[] = {AXIS_BACKEND, AXIS_KERNEL, AXIS_TYPE};
    for (int i = 0; i < COUNT_OF(common); i++) {
        census->fingerprint = 31 * census->fingerprint + (uint32_t)chosen(choice, common[i]) + 2;
    }
    return ++census->choices <= MAX_CASES;
}

static bool census_choice(const struct choice *choice, void *context) {
    struct census *census = context;
    resolve_case(choice, census->plan->platform, &bench);
    note_reach(&census->reach, choice);
    if (is_optional_size(&bench)) {
        (void)size_case(census->plan->platform, &bench, &bench.skip);
    }
    for (int j = 0; j < bench.job_count && can_run(&bench); j++) {
        if (is_gpu(bench.jobs[j].on)) {
            census->plan->runs_on_gpu[bench.jobs[j].on.index] = true;
        }
    }
    census->plan->case_count += bench.job_count > 0;
    if (bench.skip.cause != CAUSE_INVALID) {
        census->some_machine_could |= bench.job_count > 0 && bench.skip.cause != CAUSE_POINTLESS;
    } else if (census->impossible.cause == CAUSE_NONE) {
        census->impossible = bench.skip;
    }
    return true;
}

bool make_plan(struct plan *plan, const struct request *request, const struct platform *platform,
               const struct ranks *ranks, struct error *error) {
    *plan = (struct plan){.request = request, .platform = platform};
    struct census census = {.plan = plan, .fingerprint = request->dry_run};
    if (for_each_choice(request, platform, count_choice, &census)) {
        (void)for_each_choice(request, platform, census_choice, &census);
    }
    const double identity = census.choices * 0x1p32 + census.fingerprint;
    struct {
        double highest_identity, minus_lowest_identity, cases, possible, impossible;
    } all = {identity, -identity, plan->case_count, census.some_machine_could,
             census.impossible.cause != CAUSE_NONE};
    AGREE(ranks, all);
    plan->case_count = (int)all.cases;
    if (all.highest_identity != -all.minus_lowest_identity) {
        return INVALID(error,
                       "the ranks were given different cases; give them all the same options");
    }
    if (census.choices > MAX_CASES) {
        return INVALID(error, "the lists multiply to more than the limit of %d cases; shorten them",
                       MAX_CASES);
    }
    if (all.possible == 0 && all.impossible > 0) {
        return INVALID(error, "%s", census.impossible.text);
    }
    return check_reach(&census.reach, request, error);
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
