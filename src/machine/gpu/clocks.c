/* --lock-clocks. A lock outlives its process, so a second process undoes it: the keeper learns of
 * each GPU through a pipe and acts when the pipe closes, which even SIGKILL and a crash bring
 * about. Memory clocks are left alone: locking them slows some GPUs down. */
#include "machine/gpu/queries.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct message {
    char pci_address[sizeof((struct gpu *)0)->pci_address]; /* empty withdraws the last one */
};

static pid_t keeper;
static atomic_int to_keeper = -1;

static void keep(int from_owner) {
    (void)setsid();
    struct message locked[MAX_GPUS + 1];
    int count = 0;
    while (read(from_owner, &locked[count], sizeof *locked) == sizeof *locked) {
        count += locked[count].pci_address[0] != '\0' ? count < MAX_GPUS : -1;
    }
    for (int i = 0; i < count; i++) {
        nvml_device device = nvml_find(locked[i].pci_address);
        if (device == NULL || NVML_CALL(nvmlDeviceResetGpuLockedClocks, device) != NVML_OK) {
            fprintf(stderr,
                    "polystream: could not restore the clocks of GPU %s: run nvidia-smi -rgc\n",
                    locked[i].pci_address);
        }
    }
}

bool gpu_start_clock_keeper(struct error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0 || (keeper = fork()) < 0) {
        return FAULT(error, "cannot start the process that restores clocks: %s", strerror(errno));
    }
    if (keeper == 0) {
        close(ends[1]);
        keep(ends[0]);
        _exit(0);
    }
    close(ends[0]);
    to_keeper = ends[1];
    return true;
}

bool we_lock_clocks(void) {
    return to_keeper >= 0;
}

static bool tell_keeper(const char *pci_address) {
    struct message message = {""};
    SET_TEXT(message.pci_address, "%s", pci_address);
    return write(to_keeper, &message, sizeof message) == sizeof message;
}

bool gpu_lock_clocks(const struct machine *machine, int gpu, int mhz, struct error *error) {
    const char *address = machine->gpus[gpu].pci_address;
    nvml_device device = nvml_find(address);
    const double highest = NVML_NUMBER(nvmlDeviceGetMaxClockInfo, device, NVML_SM_CLOCK);
    if (isnan(highest)) {
        return UNAVAILABLE(error, "cannot lock the clocks of gpu%d: NVML does not offer them", gpu);
    }
    if (mhz > highest) {
        return UNAVAILABLE(error, "cannot lock gpu%d at %d MHz: its highest clock is %.0f", gpu,
                           mhz, highest);
    }
    /* The keeper hears first, so that no moment leaves a lock unknown to it. */
    if (!tell_keeper(address)) {
        return FAULT(error, "the process that restores clocks has gone");
    }
    const unsigned clock = mhz > 0 ? (unsigned)mhz : (unsigned)highest;
    const unsigned status = NVML_CALL(nvmlDeviceSetGpuLockedClocks, device, clock, clock);
    if (status == NVML_OK) {
        return true;
    }
    (void)tell_keeper("");
    const char *why = nvml()->nvmlErrorString ? nvml()->nvmlErrorString(status) : "NVML failed";
    return UNAVAILABLE(error, "cannot lock the clocks of gpu%d: %s", gpu,
                       status == NVML_NO_PERMISSION ? "no permission (it needs root)" : why);
}

void gpu_restore_clocks(void) {
    const int pipe_end = atomic_exchange(&to_keeper, -1);
    if (pipe_end >= 0) {
        close(pipe_end);
        (void)waitpid(keeper, NULL, 0);
    }
}
