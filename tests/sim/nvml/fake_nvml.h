/* The part of NVML's binary interface that the fake library offers. Enums are passed as int. */
#pragma once

enum nvml_status {
    NVML_SUCCESS = 0,
    NVML_UNINITIALIZED = 1,
    NVML_INVALID_ARGUMENT = 2,
    NVML_NOT_SUPPORTED = 3,
    NVML_NO_PERMISSION = 4,
    NVML_NOT_FOUND = 6,
    NVML_INSUFFICIENT_SIZE = 7,
    NVML_DRIVER_NOT_LOADED = 9,
    NVML_GPU_IS_LOST = 15,
    NVML_RESET_REQUIRED = 16,
    NVML_UNKNOWN = 999,
};

enum { NVML_CLOCK_MEMORY = 2 };
enum {
    NVML_REASON_IDLE = 0x1,
    NVML_REASON_CLOCK_SETTING = 0x2,
    NVML_REASON_POWER_CAP = 0x4,
    NVML_REASON_SOFTWARE_THERMAL = 0x20,
    NVML_REASON_HARDWARE_THERMAL = 0x40,
};
enum { NVML_FIELD_NVLINK_STATE = 165, NVML_FIELD_POWER = 186, NVML_FIELD_RECOVERY_ACTION = 230 };
enum { NVML_ONE_PCIE_SWITCH = 10, NVML_SAME_NUMA_NODE = 40 };
enum { NVML_REMOTE_GPU = 0, NVML_REMOTE_SWITCH = 2, NVML_REMOTE_UNKNOWN = 0xff };

struct nvml_device {
    int gpu;
    unsigned locked_mhz;
};

struct nvml_pci {
    char short_address[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char address[32];
};

struct nvml_field {
    unsigned id, scope;
    long long timestamp, latency;
    int type, status;
    union {
        unsigned narrow;
        unsigned long long wide;
    } value;
};

struct nvml_process {
    unsigned pid;
    unsigned long long used_bytes;
    unsigned gpu_instance, compute_instance;
};

struct nvml_memory {
    unsigned version;
    unsigned long long total, reserved, free, used;
};

struct nvml_confidentiality {
    unsigned version, environment, enabled, for_developers, multi_gpu_mode;
};

typedef struct nvml_device *nvml_handle;

#pragma GCC visibility push(default)
int nvmlInit_v2(void);
int nvmlShutdown(void);
const char *nvmlErrorString(int status);
int nvmlSystemGetDriverVersion(char *version, unsigned length);
int nvmlDeviceGetCount_v2(unsigned *count);
int nvmlDeviceGetHandleByIndex_v2(unsigned index, nvml_handle *device);
int nvmlDeviceGetHandleByUUID(const char *uuid, nvml_handle *device);
int nvmlDeviceGetName(nvml_handle device, char *name, unsigned length);
int nvmlDeviceGetHandleByPciBusId_v2(const char *address, nvml_handle *device);

int nvmlDeviceGetClockInfo(nvml_handle device, int clock, unsigned *mhz);
int nvmlDeviceGetMaxClockInfo(nvml_handle device, int clock, unsigned *mhz);
int nvmlDeviceSetGpuLockedClocks(nvml_handle device, unsigned least_mhz, unsigned most_mhz);
int nvmlDeviceResetGpuLockedClocks(nvml_handle device);
int nvmlDeviceGetCurrentClocksEventReasons(nvml_handle device, unsigned long long *reasons);
int nvmlDeviceGetCurrentClocksThrottleReasons(nvml_handle device, unsigned long long *reasons);
int nvmlDeviceGetTemperature(nvml_handle device, int sensor, unsigned *celsius);
int nvmlDeviceGetPowerUsage(nvml_handle device, unsigned *milliwatts);
int nvmlDeviceGetEccMode(nvml_handle device, unsigned *current, unsigned *pending);
int nvmlDeviceGetTotalEccErrors(nvml_handle device, int type, int counter,
                                unsigned long long *errors);
int nvmlDeviceGetMigMode(nvml_handle device, unsigned *current, unsigned *pending);
int nvmlDeviceGetVirtualizationMode(nvml_handle device, unsigned *mode);
int nvmlSystemGetConfComputeSettings(struct nvml_confidentiality *settings);
int nvmlDeviceGetEnforcedPowerLimit(nvml_handle device, unsigned *milliwatts);
int nvmlDeviceGetPowerManagementDefaultLimit(nvml_handle device, unsigned *milliwatts);
int nvmlDeviceGetRemappedRows(nvml_handle device, unsigned *corrected, unsigned *uncorrected,
                              unsigned *pending, unsigned *failed);
int nvmlDeviceGetRetiredPagesPendingStatus(nvml_handle device, unsigned *pending);
int nvmlDeviceGetFieldValues(nvml_handle device, int count, struct nvml_field *fields);

int nvmlDeviceGetComputeRunningProcesses_v3(nvml_handle device, unsigned *count,
                                            struct nvml_process *processes);
int nvmlDeviceGetMPSComputeRunningProcesses_v3(nvml_handle device, unsigned *count,
                                               struct nvml_process *processes);
int nvmlDeviceGetMemoryInfo_v2(nvml_handle device, struct nvml_memory *memory);

int nvmlDeviceGetCurrPcieLinkGeneration(nvml_handle device, unsigned *generation);
int nvmlDeviceGetCurrPcieLinkWidth(nvml_handle device, unsigned *width);
int nvmlDeviceGetMaxPcieLinkGeneration(nvml_handle device, unsigned *generation);
int nvmlDeviceGetMaxPcieLinkWidth(nvml_handle device, unsigned *width);
int nvmlDeviceGetTopologyCommonAncestor(nvml_handle device, nvml_handle other, unsigned *level);
int nvmlDeviceGetNvLinkState(nvml_handle device, unsigned link, unsigned *active);
int nvmlDeviceGetNvLinkVersion(nvml_handle device, unsigned link, unsigned *version);
int nvmlDeviceGetNvLinkRemoteDeviceType(nvml_handle device, unsigned link, unsigned *type);
int nvmlDeviceGetNvLinkRemotePciInfo_v2(nvml_handle device, unsigned link, struct nvml_pci *pci);
#pragma GCC visibility pop
