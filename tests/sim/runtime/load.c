/* Virtual time inside a load kernel. See include/load_ops.cuh. */
#include "load.h"

#include "../include/sim_load.h"
#include "allocations.h"
#include "kernel_table.h"
#include "properties.h"

#include "cuda/kernel_args.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TICKETS = 1 << 20 };

static struct {
    int gpu;
    double now_ns;
    uint64_t bytes_seen[PLACE_COUNT];
    uint64_t tickets[MOST_TICKETS];
    int taken; /* by the running thread */
} block;
static double hop_factor;

static double by_place(int place, double own, double host, double peer) {
    return place == block.gpu ? own : place == HOST ? host : peer;
}

void load_note_kernel(const struct operation *operation) {
    const bool is_full = operation->launch.kernel->helper == NOT_A_HELPER &&
                         operation->launch.args.work.load.period_ns == 0;
    hop_factor = is_full ? sim_settings()->full_load_factor : 1;
    block.gpu = operation->gpu;
}

double chased_ns(void) {
    const struct sim_settings *settings = sim_settings();
    double ns = 0;
    for (int place = 0; place < PLACE_COUNT; place++) {
        ns += (double)sim_running.hops[place] *
              by_place(place, settings->memory_ns, settings->host_ns, settings->peer_ns);
    }
    return hop_factor * ns;
}

static unsigned resident_blocks(void) {
    const unsigned warps = (sim_running.block_size.x + WARP_THREADS - 1) / WARP_THREADS;
    const unsigned fitting = MAX_SM_THREADS / (warps * WARP_THREADS);
    return (unsigned)fmin(sim_running.grid_size.x,
                          fmin(fitting, MAX_SM_BLOCKS) * sim_settings()->sms);
}

/* Later blocks find room only on the chase's SM, which its other blocks leave at once. */
unsigned sim_sm_number(void) {
    return sim_running.block.x < resident_blocks() ? sim_running.block.x % sim_settings()->sms : 0;
}

void sim_start_block(const struct gpu_tally *tally) {
    block.gpu = allocation_at(tally)->place;
    block.now_ns = 0;
}

uint64_t sim_load_clock_ns(void) {
    return (uint64_t)(block.now_ns + (sim_running.block.x == 0 ? chased_ns() : 0));
}

/* Every thread of every loading block moves as much as this one has since its last ticket. */
static double tile_ns(void) {
    const struct sim_settings *settings = sim_settings();
    const unsigned beside_chase = (resident_blocks() + settings->sms - 1) / settings->sms;
    const unsigned blocks = resident_blocks() - beside_chase;
    double ns = 0;
    for (int place = 0; place < PLACE_COUNT; place++) {
        const uint64_t bytes = sim_running.bytes[0][place] + sim_running.bytes[1][place];
        ns += (double)(bytes - block.bytes_seen[place]) /
              by_place(place, settings->memory_gbps, settings->host_gbps, settings->peer_gbps);
        block.bytes_seen[place] = bytes;
    }
    return ns * sim_running.block_size.x * blocks;
}

/* As in tests/faults.c, FAULT=stop-load makes the load leave before its chase has ended. */
static double stop_ns(const struct gpu_tally *tally) {
    const char *fault = getenv("FAULT");
    const bool early = fault != NULL && strcmp(fault, "stop-load") == 0;
    return tally->chase_ns == 0 ? INFINITY : (double)tally->chase_ns / (early ? 2 : 1);
}

uint64_t sim_take_ticket(struct gpu_tally *tally, uint64_t due_ns, uint64_t end) {
    if (block.taken == MOST_TICKETS) {
        sim_violation("a block of a load takes more tiles than the simulator can replay");
    }
    if (sim_running.thread.x == 0) {
        const double worked_ns = tile_ns();
        block.now_ns = fmax(block.now_ns + (block.taken > 0 ? worked_ns : 0), (double)due_ns);
        const bool stops = block.now_ns >= stop_ns(tally) || tally->next_ticket >= end;
        block.now_ns = stops ? fmin(block.now_ns, stop_ns(tally)) : block.now_ns;
        block.tickets[block.taken] = stops ? STOP_TICKET : tally->next_ticket++;
    }
    const uint64_t ticket = block.tickets[block.taken];
    block.taken = ticket == STOP_TICKET ? 0 : block.taken + 1;
    return ticket;
}
