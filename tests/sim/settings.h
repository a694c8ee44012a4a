/* The simulated machine, as the SIM_* environment variables describe it (see README.md).
 * The runtime and the fake NVML each hold a copy. GPUs are numbered physically. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAX_GPUS = 16, NO_GPU = -1, FIRST_PCI_BUS = 0xe1 };
enum { EXIT_BAD_SETTING = 98, EXIT_VIOLATION = 99 };

enum nvlink { NVLINK_SWITCH, NVLINK_DIRECT, NVLINK_NONE };
enum start { START_OK, START_NO_DRIVER, START_OLD_DRIVER, START_NO_DEVICE, START_NOT_READY };

enum feature {
    FEATURE_INTEGRATED = 1 << 0,
    FEATURE_MIG = 1 << 1,
    FEATURE_NO_MANAGED = 1 << 2,
    FEATURE_NO_CONCURRENT_MANAGED = 1 << 3,
    FEATURE_PAGEABLE = 1 << 4,
    FEATURE_HOST_PAGE_TABLES = 1 << 5,
    FEATURE_NO_REGISTER = 1 << 6,
    FEATURE_PROFILER = 1 << 7,
    FEATURE_REAL_TIME = 1 << 8,
    FEATURE_NO_IPC = 1 << 9,
    FEATURE_MPS = 1 << 10,
};

enum telemetry {
    TELEMETRY_ABSENT = 1 << 0,
    TELEMETRY_UNSUPPORTED = 1 << 1,
    TELEMETRY_NO_PERMISSION = 1 << 2,
    TELEMETRY_THROTTLED = 1 << 3,
    TELEMETRY_NARROWED = 1 << 4,
    TELEMETRY_OTHER_PROCESS = 1 << 5,
    TELEMETRY_ECC_ERRORS = 1 << 6,
    TELEMETRY_UNKNOWN_FAR_END = 1 << 7,
    TELEMETRY_MIG_MODE = 1 << 8,
    TELEMETRY_OTHER_MODEL = 1 << 9,
    TELEMETRY_POWER_CAPPED = 1 << 10,
    TELEMETRY_THERMAL = 1 << 11,
    TELEMETRY_LOW_CLOCK = 1 << 12,
    TELEMETRY_CLOCKS_LOCKED = 1 << 13,
    TELEMETRY_HALF_WIDTH = 1 << 14,
    TELEMETRY_GENERATION_1 = 1 << 15,
    TELEMETRY_REMAP_PENDING = 1 << 16,
    TELEMETRY_REMAP_FAILED = 1 << 17,
    TELEMETRY_RETIREMENT_PENDING = 1 << 18,
    TELEMETRY_NEEDS_RESET = 1 << 19,
    TELEMETRY_NEEDS_REBOOT = 1 << 20,
    TELEMETRY_RESET_REQUIRED = 1 << 21,
    TELEMETRY_LOST = 1 << 22,
    TELEMETRY_NVLINKS_ASLEEP = 1 << 23,
    TELEMETRY_VGPU = 1 << 24,
    TELEMETRY_PASSED_THROUGH = 1 << 25,
    TELEMETRY_CONFIDENTIAL = 1 << 26,
    TELEMETRY_OTHER_CONTAINER = 1 << 27,
    TELEMETRY_FOREIGN_PIDS = 1 << 28,
    TELEMETRY_LOW_LIMIT = 1 << 29,
    TELEMETRY_IMEX_RECOVERY = 1 << 30,
};

enum fault {
    FAULT_NONE,
    FAULT_CORRUPT,
    FAULT_SKIP,
    FAULT_NAN,
    FAULT_IDLE,
    FAULT_IDLE_AFTER_POISON,
    FAULT_DROP_LAUNCH,
    FAULT_DROP_PASS,
    FAULT_REFUSE_LAUNCH,
    FAULT_CRASH,
    FAULT_DROP_PEER_WRITES,
    FAULT_IGNORE_PEER_ENABLE,
    FAULT_IGNORE_PREFETCH,
    FAULT_REFUSE_ALLOCATION,
    FAULT_SLOW_SAMPLES,
    FAULT_DROP_NODE,
    FAULT_DROP_PIECE,
    FAULT_REFUSE_HANDLE,
};

struct sim_settings {
    int gpus, sms, capability, features, start, slow_gpu, queue_depth, gate_limit;
    int nvlink, nvlink_count, nvlink_version, pcie_gen, pcie_width, telemetry_gpu;
    int lost_gpu, nvlinks_down_gpu, card_gen, card_width, gpu_node, driver_version;
    int fault, fault_from, fault_count;
    uint32_t busy_gpus, fault_gpus; /* a bit for each GPU */
    int telemetry[MAX_GPUS];
    double nvlinks_down[MAX_GPUS];
    double memory_factor[MAX_GPUS], host_factor[MAX_GPUS], peer_factor[MAX_GPUS];
    uint64_t memory, used_memory, l2, work_bytes, fault_index;
    double memory_gbps, peak_gbps, host_gbps, peer_gbps, uplink_gbps, slow_factor, slow_from_s;
    double full_load_factor;
    double memory_ns, peer_ns, host_ns, pass_us, launch_us, call_us, gap_us, watchdog_s;
    uint32_t peers[MAX_GPUS], slow_pairs[MAX_GPUS]; /* a bit for the GPU at each far end */
    const char *stats_path, *clock_log_path, *pids_path;
};

/* Reads the environment on first use; a bad setting ends the process. */
const struct sim_settings *sim_settings(void);

static inline bool sim_has(enum feature feature) {
    return (sim_settings()->features & feature) != 0;
}

static inline bool sim_are_peers(int gpu, int other) {
    return gpu != other && !sim_has(FEATURE_MIG) && (sim_settings()->peers[gpu] >> other & 1) != 0;
}

static inline bool sim_is_busy(int gpu) {
    return (sim_settings()->busy_gpus >> gpu & 1) != 0;
}

static inline bool sim_nvml_has(int gpu, enum telemetry condition) {
    return (sim_settings()->telemetry[gpu] & condition) != 0;
}

static inline int sim_nvlinks_down(int gpu) {
    const int only = sim_settings()->nvlinks_down_gpu;
    return gpu != NO_GPU && (only == NO_GPU || only == gpu) ? (int)sim_settings()->nvlinks_down[gpu]
                                                            : 0;
}

/* How many of a GPU's NVLinks are up: to `peer`, or to the switch if that is NO_GPU. */
static inline int sim_nvlinks_up(int gpu, int peer) {
    const struct sim_settings *settings = sim_settings();
    const int down = sim_nvlinks_down(sim_nvlinks_down(peer) > sim_nvlinks_down(gpu) ? peer : gpu);
    const bool to_lost_gpu = peer != NO_GPU && peer == settings->lost_gpu;
    return to_lost_gpu || down > settings->nvlink_count ? 0 : settings->nvlink_count - down;
}
