#pragma once

#include "queue.h"

/* Queues a kernel whose launch was accepted, now or when a graph captured it. */
void launch_push(struct CUstream_st *stream, const struct operation *operation);
