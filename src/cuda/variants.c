#include "cuda/variants.h"

#include "cuda/runtime.h"
#include "cuda/scattered.h"
#include "job/job.h"

#include <stdio.h>
#include <string.h>

static const char *const form_names[FORM_COUNT] = {"tile",   "wide",     "staged",   "sparse",
                                                   "loop",   "strided",  "load",     "l2",
                                                   "random", "random16", "ragged16", "atomic"};

/* For arrays in the GPU's own memory. A staged shape's `per_sm` is worked out from `in_flight`. */
static const struct {
    struct gpu_variant variant;
    unsigned in_flight_kib;
    bool over_links; /* a link is the limit whatever the shape, so few are tried there */
} covering[] = {
    {{.form = FORM_TILE, .block = 256}, 0, true},
    {{.form = FORM_TILE, .block = 128}, 0, false},
    {{.form = FORM_TILE, .block = 512}, 0, false},
    {{.form = FORM_TILE, .block = 1024}, 0, false},
    {{.form = FORM_WIDE, .block = 128}, 0, false},
    {{.form = FORM_WIDE, .block = 512}, 0, true},
    {{.form = FORM_SPARSE, .block = 256}, 0, true},
    {{.form = FORM_SPARSE, .block = 1024}, 0, false},
    {{.form = FORM_STAGED, .block = 64, .tile_bytes = 4096}, 64, false},
    {{.form = FORM_STAGED, .block = 128, .tile_bytes = 2048}, 48, false},
    {{.form = FORM_STAGED, .block = 128, .tile_bytes = 2048}, 64, false},
    {{.form = FORM_STAGED, .block = 128, .tile_bytes = 4096}, 48, false},
    {{.form = FORM_STAGED, .block = 128, .tile_bytes = 4096}, 64, true},
    {{.form = FORM_STAGED, .block = 128, .tile_bytes = 4096}, 80, false},
    {{.form = FORM_STAGED, .block = 256, .tile_bytes = 16384}, 64, false},
    {{.form = FORM_STAGED, .block = 256, .tile_bytes = 16384}, 80, false},
};

static const struct gpu_variant grid_stride[] = {
    {.block = 512, .per_sm = 1}, {.block = 128, .per_sm = 1},  {.block = 256, .per_sm = 1},
    {.block = 256, .per_sm = 4}, {.block = 1024, .per_sm = 1}, {.block = 512, .per_sm = 4},
};
enum { GRID_STRIDE_OVER_LINKS = 3 };

/* Some SMs reach L2 faster than others, so equal shares for all lose a fifth to short blocks that
 * go wherever there is room. But the longer the blocks, the more passes run side by side, and
 * requests for one line can then be merged before L2. On an H200 that is 0.4% of the bytes at 16
 * loads per thread, and 2% at 32. */
enum { MOST_L2_LOADS = 16 };
static const struct gpu_variant in_l2[] = {
    {.block = 256, .rounds = 16}, {.block = 128, .rounds = 16}, {.block = 512, .rounds = 16},
    {.block = 256, .rounds = 8},  {.block = 256, .rounds = 4},  {.block = 256, .rounds = 2},
    {.block = 512, .per_sm = 1},  {.block = 512, .per_sm = 2},
};

/* The threads on an SM, times `unroll`, are its accesses in flight. More than DRAM needs only queue
 * up, and push out of L2 the lines that an update has yet to store to. */
static const struct gpu_variant at_random[] = {
    {.block = 256, .rounds = 8, .unroll = 1},  {.block = 128, .rounds = 32, .unroll = 1},
    {.block = 256, .rounds = 16, .unroll = 2}, {.block = 256, .rounds = 16, .unroll = 4},
    {.block = 384, .per_sm = 1, .unroll = 1},  {.block = 256, .per_sm = 8, .unroll = 1},
    {.block = 256, .per_sm = 8, .unroll = 4},
};

