#include "settings.h"

#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct setting {
    const char *name, *preset;
    bool (*parse)(const struct setting *setting, const char *text);
    void *target;
    double least, most;
    const char *words; /* comma-separated, in the order of the enum */
};

static struct sim_settings values;

/* Reads a number within the setting's bounds and returns what follows it, or NULL. */
static const char *read_number(const struct setting *setting, const char *text, double *number) {
    char *end = NULL;
    *number = strtod(text, &end);
    return end != text && *number >= setting->least && *number <= setting->most ? end : NULL;
}

static bool parse_real(const struct setting *setting, const char *text) {
    const char *rest = read_number(setting, text, setting->target);
    return rest != NULL && *rest == '\0';
}

static bool parse_scaled(const struct setting *setting, const char *text, int scale) {
    double number = 0;
    const char *rest = read_number(setting, text, &number);
    if (rest == NULL || *rest != '\0') {
        return false;
    }
    *(int *)setting->target = (int)lround(number * scale);
    return fabs(*(int *)setting->target - number * scale) < 1e-9;
}

static bool parse_whole(const struct setting *setting, const char *text) {
    return parse_scaled(setting, text, 1);
}

static bool parse_tenths(const struct setting *setting, const char *text) {
    return parse_scaled(setting, text, 10);
}

static bool parse_size(const struct setting *setting, const char *text) {
    static const char units[] = "KMG";
    double number = 0;
    const char *rest = read_number(setting, text, &number);
    if (rest == NULL) {
        return false;
    }
    if (*rest != '\0') {
        const char *unit = strchr(units, *rest);
        if (unit == NULL || rest[1] != '\0') {
            return false;
        }
        number = ldexp(number, 10 * (int)(unit - units + 1));
    }
    *(uint64_t *)setting->target = (uint64_t)fmin(number, setting->most);
    return number <= setting->most;
}

static const char *next_word(const char *text) {
    text += strcspn(text, ",");
    return *text == ',' ? text + 1 : text;
}

/* The position among `words` of the first word of `text`, or -1. */
static int find_word(const char *words, const char *text) {
    const size_t length = strcspn(text, ",@");
    for (int position = 0; *words != '\0'; words = next_word(words), position++) {
        if (strcspn(words, ",") == length && strncmp(words, text, length) == 0) {
            return position;
        }
    }
    return -1;
}

static bool parse_choice(const struct setting *setting, const char *text) {
    *(int *)setting->target = find_word(setting->words, text);
    return *(int *)setting->target >= 0 && strpbrk(text, ",@") == NULL;
}

static bool parse_flags(const struct setting *setting, const char *text) {
    for (; *text != '\0'; text = next_word(text)) {
        const int position = find_word(setting->words, text);
        if (position < 0 || strchr(text, '@') != NULL) {
            return false;
        }
        *(int *)setting->target |= 1 << position;
    }
    return true;
}

/* Reads an item of a list that is the number of a GPU, and ends with the text or one of `ends`. */
static const char *read_gpu(const char *text, const char *ends, int *gpu) {
    char *rest = NULL;
    const long number = strtol(text, &rest, 10);
    *gpu = (int)number;
    return rest != text && strchr(ends, *rest) != NULL && number >= 0 && number < values.gpus
               ? rest
               : NULL;
}

/* Each word is for the GPU after its @, or else for SIM_NVML_GPU. */
static bool parse_states(const struct setting *setting, const char *text) {
    for (; *text != '\0'; text = next_word(text)) {
        const int position = find_word(setting->words, text);
        const char *end = text + strcspn(text, ",@");
        int only = values.telemetry_gpu;
        if (position < 0 || (*end == '@' && read_gpu(end + 1, ",", &only) == NULL)) {
            return false;
        }
        for (int gpu = 0; gpu < MAX_GPUS; gpu++) {
            values.telemetry[gpu] |= only == NO_GPU || only == gpu ? 1 << position : 0;
        }
    }
    return true;
}

static bool parse_pairs(const struct setting *setting, const char *text) {
    uint32_t *pairs = setting->target;
    const bool all = strcmp(text, "all") == 0;
    if (all || strcmp(text, "none") == 0) {
        memset(pairs, all ? UCHAR_MAX : 0, MAX_GPUS * sizeof *pairs);
        return true;
    }
    for (; *text != '\0'; text = next_word(text)) {
        int one = 0;
        int other = 0;
        const char *rest = read_gpu(text, "-", &one);
        if (rest == NULL || *rest != '-' || read_gpu(rest + 1, ",", &other) == NULL) {
            return false;
        }
        pairs[one] |= 1U << other;
        pairs[other] |= 1U << one;
    }
    return true;
}

