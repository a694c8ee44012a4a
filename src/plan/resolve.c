/* From a choice to its jobs, or to the reason why it has none that can run. */
#include "plan/choice.h"

#include <inttypes.h>
#include <string.h>

static bool is_typed(const struct choice *choice, enum axis_id axis) {
    return choice->value[axis] != NULL && choice->value[axis]->typed > 0;
}

/* Where there is only one NUMA node, the preset's earlier sets have measured it as `cpu`. */
static bool is_matrix_of_one_node(const struct choice *choice, const struct machine *machine) {
    int nodes = 0;
    for (int i = 0; i < machine->node_count; i++) {
        nodes += machine->nodes[i].cores > 0 || has_host_memory(&machine->nodes[i]);
    }
    return nodes == 1 && choice->set > choice->request->sets && !is_typed(choice, AXIS_ON) &&
           count_terms(choice->value[AXIS_ON], 1 << TERM_EACH_NUMA) > 0 &&
           count_terms(choice->value[AXIS_MEMORY], 1 << TERM_EACH_NUMA) > 0 &&
           !is_typed(choice, AXIS_MEMORY);
}

/* A default or a preset covers what the machine has, and says nothing of the rest. */
static bool is_unasked_and_lacking(const struct choice *choice, const struct machine *machine) {
    bool needs_gpu = chosen(choice, AXIS_BACKEND) > BACKEND_HOST;
    bool gpu_typed = needs_gpu && is_typed(choice, AXIS_BACKEND);
    /* An option that is only for a GPU's jobs asks for one too. */
    for (enum axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        gpu_typed |=
            is_typed(choice, axis) && (axis == AXIS_VARIANT || (axes[axis].needs & ON_GPU) != 0);
    }
    for (enum axis_id axis = AXIS_ON; axis <= AXIS_TO; axis++) {
        const struct value *value = choice->value[axis];
        const bool used = axis == AXIS_ON || uses_axis(choice, axis);
        if (used && lists_useless_node(choice, axis, machine)) {
            return true;
        }
        if (!used || count_terms(value, GPU_TERMS) == 0) {
            continue;
        }
        gpu_typed |= is_typed(choice, axis);
        needs_gpu = true;
        /* A process reaches its peers by itself if it has several GPUs, else through other ranks.
         */
        const unsigned lacking =
            machine->own_gpus > 1 ? RANK_TERMS : 1 << TERM_ALL_GPUS | PEER_TERMS;
        if (!is_typed(choice, axis) && count_terms(value, lacking) > 0) {
            return true;
        }
    }
    return (needs_gpu && machine->most_own_gpus == 0 && !gpu_typed) ||
           is_matrix_of_one_node(choice, machine) ||
           (chosen(choice, AXIS_THREADS) >= machine->cores && !is_typed(choice, AXIS_THREADS));
}

static int64_t default_backend(const struct job *job) {
    FOR_EACH_BUFFER(job, array, segment) {
        if (is_gpu(job->on) && !is_gpu(place_of(job, side_of(array), segment))) {
            return BACKEND_PINNED;
        }
    }
    return is_gpu(job->on) ? BACKEND_DEVICE : BACKEND_HOST;
}

static void take_variant(struct job *job, const struct value *variant) {
    if (variant != NULL && variant->text != NULL && job->executor != NULL &&
        job->executor->knows_variant(variant->text)) {
        job->asked_variant = variant->text;
    }
    if (is_gpu(job->on) && !is_threaded_variant(job->kernel, job->asked_variant)) {
        job->asked[AXIS_THREADS] = NOT_APPLICABLE;
    }
}

