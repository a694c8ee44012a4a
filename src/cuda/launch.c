#include "cuda/launch.h"

#include "cuda/runtime.h"
#include "cuda/timer.h"
#include "job/job.h"

enum {
    MAX_GRID_ROWS = 65535,
    MAX_QUEUED_LAUNCHES = 255, /* the host blocks at about 1000 */
    MAX_TIMED_LAUNCHES = 2048, /* over a millisecond's worth, even in a graph */
    STATIC_SHARED_BYTES = 512, /* no kernel declares more */
    TILE_UNIT = 32,            /* vectors; a warp's worth keeps tiles aligned */
    SLICE_UNIT = 1024,         /* elements; keeps slices aligned */
    SECTORS_PER_LINE = 4,
    /* Of each array, for each thread of a load. A longer tile hides the wait for its ticket, and a
     * shorter one makes a smoother load. */
    VECTORS_PER_TILE = 16,
};

/* The host cannot queue short passes as fast as they run, so those must all fit behind the gate,
 * unless its time is meant to count. */
uint32_t max_queued_passes(const struct job *job) {
    if (launches_each_pass(job)) {
        return MAX_TIMED_LAUNCHES;
    }
    const bool is_short = array_bytes(job) < job->processor.last_cache_bytes;
    return is_short ? GATED_LAUNCHES - 1 : MAX_QUEUED_LAUNCHES;
}

/* Stores lose up to a third of their rate if two warps share a line or a sector of L2. So the warps
 * in a granule meet at the ends of those, wherever it starts, unless too many lanes would idle. */
static uint32_t aligned_lanes(const struct gpu_variant *variant, const struct job *job,
                              uint32_t lanes) {
    const uint32_t line = job->processor.line_bytes / pack_bytes(variant, job);
    const uint32_t sector = line / SECTORS_PER_LINE;
    return lanes >= 2 * line ? line : lanes >= 2 * sector ? sector : 1;
}

/* A slice of a random job is a stretch of its order, and so spreads over the whole arrays. A slice
 * of the arrays themselves would find more of its lines in L2, and of its pages in the TLB. */
static struct gpu_order order_of(const struct gpu_variant *variant, const struct job *job,
                                 uint32_t slice, uint32_t slices) {
    if (!is_random(job)) {
        return (struct gpu_order){.packs = 0};
    }
    uint64_t granules = 0;
    for (int segment = 0; segment < job->segments; segment++) {
        granules = MAX(granules, granules_in_segment(job, segment));
    }
    const struct span positions = share_of((struct span){0, granules}, slice, slices, 1);
    /* Granules start at multiples of the lowest set bit of their length. */
    const uint64_t bytes = job->asked[AXIS_RANDOM];
    const uint64_t pack = pack_bytes(variant, job);
    const uint32_t packs = divide_up(bytes + pack - MIN(bytes & -bytes, pack), pack);
    const uint32_t lanes = divide_up(packs, variant->unroll);
    const uint32_t unit = has_array(job->kernel, ARRAY_Z) ? aligned_lanes(variant, job, lanes) : 1;
    return (struct gpu_order){.shuffle = shuffle_of(granules),
                              .first = positions.first,
                              .end = positions.first + positions.count,
                              .elements = granule_elements(job),
                              .packs = packs,
                              .lanes = round_up(lanes, unit),
                              .skew_mask = unit - 1};
}

/* What threads divide among them, for each unit of the segments' weights. */
static uint64_t items_per_weight(const struct launch *launch, const struct job *job) {
    const struct gpu_work *work = &launch->args.work;
    uint64_t items = 0;
    for (uint32_t segment = 0; segment < work->split.segments; segment++) {
        const uint64_t packs =
            work->segment[segment].count * job->element_bytes / pack_bytes(&launch->variant, job);
        items = MAX(items, divide_up(packs, work->split.weight[segment]));
    }
    return is_random(job) ? (work->order.end - work->order.first) * work->order.lanes : items;
}

