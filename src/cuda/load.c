#include "cuda/load.h"

#include "cuda/devices.h"

/* Of each array, for each thread. A longer tile hides the wait for its ticket, and a shorter one
 * makes a smoother load. */
enum { VECTORS_PER_TILE = 16 };

/* The time between one block's tiles at which all together keep the pace. */
static uint64_t period_ns(const struct launch *launch, const struct sample *sample) {
    const int sms = device_at(sample->task->job->on.index)->properties.multiProcessorCount;
    const double loading_blocks = (double)(launch->grid.x - divide_up(launch->grid.x, sms));
    const double tiles_per_second = sample->request.pace * (double)launch->args.work.load.tiles;
    return tiles_per_second > 0 ? (uint64_t)(1e9 * loading_blocks / tiles_per_second) : 0;
}

void plan_load(struct launch *launch, const struct sample *sample, const struct sample *chase,
               uint64_t vectors) {
    struct gpu_work *work = &launch->args.work;
    struct gpu_load *load = &work->load;
    work->tile_vectors = VECTORS_PER_TILE * launch->variant.block;
    load->tiles = MAX(divide_up(vectors, work->tile_vectors), 1) * work->parts;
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