/* A block waits between tiles, so an SM needs several to stay busy. */
static const struct gpu_variant as_load[] = {
    {.form = FORM_LOAD, .block = 256, .per_sm = 4},
    {.form = FORM_LOAD, .block = 256, .per_sm = 2},
    {.form = FORM_LOAD, .block = 128, .per_sm = 8},
    {.form = FORM_LOAD, .block = 128, .per_sm = 3},
};

static struct variant name_of(const struct gpu_variant *variant) {
    struct variant named;
    SET_TEXT(named.name, "%s-%u", form_names[variant->form], variant->block);
    if (variant->form == FORM_STAGED) {
        APPEND(named.name, "-t%u", variant->tile_bytes);
    }
    if (is_grid_stride(variant) && variant->grid > 0) {
        APPEND(named.name, "-g%u", variant->grid);
    } else if (is_grid_stride(variant) || variant->form == FORM_STAGED) {
        APPEND(named.name, "-x%u", variant->per_sm);
    }
    if (variant->form >= FORM_L2 && variant->rounds > 0) {
        APPEND(named.name, "-r%u", variant->rounds);
    }
    if (shuffles(variant) && variant->form != FORM_ATOMIC) {
        APPEND(named.name, "-u%u", variant->unroll);
    }
    APPEND(named.name, "%s%s", variant->keep ? "-keep" : "", variant->dependent ? "-pdl" : "");
    return named;
}

static unsigned number_after(const char *name, const char *mark) {
    const char *found = strstr(name, mark);
    unsigned number = 0;
    return found != NULL && sscanf(found + strlen(mark), "%10u", &number) == 1 ? number : 0;
}

static bool parse(const char *name, struct gpu_variant *variant) {
    *variant = (struct gpu_variant){
        .block = number_after(name, "-"),
        .per_sm = number_after(name, "-x"),
        .tile_bytes = number_after(name, "-t"),
        .grid = number_after(name, "-g"),
        .rounds = number_after(name, "-r"),
        .unroll = strstr(name, "-u") != NULL ? number_after(name, "-u") : 1,
        .keep = strstr(name, "-keep") != NULL,
        .dependent = strstr(name, "-pdl") != NULL,
    };
    while (variant->form < FORM_COUNT && strcmp(name_of(variant).name, name) != 0) {
        variant->form++;
    }
    const bool staged = variant->form == FORM_STAGED;
    return variant->form < FORM_COUNT && variant->block >= 1 && variant->block <= 1024 &&
           variant->per_sm <= 32 && variant->grid <= INT32_MAX && variant->unroll >= 1 &&
           variant->unroll <= WIDE_UNROLL && variant->rounds <= 1024 &&
           !(variant->keep && variant->form >= FORM_LOAD) &&
           !(variant->form == FORM_LOAD && variant->grid == 1) &&
           !(variant->dependent && variant->form > FORM_WIDE) &&
           (!(staged || is_grid_stride(variant)) || variant->per_sm + variant->grid > 0) &&
           (!staged || (variant->tile_bytes > 0 && variant->tile_bytes % VECTOR_BYTES == 0 &&
                        variant->tile_bytes <= 128 * KIB));
}

static bool is_weighted(const struct job *job) {
    return split_of(job).total > (uint32_t)job->segments;
}

static enum gpu_start start_of(const struct gpu_variant *variant, const struct job *job) {
    const bool in_tiles = variant->form <= FORM_SPARSE && variant->form != FORM_STAGED;
    if (variant->dependent || !in_tiles) {
        return variant->dependent ? START_DEPENDENT : START_PLAIN;
    }
    if (is_weighted(job)) {
        return START_WEIGHTED;
    }
    return launches_each_pass(job) && job->segments == 1 && job->twin == NULL && !variant->keep
               ? START_LEAN
               : START_PLAIN;
}

const void *kernel_of(const struct gpu_variant *variant, const struct job *job) {
    return gpu_kernel(job->kernel->id, (int)job->asked[AXIS_TYPE], variant->form,
                      start_of(variant, job));
}

