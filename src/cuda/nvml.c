#include "cuda/nvml.h"

#include <dlfcn.h>
#include <math.h>
#include <stddef.h>

static void *library(void) {
    static void *handle;
    static bool tried;
    if (!tried) {
        tried = true;
        void *opened = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
        int (*initialise)(void) =
            opened != NULL ? (int (*)(void))dlsym(opened, "nvmlInit_v2") : NULL;
        handle = initialise != NULL && initialise() == NVML_OK ? opened : NULL;
    }
    return handle;
}

void *nvml_function(const char *name) {
    return library() != NULL ? dlsym(library(), name) : NULL;
}

nvml_device nvml_find(const char *pci_address) {
    nvml_device device = NULL;
    return NVML_CALL("nvmlDeviceGetHandleByPciBusId_v2", (const char *, nvml_device *), pci_address,
                     &device) == NVML_OK
               ? device
               : NULL;
}

const char *nvml_error_text(int status) {
    const char *(*text)(int) = (const char *(*)(int))nvml_function("nvmlErrorString");
    return text != NULL ? text(status) : "NVML is not available";
}

double nvml_number(nvml_device device, const char *name) {
    unsigned answer = 0;
    return device != NULL && NVML_CALL(name, (nvml_device, unsigned *), device, &answer) == NVML_OK
               ? (double)answer
               : NAN;
}

double nvml_number_of(nvml_device device, const char *name, unsigned which) {
    unsigned answer = 0;
    return device != NULL && NVML_CALL(name, (nvml_device, unsigned, unsigned *), device, which,
                                       &answer) == NVML_OK
               ? (double)answer
               : NAN;
}