/* A list of GPUs. -1 stands for the default. */
static bool parse_gpus(const struct setting *setting, const char *text) {
    uint32_t *gpus = setting->target;
    text = strcmp(text, "-1") == 0 ? setting->preset : text;
    if (strcmp(text, "all") == 0) {
        *gpus = UINT32_MAX;
        return true;
    }
    for (int gpu = 0; *text != '\0'; text = next_word(text)) {
        if (read_gpu(text, ",", &gpu) == NULL) {
            return false;
        }
        *gpus |= 1U << gpu;
    }
    return true;
}

/* One number for all GPUs, or one for each. */
static bool parse_per_gpu(const struct setting *setting, const char *text) {
    double *numbers = setting->target;
    int count = 0;
    for (; *text != '\0' && count < MAX_GPUS; text = next_word(text)) {
        const char *rest = read_number(setting, text, &numbers[count++]);
        if (rest == NULL || (*rest != ',' && *rest != '\0')) {
            return false;
        }
    }
    for (int gpu = count; gpu < MAX_GPUS; gpu++) {
        numbers[gpu] = numbers[0];
    }
    return *text == '\0' && (count == 1 || count == values.gpus);
}

static bool parse_gpu(const struct setting *setting, const char *text) {
    return parse_whole(setting, text) && *(int *)setting->target < values.gpus;
}

static bool parse_path(const struct setting *setting, const char *text) {
    *(const char **)setting->target = *text == '\0' ? NULL : text;
    return true;
}

#define NUMBER(name, preset, parse, field, least, most) \
    { "SIM_" name, preset, parse, (void *)&values.field, least, most, NULL }
#define WORDS(name, preset, parse, field, words) \
    { "SIM_" name, preset, parse, (void *)&values.field, 0, 0, words }