static void add_job(struct job *job, const struct choice *choice, const struct platform *platform,
                    struct place on, const struct places *side) {
    *job = (struct job){
        .machine = &platform->machine,
        .kernel = chosen_kernel(choice),
        .executor = is_gpu(on) ? platform->gpu : platform->cpu,
        .lock_memory = choice->request->lock_memory,
        .on = on,
        .side = {side[SIDE_FROM], side[SIDE_TO]},
        .segments = 1,
    };
    for (int s = 0; s < SIDE_COUNT; s++) {
        job->segments = MAX(job->segments, has_side(job->kernel, s) ? side[s].count : 0);
    }
    for (enum axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        job->asked[axis] =
            axis_applies(choice, axis, is_gpu(on)) ? chosen(choice, axis) : NOT_APPLICABLE;
    }
    take_variant(job, choice->value[AXIS_VARIANT]);
    if (job->kernel->kind->settle != NULL) {
        job->kernel->kind->settle(job);
    }
    if (job->asked[AXIS_BACKEND] == AUTO) {
        job->asked[AXIS_BACKEND] = default_backend(job);
    }
    job->element_bytes = job->asked[AXIS_TYPE] == TYPE_FLOAT ? sizeof(float) : sizeof(double);
    const struct value *size = choice->value[AXIS_SIZE];
    const int64_t element = (int64_t)job->element_bytes;
    job->size_percent = size->unit == UNIT_PERCENT ? size->percent : 0;
    if (size->number > 0) {
        job->asked[AXIS_SIZE] = size->number / (size->unit == UNIT_BYTES ? element : 1) * element;
    }
}

/* Between two of this rank's GPUs the other one runs the reverse direction; otherwise the same
 * processor does. */
static void add_reverse(struct bench_case *bench, const struct job *job) {
    const struct places *from = &job->side[SIDE_FROM];
    const struct places *to = &job->side[SIDE_TO];
    struct place on = job->on;
    if (from->count == 1 && to->count == 1 && from->at[0].kind == PLACE_GPU &&
        to->at[0].kind == PLACE_GPU) {
        if (same_place(on, from->at[0])) {
            on = to->at[0];
        } else if (same_place(on, to->at[0])) {
            on = from->at[0];
        }
    }
    struct job *reverse = &bench->jobs[bench->job_count++];
    *reverse = *job;
    reverse->on = on;
    reverse->side[SIDE_FROM] = *to;
    reverse->side[SIDE_TO] = *from;
}

static struct places find_runners(const struct choice *choice, const struct machine *machine) {
    const int side = copying_side(choice);
    struct places runners =
        expand_places(choice, side < 0 ? AXIS_ON : side_axis(choice, side), machine, NULL);
    if (side >= 0) {
        while (!is_gpu(runners.at[0])) {
            runners.at[0] = runners.at[--runners.count];
        }
        runners.count = 1;
    }
    /* A preset reads HBM or CXL memory from the cores beside it, since others would measure their
     * link. */
    const struct value *memory = choice->value[AXIS_MEMORY];
    if (!is_typed(choice, AXIS_ON) && runners.at[0].kind == PLACE_CPU && memory->typed == 0 &&
        count_terms(memory, 1 << TERM_EACH_NUMA) > 0 &&
        !machine->nodes[choice->member[AXIS_MEMORY]].has_cores) {
        return cores_beside(machine, &machine->nodes[choice->member[AXIS_MEMORY]]);
    }
    return runners;
}

/* Returns whether some runner was left out for having no peer but itself. */
static bool add_jobs(struct bench_case *bench, const struct choice *choice,
                     const struct platform *platform, const struct places *runners) {
    bool peerless = false;
    for (const struct place *on = runners->at; on < runners->at + runners->count; on++) {
        struct places side[SIDE_COUNT];
        bool lacks_peer = false;
        for (int s = 0; s < SIDE_COUNT; s++) {
            side[s] = expand_places(choice, side_axis(choice, s), &platform->machine, on);
            if (side[s].count == 0) {
                const bool used = has_side(chosen_kernel(choice), s);
                side[s] = (struct places){.at = {{PLACE_GPU, used ? -1 : on->index}}, .count = 1};
                lacks_peer |= used;
            }
        }
        peerless |= lacks_peer;
        if (!lacks_peer || platform->machine.own_gpus == 1) {
            add_job(&bench->jobs[bench->job_count++], choice, platform, *on, side);
        }
    }
    return peerless && platform->machine.own_gpus == 1;
}

