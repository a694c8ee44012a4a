/* The links that a pass's bytes cross. */
#include "results/results.h"

#include <math.h>

enum { MAX_LINKS = MAX_GPUS * MAX_GPUS + 6 * MAX_GPUS };

enum link_kind {
    BETWEEN_NODES,
    PCIE_IN,
    PCIE_OUT,
    UPLINK_IN, /* of a PCIe switch that several GPUs share */
    UPLINK_OUT,
    SWITCH_IN, /* a GPU's port on an NVLink switch */
    SWITCH_OUT,
    DIRECT_NVLINK,
};

struct network {
    const struct machine *machine;
    int count;
    struct link {
        enum link_kind kind;
        int one, other;
        struct link_load load;
    } links[MAX_LINKS];
};

static void load_link(struct network *network, enum link_kind kind, int one, int other,
                      struct link_load load) {
    struct link *link = network->links;
    for (; link < network->links + network->count; link++) {
        if (link->kind == kind && link->one == one && link->other == other) {
            link->load.bytes += load.bytes;
            return;
        }
    }
    if (network->count < MAX_LINKS) {
        network->links[network->count++] = (struct link){kind, one, other, load};
    }
}

static void cross_pcie(struct network *network, struct place end, struct place far_end, bool inward,
                       double bytes) {
    const struct gpu *gpus = network->machine->gpus;
    if (!is_gpu(end) || gpus[end.index].shares_host_memory) {
        return;
    }
    const struct gpu *gpu = &gpus[end.index];
    load_link(network, inward ? PCIE_IN : PCIE_OUT, end.index, 0,
              (struct link_load){bytes, gpu->host_link_gbps});
    if (!is_gpu(far_end) || gpus[far_end.index].uplink != gpu->uplink) {
        load_link(network, inward ? UPLINK_IN : UPLINK_OUT, gpu->uplink, 0,
                  (struct link_load){bytes, NAN});
    }
}

static void send(struct network *network, struct place from, struct place to, double bytes,
                 bool staged) {
    if (!are_apart(from, to)) {
        return;
    }
    if (!is_gpu(from) && !is_gpu(to)) {
        load_link(network, BETWEEN_NODES, from.index, to.index, (struct link_load){bytes, NAN});
        return;
    }
    if (is_gpu(from) && is_gpu(to) && !staged) {
        const struct gpu *source = &network->machine->gpus[from.index];
        const struct gpu *target = &network->machine->gpus[to.index];
        if (source->direct_gbps[to.index] > 0) {
            load_link(network, DIRECT_NVLINK, from.index, to.index,
                      (struct link_load){bytes, source->direct_gbps[to.index]});
            return;
        }
        if (source->switch_gbps != 0 && target->switch_gbps != 0) { /* NaN for an unknown far end */
            load_link(network, SWITCH_OUT, from.index, 0,
                      (struct link_load){bytes, source->switch_gbps});
            load_link(network, SWITCH_IN, to.index, 0,
                      (struct link_load){bytes, target->switch_gbps});
            return;
        }
    }
    cross_pcie(network, from, to, false, bytes);
    cross_pcie(network, to, from, true, bytes);
}

/* What crosses for each touched element of pages that migrate. A fault brings the 64 KiB around it,
 * and a prefetch the whole array. */
static uint64_t migrated_bytes(const struct job *job) {
    const uint64_t pitch = job->step * job->element_bytes;
    return job->asked[AXIS_MIGRATE] == MIGRATE_PREFETCH ? pitch : MIN(pitch, 64 * KIB);
}

static void add_job(struct network *network, const struct job *job, double passes) {
    const bool pages_come = migrates(job);
    const uint64_t bytes_each = pages_come ? migrated_bytes(job) : job->element_bytes;
    FOR_EACH_BUFFER(job, array, part) {
        const double bytes = passes * (double)(touched_in_part(job, part).count * bytes_each);
        const struct place home = place_of(job, side_of(array), part);
        /* A lender's copy engines are not this process's to use, so the runner's carry the data. */
        if (uses_copy_engine(job) && borrowed_place(job) == NULL) {
            if (array == ARRAY_A) {
                send(network, home, place_of(job, SIDE_TO, part), bytes, job->processor.staged);
            }
            continue;
        }
        if (array != ARRAY_Z || job->kernel->shape == SHAPE_UPDATE || pages_come) {
            send(network, home, job->on, bytes, false);
        }
        if (array == ARRAY_Z && !pages_come) {
            send(network, job->on, home, bytes, false);
        }
    }
}

struct link_load busiest_link(const struct job *jobs, const uint32_t *passes, int count) {
    struct network network;
    network.machine = jobs[0].machine;
    network.count = 0;
    for (int j = 0; j < count; j++) {
        if (!jobs[j].in_cache && measures_rate(&jobs[j])) {
            add_job(&network, &jobs[j], passes[j]);
        }
    }
    /* The link nearest its limit; but one with no known limit if it carries more than any other. */
    struct link_load nearest = {0, NAN};
    double most_known = 0;
    double most_unknown = 0;
    for (int i = 0; i < network.count; i++) {
        const struct link_load load = network.links[i].load;
        if (isnan(load.peak_gbps)) {
            most_unknown = fmax(most_unknown, load.bytes);
            continue;
        }
        most_known = fmax(most_known, load.bytes);
        if (nearest.bytes == 0 || load.bytes / load.peak_gbps > nearest.bytes / nearest.peak_gbps) {
            nearest = load;
        }
    }
    return most_unknown > most_known ? (struct link_load){most_unknown, NAN} : nearest;
}
