#include "results/links.h"

#include "job/job.h"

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
        struct link_traffic traffic;
    } links[MAX_LINKS];
};

static void add_traffic(struct network *network, enum link_kind kind, int one, int other,
                        double bytes, double peak_gbps) {
    struct link *link = network->links;
    for (; link < network->links + network->count; link++) {
        if (link->kind == kind && link->one == one && link->other == other) {
            link->traffic.bytes += bytes;
            return;
        }
    }
    if (network->count < MAX_LINKS) {
        network->links[network->count++] =
            (struct link){kind, one, other, {bytes, peak_gbps, kind >= SWITCH_IN}};
    }
}

static void cross_pcie(struct network *network, struct place end, struct place far_end, bool inward,
                       double bytes) {
    const struct gpu *gpus = network->machine->gpus;
    if (!is_gpu(end) || gpus[end.index].shares_host_memory) {
        return;
    }
    const struct gpu *gpu = &gpus[end.index];
    add_traffic(network, inward ? PCIE_IN : PCIE_OUT, end.index, 0, bytes, gpu->host_link_gbps);
    if (!is_gpu(far_end) || gpus[far_end.index].uplink != gpu->uplink) {
        add_traffic(network, inward ? UPLINK_IN : UPLINK_OUT, gpu->uplink, 0, bytes, NAN);
    }
}

static void send(struct network *network, struct place from, struct place to, double bytes,
                 bool through_host) {
    if (!are_apart(from, to)) {
        return;
    }
    if (!is_gpu(from) && !is_gpu(to)) {
        add_traffic(network, BETWEEN_NODES, from.index, to.index, bytes, NAN);
        return;
    }
    if (is_gpu(from) && is_gpu(to) && !through_host) {
        /* An NVLink of unknown speed has NaN, which is not 0. */
        const struct gpu *source = &network->machine->gpus[from.index];
        const struct gpu *target = &network->machine->gpus[to.index];
        if (source->direct_gbps[to.index] != 0) {
            add_traffic(network, DIRECT_NVLINK, from.index, to.index, bytes,
                        source->direct_gbps[to.index]);
            return;
        }
        if (source->switch_gbps != 0 && target->switch_gbps != 0) {
            add_traffic(network, SWITCH_OUT, from.index, 0, bytes, source->switch_gbps);
            add_traffic(network, SWITCH_IN, to.index, 0, bytes, target->switch_gbps);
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
    FOR_EACH_BUFFER(job, array, segment) {
        const double bytes = passes * (double)(touched_in_segment(job, segment).count * bytes_each);
        const struct place home = place_of(job, side_of(array), segment);
        /* A lender's copy engines are not this process's to use, so the runner's carry the data. */
        if (uses_copy_engine(job) && borrowed_place(job) == NULL) {
            if (array == ARRAY_A) {
                send(network, home, place_of(job, SIDE_TO, segment), bytes,
                     job->processor.through_host);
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

struct link_traffic busiest_link(const struct job *jobs, const double *passes, int count) {
    struct network network;
    network.machine = jobs[0].machine;
    network.count = 0;
    for (int j = 0; j < count; j++) {
        if (!jobs[j].in_cache && measures_rate(&jobs[j])) {
            add_job(&network, &jobs[j], passes[j]);
        }
    }
    /* The link nearest its limit; but one with no known limit if it carries more than any other. */
    struct link_traffic nearest = {0, NAN, false};
    struct link_traffic unknown = nearest;
    double most_known = 0;
    for (int i = 0; i < network.count; i++) {
        const struct link_traffic link = network.links[i].traffic;
        if (isnan(link.peak_gbps)) {
            unknown = link.bytes > unknown.bytes ? link : unknown;
            continue;
        }
        most_known = fmax(most_known, link.bytes);
        if (nearest.bytes == 0 || link.bytes / link.peak_gbps > nearest.bytes / nearest.peak_gbps) {
            nearest = link;
        }
    }
    return unknown.bytes > most_known ? unknown : nearest;
}
