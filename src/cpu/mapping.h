/* The address space of a host buffer, and the size of the pages in it. */
#pragma once

#include "stream.h"

uint64_t small_page_bytes(void);
uint64_t huge_page_bytes(void);

/* The whole pages that hold a buffer. */
char *host_mapping_start(const struct buffer *buffer);
uint64_t host_mapping_bytes(const struct buffer *buffer);
/* What that size is a multiple of: a huge page, unless those are so large (512 MiB on some Arm
 * systems) that it would waste. */
uint64_t mapping_unit_bytes(void);

/* Sets the buffer's address and touches nothing. Sets errno if it fails. */
bool map_buffer(struct buffer *buffer);
void host_release(struct buffer *buffer);

/* The size of the pages that hold most of the buffer; 0 if the system does not say. */
uint64_t page_bytes_of(const struct buffer *buffer);
