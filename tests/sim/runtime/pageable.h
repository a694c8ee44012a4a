/* Ordinary host memory that a kernel touches. The driver moves it to the GPU unless it is held. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* cudaMemAdvise has made the host the preferred location of this range. */
void pageable_prefer_host(const void *address, size_t bytes);
bool pageable_stays_on_host(const void *address);
