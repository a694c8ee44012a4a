/* NVML, loaded at run time. The library, each function and each answer may be missing. Some
 * toolkits lack its header, so the two tables restate it; tests/nvml_check.c compares them. */
#pragma once

#include <math.h>
#include <stddef.h>

typedef struct nvmlDevice_st *nvml_device;
typedef struct {
    char legacy_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char id[32];
} nvml_pci;
typedef struct {
    unsigned pid;
    unsigned long long used_bytes;
    unsigned gpu_instance, compute_instance;
} nvml_process;
typedef struct {
    unsigned version;
    unsigned long long total, reserved, free, used;
} nvml_memory;
typedef struct {
    unsigned version, environment, enabled, for_developers, multi_gpu_mode;
} nvml_confidentiality;
typedef struct {
    unsigned id, scope;
    long long timestamp, latency;
    unsigned type, status;
    union {
        unsigned narrow;
        unsigned long long wide;
    } value;
} nvml_value;

/* Result, name and parameters. NVML's enums have no negative values, so they are unsigned. */
#define NVML_FUNCTIONS(F)                                                                          \
    F(unsigned, nvmlInit_v2, void)                                                                 \
    F(const char *, nvmlErrorString, unsigned)                                                     \
    F(unsigned, nvmlSystemGetDriverVersion, char *, unsigned)                                      \
    F(unsigned, nvmlDeviceGetHandleByPciBusId_v2, const char *, nvml_device *)                     \
    F(unsigned, nvmlDeviceGetHandleByUUID, const char *, nvml_device *)                            \
    F(unsigned, nvmlDeviceGetCount_v2, unsigned *)                                                 \
    F(unsigned, nvmlDeviceGetHandleByIndex_v2, unsigned, nvml_device *)                            \
    F(unsigned, nvmlDeviceGetName, nvml_device, char *, unsigned)                                  \
    F(unsigned, nvmlDeviceGetMigMode, nvml_device, unsigned *, unsigned *)                         \
    F(unsigned, nvmlDeviceGetClockInfo, nvml_device, unsigned, unsigned *)                         \
    F(unsigned, nvmlDeviceGetMaxClockInfo, nvml_device, unsigned, unsigned *)                      \
    F(unsigned, nvmlDeviceSetGpuLockedClocks, nvml_device, unsigned, unsigned)                     \
    F(unsigned, nvmlDeviceResetGpuLockedClocks, nvml_device)                                       \
    F(unsigned, nvmlDeviceGetCurrentClocksEventReasons, nvml_device, unsigned long long *)         \
    F(unsigned, nvmlDeviceGetCurrentClocksThrottleReasons, nvml_device, unsigned long long *)      \
    F(unsigned, nvmlDeviceGetPowerUsage, nvml_device, unsigned *)                                  \
    F(unsigned, nvmlDeviceGetEnforcedPowerLimit, nvml_device, unsigned *)                          \
    F(unsigned, nvmlDeviceGetPowerManagementDefaultLimit, nvml_device, unsigned *)                 \
    F(unsigned, nvmlDeviceGetFieldValues, nvml_device, int, nvml_value *)                          \
    F(unsigned, nvmlDeviceGetRemappedRows, nvml_device, unsigned *, unsigned *, unsigned *,        \
      unsigned *)                                                                                  \
    F(unsigned, nvmlDeviceGetRetiredPagesPendingStatus, nvml_device, unsigned *)                   \
    F(unsigned, nvmlDeviceGetVirtualizationMode, nvml_device, unsigned *)                          \
    F(unsigned, nvmlSystemGetConfComputeSettings, nvml_confidentiality *)                          \
    F(unsigned, nvmlDeviceGetTemperature, nvml_device, unsigned, unsigned *)                       \
    F(unsigned, nvmlDeviceGetEccMode, nvml_device, unsigned *, unsigned *)                         \
    F(unsigned, nvmlDeviceGetTotalEccErrors, nvml_device, unsigned, unsigned,                      \
      unsigned long long *)                                                                        \
    F(unsigned, nvmlDeviceGetComputeRunningProcesses_v3, nvml_device, unsigned *, nvml_process *)  \
    F(unsigned, nvmlDeviceGetMPSComputeRunningProcesses_v3, nvml_device, unsigned *,               \
      nvml_process *)                                                                              \
    F(unsigned, nvmlDeviceGetGraphicsRunningProcesses_v3, nvml_device, unsigned *, nvml_process *) \
    F(unsigned, nvmlDeviceGetMemoryInfo_v2, nvml_device, nvml_memory *)                            \
    F(unsigned, nvmlDeviceGetCurrPcieLinkGeneration, nvml_device, unsigned *)                      \
    F(unsigned, nvmlDeviceGetCurrPcieLinkWidth, nvml_device, unsigned *)                           \
    F(unsigned, nvmlDeviceGetMaxPcieLinkGeneration, nvml_device, unsigned *)                       \
    F(unsigned, nvmlDeviceGetMaxPcieLinkWidth, nvml_device, unsigned *)                            \
    F(unsigned, nvmlDeviceGetTopologyCommonAncestor, nvml_device, nvml_device, unsigned *)         \
    F(unsigned, nvmlDeviceGetNvLinkState, nvml_device, unsigned, unsigned *)                       \
    F(unsigned, nvmlDeviceGetNvLinkVersion, nvml_device, unsigned, unsigned *)                     \
    F(unsigned, nvmlDeviceGetNvLinkRemoteDeviceType, nvml_device, unsigned, unsigned *)            \
    F(unsigned, nvmlDeviceGetNvLinkRemotePciInfo_v2, nvml_device, unsigned, nvml_pci *)