static const struct setting table[] = {
    NUMBER("GPUS", "4", parse_whole, gpus, 0, MAX_GPUS),
    NUMBER("MEMORY", "64M", parse_size, memory, 0, 1e15),
    NUMBER("USED_MEMORY", "0", parse_size, used_memory, 0, 1e15),
    NUMBER("L2", "64K", parse_size, l2, 0, INT_MAX),
    NUMBER("SMS", "2", parse_whole, sms, 1, 1024),
    NUMBER("CAPABILITY", "9.0", parse_tenths, capability, 5, 20),
    NUMBER("WATCHDOG_S", "0", parse_real, watchdog_s, 0, 1e6),
    WORDS("FEATURES", "", parse_flags, features,
          "integrated,mig,no-managed,no-concurrent-managed,pageable,host-page-tables,"
          "no-register,profiler,real-time,no-ipc,mps"),
    NUMBER("MEMORY_GBPS", "1", parse_real, memory_gbps, 1e-6, 1e4),
    NUMBER("PEAK_GBPS", "0", parse_real, peak_gbps, 0, 1e4),
    NUMBER("HOST_GBPS", "0.2", parse_real, host_gbps, 1e-6, 1e4),
    NUMBER("PEER_GBPS", "0.5", parse_real, peer_gbps, 1e-6, 1e4),
    NUMBER("UPLINK_GBPS", "0", parse_real, uplink_gbps, 0, 1e4),
    NUMBER("MEMORY_NS", "500", parse_real, memory_ns, 0, 1e9),
    NUMBER("PEER_NS", "1000", parse_real, peer_ns, 0, 1e9),
    NUMBER("HOST_NS", "2000", parse_real, host_ns, 0, 1e9),
    NUMBER("FULL_LOAD_FACTOR", "1", parse_real, full_load_factor, 1, 1e4),
    NUMBER("PASS_US", "20", parse_real, pass_us, 0, 1e9),
    NUMBER("LAUNCH_US", "5", parse_real, launch_us, 1e-3, 1e9),
    NUMBER("CALL_US", "0", parse_real, call_us, 0, 1e9),
    NUMBER("GAP_US", "0", parse_real, gap_us, 0, 1e9),
    NUMBER("SLOW_GPU", "-1", parse_gpu, slow_gpu, NO_GPU, MAX_GPUS),
    NUMBER("SLOW_FACTOR", "0.5", parse_real, slow_factor, 1e-6, 1),
    NUMBER("SLOW_FROM_S", "0", parse_real, slow_from_s, 0, 1e9),
    NUMBER("MEMORY_FACTORS", "1", parse_per_gpu, memory_factor, 1e-6, 2),
    NUMBER("HOST_FACTORS", "1", parse_per_gpu, host_factor, 1e-6, 2),
    NUMBER("PEER_FACTORS", "1", parse_per_gpu, peer_factor, 1e-6, 2),
    WORDS("SLOW_PAIRS", "none", parse_pairs, slow_pairs, NULL),
    WORDS("PEERS", "all", parse_pairs, peers, NULL),
    WORDS("NVLINK", "switch", parse_choice, nvlink, "switch,direct,none"),
    NUMBER("NVLINK_COUNT", "1", parse_whole, nvlink_count, 1, 36),
    NUMBER("NVLINK_VERSION", "0", parse_whole, nvlink_version, 0, 100),
    NUMBER("NVLINKS_DOWN", "0", parse_per_gpu, nvlinks_down, 0, 36),
    NUMBER("NVLINKS_DOWN_GPU", "-1", parse_gpu, nvlinks_down_gpu, NO_GPU, MAX_GPUS),
    NUMBER("PCIE_GEN", "1", parse_whole, pcie_gen, 1, 100),
    NUMBER("PCIE_WIDTH", "1", parse_whole, pcie_width, 1, 16),
    NUMBER("CARD_GEN", "0", parse_whole, card_gen, 0, 100),
    NUMBER("CARD_WIDTH", "0", parse_whole, card_width, 0, 16),
    NUMBER("GPU_NODE", "-1", parse_whole, gpu_node, -1, 1023),
    NUMBER("LOST_GPU", "-1", parse_gpu, lost_gpu, NO_GPU, MAX_GPUS),
    WORDS("START", "ok", parse_choice, start, "ok,no-driver,old-driver,no-device,not-ready"),
    NUMBER("DRIVER_VERSION", "99990", parse_whole, driver_version, 12000, 99990),
    WORDS("BUSY_GPU", "", parse_gpus, busy_gpus, NULL),
    NUMBER("QUEUE_DEPTH", "1024", parse_whole, queue_depth, 1, INT_MAX),
    NUMBER("GATE_LIMIT", "128", parse_whole, gate_limit, 0, INT_MAX),
    NUMBER("NVML_GPU", "-1", parse_gpu, telemetry_gpu, NO_GPU, MAX_GPUS),
    WORDS("NVML", "", parse_states, telemetry,
          "absent,unsupported,no-permission,throttled,narrowed,other-process,ecc-errors,"
          "unknown-far-end,mig-mode,other-model,power-capped,thermal,low-clock,clocks-locked,"
          "half-width,generation-1,remap-pending,remap-failed,retirement-pending,needs-reset,"
          "needs-reboot,reset-required,lost,nvlinks-asleep,vgpu,passed-through,confidential,"
          "other-container,foreign-pids,low-limit,imex-recovery"),
    WORDS("FAULT", "none", parse_choice, fault,
          "none,corrupt,skip,nan,idle,idle-after-poison,drop-launch,drop-pass,refuse-launch,crash,"
          "drop-peer-writes,ignore-peer-enable,ignore-prefetch,refuse-allocation,slow-samples,"
          "drop-node,drop-piece,refuse-handle"),
    WORDS("FAULT_GPU", "all", parse_gpus, fault_gpus, NULL),
    NUMBER("FAULT_FROM", "1", parse_whole, fault_from, 1, INT_MAX),
    NUMBER("FAULT_COUNT", "1e9", parse_whole, fault_count, 0, INT_MAX),
    NUMBER("FAULT_INDEX", "1e15", parse_size, fault_index, 0, 1e15),
    NUMBER("WORK_BYTES", "16K", parse_size, work_bytes, 0, 1e15),
    WORDS("STATS", "", parse_path, stats_path, NULL),
    WORDS("CLOCK_LOG", "", parse_path, clock_log_path, NULL),
    WORDS("PIDS", "", parse_path, pids_path, NULL),
};
enum { SETTING_COUNT = sizeof table / sizeof table[0] };

static bool is_known(const char *assignment) {
    for (int i = 0; i < SETTING_COUNT; i++) {
        const size_t length = strlen(table[i].name);
        if (strncmp(assignment, table[i].name, length) == 0 && assignment[length] == '=') {
            return true;
        }
    }
    return false;
}

static void read_environment(void) {
    for (char **entry = environ; entry != NULL && *entry != NULL; entry++) {
        if (strncmp(*entry, "SIM_", strlen("SIM_")) == 0 && !is_known(*entry)) {
            (void)fprintf(stderr, "sim: unknown setting %s\n", *entry);
            _exit(EXIT_BAD_SETTING);
        }
    }
    for (const struct setting *setting = table; setting < table + SETTING_COUNT; setting++) {
        const char *text = getenv(setting->name);
        if (!setting->parse(setting, text != NULL ? text : setting->preset)) {
            (void)fprintf(stderr, "sim: bad setting %s=%s; expected %s\n", setting->name, text,
                          setting->words != NULL ? setting->words
                                                 : "what tests/sim/README.md says");
            _exit(EXIT_BAD_SETTING);
        }
    }
    if (values.peak_gbps == 0) {
        values.peak_gbps = 1.25 * values.memory_gbps;
    }
}

const struct sim_settings *sim_settings(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_environment);
    return &values;
}
