// The GPU kernels and a lookup for them.
#include "cuda/kernel_args.h"

#include <device_ops.cuh>

#include <math.h>

namespace {

#define DEFINE_OPERATION(name, alias, input_count, kernel_shape, scalar, expression)     \
    struct name##_operation {                                                            \
        static constexpr int inputs = input_count;                                       \
        static constexpr shape kind = kernel_shape;                                      \
        template <class T>                                                               \
        DEVICE T apply([[maybe_unused]] T a, [[maybe_unused]] T b, [[maybe_unused]] T c, \
                       [[maybe_unused]] T d, [[maybe_unused]] T e, [[maybe_unused]] T z, \
                       [[maybe_unused]] T s) {                                           \
            return expression;                                                           \
        }                                                                                \
    };
KERNELS(DEFINE_OPERATION)

template <class T, int N> struct alignas(sizeof(T) * N) pack {
    static constexpr int lanes = N;
    T lane[N];
};
template <class T> using vector = pack<T, VECTOR_BYTES / sizeof(T)>;

// The part that this block works on, and the block's number among those that share it.
struct position {
    const gpu_part &part;
    uint32_t block;
};

DEVICE position locate(const gpu_work &work) {
    if (work.parts == 1) {
        return {work.part[0], blockIdx.x};
    }
    return {work.part[blockIdx.x % work.parts], blockIdx.x / work.parts};
}

// Stores the result of one pack at `index`, or returns its contribution to the sum.
template <class Op, class T, class V>
DEVICE T compute(const gpu_work &work, const gpu_part &part, uint64_t index,
                 const V (&in)[ARRAY_COUNT]) {
    V out;
    T sum = 0;
    UNROLL
    for (int l = 0; l < V::lanes; l++) {
        out.lane[l] = Op::apply(in[0].lane[l], in[1].lane[l], in[2].lane[l], in[3].lane[l],
                                in[4].lane[l], in[ARRAY_Z].lane[l], static_cast<T>(work.scalar));
        sum += out.lane[l];
    }
    if constexpr (Op::kind != SHAPE_SUM) {
        store(static_cast<V *>(part.array[ARRAY_Z]) + index, out);
    }
    return sum;
}

// Works on Count packs, `gap` apart, with all their loads in flight before the first use.
template <class Op, class T, class V, int Count>
DEVICE T process(const gpu_work &work, const gpu_part &part, uint64_t index, uint64_t gap) {
    const cache_policy policy = load_policy(work.keep != 0);
    V in[Count][ARRAY_COUNT] = {};
    UNROLL
    for (int k = 0; k < Count; k++) {
        UNROLL
        for (int array = 0; array < ARRAY_COUNT; array++) {
            if (array < Op::inputs || (array == ARRAY_Z && Op::kind == SHAPE_UPDATE)) {
                in[k][array] =
                    load(static_cast<const V *>(part.array[array]) + index + k * gap, policy);
            }
        }
    }
    T sum = 0;
    UNROLL
    for (int k = 0; k < Count; k++) {
        sum += compute<Op, T>(work, part, index + k * gap, in[k]);
    }
    return sum;
}

// The elements after the last whole vector.
template <class Op, class T> DEVICE T process_tail(const gpu_work &work, const position &at) {
    T sum = 0;
    if (at.block == 0 && threadIdx.x == 0) {
        for (uint64_t i = at.part.count - at.part.count % vector<T>::lanes; i < at.part.count;
             i++) {
            sum += process<Op, T, pack<T, 1>, 1>(work, at.part, i, 0);
        }
    }
    return sum;
}

template <class Op> DEVICE void record(const gpu_work &work, double sum, uint32_t passes) {
    if constexpr (Op::kind == SHAPE_SUM) {
        block_add(&work.tally->sums[blockIdx.x % SUM_SLOTS * size_t{SUM_SLOT_PITCH}], sum);
    }
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) {
        atomic_add(&work.tally->passes, passes);
    }
}

template <class Op, class T, int Count> KERNEL tile_kernel(KERNEL_ARGS args) {
    const gpu_work &work = args.work;
    const position at = locate(work);
    const uint64_t vectors = at.part.count / vector<T>::lanes;
    uint64_t index = uint64_t{at.block} * blockDim.x * Count + threadIdx.x;
    T sum = 0;
    if (index + uint64_t{blockDim.x} * (Count - 1) < vectors) {
        sum = process<Op, T, vector<T>, Count>(work, at.part, index, blockDim.x);
    } else if constexpr (Count > 1) {
        for (; index < vectors; index += blockDim.x) {
            sum += process<Op, T, vector<T>, 1>(work, at.part, index, 0);
        }
    }
    record<Op>(work, sum + process_tail<Op, T>(work, at), 1);
}

