#pragma once

#include <stdbool.h>

/* Judged from files under the system root. False on a cloud's bare-metal instance. */
bool under_hypervisor(void);
