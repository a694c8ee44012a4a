#include "cost.h"

#include "queue.h"
#include "stats.h"

#include <math.h>

static double slowdown(int place) {
    const struct sim_settings *settings = sim_settings();
    const bool slow = place == settings->slow_gpu && queue_seconds() >= settings->slow_from_s;
    return slow ? 1 / settings->slow_factor : 1;
}

static void occupy(struct cost *cost, int resource, int place, uint64_t bytes, double gbps) {
    cost->busy[resource] += (double)bytes / (gbps * 1e9) * slowdown(place);
    cost->seconds = fmax(cost->seconds, cost->busy[resource]);
}

static void use_memory(struct cost *cost, int place, uint64_t bytes) {
    const double factor = place != HOST ? sim_settings()->memory_factor[place] : 1;
    occupy(cost, RESOURCE_MEMORY + place, place, bytes, sim_settings()->memory_gbps * factor);
}

static double host_gbps(int gpu) {
    return sim_settings()->host_gbps * sim_settings()->host_factor[gpu];
}

static void cross_host_link(struct cost *cost, int gpu, bool to_host, uint64_t bytes) {
    const struct sim_settings *settings = sim_settings();
    if (sim_has(FEATURE_INTEGRATED)) {
        use_memory(cost, gpu, bytes);
        return;
    }
    occupy(cost, (to_host ? RESOURCE_TO_HOST : RESOURCE_FROM_HOST) + gpu, gpu, bytes,
           host_gbps(gpu));
    if (settings->uplink_gbps > 0) {
        occupy(cost, to_host ? RESOURCE_UPLINK_TO_HOST : RESOURCE_UPLINK_FROM_HOST, HOST, bytes,
               settings->uplink_gbps);
    }
    *(to_host ? &sim_stats.link_to_host_bytes : &sim_stats.link_to_gpu_bytes) += bytes;
}

static double nvlink_gbps(int gpu, int peer) {
    const struct sim_settings *settings = sim_settings();
    const double factor =
        fmin(settings->peer_factor[gpu], settings->peer_factor[peer != NO_GPU ? peer : gpu]);
    return settings->peer_gbps * factor * sim_nvlinks_up(gpu, peer) / settings->nvlink_count;
}

static void cross_peer_link(struct cost *cost, int from, int to, uint64_t bytes) {
    const struct sim_settings *settings = sim_settings();
    const int pair = RESOURCE_PAIR + from * MAX_GPUS + to;
    const double factor = (settings->slow_pairs[from] >> to & 1) != 0 ? settings->slow_factor : 1;
    if (settings->nvlink == NVLINK_SWITCH && nvlink_gbps(from, NO_GPU) > 0 &&
        nvlink_gbps(to, NO_GPU) > 0) {
        occupy(cost, RESOURCE_TO_SWITCH + from, from, bytes, factor * nvlink_gbps(from, NO_GPU));
        occupy(cost, RESOURCE_FROM_SWITCH + to, to, bytes, factor * nvlink_gbps(to, NO_GPU));
    } else if (settings->nvlink == NVLINK_DIRECT && nvlink_gbps(from, to) > 0) {
        occupy(cost, pair, to == settings->slow_gpu ? to : from, bytes,
               factor * nvlink_gbps(from, to));
    } else {
        occupy(cost, RESOURCE_TO_HOST + from, from, bytes,
               factor * settings->peer_factor[from] * host_gbps(from));
        occupy(cost, RESOURCE_FROM_HOST + to, to, bytes,
               factor * settings->peer_factor[to] * host_gbps(to));
    }
    sim_stats.link_between_gpus_bytes += bytes;
}

static void travel(struct cost *cost, int from, int to, uint64_t bytes, bool direct) {
    if (from == to) {
        return;
    }
    if (from != HOST && to != HOST && direct) {
        cross_peer_link(cost, from, to, bytes);
        return;
    }
    if (from != HOST) {
        cross_host_link(cost, from, true, bytes);
    }
    if (to != HOST) {
        cross_host_link(cost, to, false, bytes);
    }
}

void cost_at_least(struct cost *cost, int gpu, double seconds) {
    cost->seconds = fmax(cost->seconds, seconds * slowdown(gpu));
}

void cost_access(struct cost *cost, int gpu, int place, bool writes, uint64_t bytes) {
    if (place != HOST) {
        use_memory(cost, place, bytes);
    }
    travel(cost, writes ? gpu : place, writes ? place : gpu, bytes, true);
}

void cost_transfer(struct cost *cost, int from, int to, uint64_t bytes, bool direct) {
    /* The host's memory outruns any link, so it limits only a copy within the host. */
    if (from != HOST || to == HOST) {
        use_memory(cost, from, bytes);
    }
    if (to != HOST || from == HOST) {
        use_memory(cost, to, bytes);
    }
    travel(cost, from, to, bytes, direct);
}

void cost_stretch(struct cost *cost, double factor) {
    for (int resource = 0; resource < RESOURCE_COUNT; resource++) {
        cost->busy[resource] *= factor;
    }
    cost->seconds *= factor;
}

/* The resource that fills first as the flows with no rate yet speed up together, and the fraction
 * of their lone speed that they have reached by then. -1 if they all reach that speed. */
static int find_bottleneck(const struct flow *flows, int count, double *level) {
    int bottleneck = -1;
    *level = 1;
    for (int resource = 0; resource < RESOURCE_COUNT; resource++) {
        double spare = 1;
        double wanted = 0;
        for (int i = 0; i < count; i++) {
            const double busy = flows[i].cost->busy[resource];
            spare -= busy * flows[i].rate;
            wanted += flows[i].rate == 0 ? busy / flows[i].cost->seconds : 0;
        }
        if (wanted > 0 && spare < wanted * *level) {
            *level = spare / wanted;
            bottleneck = resource;
        }
    }
    return bottleneck;
}

/* Max-min fairness: each round fixes the rates of the flows that meet one bottleneck. */
void share_resources(struct flow *flows, int count) {
    for (int i = 0; i < count; i++) {
        flows[i].rate = 0;
    }
    int bottleneck = 0;
    double level = 0;
    while (bottleneck >= 0) {
        const double reached = level;
        bottleneck = find_bottleneck(flows, count, &level);
        level = fmax(level, reached); /* against rounding */
        for (int i = 0; i < count; i++) {
            if (flows[i].rate == 0 && (bottleneck < 0 || flows[i].cost->busy[bottleneck] > 0)) {
                flows[i].rate = level / flows[i].cost->seconds;
            }
        }
    }
}
