#include "plan/floor_options.h"

#include <stddef.h>

const char *const floor_kind_names[] = {"gpu", "cpu", "host-link", "peer-link", NULL};
