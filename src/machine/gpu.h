/* A GPU as its driver describes it: at start-up, and under load. The code is in gpu/. */
#pragma once

#include "base/error.h"
#include "machine/findings.h"

enum { MAX_GPUS = 32 };

/* Rates are GB/s in one direction, NaN if unknown. */
struct gpu {
    char name[96], uuid[48], pci_address[16];
    int capability; /* 90 for 9.0 */
    uint64_t total_bytes, cache_bytes;
    double peak_gbps;
    bool shares_host_memory;
    bool coherent; /* it uses the host's page tables, over a link such as NVLink-C2C */
    bool is_slice; /* MIG, MPS or a vGPU gives this process only some of the card */
    bool under_mps;
    bool confidential;    /* its links are encrypted, and far slower than their peak */
    bool pages_on_demand; /* without it (WSL, some Jetsons) managed pages cannot be moved */
    bool has_watchdog;
    int near_node;
    char host_link[32];           /* the narrowest hop, as both its ends allow it */
    double host_link_gbps;        /* of that hop */
    int uplink;                   /* the first GPU behind the same PCIe switch */
    double switch_gbps;           /* to an NVLink switch; 0 without one */
    double direct_gbps[MAX_GPUS]; /* NVLinks straight to that GPU; 0 without any */
    bool reaches[MAX_GPUS];       /* peer access */
    finding_set findings;         /* what is wrong with it before anything has run */
    char remarks[240];
    int seen_by, given_to; /* how many ranks see it, and have it in their share */
};

/* Read while the GPU is under load. NaN or empty where the driver does not say. */
struct telemetry {
    double sm_mhz, memory_mhz, temperature_c, power_w, ecc_errors, pcie_gen, pcie_width;
    char throttle_reasons[96], ecc[4];
    finding_set findings; /* beyond those that the GPU had at start-up */
    char remarks[400];
    double loaded_since; /* when the GPU began to run the job's kernel, with no long pause since */
    bool again, is_read; /* the first: nothing is known yet, so go on with the load and ask again */
};

#define UNKNOWN_TELEMETRY ((struct telemetry){NAN, NAN, NAN, NAN, NAN, NAN, NAN, .findings = 0})

/* Adds findings to either struct. Their words follow the GPU's name: "has 2 NVLinks up". */
#define REPORT(subject, found, ...) \
    ((subject)->findings |= (found), JOIN((subject)->remarks, ", and ", __VA_ARGS__))

struct machine;

/* Call it before the host's memory is measured, since the driver takes some. */
void gpu_discover(struct machine *machine);
/* Finds the links between this rank's GPUs and the hidden ones. */
void gpu_link_hidden(struct machine *machine);
/* "13.0", or NULL in a build without CUDA. */
const char *gpu_toolkit(void);

/* Call it while a job runs: an idle GPU lowers its clocks and slows its link. `in_device_memory`
 * says that the job is a kernel on arrays from cudaMalloc on that GPU. */
void gpu_read_telemetry(const struct machine *machine, int gpu, bool in_device_memory,
                        struct telemetry *telemetry);
/* True once the power that NVML gives is that load's. */
bool gpu_power_is_current(const struct gpu *gpu, double loaded_since);

/* --lock-clocks. The keeper is a process that restores the clocks when this one ends, however it
 * ends; start it before any thread. `mhz` is negative for the highest clock. */
bool gpu_start_clock_keeper(struct error *error);
bool gpu_lock_clocks(const struct machine *machine, int gpu, int mhz, struct error *error);
void gpu_restore_clocks(void);
