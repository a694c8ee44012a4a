/* Ordinary host memory, and the parts of it that pinned and managed memory build on. */
#pragma once

#include "stream.h"

extern const struct memory_kind host_memory;

/* Maps and binds, but leaves the first touch to the threads that will use the pages. */
bool host_allocate(struct buffer *buffer, const struct job *job, struct error *error);
void host_release(struct buffer *buffer);
bool host_touch(struct buffer *buffer, const struct job *job, struct error *error);
bool host_locate(struct buffer *buffer, const struct job *job, struct error *error);
bool host_fill(struct buffer *buffer, const struct job *job, const struct pattern *pattern,
               const struct chase *chase, struct error *error);
bool host_compare(struct buffer *buffer, const struct job *job, const struct pattern *pattern,
                  struct comparison *comparison, struct error *error);

/* The whole pages that hold a buffer. */
char *host_mapping_start(const struct buffer *buffer);
uint64_t host_mapping_bytes(const struct buffer *buffer);
uint64_t huge_page_bytes(void);

/* placement.c. The first comes before any page is touched; the second fills the buffer's nodes. */
bool place_pages(struct buffer *buffer, const struct job *job, struct error *error);
void find_pages(struct buffer *buffer, const struct job *job);