bool heeds_weights(const struct gpu_variant *variant, const struct job *job) {
    return variant->form == FORM_LOAD || start_of(variant, job) == START_WEIGHTED;
}

bool gpu_knows_variant(const char *name) {
    struct gpu_variant variant;
    return parse(name, &variant) || lists_gpu_variant(&kernels[KERNEL_memcpy], name) ||
           strcmp(name, "chase") == 0;
}

/* Kept lines must be too few to matter. Only on Hopper have DRAM counters shown that they are
 * hardly reused; elsewhere the arrays must dwarf the cache. */
static bool may_keep(const struct job *job) {
    const struct cudaDeviceProp *properties = gpu_properties(job->on.index);
    const uint64_t times_cache = properties->major == 9 ? 32 : 100;
    const bool dwarfs_cache = job->step == 1 && !has_remote_array(job) &&
                              array_bytes(job) >= times_cache * job->processor.last_cache_bytes;
    return properties->major >= 8 && loaded_arrays(job->kernel) > 0 &&
           (job->in_cache || dwarfs_cache);
}

static bool has_hopper_code(const struct job *job, const void *function) {
    struct cudaFuncAttributes attributes;
    return cudaSetDevice(job->on.index) == cudaSuccess &&
           cudaFuncGetAttributes(&attributes, function) == cudaSuccess &&
           attributes.ptxVersion >= 90;
}

static bool suits_launch(const struct job *job, const struct gpu_variant *variant, const char *name,
                         struct error *error) {
    if (!variant->dependent) {
        return true;
    }
    if (!launches_each_pass(job)) {
        return POINTLESS(error, "variant %s needs --launch stream or graph", name);
    }
    return job->asked[AXIS_LAUNCH] != LAUNCH_GRAPH || has_cuda(12030) ||
           UNAVAILABLE(error,
                       "in a graph, variant %s needs a toolkit and a driver for CUDA 12.3 or later",
                       name);
}

static bool suits_order(const struct job *job, const struct gpu_variant *variant, const char *name,
                        struct error *error) {
    if (shuffles(variant) != is_random(job)) {
        return POINTLESS(error, "variant %s %s --random", name,
                         shuffles(variant) ? "needs" : "cannot run under");
    }
    const bool ragged = variant->form == FORM_RAGGED;
    if (shuffles(variant) &&
        ((!ragged && job->asked[AXIS_RANDOM] % pack_bytes(variant, job) != 0) ||
         variant->unroll > MOST_IN_FLIGHT(loaded_arrays(job->kernel) + ragged))) {
        return POINTLESS(error, "variant %s cannot run this kernel with this granule", name);
    }
    /* PCIe has no floating-point atomics, and a migrating page may be at either end of it. */
    return variant->form != FORM_ATOMIC || !has_remote_array(job) ||
           POINTLESS(error, "variant %s needs arrays in the GPU's own memory", name);
}

static bool has_too_many_loads(const struct job *job, const struct gpu_variant *variant) {
    return variant->rounds * MAX(variant->unroll, 1) * loaded_arrays(job->kernel) > MOST_L2_LOADS;
}

/* Lines stay in an SM's L1 only if the same threads come back to them. */
static bool suits_level(const struct job *job, const struct gpu_variant *variant, const char *name,
                        struct error *error) {
    if (variant->form == FORM_L2 && asked_level(job) != 2) {
        return POINTLESS(error, "variant %s needs --size L2", name);
    }
    if (asked_level(job) == 2 && has_too_many_loads(job, variant)) {
        return POINTLESS(error,
                         "variant %s has so many loads in flight that some would be merged before "
                         "they reach L2, and the rate would be too high; leave out --variant",
                         name);
    }
    const bool served = asked_level(job) == 1   ? is_grid_stride(variant)
                        : asked_level(job) == 2 ? variant->form >= FORM_L2
                                                : true;
    return served || POINTLESS(error,
                               "variant %s would get some of its data from another cache than L%d; "
                               "leave out --variant",
                               name, asked_level(job));
}

