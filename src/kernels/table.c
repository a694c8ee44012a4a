#include "stream.h"

#define DECLARE_KIND(id, name, inputs, shape, kind, description) \
    extern const struct kernel_kind kind;
OTHER_KERNELS(DECLARE_KIND)
extern const struct kernel_kind loop_kind;

#define LOOP_ROW(name, alias, inputs, shape, scalar, expression) \
    {#name, alias, #expression, KERNEL_##name, inputs, shape, scalar, &loop_kind},
#define OTHER_ROW(id, name, inputs, shape, kind, description) \
    {name, "", description, KERNEL_##id, inputs, shape, 0, &(kind)},
const struct kernel kernels[KERNEL_COUNT] = {KERNELS(LOOP_ROW) OTHER_KERNELS(OTHER_ROW)};
