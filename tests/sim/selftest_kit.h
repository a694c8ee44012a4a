/* Short ways to use the simulator. Each ends the process if a call fails. */
#pragma once

#include "cuda/kernel_args.h"
#include "cuda/timer.h"

enum { BYTES = 1 << 20, COUNT = BYTES / sizeof(double), JOBS = 4, CPU = -1 };

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call) CHECK((call) == cudaSuccess)
#define NEAR(value, wanted) CHECK(fabs((value) / (wanted)-1) < 1e-3)

/* A timer on one GPU and a kernel's arguments. Arrays hold COUNT doubles. */
struct job {
    struct stream_timer timer;
    int kernel, form, rows;
    struct gpu_args args;
};

void check(bool holds, const char *text, int line);
void *on_gpu(int device);
void *pinned(void);
void *managed(size_t bytes);
void place(void *data, size_t bytes, int device);
void advise(void *data, enum cudaMemoryAdvise advice, int device);
void enable_peer(int device, int peer);

/* For kernels with no input but `a`. `z` may be NULL for a sum. */
struct job job_create(int device, int kernel, void *a, void *z);
cudaError_t job_launch(struct job *job);
void job_fill(struct job *job, int array, enum content content);
struct comparison job_compare(struct job *job);
struct gpu_tally job_tally(struct job *job);
/* Seconds for one gated launch of each, all at once. */
double jobs_time(struct job *jobs, int count);
/* The rate at which one array's bytes passed. */
double job_gbps(struct job *job);
