#pragma once

#include "queue.h"

/* Called before any kernel's body runs. */
void load_note_kernel(const struct operation *operation);
/* The time that the running kernel has spent on following pointers. */
double chased_ns(void);
