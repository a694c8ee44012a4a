#include "cpu/variants.h"

#include "job/job.h"

#include <stdio.h>
#include <string.h>

enum { MAX_STREAMS = 32, MAX_PREFETCH_BYTES = 1 << 16 };

/* In memory, several streams win on most cores; prefetch wins on Intel's and loses on AMD's. */
static const struct cpu_variant in_memory[] = {
    {AUTO, STORES_STREAMING, 4, 0, false},    {AUTO, STORES_STREAMING, 8, 0, false},
    {AUTO, STORES_STREAMING, 2, 0, false},    {AUTO, STORES_STREAMING, 1, 0, false},
    {AUTO, STORES_STREAMING, 4, 2048, false}, {AUTO, STORES_STREAMING, 2, 4096, false},
    {AUTO, STORES_NORMAL, 4, 0, false},       {AUTO, STORES_NORMAL, 8, 0, false},
    {AUTO, STORES_NORMAL, 2, 0, false},       {AUTO, STORES_NORMAL, 1, 0, false},
    {AUTO, STORES_NORMAL, 4, 2048, false},    {AUTO, STORES_NORMAL, 2, 4096, false},
};

/* No hardware prefetcher follows a shuffle, so the distance sets how many misses are in flight. */
static const struct cpu_variant at_random[] = {
    {AUTO, STORES_NORMAL, 1, 8192, true},    {AUTO, STORES_NORMAL, 1, 4096, true},
    {AUTO, STORES_NORMAL, 1, 2048, true},    {AUTO, STORES_NORMAL, 1, 0, true},
    {AUTO, STORES_STREAMING, 1, 4096, true}, {AUTO, STORES_STREAMING, 1, 0, true},
};

static struct variant name_of(struct cpu_variant variant) {
    struct variant named;
    SET_TEXT(named.name, "%s-%s", value_name(AXIS_ISA, variant.isa),
             value_name(AXIS_STORES, variant.stores));
    APPEND(named.name, variant.random ? "-random" : "-s%u", variant.streams);
    APPEND(named.name, "-p%u", variant.prefetch_bytes);
    return named;
}

static bool parse(const char *name, struct cpu_variant *variant) {
    variant->streams = 1;
    variant->random = sscanf(name, "%*[^-]-%*[^-]-random-p%6u", &variant->prefetch_bytes) == 1;
    if ((!variant->random && sscanf(name, "%*[^-]-%*[^-]-s%5u-p%6u", &variant->streams,
                                    &variant->prefetch_bytes) != 2) ||
        variant->streams < 1 || variant->streams > MAX_STREAMS ||
        variant->prefetch_bytes > MAX_PREFETCH_BYTES) {
        return false;
    }
    for (variant->isa = 0; variant->isa < ISA_COUNT; variant->isa++) {
        for (variant->stores = 0; variant->stores <= STORES_STREAMING; variant->stores++) {
            if (strcmp(name_of(*variant).name, name) == 0) {
                return true;
            }
        }
    }
    return false;
}

/* Hardware prefetchers stop at the end of a small page, which a stride reaches soon. */
static const uint32_t scalar_prefetch_bytes[] = {0, 4096};

static struct variant scalar_name(uint32_t prefetch_bytes) {
    struct variant named;
    SET_TEXT(named.name, prefetch_bytes == 0 ? "scalar" : "scalar-p%u", prefetch_bytes);
    return named;
}

static bool parse_scalar(const char *name, struct cpu_variant *variant) {
    *variant = (struct cpu_variant){ISA_PORTABLE, STORES_NORMAL, 1, 0, false};
    (void)sscanf(name, "scalar-p%6u", &variant->prefetch_bytes);
    return variant->prefetch_bytes <= MAX_PREFETCH_BYTES &&
           strcmp(scalar_name(variant->prefetch_bytes).name, name) == 0;
}

bool cpu_knows_variant(const char *name) {
    struct cpu_variant variant;
    return parse(name, &variant) || parse_scalar(name, &variant) || strcmp(name, "libc") == 0 ||
           strcmp(name, "chase") == 0;
}

bool cpu_streams_stores(const struct variant *named) {
    struct cpu_variant variant;
    return parse(named->name, &variant) && variant.stores == STORES_STREAMING;
}

static bool fits_half_of(const struct job *job, int cache_level) {
    return array_bytes(job) * array_count(job->kernel) <=
           job->processor.cache_bytes[cache_level - 1] / 2;
}

