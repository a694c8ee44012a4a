#include "faults.h"

#include "allocations.h"
#include "stats.h"

#include <math.h>
#include <string.h>

enum { REMEMBERED_OUTPUTS = 256 };

static bool applies(enum fault fault, int gpu) {
    const struct sim_settings *settings = sim_settings();
    return settings->fault == (int)fault && (settings->fault_gpus >> gpu & 1) != 0;
}

static bool strikes_on(int64_t occasion) {
    const int64_t since_first = occasion - sim_settings()->fault_from;
    const bool strikes = since_first >= 0 && since_first < sim_settings()->fault_count;
    sim_stats.faults_injected += strikes;
    return strikes;
}

bool fault_strikes(enum fault fault, int gpu) {
    static int64_t occasions;
    return applies(fault, gpu) && strikes_on(++occasions);
}

size_t fault_drops_one(enum fault fault, int gpu, size_t count) {
    if (count == 0 || !fault_strikes(fault, gpu)) {
        return count;
    }
    return sim_settings()->fault_index < count ? sim_settings()->fault_index : count - 1;
}

static double read_element(const char *element, size_t bytes) {
    float narrow = 0;
    double wide = 0;
    memcpy(bytes == sizeof narrow ? (void *)&narrow : (void *)&wide, element, bytes);
    return bytes == sizeof narrow ? narrow : wide;
}

static void write_element(char *element, size_t bytes, double value) {
    const float narrow = (float)value;
    memcpy(element, bytes == sizeof narrow ? (const void *)&narrow : (const void *)&value, bytes);
}

/* Poison counts only in an output that work has written before, that is, after a warm-up. It is
 * found by value, since the host may have put it there. */
static bool is_poisoned(const struct target *target) {
    static const char *outputs[REMEMBERED_OUTPUTS];
    static int turn;
    if (target->count == 0 || target->is_input) {
        return false;
    }
    for (int i = 0; i < REMEMBERED_OUTPUTS; i++) {
        if (outputs[i] == target->data) {
            const char *first = backing_of(target->data);
            return isnan(read_element(first, target->element_bytes)) ||
                   isnan(read_element(first, sizeof(float)));
        }
    }
    outputs[turn] = target->data;
    turn = (turn + 1) % REMEMBERED_OUTPUTS;
    return false;
}

static bool is_slow_sample(const struct operation *operation, const struct target *target) {
    static int64_t samples[MAX_GPUS]; /* since the first poison */
    int64_t *sample = &samples[operation->gpu];
    *sample += *sample == 0 ? is_poisoned(target) : operation->begins_sample;
    return strikes_on(*sample);
}

static bool strikes_work(enum fault fault, const struct operation *operation,
                         const struct target *target) {
    if (!operation->is_work || !applies(fault, operation->gpu)) {
        return false;
    }
    switch (fault) {
    case FAULT_CORRUPT:
    case FAULT_SKIP:
    case FAULT_NAN:
    case FAULT_IDLE:
    case FAULT_DROP_PASS:
    case FAULT_CRASH:
    case FAULT_DROP_PEER_WRITES:
        return fault_strikes(fault, operation->gpu);
    case FAULT_IDLE_AFTER_POISON:
        return is_poisoned(target) && fault_strikes(fault, operation->gpu);
    case FAULT_DROP_LAUNCH:
        return operation->begins_sample && fault_strikes(fault, operation->gpu);
    case FAULT_SLOW_SAMPLES:
        return is_slow_sample(operation, target);
    default:
        return false;
    }
}

static void spoil(char *element, size_t bytes, enum fault fault) {
    const double value = read_element(element, bytes);
    /* Away from zero, so that changes of sign between launches cannot cancel it; and by more than
     * the rounding of a large value. */
    const double corrupted = value + copysign(fmax(1, fabs(value) * 1e-6), value);
    const double replaced = fault == FAULT_NAN ? NAN : 0;
    write_element(element, bytes, fault == FAULT_CORRUPT ? corrupted : replaced);
}

void run_with_faults(struct operation *operation, const struct target *target,
                     void (*body)(struct operation *operation, enum fault fault)) {
    const struct sim_settings *settings = sim_settings();
    const enum fault fault =
        strikes_work(settings->fault, operation, target) ? settings->fault : FAULT_NONE;
    if (fault == FAULT_CRASH) {
        sim_break(cudaErrorLaunchFailure);
    } else if (fault_hits_element(fault) && target->count > 0) {
        const uint64_t index =
            settings->fault_index < target->count ? settings->fault_index : target->count - 1;
        char *element = backing_of(target->data + index * target->pitch);
        char before[sizeof(double)];
        memcpy(before, element, target->element_bytes);
        if (target->is_input) {
            spoil(element, target->element_bytes, fault);
        }
        body(operation, fault);
        if (target->is_input || fault == FAULT_SKIP) {
            memcpy(element, before, target->element_bytes);
        } else {
            spoil(element, target->element_bytes, fault);
        }
    } else if (fault != FAULT_IDLE && fault != FAULT_DROP_LAUNCH) {
        body(operation, fault);
    }
    if (fault == FAULT_SLOW_SAMPLES) {
        cost_stretch(&operation->cost, 1 / settings->slow_factor);
    }
}
