/* Ordinary host memory, and the steps of it that pinned and managed memory build on. */
#pragma once

#include "cpu/mapping.h"
#include "cpu/placement.h"

extern const struct memory_kind host_memory;

/* Maps the buffer and places it. Not every page is resident yet. */
bool host_allocate(struct buffer *buffer, const struct job *job, struct error *error);
bool host_locate(struct buffer *buffer, const struct job *job, struct error *error);
bool host_fill(struct buffer *buffer, const struct job *job, const struct pattern *pattern,
               const struct chase *chase, struct error *error);
bool host_compare(struct buffer *buffer, const struct job *job, const struct pattern *pattern,
                  struct comparison *comparison, struct error *error);
