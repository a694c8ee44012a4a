/* Compiles only if src/cuda/nvml.h agrees with NVIDIA's header: make check-nvml. */
#include "cuda/nvml.h"

#include <nvml.h>

#define SAME_VALUE(ours, value, theirs) \
    _Static_assert((long long)(ours) == (long long)(theirs), #ours " is not " #theirs);
NVML_CONSTANTS(SAME_VALUE)

#define SAME_TYPE(ours, theirs) __builtin_types_compatible_p(__typeof__(ours), __typeof__(theirs))
#define SAME_MEMBER(ours, theirs)                                                      \
    _Static_assert(offsetof(nvml_pci, ours) == offsetof(nvmlPciInfo_t, theirs) &&      \
                       SAME_TYPE(((nvml_pci *)0)->ours, ((nvmlPciInfo_t *)0)->theirs), \
                   "nvml_pci's " #ours " is not " #theirs)
SAME_MEMBER(legacy_id, busIdLegacy);
SAME_MEMBER(domain, domain);
SAME_MEMBER(bus, bus);
SAME_MEMBER(device, device);
SAME_MEMBER(device_id, pciDeviceId);
SAME_MEMBER(subsystem_id, pciSubSystemId);
SAME_MEMBER(id, busId);
_Static_assert(sizeof(nvml_pci) == sizeof(nvmlPciInfo_t), "nvml_pci has another size");

/* C tells structs apart by name, so NVIDIA's stand in for ours from here on. The first has the same
 * layout, as shown above, and polystream passes only NULL for the second. */
#define nvml_pci nvmlPciInfo_t
#define nvml_process nvmlProcessInfo_t

/* The replacements of the deprecated functions are missing from the drivers of CUDA 12.0. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#define SAME_PROTOTYPE(result, name, ...) \
    _Static_assert(SAME_TYPE(result(__VA_ARGS__), name), #name " has another prototype");
NVML_FUNCTIONS(SAME_PROTOTYPE)