template <class Op, class T> KERNEL staged_kernel(KERNEL_ARGS args) {
    using V = vector<T>;
    constexpr int sources = Op::inputs + (Op::kind == SHAPE_UPDATE ? 1 : 0);
    const gpu_work &work = args.work;
    const position at = locate(work);
    const uint64_t vectors = at.part.count / V::lanes;
    const uint64_t first = uint64_t{at.block} * work.tile_vectors;
    const uint64_t left = first < vectors ? vectors - first : 0;
    const uint32_t count = left < work.tile_vectors ? left : work.tile_vectors;
    V *const staged = reinterpret_cast<V *>(stage_area());
    double sum = 0;
    if (count > 0) {
        if (threadIdx.x == 0) {
            stage_expect(sources * count * VECTOR_BYTES);
            UNROLL
            for (int k = 0; k < sources; k++) {
                const void *source = at.part.array[k < Op::inputs ? k : ARRAY_Z];
                stage_copy(staged + size_t{work.tile_vectors} * k,
                           static_cast<const V *>(source) + first, count * VECTOR_BYTES,
                           load_policy(work.keep != 0));
            }
        }
        stage_wait();
        for (uint32_t i = threadIdx.x; i < count; i += blockDim.x) {
            V in[ARRAY_COUNT] = {};
            UNROLL
            for (int k = 0; k < sources; k++) {
                in[k < Op::inputs ? k : ARRAY_Z] = staged[work.tile_vectors * k + i];
            }
            sum += compute<Op, T>(work, at.part, first + i, in);
        }
    }
    record<Op>(work, sum + process_tail<Op, T>(work, at), 1);
}

// A thread meets the same elements in every pass, so passes need no barrier between them.
template <class Op, class T, class V> KERNEL loop_kernel(KERNEL_ARGS args) {
    // More would spill registers in a block of 1024 threads.
    constexpr int unroll = Op::inputs > 2 ? WIDE_UNROLL / 2 : WIDE_UNROLL;
    const gpu_work &work = args.work;
    const position at = locate(work);
    const uint64_t step = V::lanes == 1 ? work.step : 1;
    const uint64_t end = at.part.count / V::lanes * step;
    const uint64_t gap = uint64_t{gridDim.x / work.parts} * blockDim.x * step;
    double sum = 0;
    const uint64_t first = (uint64_t{at.block} * blockDim.x + threadIdx.x) * step;
    uint32_t passes = 0;
    // With one item per thread, only overlapping the passes hides the cache's latency.
    if (Op::kind != SHAPE_UPDATE && end <= gap) {
        const bool has_tail = at.part.count % V::lanes != 0;
        for (uint64_t index = first; work.passes - passes >= unroll;
             passes += unroll, index += work.zero) {
            if (index < end) {
                sum += process<Op, T, V, unroll>(work, at.part, index, work.zero);
            }
            for (int k = 0; k < unroll && has_tail; k++) {
                sum += process_tail<Op, T>(work, at);
                end_pass();
            }
            end_pass();
        }
    }
    for (; passes < work.passes; passes++) {
        uint64_t index = first;
        for (; index + gap * (unroll - 1) < end; index += gap * unroll) {
            sum += process<Op, T, V, unroll>(work, at.part, index, gap);
        }
        for (; index < end; index += gap) {
            sum += process<Op, T, V, 1>(work, at.part, index, 0);
        }
        if constexpr (V::lanes > 1) {
            sum += process_tail<Op, T>(work, at);
        }
        end_pass();
    }
    record<Op>(work, sum, passes);
}

KERNEL gate_kernel(KERNEL_ARGS args) {
    if (!wait_for_flag(&args.hold.gate->open, args.hold.timeout_ns)) {
        store(&args.hold.gate->expired, 1);
    }
}

KERNEL chase_kernel(KERNEL_ARGS args) {
    const void *node = args.walk.start;
    uint32_t passes = 0;
    for (; passes < args.walk.passes; passes++) {
        for (int hop = 0; hop < HOPS_PER_PASS; hop++) {
            node = follow(node);
        }
    }
    store(&args.walk.tally->chase_end, node);
    atomic_add(&args.walk.tally->passes, passes);
}