/* Our name, its value, and NVIDIA's name. */
#define NVML_CONSTANTS(C)                                                      \
    C(NVML_OK, 0, NVML_SUCCESS)                                                \
    C(NVML_NO_PERMISSION, 4, NVML_ERROR_NO_PERMISSION)                         \
    C(NVML_NO_FUNCTION, 13, NVML_ERROR_FUNCTION_NOT_FOUND)                     \
    C(NVML_GPU_LOST, 15, NVML_ERROR_GPU_IS_LOST)                               \
    C(NVML_RESET_REQUIRED, 16, NVML_ERROR_RESET_REQUIRED)                      \
    C(NVML_MEMORY_VERSION, sizeof(nvml_memory) | 2 << 24, nvmlMemory_v2)       \
    C(NVML_CONFIDENTIALITY_VERSION, sizeof(nvml_confidentiality) | 1 << 24,    \
      nvmlSystemConfComputeSettings_v1)                                        \
    C(NVML_LONG, 2, NVML_VALUE_TYPE_UNSIGNED_LONG)                             \
    C(NVML_LONG_LONG, 3, NVML_VALUE_TYPE_UNSIGNED_LONG_LONG)                   \
    C(NVML_NVLINK_STATE, 165, NVML_FI_DEV_NVLINK_GET_STATE)                    \
    C(NVML_ASLEEP, 2, NVML_NVLINK_STATE_SLEEP)                                 \
    C(NVML_INSTANT_POWER, 186, NVML_FI_DEV_POWER_INSTANT)                      \
    C(NVML_RECOVERY_ACTION, 230, NVML_FI_DEV_GET_GPU_RECOVERY_ACTION)          \
    C(NVML_RESET, 1, NVML_GPU_RECOVERY_ACTION_GPU_RESET)                       \
    C(NVML_VGPU, 2, NVML_GPU_VIRTUALIZATION_MODE_VGPU)                         \
    C(NVML_SM_CLOCK, 1, NVML_CLOCK_SM)                                         \
    C(NVML_MEMORY_CLOCK, 2, NVML_CLOCK_MEM)                                    \
    C(NVML_DIE_SENSOR, 0, NVML_TEMPERATURE_GPU)                                \
    C(NVML_ENABLED, 1, NVML_FEATURE_ENABLED)                                   \
    C(NVML_UNCORRECTED, 1, NVML_MEMORY_ERROR_TYPE_UNCORRECTED)                 \
    C(NVML_SINCE_DRIVER_LOAD, 0, NVML_VOLATILE_ECC)                            \
    C(NVML_POWER_CPU, 1, NVML_NVLINK_DEVICE_TYPE_IBMNPU)                       \
    C(NVML_SWITCH, 2, NVML_NVLINK_DEVICE_TYPE_SWITCH)                          \
    C(NVML_BEHIND_PCIE_SWITCHES, 20, NVML_TOPOLOGY_MULTIPLE)                   \
    C(NVML_IDLE, 0x1, nvmlClocksEventReasonGpuIdle)                            \
    C(NVML_CLOCK_SETTING, 0x2, nvmlClocksEventReasonApplicationsClocksSetting) \
    C(NVML_POWER_CAP, 0x4, nvmlClocksEventReasonSwPowerCap)                    \
    C(NVML_HARDWARE_SLOWDOWN, 0x8, nvmlClocksThrottleReasonHwSlowdown)         \
    C(NVML_SYNC_BOOST, 0x10, nvmlClocksEventReasonSyncBoost)                   \
    C(NVML_THERMAL, 0x20, nvmlClocksEventReasonSwThermalSlowdown)              \
    C(NVML_HARDWARE_THERMAL, 0x40, nvmlClocksThrottleReasonHwThermalSlowdown)  \
    C(NVML_POWER_BRAKE, 0x80, nvmlClocksThrottleReasonHwPowerBrakeSlowdown)

#define NVML_ENUMERATOR(name, value, theirs) name = (value),
#define NVML_MEMBER(result, name, ...) result (*name)(__VA_ARGS__); /* NOLINT(*-parentheses) */
enum { NVML_CONSTANTS(NVML_ENUMERATOR) };
const struct nvml { NVML_FUNCTIONS(NVML_MEMBER) } * nvml(void); /* a missing function is NULL */

#define NVML_CALL(name, ...) (nvml()->name != NULL ? nvml()->name(__VA_ARGS__) : NVML_NO_FUNCTION)
/* The answer of name(gpu, ..., &answer); NaN if there is none, or no GPU. */
#define NVML_NUMBER(name, gpu, ...)                                                      \
    ({                                                                                   \
        unsigned n_ = 0;                                                                 \
        (gpu) && NVML_CALL(name, gpu, ##__VA_ARGS__, &n_) == NVML_OK ? (double)n_ : NAN; \
    })

/* By PCI address, because CUDA_VISIBLE_DEVICES renumbers CUDA's GPUs and not NVML's; or NULL. */
nvml_device nvml_find(const char *pci_address);
/* A whole number from GetFieldValues; NaN if there is none, or no GPU. */
double nvml_field(nvml_device gpu, unsigned id, unsigned scope);