/* Only whole lines can be streamed; the rest of a granule is stored normally. */
static bool has_lines_to_stream(const struct job *job) {
    return !is_random(job) || job->asked[AXIS_RANDOM] % LINE_BYTES == 0 ||
           job->asked[AXIS_RANDOM] > LONG_GRANULE_BYTES;
}

int cpu_list_variants(const struct job *job, struct variant *variants) {
    if (job->step > 1) {
        for (int i = 0; i < COUNT_OF(scalar_prefetch_bytes); i++) {
            variants[i] = scalar_name(scalar_prefetch_bytes[i]);
        }
        return COUNT_OF(scalar_prefetch_bytes);
    }
    const int isa = job->asked[AXIS_ISA] >= 0 ? (int)job->asked[AXIS_ISA] : widest_isa();
    int64_t stores = job->asked[AXIS_STORES];
    /* Streaming saves nothing on a line that was just read, or that stays in a private cache; and
     * it would take the stores past a cache that was asked for. */
    if (stores < 0 &&
        (job->kernel->shape != SHAPE_STORE || fits_half_of(job, 2) || asked_level(job) > 0 ||
         !has_lines_to_stream(job) || !loops_for(isa)->has_streaming_stores)) {
        stores = STORES_NORMAL;
    }
    int count = 0;
    for (int i = 0; i < (is_random(job) ? COUNT_OF(at_random) : COUNT_OF(in_memory)); i++) {
        struct cpu_variant variant = is_random(job) ? at_random[i] : in_memory[i];
        variant.isa = isa;
        const bool plain = variant.streams == 1 && variant.prefetch_bytes == 0;
        const bool nothing_to_prefetch = variant.prefetch_bytes > 0 && job->kernel->inputs == 0 &&
                                         variant.stores == STORES_STREAMING;
        if ((stores < 0 || stores == variant.stores) && !nothing_to_prefetch &&
            (plain || !fits_half_of(job, 1))) {
            variants[count++] = name_of(variant);
        }
    }
    return count;
}

bool cpu_offers(int64_t isa, int64_t stores, struct error *error) {
    isa = isa >= 0 ? isa : widest_isa();
    const struct loop_set *loops = loops_for((int)isa);
    if (loops == NULL) {
        return UNAVAILABLE(error, "this processor has no %s; leave out --isa and --variant",
                           value_name(AXIS_ISA, isa));
    }
    if (stores == STORES_STREAMING && !loops->has_streaming_stores) {
        return UNAVAILABLE(error, "the %s loops have no streaming stores; try --stores normal",
                           value_name(AXIS_ISA, isa));
    }
    return true;
}

bool cpu_find_loop(const struct task *task, struct cpu_variant *variant, loop_function **loop,
                   struct error *error) {
    const struct job *job = task->job;
    const char *name = task->variant.name;
    enum loop_form form;
    if (parse_scalar(name, variant)) {
        form = LOOP_STRIDED;
    } else if (job->step > 1 || !parse(name, variant)) {
        return POINTLESS(error, "variant %s cannot run this kernel at this stride", name);
    } else if ((job->asked[AXIS_ISA] >= 0 && job->asked[AXIS_ISA] != variant->isa) ||
               (job->asked[AXIS_STORES] >= 0 && job->asked[AXIS_STORES] != variant->stores)) {
        return POINTLESS(error, "variant %s contradicts --isa or --stores", name);
    } else if (variant->random) {
        form = LOOP_RANDOM;
    } else if (variant->stores == STORES_STREAMING) {
        form = LOOP_STREAMING;
    } else {
        form = variant->streams == 1 && variant->prefetch_bytes == 0 ? LOOP_TIGHT : LOOP_STREAMS;
    }
    if (variant->random != is_random(job)) {
        return POINTLESS(error, "variant %s %s --random", name,
                         variant->random ? "needs" : "cannot run under");
    }
    if (variant->stores == STORES_STREAMING && asked_level(job) > 0 &&
        has_array(job->kernel, ARRAY_Z)) {
        return POINTLESS(error, "streaming stores bypass L%d", asked_level(job));
    }
    if (variant->stores == STORES_STREAMING && !has_lines_to_stream(job)) {
        return POINTLESS(error, "streaming stores need granules of whole cache lines");
    }
    if (!cpu_offers(variant->isa, variant->stores, error)) {
        return false;
    }
    *loop = loops_for(variant->isa)->loop[job->kernel->id][job->asked[AXIS_TYPE]][form];
    return true;
}
