/* The visible GPUs as the runtime describes them, and how its errors become ours. */
#pragma once

#include "cuda/nvml.h"
#include "machine/pci/pci.h"
#include "stream.h"

#include <cuda_runtime_api.h>

struct device {
    struct cudaDeviceProp properties;
    bool has_watchdog;
};

const struct device *device_at(int index);
struct phrase pci_address_text(unsigned domain, unsigned bus, unsigned device);

/* A GPU that uses the host's page tables is joined to it coherently, as by NVLink-C2C. */
static inline bool is_coherent(int index) {
    return device_at(index)->properties.pageableMemoryAccessUsesHostPageTables != 0;
}

/* Are both the toolkit and the driver at least this version, as 12080 for 12.8? */
bool has_cuda(int version);

/* True on cudaSuccess. `doing` completes "CUDA error while ...". */
bool cuda_ok(cudaError_t status, const char *doing, struct error *error);
bool use_device(int index, struct error *error);

/* Fills in each GPU's PCIe link and NVLinks, and the driver's version, as far as NVML knows. */
void read_link_topology(struct machine *machine);
/* Call it once the lost GPUs are known. A GPU's switch_gbps is NaN if it has NVLinks whose far end
 * is unknown: they may carry its peer traffic, at a rate that depends on where they lead. */
void read_nvlinks(struct machine *machine);
/* Fills in the direct NVLinks between visible and hidden GPUs. */
void read_hidden_nvlinks(struct machine *machine);
/* The PCIe link as it is now, and the most that both its ends allow. */
struct pcie_link current_link(nvml_device handle);
struct pcie_link best_link(const struct gpu *gpu, nvml_device handle);
/* Call it while the job runs: an idle GPU lowers its clocks and narrows its link. */
void read_telemetry(const struct job *job, struct telemetry *telemetry);

/* Peer access lasts for one case: without an NVLink switch a GPU can have only eight peers. */
struct peer_grants {
    int count;
    struct {
        int from, to;
    } pair[2 * MAX_PARTS];
};

/* Enables what the job needs and records it in `grants`, also when it fails half-way. */
bool grant_peers(const struct job *job, struct peer_grants *grants, struct error *error);
void revoke_peers(struct peer_grants *grants);

/* Does a memcpy between GPUs have to go through the host? */
bool copy_is_staged(const struct job *job);

extern const struct executor gpu_executor;
extern const struct memory_kind device_memory, pinned_memory, managed_memory, borrowed_memory;
void lend_memory(void *message);

/* Filling and comparing by a kernel on GPU `gpu`, at `gpu_data`. A chase's links are addresses as
 * at `data`. */
bool fill_on_gpu(int gpu, const struct buffer *buffer, const struct pattern *pattern,
                 const struct chase *chase, struct error *error);
bool compare_on_gpu(int gpu, const struct buffer *buffer, const struct pattern *pattern,
                    struct comparison *comparison, struct error *error);