static uint64_t blocks_for(const struct launch *launch, const struct job *job) {
    const struct gpu_variant *variant = &launch->variant;
    const struct split *split = &launch->args.work.split;
    uint64_t per_block = (uint64_t)variant->block * MAX(variant->rounds, 1);
    if (variant->form == FORM_WIDE) {
        per_block *= WIDE_UNROLL;
    } else if (variant->form == FORM_STAGED) {
        per_block = variant->tile_bytes / VECTOR_BYTES;
    }
    const uint64_t covering =
        MAX(divide_up(items_per_weight(launch, job), per_block), 1) * split->total;
    if (!is_grid_stride(variant)) {
        return covering;
    }
    const uint64_t asked =
        (uint64_t)variant->per_sm * gpu_properties(job->on.index)->multiProcessorCount;
    const uint64_t grid_stride =
        MAX(MIN(asked, launch->resident_blocks) / split->segments, 1) * split->segments;
    return variant->grid > 0 ? variant->grid : MIN(grid_stride, covering);
}

static void add_segments(struct launch *launch, const struct sample *sample) {
    struct gpu_work *work = &launch->args.work;
    const struct job *job = sample->task->job;
    const struct split split = split_of(job);
    for (int segment = 0; segment < job->segments; segment++) {
        const struct span all = {0, touched_in_segment(job, segment).count};
        const struct span stretch = is_random(job) ? all
                                                   : share_of(all, sample->request.slice,
                                                              sample->request.slices, SLICE_UNIT);
        const uint16_t weight = heeds_weights(&launch->variant, job) ? split.weight[segment] : 1;
        struct gpu_segment *added = &work->segment[work->split.segments];
        work->split.weight[work->split.segments++] = weight;
        work->split.total += weight;
        work->segments++;
        added->count = stretch.count;
        for (int array = 0; array < ARRAY_COUNT; array++) {
            const struct buffer *buffer = sample->task->array[array][segment];
            added->array[array] =
                buffer != NULL
                    ? (char *)buffer->gpu_data + stretch.first * job->step * job->element_bytes
                    : NULL;
        }
    }
}

/* The kernel's arguments for a sample, as far as they do not depend on the grid. */
static void describe_work(struct launch *launch, const struct sample *sample) {
    const struct job *job = sample->task->job;
    launch->args.work = (struct gpu_work){
        .step = job->step,
        .passes = launch->repetition == REPEAT_THREADS ? sample->request.passes : 1,
        .tile_vectors = launch->variant.tile_bytes / VECTOR_BYTES,
        .keep = launch->variant.keep,
        .scalar = job->kernel->scalar,
        .order = order_of(&launch->variant, job, sample->request.slice, sample->request.slices),
    };
    add_segments(launch, sample);
}

/* Padding the shared memory caps the blocks on an SM, and so the loads in flight. */
static bool size_shared_memory(struct launch *launch, const struct task *task,
                               struct error *error) {
    const struct job *job = task->job;
    const struct cudaDeviceProp *properties = gpu_properties(job->on.index);
    const size_t needed = (size_t)launch->variant.tile_bytes * loaded_arrays(job->kernel);
    const size_t most = properties->sharedMemPerBlockOptin - STATIC_SHARED_BYTES;
    const size_t allowance =
        properties->sharedMemPerMultiprocessor / launch->variant.per_sm / 128 * 128;
    const size_t overhead = properties->reservedSharedMemPerBlock + STATIC_SHARED_BYTES;
    if (needed > most) {
        return UNAVAILABLE(error, "variant %s needs more shared memory than gpu%d has",
                           task->variant.name, job->on.index);
    }
    launch->shared_bytes = MIN(MAX(allowance, needed + overhead) - overhead, most);
    return cuda_ok(cudaFuncSetAttribute(launch->function,
                                        cudaFuncAttributeMaxDynamicSharedMemorySize, (int)most),
                   "reserving shared memory", error);
}

