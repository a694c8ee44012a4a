/* What the files of this folder ask NVML for each other. */
#pragma once

#include "machine/gpu/nvml.h"
#include "machine/pci/pci.h"

/* pcie.c. The first needs the GPU's address and kind; the second is for one under load. */
void read_host_link(struct machine *machine, int index);
void report_host_link(const struct gpu *gpu, nvml_device device, struct telemetry *telemetry);
int first_behind_switch(const struct machine *machine, int index);

/* nvlinks.c. Call the first once the lost GPUs are known. */
void read_nvlinks(struct machine *machine);
void read_hidden_nvlinks(struct machine *machine);

/* faults.c. Adds those that the GPU is not yet known to have. */
void report_faults(const struct gpu *gpu, struct telemetry *telemetry);

/* processes.c */
bool has_other_process(const struct machine *machine, const struct gpu *gpu, bool in_device_memory);

/* clocks.c */
bool we_lock_clocks(void);
