/* A GPU as its driver describes it: at start-up, and under load. */
#pragma once

#include "machine/findings.h"

enum { MAX_GPUS = 32 };

/* Rates are GB/s in one direction, NaN if unknown. */
struct gpu {
    char name[96], uuid[48], pci_address[16];
    uint64_t total_bytes, cache_bytes;
    double peak_gbps;
    bool shares_host_memory;
    bool is_slice;     /* MIG, MPS or a vGPU gives this process only some of the card */
    bool confidential; /* its links are encrypted, and far slower than their peak */
    bool
        pages_on_demand; /* without it (Windows, WSL, some Jetsons) managed pages cannot be moved */
    int near_node;
    char host_link[32];
    double host_link_gbps;
    int uplink;                   /* the first GPU behind the same PCIe switch */
    double switch_gbps;           /* to an NVLink switch; 0 without one */
    double direct_gbps[MAX_GPUS]; /* NVLinks straight to that GPU; 0 without any */
    bool reaches[MAX_GPUS];       /* peer access */
    finding_set findings;         /* what is wrong with it before anything has run */
    char remarks[160];
    int seen_by, given_to; /* how many ranks see it, and have it in their share */
};

/* Read while the GPU is under load. NaN or empty where the driver does not say. */
struct telemetry {
    double sm_mhz, memory_mhz, temperature_c, power_w, ecc_errors, pcie_gen, pcie_width;
    char throttle_reasons[96], ecc[4];
    finding_set findings;
    char remarks[256]; /* the findings in words */
};