/* Repeating inside a launch is honest only while every pass still sweeps the whole arrays. Threads
 * that loop must all be resident, or each wave would reread its own small piece; rows of a grid
 * must be long, or they would run side by side and share their lines, which is harmless only if
 * L2 is to serve them anyway. */
static enum repetition repetition_for(const struct launch *launch, const struct job *job,
                                      uint64_t blocks) {
    if (launches_each_pass(job)) {
        return REPEAT_LAUNCHES;
    }
    if (is_grid_stride(&launch->variant)) {
        return job->is_load || (job->in_cache && blocks <= launch->resident_blocks)
                   ? REPEAT_THREADS
                   : REPEAT_LAUNCHES;
    }
    const bool independent = job->kernel->shape != SHAPE_UPDATE;
    const bool is_long = blocks >= 16 * (uint64_t)launch->resident_blocks;
    return independent && (is_long || asked_level(job) == 2) ? REPEAT_GRID : REPEAT_LAUNCHES;
}

bool launch_select(struct launch *launch, const struct task *task, uint32_t *max_passes,
                   struct error *error) {
    const struct job *job = task->job;
    *launch = (struct launch){.variant.block = 1, .repetition = REPEAT_THREADS};
    launch->function = gpu_helper(HELPER_CHASE);
    if (is_tuned(job->kernel)) {
        if (!gpu_read_variant(task, &launch->variant, error)) {
            return false;
        }
        launch->function = kernel_of(&launch->variant, job);
    }
    /* Asking about a kernel loads it, which must not happen behind the gate. */
    struct cudaFuncAttributes attributes;
    int per_sm = 0;
    if (!cuda_ok(cudaFuncGetAttributes(&attributes, launch->function), "loading a kernel", error) ||
        (launch->variant.form == FORM_STAGED && !size_shared_memory(launch, task, error)) ||
        !cuda_ok(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                     &per_sm, launch->function, (int)launch->variant.block, launch->shared_bytes),
                 "loading a kernel", error)) {
        return false;
    }
    launch->resident_blocks = per_sm * gpu_properties(job->on.index)->multiProcessorCount;
    if (is_tuned(job->kernel)) {
        describe_work(launch, &(struct sample){(struct task *)task, .request.slices = 1});
        const uint64_t blocks = blocks_for(launch, job);
        if (blocks * (1 + can_share_grid(job)) > INT32_MAX) {
            return UNAVAILABLE(error,
                               "variant %s would need more blocks than CUDA allows; use a smaller "
                               "--size or a larger --block-size",
                               task->variant.name);
        }
        launch->repetition = repetition_for(launch, job, blocks);
    }
    const uint32_t limits[] = {max_queued_passes(job), MAX_GRID_ROWS, INT32_MAX};
    *max_passes = limits[launch->repetition];
    return true;
}

/* The time between one block's tiles at which all together keep the pace. */
static uint64_t period_ns(const struct launch *launch, const struct sample *sample) {
    const int sms = gpu_properties(sample->task->job->on.index)->multiProcessorCount;
    const double loading_blocks = (double)(launch->grid.x - divide_up(launch->grid.x, sms));
    const double tiles_per_second = sample->request.pace * (double)launch->args.work.load.tiles;
    return tiles_per_second > 0 ? (uint64_t)(1e9 * loading_blocks / tiles_per_second) : 0;
}

