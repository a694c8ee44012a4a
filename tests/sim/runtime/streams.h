/* What a call and a graph's event node both do. */
#pragma once

#include "queue.h"

cudaError_t stream_wait_for_event(struct CUstream_st *stream, cudaEvent_t event, unsigned flags);
cudaError_t stream_record_event(struct CUstream_st *stream, cudaEvent_t event, unsigned flags);