static bool check_runners(const struct bench_case *bench, struct error *error) {
    for (int j = 0; j < bench->job_count; j++) {
        for (int earlier = 0; earlier < j; earlier++) {
            const struct place one = bench->jobs[earlier].on;
            const struct place other = bench->jobs[j].on;
            if (!are_apart(one, other) && one.index >= 0) {
                return INVALID(error,
                               "%s and %s overlap, and cannot be joined; put a comma between them "
                               "to run each in turn",
                               place_text(one).text, place_text(other).text);
            }
        }
    }
    return true;
}

/* A stride or a granule. */
static bool check_length(const struct job *job, enum axis_id axis, struct error *error) {
    const char *option = axes[axis].option.name;
    const int64_t bytes = job->asked[axis];
    const int64_t element = (int64_t)job->element_bytes;
    if (bytes > 0 && bytes % element != 0) {
        return INVALID(error,
                       "--%s %" PRId64 " is not a multiple of the element's %" PRId64 " bytes",
                       option, bytes, element);
    }
    return job->asked[AXIS_SIZE] <= 0 || bytes <= job->asked[AXIS_SIZE] ||
           INVALID(error, "--%s %" PRId64 " is larger than the array; give a larger --size", option,
                   bytes);
}

/* What no machine could run. */
static bool check_possible(const struct job *job, struct error *error) {
    const int64_t backend = job->asked[AXIS_BACKEND];
    const struct places *from = &job->side[SIDE_FROM];
    const struct places *to = &job->side[SIDE_TO];
    if (has_side(job->kernel, SIDE_FROM) && has_side(job->kernel, SIDE_TO) &&
        MIN(from->count, to->count) > 1 &&
        (from->count != to->count || memcmp(from->weight, to->weight, sizeof to->weight) != 0)) {
        return INVALID(error,
                       "--from %.100s and --to %.100s are split differently; they need the same "
                       "number of places, with the same weights",
                       places_text(from).text, places_text(to).text);
    }
    FOR_EACH_BUFFER(job, array, segment) {
        const struct place place = place_of(job, side_of(array), segment);
        if (place.kind == PLACE_CORE && !is_between_cores(job->kernel)) {
            return INVALID(error, "%s cannot have arrays in a core; name its NUMA node",
                           job->kernel->name);
        }
        if (is_borrowed(place) && (!is_gpu(job->on) || backend == BACKEND_MANAGED)) {
            return INVALID(error, "another rank lends only device memory, and only to a GPU; try "
                                  "--backend device --on each-gpu");
        }
        if (!is_gpu(job->on) && backend != BACKEND_MANAGED &&
            (is_gpu(place) || backend == BACKEND_DEVICE)) {
            return INVALID(
                error,
                "the CPU cannot reach device memory; try --backend managed, or a GPU in --on");
        }
        if (backend == BACKEND_DEVICE && !is_gpu(place)) {
            return INVALID(error, "--backend device has no memory on %s; try --backend pinned",
                           place_text(place).text);
        }
    }
    if (is_random(job) && job->asked[AXIS_STRIDE] > (int64_t)job->element_bytes) {
        return INVALID(error, "--random visits every element, so it cannot be combined with "
                              "--stride; give one of them");
    }
    return check_length(job, AXIS_STRIDE, error) && check_length(job, AXIS_RANDOM, error);
}