/* Completes a launch whose grid and segments are set. */
static void plan_load(struct launch *launch, const struct sample *sample,
                      const struct sample *chase) {
    struct gpu_work *work = &launch->args.work;
    struct gpu_load *load = &work->load;
    work->tile_vectors = VECTORS_PER_TILE * launch->variant.block;
    const uint64_t vectors = items_per_weight(launch, sample->task->job);
    load->tiles = MAX(divide_up(vectors, work->tile_vectors), 1) * work->split.total;
    launch->load_position = sample->task->evidence.progress > 0 ? launch->load_position : 0;
    load->first = sample->request.mode != RUN_PASSES ? launch->load_position % load->tiles : 0;
    if (sample->request.mode == RUN_AS_LOAD) {
        load->end = STOP_TICKET;
        load->period_ns = period_ns(launch, sample);
        load->chase_start = chase->request.start;
        load->chase_passes = chase->request.passes;
    } else {
        load->end = sample->request.mode == FINISH_LOAD ? (load->tiles - load->first) % load->tiles
                                                        : sample->request.passes * load->tiles;
    }
}

void read_load(struct launch *launch, struct sample *sample, const struct gpu_tally *tally) {
    const uint64_t tiles = launch->args.work.load.tiles;
    struct sample_result *result = &sample->result;
    if (sample->request.mode == RUN_PASSES) {
        result->passes = tally->tiles_done / tiles;
        return;
    }
    launch->load_position += tally->tiles_done;
    result->progress = (double)tally->tiles_done / (double)tiles;
    result->passes = sample->request.mode == FINISH_LOAD ? launch->load_position / tiles : 0;
    result->left_early = tally->left_early > 0;
}

uint32_t launch_prepare(struct launch *launch, const struct sample *sample,
                        const struct sample *twin, struct gpu_tally *tally) {
    const struct job *job = sample->task->job;
    const uint32_t passes = sample->request.passes;
    launch->grid = (dim3){1, launch->repetition == REPEAT_GRID ? passes : 1, 1};
    if (!is_tuned(job->kernel)) {
        launch->args = (struct gpu_args){.chase = {tally, sample->request.start, passes}};
        return twin == sample; /* its load's grid runs it */
    }
    describe_work(launch, sample);
    struct gpu_work *work = &launch->args.work;
    work->tally = tally;
    launch->shares_grid =
        can_share_grid(job) && !is_grid_stride(&launch->variant) && twin->request.passes == passes;
    if (launch->shares_grid && job->index_on_processor > 0) {
        return 0;
    }
    if (launch->shares_grid) {
        add_segments(launch, twin);
    }
    launch->grid.x = blocks_for(launch, job);
    if (job->is_load) {
        /* A load's blocks stay to the end. Any more would find room only beside the chase, where
         * they do nothing, and their share of the pace would be missing. */
        launch->grid.x = MIN(launch->grid.x, launch->resident_blocks);
        plan_load(launch, sample, twin);
    } else if (launch->variant.form == FORM_L2) {
        const uint64_t even =
            divide_up(items_per_weight(launch, job) * job->segments, launch->grid.x);
        work->tile_vectors = launch->variant.rounds > 0
                                 ? (uint64_t)launch->variant.rounds * launch->variant.block
                                 : round_up(even, TILE_UNIT);
    }
    return launch->repetition == REPEAT_LAUNCHES ? passes : 1;
}

cudaError_t launch_enqueue(struct launch *launch, uint32_t earlier, cudaStream_t stream) {
    void *pointers[] = {&launch->args};
    const dim3 block = {launch->variant.block, 1, 1};
    /* Only a kernel can be followed early, and the first launch has none before it. */
    if (!launch->variant.dependent || earlier == 0) {
        return cudaLaunchKernel(launch->function, launch->grid, block, pointers,
                                launch->shared_bytes, stream);
    }
    cudaLaunchAttribute early = {.id = cudaLaunchAttributeProgrammaticStreamSerialization,
                                 .val.programmaticStreamSerializationAllowed = 1};
    const cudaLaunchConfig_t config = {.gridDim = launch->grid,
                                       .blockDim = block,
                                       .dynamicSmemBytes = launch->shared_bytes,
                                       .stream = stream,
                                       .attrs = &early,
                                       .numAttrs = 1};
    return cudaLaunchKernelExC(&config, launch->function, pointers);
}
