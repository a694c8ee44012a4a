#include "cuda/copies.h"

#include "cuda/runtime.h"

union element {
    float narrow;
    double wide;
};

/* A page if the spare bytes allow, as they do for the few passes of a large copy, and never less
 * than the 256 bytes to which cudaMalloc aligns. Initial values that lie any of these distances
 * apart always differ, so what an earlier pass left in a witness's place cannot pass for it. */
static uint64_t slide_bytes(const struct sample *sample) {
    uint64_t slide = 4 * KIB;
    while (slide * (sample->request.passes - 1) > sample->task->job->kernel->kind->spare_bytes) {
        slide /= 2;
    }
    return slide;
}

static uint64_t segment_bytes(const struct job *job, int segment) {
    return touched_in_segment(job, segment).count * job->element_bytes;
}

struct copy copy_of_pass(const struct sample *sample, int segment, uint32_t pass) {
    const struct task *task = sample->task;
    const uint64_t offset = (sample->request.passes - 1 - pass) * slide_bytes(sample);
    return (struct copy){(char *)task->array[ARRAY_Z][segment]->data + offset,
                         task->array[ARRAY_A][segment]->data, segment_bytes(task->job, segment)};
}

/* The last pass's witness comes first. A copy from pageable memory may return before it has
 * arrived, and the sample's streams do not wait for the default one. */
static bool transfer_witnesses(const struct sample *sample, int segment, union element *witnesses,
                               bool writes, struct error *error) {
    const char *const doing = "checking the copies";
    const struct job *job = sample->task->job;
    const struct buffer *z = sample->task->array[ARRAY_Z][segment];
    struct {
        void *data;
        size_t pitch;
    } ends[] = {
        {witnesses, sizeof *witnesses},
        {(char *)z->data + segment_bytes(job, segment) - job->element_bytes, slide_bytes(sample)},
    };
    return use_device(z->place.kind == PLACE_GPU ? z->place.index : job->on.index, error) &&
           cuda_ok(cudaMemcpy2D(ends[writes].data, ends[writes].pitch, ends[!writes].data,
                                ends[!writes].pitch, job->element_bytes, sample->request.passes,
                                cudaMemcpyDefault),
                   doing, error) &&
           cuda_ok(cudaStreamSynchronize(NULL), doing, error);
}

bool clear_witnesses(const struct sample *sample, struct error *error) {
    static union element zeros[MAX_COPY_PASSES];
    const struct job *job = sample->task->job;
    for (int segment = 0; segment < job->segments; segment++) {
        struct buffer *z = sample->task->array[ARRAY_Z][segment];
        if (!transfer_witnesses(sample, segment, zeros, true, error) ||
            (z->kind->send_home != NULL && !z->kind->send_home(z, job, error))) {
            return false;
        }
    }
    return true;
}

bool check_witnesses(const struct sample *sample, struct error *error) {
    const struct job *job = sample->task->job;
    const uint32_t passes = sample->request.passes;
    for (int segment = 0; segment < job->segments; segment++) {
        union element witnesses[MAX_COPY_PASSES];
        if (!transfer_witnesses(sample, segment, witnesses, false, error)) {
            return false;
        }
        const struct span touched = touched_in_segment(job, segment);
        const double expected = initial_value(ARRAY_A, touched.first + touched.count - 1);
        for (uint32_t pass = 1; pass <= passes; pass++) {
            const union element found = witnesses[passes - pass];
            if ((job->element_bytes == sizeof(float) ? found.narrow : found.wide) != expected) {
                return passes == 1
                           ? FAULT(error, "wrong data: the copy did not arrive whole")
                           : FAULT(error,
                                   "wrong data: the copy did not arrive whole in pass %u of %u",
                                   pass, passes);
            }
        }
    }
    return true;
}
