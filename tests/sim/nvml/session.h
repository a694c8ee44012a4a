/* What the fake NVML's queries share. */
#pragma once

#include "../activity.h"
#include "../settings.h"
#include "fake_nvml.h"

/* Stores `value`, which may use `device`, unless the query is refused. */
#define ANSWER(device, result, value)                              \
    (device_status(device) != NVML_SUCCESS ? device_status(device) \
                                           : (*(result) = (value), NVML_SUCCESS))

int device_status(nvml_handle device);
bool device_is(nvml_handle device, enum telemetry condition);
enum activity device_activity(nvml_handle device);
/* links.c */
int read_nvlink_state(nvml_handle device, unsigned link, unsigned *state);

static inline bool is_loaded(nvml_handle device) {
    return device_activity(device) == ACTIVITY_WORK_QUEUED;
}