static bool suits(const struct job *job, const struct gpu_variant *variant, struct error *error) {
    const void *function = kernel_of(variant, job);
    const struct variant named = name_of(variant);
    if (!suits_order(job, variant, named.name, error) ||
        !suits_level(job, variant, named.name, error) ||
        !suits_launch(job, variant, named.name, error)) {
        return false;
    }
    if ((variant->form == FORM_LOAD) != job->is_load) {
        return POINTLESS(error, "variant %s %s", named.name,
                         job->is_load ? "cannot run as a load" : "needs --load");
    }
    if (function == NULL || (job->step > 1 && !can_stride(variant))) {
        return POINTLESS(error, "variant %s cannot run this kernel at this stride", named.name);
    }
    if ((job->asked[AXIS_BLOCK_SIZE] > 0 && job->asked[AXIS_BLOCK_SIZE] != variant->block) ||
        (job->asked[AXIS_BLOCKS] > 0 && job->asked[AXIS_BLOCKS] != variant->grid)) {
        return POINTLESS(error, "variant %s contradicts --block-size or --blocks", named.name);
    }
    if (variant->grid % job->segments != 0 && !job->is_load) {
        return POINTLESS(error, "%u blocks cannot be divided over %d places", variant->grid,
                         job->segments);
    }
    if (variant->keep && !may_keep(job)) {
        return UNAVAILABLE(error,
                           "variant %s keeps lines in L2, which could make the rate of these "
                           "arrays too high; leave out -keep",
                           named.name);
    }
    const bool staged = variant->form == FORM_STAGED;
    return !(staged || variant->dependent) ||
           (!(staged && job->asked[AXIS_BACKEND] == BACKEND_HOST) &&
            has_hopper_code(job, function)) ||
           UNAVAILABLE(error, "variant %s needs code for compute capability 9.0", named.name);
}

bool gpu_read_variant(const struct task *task, struct gpu_variant *variant, struct error *error) {
    return parse(task->variant.name, variant)
               ? suits(task->job, variant, error)
               : POINTLESS(error, "variant %s cannot run this kernel", task->variant.name);
}

/* Adds the variant under the launch shape that was asked for, with and without -keep, where it
 * suits. */
static int offer(const struct job *job, struct gpu_variant variant, struct variant *variants,
                 int count) {
    if (job->asked[AXIS_BLOCK_SIZE] > 0) {
        variant.block = job->asked[AXIS_BLOCK_SIZE];
    }
    if (job->asked[AXIS_BLOCKS] > 0) {
        variant.grid = job->asked[AXIS_BLOCKS];
        variant.rounds = 0;
    }
    for (int keep = 0; keep <= (!job->in_cache && variant.form < FORM_LOAD); keep++) {
        variant.keep = keep;
        variants[count] = name_of(&variant);
        int earlier = 0;
        while (strcmp(variants[earlier].name, variants[count].name) != 0) {
            earlier++;
        }
        struct error unsuitable;
        count += earlier == count && suits(job, &variant, &unsuitable);
    }
    return count;
}

/* Twins on two streams must both fit on the GPU. */
static bool leaves_room_for_twin(const struct job *job, const struct gpu_variant *variant) {
    return job->twin == NULL || (variant->rounds == 0 && variant->block * variant->per_sm <= 512);
}

