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
