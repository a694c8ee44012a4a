#include "machine/gpu/nvml.h"

#include <dlfcn.h>
#include <stdbool.h>

const struct nvml *nvml(void) {
    static struct nvml functions;
    static bool tried;
    void *library = tried ? NULL : dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    tried = true;
    if (library != NULL) {
#define LOOK_UP(result, name, ...) .name = dlsym(library, #name),
        const struct nvml found = {NVML_FUNCTIONS(LOOK_UP)};
        functions = found.nvmlInit_v2 != NULL && found.nvmlInit_v2() == NVML_OK ? found : functions;
    }
    return &functions;
}

nvml_device nvml_find(const char *pci_address) {
    nvml_device gpu = NULL;
    return NVML_CALL(nvmlDeviceGetHandleByPciBusId_v2, pci_address, &gpu) == NVML_OK ? gpu : NULL;
}

double nvml_field(nvml_device gpu, unsigned id, unsigned scope) {
    nvml_value field = {.id = id, .scope = scope};
    if (gpu == NULL || NVML_CALL(nvmlDeviceGetFieldValues, gpu, 1, &field) != NVML_OK ||
        field.status != NVML_OK) {
        return NAN;
    }
    const bool is_wide = field.type == NVML_LONG || field.type == NVML_LONG_LONG;
    return is_wide ? (double)field.value.wide : field.value.narrow;
}
