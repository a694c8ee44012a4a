/* Stands in for the rest of this folder, and for src/machine/gpu, in a build without the CUDA
 * Toolkit. */
#include "machine/pci/pci.h"
#include "stream.h"

static const char reason[] = "no GPU: this build has no CUDA";

void gpu_register(struct platform *platform) {
    (void)platform;
}

void gpu_discover(struct machine *machine) {
    set_error(&machine->no_gpu, CAUSE_UNAVAILABLE, reason);
    find_lost_gpus(machine, "this build has no CUDA");
    if (driver_is_installed()) {
        find_driverless_gpus(machine, true);
    }
}

void gpu_link_hidden(struct machine *machine) {
    (void)machine;
}

const char *gpu_toolkit(void) {
    return NULL;
}

bool gpu_start_clock_keeper(struct error *error) {
    return UNAVAILABLE(error, reason);
}

bool gpu_lock_clocks(const struct machine *machine, int gpu, int mhz, struct error *error) {
    (void)machine;
    (void)gpu;
    (void)mhz;
    return UNAVAILABLE(error, reason);
}

void gpu_restore_clocks(void) {
}
