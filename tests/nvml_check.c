/* Compiles only if src/machine/gpu/nvml.h agrees with NVIDIA's header: make check-nvml. */
#include "machine/gpu/nvml.h"

#include <nvml.h>

#define SAME_VALUE(ours, value, theirs) \
    _Static_assert((long long)(ours) == (long long)(theirs), #ours " is not " #theirs);
NVML_CONSTANTS(SAME_VALUE)

#define SAME_TYPE(ours, theirs) __builtin_types_compatible_p(__typeof__(ours), __typeof__(theirs))
#define SAME_MEMBER(our_type, ours, their_type, theirs)                             \
    _Static_assert(sizeof(our_type) == sizeof(their_type) &&                        \
                       offsetof(our_type, ours) == offsetof(their_type, theirs) &&  \
                       SAME_TYPE(((our_type *)0)->ours, ((their_type *)0)->theirs), \
                   #our_type "'s " #ours " is not " #theirs)
SAME_MEMBER(nvml_pci, domain, nvmlPciInfo_t, domain);
SAME_MEMBER(nvml_pci, bus, nvmlPciInfo_t, bus);
SAME_MEMBER(nvml_pci, device, nvmlPciInfo_t, device);
SAME_MEMBER(nvml_process, pid, nvmlProcessInfo_t, pid);
SAME_MEMBER(nvml_process, used_bytes, nvmlProcessInfo_t, usedGpuMemory);
SAME_MEMBER(nvml_memory, version, nvmlMemory_v2_t, version);
SAME_MEMBER(nvml_memory, used, nvmlMemory_v2_t, used);
SAME_MEMBER(nvml_confidentiality, version, nvmlSystemConfComputeSettings_t, version);
SAME_MEMBER(nvml_confidentiality, enabled, nvmlSystemConfComputeSettings_t, ccFeature);
SAME_MEMBER(nvml_confidentiality, multi_gpu_mode, nvmlSystemConfComputeSettings_t, multiGpuMode);
SAME_MEMBER(nvml_value, id, nvmlFieldValue_t, fieldId);
SAME_MEMBER(nvml_value, scope, nvmlFieldValue_t, scopeId);
SAME_MEMBER(nvml_value, type, nvmlFieldValue_t, valueType);
SAME_MEMBER(nvml_value, status, nvmlFieldValue_t, nvmlReturn);
SAME_MEMBER(nvml_value, value.narrow, nvmlFieldValue_t, value.uiVal);
SAME_MEMBER(nvml_value, value.wide, nvmlFieldValue_t, value.ullVal);

/* C tells structs apart by name, so NVIDIA's stand in for ours from here on. They have the same
 * size, and the same members wherever polystream uses one, as shown above. */
#define nvml_pci nvmlPciInfo_t
#define nvml_process nvmlProcessInfo_t
#define nvml_memory nvmlMemory_v2_t
#define nvml_confidentiality nvmlSystemConfComputeSettings_t
#define nvml_value nvmlFieldValue_t

/* The replacements of the deprecated functions are missing from the drivers of CUDA 12.0. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#define SAME_PROTOTYPE(result, name, ...) \
    _Static_assert(SAME_TYPE(result(__VA_ARGS__), name), #name " has another prototype");
NVML_FUNCTIONS(SAME_PROTOTYPE)
