#include "visible.h"

#include "../settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int gpus[MAX_GPUS];
static int count = -1;

void gpu_uuid(int gpu, unsigned char uuid[UUID_BYTES]) {
    /* Bytes above 0x7f show a caller that prints them as signed. */
    for (int i = 0; i < UUID_BYTES; i++) {
        uuid[i] = (unsigned char)(0xe0 + gpu);
    }
}

/* An index among the GPUs that work, or a UUID that may be cut short. */
static bool names_gpu(const char *entry, size_t length, int gpu) {
    char name[64];
    const int lost = sim_settings()->lost_gpu;
    if (gpu == lost) {
        return false;
    }
    if ((size_t)snprintf(name, sizeof name, "%d", gpu - (lost != NO_GPU && gpu > lost)) == length &&
        strncmp(entry, name, length) == 0) {
        return true;
    }
    unsigned char uuid[UUID_BYTES];
    gpu_uuid(gpu, uuid);
    int used = snprintf(name, sizeof name, "%s", sim_has(FEATURE_MIG) ? "MIG" : "GPU");
    for (int i = 0; i < UUID_BYTES; i++) {
        const bool dash = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        used += snprintf(name + used, sizeof name - (size_t)used, dash ? "-%02x" : "%02x", uuid[i]);
    }
    return length >= strlen("GPU-e0") && strncmp(entry, name, length) == 0;
}

/* The list ends at its first entry that names no further GPU. */
static void read_list(const char *list) {
    const int installed = sim_settings()->gpus;
    bool taken[MAX_GPUS] = {false};
    for (;;) {
        const size_t length = strcspn(list, ",");
        int gpu = 0;
        while (gpu < installed && (taken[gpu] || !names_gpu(list, length, gpu))) {
            gpu++;
        }
        if (gpu == installed) {
            return;
        }
        taken[gpu] = true;
        gpus[count++] = gpu;
        list += length + (list[length] == ',');
    }
}

int visible_count(void) {
    if (count < 0) {
        const char *list = getenv("CUDA_VISIBLE_DEVICES");
        count = 0;
        if (list != NULL) {
            read_list(list);
        }
        for (int gpu = 0; list == NULL && gpu < sim_settings()->gpus; gpu++) {
            if (gpu != sim_settings()->lost_gpu) {
                gpus[count++] = gpu;
            }
        }
    }
    return count;
}

int visible_gpu(int device) {
    return device >= 0 && device < visible_count() ? gpus[device] : NO_GPU;
}