DEVICE uint64_t thread_number() {
    return uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

DEVICE uint64_t thread_count() {
    return uint64_t{gridDim.x} * blockDim.x;
}

template <class T> DEVICE T pattern_value(const pattern &wanted, uint64_t i) {
    if (wanted.content == CONTENT_POISON) {
        return static_cast<T>(NAN);
    }
    return static_cast<T>(wanted.content == CONTENT_INITIAL
                              ? initial_value(wanted.array, wanted.first + i)
                              : expected_value(wanted.kernel, wanted.first + i, wanted.passes));
}

template <class T> DEVICE void fill(T *data, const pattern &wanted) {
    for (uint64_t i = thread_number(); i < wanted.count; i += thread_count()) {
        store(data + i * wanted.step, pattern_value<T>(wanted, i));
    }
}

// Writes the nodes that lie in this buffer, in the order of the chase.
DEVICE void lay_chase(const char *data, const pattern &wanted, const chase &nodes) {
    for (uint64_t position = thread_number(); position < nodes.nodes; position += thread_count()) {
        char *node = chase_address(&nodes, position);
        if (node >= data && node < data + wanted.count * nodes.node_bytes) {
            store(reinterpret_cast<char **>(node), chase_address(&nodes, position + 1));
        }
    }
}

KERNEL fill_kernel(KERNEL_ARGS args) {
    const pattern &wanted = args.buffer.pattern;
    if (wanted.content == CONTENT_CHASE) {
        lay_chase(static_cast<char *>(args.buffer.data), wanted, args.buffer.chase);
    } else if (wanted.type == TYPE_FLOAT) {
        fill(static_cast<float *>(args.buffer.data), wanted);
    } else {
        fill(static_cast<double *>(args.buffer.data), wanted);
    }
}

template <class T> DEVICE void compare(const T *data, const pattern &wanted, findings *found) {
    unsigned long long wrong = 0;
    unsigned long long terms = 0;
    for (uint64_t i = thread_number(); i < wanted.count; i += thread_count()) {
        if (load(data + i * wanted.step, load_policy(false)) != pattern_value<T>(wanted, i) &&
            wrong++ == 0) {
            atomic_min(&found->first_wrong, i);
        }
        if (wanted.content == CONTENT_INITIAL) {
            terms += evaluate(wanted.kernel, wanted.first + i, 0);
        }
    }
    if (wrong != 0) {
        atomic_add(&found->wrong, wrong);
    }
    if (terms != 0) {
        atomic_add(&found->terms, terms);
    }
}

KERNEL compare_kernel(KERNEL_ARGS args) {
    const pattern &wanted = args.buffer.pattern;
    if (wanted.type == TYPE_FLOAT) {
        compare(static_cast<const float *>(args.buffer.data), wanted, args.buffer.findings);
    } else {
        compare(static_cast<const double *>(args.buffer.data), wanted, args.buffer.findings);
    }
}

using kernel_function = void (*)(gpu_args);

template <class Op, class T> kernel_function in_form(int form) {
    switch (form) {
    case FORM_TILE:
        return tile_kernel<Op, T, 1>;
    case FORM_WIDE:
        if constexpr (Op::inputs <= 2) {
            return tile_kernel<Op, T, WIDE_UNROLL>;
        }
        return nullptr;
    case FORM_STAGED:
        if constexpr (Op::inputs > 0) {
            return staged_kernel<Op, T>;
        }
        return nullptr;
    case FORM_LOOP:
        return loop_kernel<Op, T, vector<T>>;
    default:
        return loop_kernel<Op, T, pack<T, 1>>;
    }
}

} // namespace

const void *gpu_kernel(int kernel, int type, int form) {
#define LOOK_UP(name, ...) {in_form<name##_operation, double>, in_form<name##_operation, float>},
    static kernel_function (*const table[][TYPE_COUNT])(int) = {KERNELS(LOOK_UP)};
    return reinterpret_cast<const void *>(table[kernel][type](form));
}

const void *gpu_helper(int helper) {
    static const kernel_function table[HELPER_COUNT] = {gate_kernel, fill_kernel, compare_kernel,
                                                        chase_kernel};
    return reinterpret_cast<const void *>(table[helper]);
}