static int list_random(const struct job *job, struct variant *variants) {
    const uint64_t granule = job->asked[AXIS_RANDOM];
    /* The ragged form pays once a granule has a few vectors, unless all threads get as many. */
    const bool worth_trying[FORM_COUNT] = {
        [FORM_RANDOM] = granule % VECTOR_BYTES != 0,
        [FORM_RANDOM_VECTOR] = granule % VECTOR_BYTES == 0,
        [FORM_RAGGED] = granule > 32 && granule % 64 != 0,
        [FORM_ATOMIC] = granule < 64,
    };
    int count = 0;
    for (int i = 0; i < COUNT_OF(at_random); i++) {
        struct gpu_variant variant = at_random[i];
        for (variant.form = FORM_RANDOM; variant.form < FORM_COUNT; variant.form++) {
            /* Fewer than four threads to a granule would ask for its sectors a piece at a time. */
            const bool unrolls = variant.form != FORM_ATOMIC &&
                                 granule >= 4 * pack_bytes(&variant, job) * variant.unroll;
            if (worth_trying[variant.form] && leaves_room_for_twin(job, &variant) &&
                (variant.unroll == 1 || unrolls)) {
                count = offer(job, variant, variants, count);
            }
        }
    }
    return count;
}

static int list_for_l2(const struct job *job, struct variant *variants) {
    int count = 0;
    for (int i = 0; i < COUNT_OF(in_l2); i++) {
        struct gpu_variant variant = in_l2[i];
        variant.form = FORM_L2;
        /* Passes of an in-place kernel cannot overlap, so each would cost a launch. */
        if ((job->kernel->shape != SHAPE_UPDATE || variant.rounds == 0) &&
            !has_too_many_loads(job, &variant)) {
            count = offer(job, variant, variants, count);
        }
    }
    return count;
}

static int list_for_load(const struct job *job, struct variant *variants) {
    int count = 0;
    for (int i = 0; i < COUNT_OF(as_load); i++) {
        count = offer(job, as_load[i], variants, count);
    }
    return count;
}

int gpu_list_variants(const struct job *job, struct variant *variants) {
    if (job->is_load) {
        return list_for_load(job, variants);
    }
    if (is_scattered(job)) {
        return list_scattered_variants(job, variants);
    }
    if (is_random(job) || asked_level(job) == 2) {
        return is_random(job) ? list_random(job, variants) : list_for_l2(job, variants);
    }
    const bool remote = has_remote_array(job);
    const bool may_cover =
        (job->twin == NULL || can_share_grid(job)) && job->asked[AXIS_BLOCKS] < 0;
    /* Only threads that loop keep launches out of very short passes. */
    const bool is_long = array_bytes(job) * 16 > job->processor.last_cache_bytes;
    /* Only tiles keep all memories of a weighted split busy to the end. */
    const bool weighted = is_weighted(job);
    const unsigned loaded = MAX(loaded_arrays(job->kernel), 1);
    int count = 0;
    for (int i = 0; i < COUNT_OF(covering) && may_cover; i++) {
        struct gpu_variant variant = covering[i].variant;
        if (variant.form == FORM_STAGED) {
            const unsigned tiles = covering[i].in_flight_kib * KIB / variant.tile_bytes;
            variant.per_sm = MIN((tiles + loaded / 2) / loaded, 16);
        }
        if ((is_long || (launches_each_pass(job) && variant.form != FORM_STAGED)) &&
            (!remote || covering[i].over_links) && (!weighted || heeds_weights(&variant, job)) &&
            (can_stride(&variant) ? job->step > 1 || !is_long : job->step == 1)) {
            count = offer(job, variant, variants, count);
            variant.dependent = !weighted;
            count = offer(job, variant, variants, count);
        }
    }
    const bool try_grid_stride =
        count == 0 || (!weighted && (remote || job->in_cache || job->step > 1));
    const int shapes =
        count > 0 && remote && !job->in_cache ? GRID_STRIDE_OVER_LINKS : COUNT_OF(grid_stride);
    for (int i = 0; i < shapes && try_grid_stride; i++) {
        struct gpu_variant variant = grid_stride[i];
        variant.form = job->step > 1 ? FORM_STRIDED : FORM_LOOP;
        if (leaves_room_for_twin(job, &variant)) {
            count = offer(job, variant, variants, count);
        }
    }
    return count;
}