static bool check_meaningful(const struct choice *choice, const struct job *job,
                             struct error *error) {
    const struct values *axis = choice->set->axis;
    bool placed = axis[AXIS_FROM].count + axis[AXIS_TO].count == 0;
    bool on_the_host = false;
    bool same_sides = true;
    FOR_EACH_BUFFER(job, array, segment) {
        placed |= axis[side_axis(choice, side_of(array))].count > 0;
        on_the_host |= !is_gpu(place_of(job, side_of(array), segment));
        same_sides &=
            array != ARRAY_Z || !has_side(job->kernel, SIDE_FROM) ||
            same_place(place_of(job, SIDE_FROM, segment), place_of(job, SIDE_TO, segment));
    }
    if (!placed) {
        return POINTLESS(error, "%s has no array that %s places", job->kernel->name,
                         axis[AXIS_FROM].count > 0 ? "--from" : "--to");
    }
    if (choice->set->both_ways && same_sides) {
        return POINTLESS(
            error, "--both-ways needs a kernel that reads in one place and writes in another");
    }
    const struct kernel_kind *kind = job->kernel->kind;
    if (is_gpu(job->on) && kind->gpu_method == GPU_CANNOT) {
        return POINTLESS(error, "%s runs on the CPU only", job->kernel->name);
    }
    if (is_gpu(job->on) && !uses_copy_engine(job) && on_the_host &&
        job->asked[AXIS_BACKEND] == BACKEND_HOST && !is_typed(choice, AXIS_ON)) {
        return POINTLESS(error, "a GPU runs kernels on ordinary host memory only if --on names it");
    }
    return kind->check_job == NULL || kind->check_job(job, error);
}

static bool find_memory(const struct platform *platform, struct job *job, struct error *error) {
    const int64_t backend = job->asked[AXIS_BACKEND];
    if (!place_exists(job->on, false, job->machine, error) ||
        (backend != BACKEND_HOST &&
         !place_exists((struct place){PLACE_GPU, 0}, true, job->machine, error))) {
        return false;
    }
    if (job->segments > MAX_SEGMENTS) {
        return UNAVAILABLE(error, "an array can be split over at most %d places", MAX_SEGMENTS);
    }
    FOR_EACH_BUFFER(job, array, segment) {
        const struct place place = place_of(job, side_of(array), segment);
        const bool on_device = is_gpu(place) && backend != BACKEND_MANAGED;
        const struct memory_kind *kind =
            is_borrowed(place) ? platform->borrowed_memory
                               : platform->memory[on_device ? BACKEND_DEVICE : backend];
        job->memory[side_of(array)][segment] = kind;
        if (!place_exists(place, true, job->machine, error) ||
            (kind->supports != NULL && !kind->supports(job, place, error))) {
            return false;
        }
    }
    return true;
}

/* Tells each job of the others: in this case, and on other ranks. */
static void introduce_jobs(struct bench_case *bench, bool gpu_named) {
    struct job *const end = bench->jobs + bench->job_count;
    int cpu_runners = 0;
    int threaded_gpu_jobs = 0;
    for (struct job *job = bench->jobs; job < end; job++) {
        for (const struct job *other = bench->jobs; other < end; other++) {
            const bool together = same_place(other->on, job->on);
            job->jobs_on_processor += together;
            job->index_on_processor += together && other < job;
            job->twin = together && other != job ? other : job->twin;
        }
        threaded_gpu_jobs += is_gpu(job->on) && job->asked[AXIS_THREADS] != NOT_APPLICABLE;
        /* A GPU that answers several others has no pair: each of its jobs is launched apart. */
        job->twin = bench->both_ways && job->jobs_on_processor == 2 ? job->twin : NULL;
        if (job->index_on_processor == 0 && bench->runners.count < COUNT_OF(bench->runners.at)) {
            bench->runners.at[bench->runners.count++] = job->on;
            cpu_runners += !is_gpu(job->on);
        }
    }
    for (struct job *job = bench->jobs; job < end; job++) {
        job->cpu_runners = cpu_runners;
        job->threaded_gpu_jobs = threaded_gpu_jobs;
        /* Ranks divide the GPUs of `each-gpu` and `all-gpus`, but all meet on one that is named. */
        if (is_gpu(job->on) && job->on.index >= 0 && job->on.index < job->machine->gpu_count) {
            const struct gpu *gpu = &job->machine->gpus[job->on.index];
            job->gpu_sharers = gpu_named ? gpu->seen_by : gpu->given_to;
        }
    }
}

