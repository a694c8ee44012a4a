#include "job/axes.h"

#include "base/numbers.h"
#include "kernels/list.h"
#include "machine/machine.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define KERNEL_NAME(name, ...) #name,
#define OTHER_NAME(id, name, ...) name,
static const char *const kernel_names[] = {KERNELS(KERNEL_NAME) OTHER_KERNELS(OTHER_NAME) NULL};
/* A load stops in mid-pass, which leaves no known result in an array that is changed in place. */
static const char *const load_names[] = {DEFAULT_KERNELS(KERNEL_NAME) NULL};

#define UNWRAP(...) __VA_ARGS__
#define AXIS(id, fields, fallback_value, ...) \
    {{UNWRAP fields, .target = AXIS_##id}, fallback_value, .needs = __VA_ARGS__},
const struct axis axes[AXIS_COUNT] = {
#include "job/axis_table.h"
};
