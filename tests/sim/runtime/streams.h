/* What the calls for streams and events share with those for graphs and handles. */
#pragma once

#include "queue.h"

bool event_is_live(cudaEvent_t event);
cudaError_t event_create(cudaEvent_t *event, unsigned flags);
cudaError_t stream_wait_for_event(struct CUstream_st *stream, cudaEvent_t event, unsigned flags);
cudaError_t stream_record_event(struct CUstream_st *stream, cudaEvent_t event, unsigned flags);
