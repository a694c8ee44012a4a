/* NVML, loaded at run time. The library, each function and each answer may be missing. */
#ifndef POLYSTREAM_NVML_H
#define POLYSTREAM_NVML_H

#include <stdbool.h>

typedef struct nvml_device *nvml_device;

enum { NVML_OK = 0, NVML_NO_PERMISSION = 4, NVML_INSUFFICIENT_SIZE = 7, NVML_NO_FUNCTION = 13 };
enum { NVML_CLOCK_SM = 1, NVML_CLOCK_MEMORY = 2 };

/* By PCI address, because CUDA_VISIBLE_DEVICES renumbers CUDA's GPUs and not NVML's. May be NULL.
 */
nvml_device nvml_find(const char *pci_address);
void *nvml_function(const char *name);
const char *nvml_error_text(int status);

/* Calls NVML's function `name`, whose parameter types are given in brackets. */
#define NVML_CALL(name, parameters, ...)                                                     \
    (nvml_function(name) != NULL ? ((int(*) parameters)nvml_function(name))(                 \
                                       __VA_ARGS__) /* NOLINT(bugprone-macro-parentheses) */ \
                                 : NVML_NO_FUNCTION)

/* The answer of f(device, &answer) and of f(device, which, &answer); NaN if there is none. */
double nvml_number(nvml_device device, const char *name);
double nvml_number_of(nvml_device device, const char *name, unsigned which);

#endif