static void start_case(struct bench_case *bench, const struct choice *choice) {
    bench->job_count = bench->runners.count = 0;
    bench->needed_bytes = 0;
    bench->optional = false;
    bench->skip.cause = CAUSE_NONE;
    bench->both_ways = choice->set->both_ways;
    bench->sampling = choice->set->sampling;
    bench->set = (int)(choice->set - choice->request->sets);
    bench->varying = bench->rank_distance = 0;
    if (bench->sampling.samples == 0 && bench->sampling.seconds == 0) {
        bench->sampling.samples = chosen_kernel(choice)->kind->default_samples;
    }
    for (enum axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        const bool used = uses_axis(choice, axis);
        bench->value[axis] = used ? choice->value[axis] : NULL;
        bench->varying |= used ? choice->varying & 1U << axis : 0;
        if (count_terms(bench->value[axis], 1 << TERM_EACH_RANK) > 0) {
            bench->rank_distance = choice->member[axis] + 1;
        }
        bench->optional |=
            count_terms(bench->value[axis], RANK_TERMS | 1 << TERM_EACH_DISTANCE) > 0 &&
            !is_typed(choice, axis);
    }
    for (int side = 0; side < SIDE_COUNT; side++) {
        const char *text = choice->value[side_axis(choice, side)]->text;
        bench->asked_places[side] = text != NULL && strcmp(text, "local") != 0 ? text : NULL;
    }
}

void resolve_case(const struct choice *choice, const struct platform *platform,
                  struct bench_case *bench) {
    start_case(bench, choice);
    if (is_unasked_and_lacking(choice, &platform->machine)) {
        return;
    }
    struct error *skip = &bench->skip;
    const struct places runners = find_runners(choice, &platform->machine);
    const bool peerless = add_jobs(bench, choice, platform, &runners);
    /* A list of cores for the other end leaves out the runner, as a list of peers does. */
    if (count_terms(bench->value[side_axis(choice, SIDE_FROM)],
                    1 << TERM_EACH_CORE | 1 << TERM_EACH_DISTANCE) > 0 &&
        bench->job_count == 1 && same_place(bench->jobs->on, bench->jobs->side[SIDE_FROM].at[0])) {
        bench->job_count = 0;
        return;
    }
    bool ok = check_runners(bench, skip) &&
              (!runners.too_many ||
               UNAVAILABLE(skip, "a join can have at most %d processors", MAX_JOINED));
    const int forward = bench->job_count;
    for (int j = 0; j < forward && ok; j++) {
        ok = check_possible(&bench->jobs[j], skip);
    }
    ok = ok &&
         (!peerless || UNAVAILABLE(skip, "%s only one GPU, so it has no peer",
                                   platform->machine.gpu_count > 1 ? "this rank has" : "there is"));
    for (int j = 0; j < forward && ok; j++) {
        ok = check_meaningful(choice, &bench->jobs[j], skip);
    }
    for (int j = 0; j < forward && ok && bench->both_ways; j++) {
        add_reverse(bench, &bench->jobs[j]);
    }
    introduce_jobs(bench, names_its_gpu(choice));
    ok = ok && add_loads(bench, choice, skip);
    for (int j = 0; j < bench->job_count && ok; j++) {
        ok = find_memory(platform, &bench->jobs[j], skip);
    }
    /* A preset goes to another rank for the link to its GPU, which ranks on one GPU lack. And its
     * pairs of cores suit no typed kernel or backend. */
    if (bench->optional && (!ok || !has_remote_array(bench->jobs))) {
        bench->job_count = 0;
        skip->cause = CAUSE_NONE;
    }
}
