// The GPU kernels and a lookup for them.
#include "cuda/kernel_args.h"

#include <dependent_ops.cuh>
#include <device_ops.cuh>
#include <l2_ops.cuh>
#include <load_ops.cuh>

#include <math.h>

namespace {

#define DEFINE_OPERATION(name, alias, input_count, kernel_shape, scalar, expression)     \
    struct name##_operation {                                                            \
        static constexpr int inputs = input_count;                                       \
        static constexpr shape kind = kernel_shape;                                      \
        static constexpr int loads = inputs + (kind == SHAPE_UPDATE ? 1 : 0);            \
        template <class T>                                                               \
        DEVICE T apply([[maybe_unused]] T a, [[maybe_unused]] T b, [[maybe_unused]] T c, \
                       [[maybe_unused]] T d, [[maybe_unused]] T e, [[maybe_unused]] T z, \
                       [[maybe_unused]] T s) {                                           \
            return expression;                                                           \
        }                                                                                \
    };
KERNELS(DEFINE_OPERATION)

// Adding minus zero changes nothing, so the compiler leaves it out.
template <class T> constexpr T nothing = -0.0;

template <class T, int N> struct alignas(sizeof(T) * N) pack {
    static constexpr int lanes = N;
    T lane[N];
};
template <class T> using vector = pack<T, VECTOR_BYTES / sizeof(T)>;

// The segment that a block works on, its number among the blocks that share it, and how it loads.
template <class Policy> struct position {
    gpu_segment segment;
    uint32_t block;
    Policy policy;
};

// A random visit that counts only those elements of its vectors that lie in its granule.
struct ragged_position : position<bypass_l1> {
    uint64_t first, end_vector;
    uint32_t elements, mark;
};

// Threads of one warp that differ in how many packs they take would wait for their loads in turn.
// So at a granule's ragged end, all take as many, and leave out those beyond it.
template <class At> DEVICE bool includes(const At &, uint64_t) {
    return true;
}

DEVICE bool includes(const ragged_position &at, uint64_t index) {
    return index < at.end_vector;
}

// A choice between two addresses, rather than indices, would read the arguments as global memory.
DEVICE position<cache_policy> locate(const gpu_work &work, bool keep) {
    const uint32_t block = work.segments == 1 ? blockIdx.x : blockIdx.x / work.segments;
    return {work.segment[blockIdx.x - block * work.segments], block, load_policy(keep)};
}

// The same for a block or a tile that is dealt by weight. Its divisions cost registers, so kernels
// do without it where they can.
DEVICE position<cache_policy> locate_by_weight(const gpu_work &work, uint64_t item, bool keep) {
    const uint32_t segment = deal_item(&work.split, &item);
    return {work.segment[segment], static_cast<uint32_t>(item), load_policy(keep)};
}

DEVICE position<bypass_l1> locate_in_l2(const gpu_work &work) {
    const auto at = locate(work, false);
    return {at.segment, at.block, {}};
}

// How many of `wanted` items from `first` on are among `count`.
DEVICE uint32_t at_most(uint32_t wanted, uint64_t count, uint64_t first) {
    const uint64_t left = first < count ? count - first : 0;
    return left < wanted ? left : wanted;
}

template <class Op, class T, class V>
DEVICE V apply(const gpu_work &work, const V (&in)[ARRAY_COUNT]) {
    V out;
    UNROLL
    for (int l = 0; l < V::lanes; l++) {
        out.lane[l] = Op::apply(in[0].lane[l], in[1].lane[l], in[2].lane[l], in[3].lane[l],
                                in[4].lane[l], in[ARRAY_Z].lane[l], static_cast<T>(work.scalar));
    }
    return out;
}

// Stores the result of one pack at `index`, or returns its contribution to the sum.
template <class Op, class T, class V, class At>
DEVICE T compute(const gpu_work &work, const At &at, uint64_t index, const V (&in)[ARRAY_COUNT]) {
    const V out = apply<Op, T>(work, in);
    T sum = nothing<T>;
    UNROLL
    for (int l = 0; l < V::lanes; l++) {
        sum += out.lane[l];
    }
    if constexpr (Op::kind != SHAPE_SUM) {
        store(static_cast<V *>(at.segment.array[ARRAY_Z]) + index, out);
    }
    return sum;
}

// The rest of a vector belongs to another granule. Loading it is free, since it lies in the same
// sector, but it must not be stored. Returns the terms and the marks of the granule's elements.
template <class Op, class T, class V>
DEVICE T compute(const gpu_work &work, const ragged_position &at, uint64_t index,
                 const V (&in)[ARRAY_COUNT]) {
    const V out = apply<Op, T>(work, in);
    const uint32_t offset = index * V::lanes - at.first; // wraps before the granule's start
    const bool whole = offset < at.elements && at.elements - offset >= V::lanes;
    V *const z = static_cast<V *>(at.segment.array[ARRAY_Z]) + index;
    T sum = 0;
    UNROLL
    for (int l = 0; l < V::lanes; l++) {
        if (offset + l < at.elements) {
            sum += (Op::kind == SHAPE_SUM ? out.lane[l] : nothing<T>)+static_cast<T>(at.mark);
            if (Op::kind != SHAPE_SUM && !whole) {
                store(&z->lane[l], out.lane[l]);
            }
        }
    }
    if (Op::kind != SHAPE_SUM && whole) {
        store(z, out);
    }
    return sum;
}

// Works on Count packs, `gap` apart, Passes times, with all loads in flight before the first use.
template <class Op, class T, class V, int Count, int Passes = 1, class At>
DEVICE T process(const gpu_work &work, const At &at, uint64_t first, uint64_t gap) {
    uint64_t index[Count * Passes];
    V in[Count * Passes][ARRAY_COUNT] = {};
    UNROLL
    for (int k = 0; k < Count * Passes; k++) {
        index[k] = first + k % Count * gap + k / Count * uint64_t{work.zero};
        UNROLL
        for (int array = 0; array < ARRAY_COUNT; array++) {
            if ((array < Op::inputs || (array == ARRAY_Z && Op::kind == SHAPE_UPDATE)) &&
                includes(at, index[k])) {
                in[k][array] =
                    load(static_cast<const V *>(at.segment.array[array]) + index[k], at.policy);
            }
        }
    }
    T sum = nothing<T>;
    UNROLL
    for (int k = 0; k < Count * Passes; k++) {
        if (includes(at, index[k])) {
            sum += compute<Op, T>(work, at, index[k], in[k]);
        }
    }
    return sum;
}

// The same for a count from 1 to Most.
template <class Op, class T, class V, int Most, class At>
DEVICE T process_some(const gpu_work &work, const At &at, uint64_t index, uint64_t gap, int count) {
    if constexpr (Most > 1) {
        if (count < Most) {
            return process_some<Op, T, V, Most - 1>(work, at, index, gap, count);
        }
    }
    return process<Op, T, V, Most>(work, at, index, gap);
}

// The elements after the last whole vector go to the grid's last threads, which are often idle.
template <class V, class At> DEVICE bool has_tail(const gpu_work &work, const At &at) {
    return blockIdx.x + work.segments >= gridDim.x &&
           blockDim.x - threadIdx.x <= at.segment.count % V::lanes;
}

template <class Op, class T, int Passes = 1, class At>
DEVICE T process_tail(const gpu_work &work, const At &at) {
    T sum = nothing<T>;
    ROLLED
    for (uint32_t back = blockDim.x - threadIdx.x; back <= at.segment.count % vector<T>::lanes;
         back += blockDim.x) {
        sum += process<Op, T, pack<T, 1>, 1, Passes>(work, at, at.segment.count - back, 0);
    }
    return sum;
}

DEVICE void add_sum(const gpu_work &work, double sum) {
    block_add(&work.tally->sums[blockIdx.x % SUM_SLOTS * size_t{SUM_SLOT_PITCH}], sum);
}

template <class Op, bool Sums = Op::kind == SHAPE_SUM>
DEVICE void record(const gpu_work &work, double sum, uint32_t passes) {
    if constexpr (Sums) {
        add_sum(work, sum);
    }
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) {
        atomic_add(&work.tally->passes, passes);
    }
}

// A short launch lasts as long as its last block's chain of loads. Looking up a segment adds a load
// to that chain, and counting the pass there an atomic, each worth 5% of the launch. So a lean
// kernel has one segment, and its first block counts the pass before anything else.
template <class Op, class T, class V, int Count, gpu_start Start>
KERNEL tile_kernel(KERNEL_ARGS args) {
    const gpu_work &work = args.work;
    if (Start == START_LEAN && blockIdx.x == 0 && threadIdx.x == 0) {
        atomic_add(&work.tally->passes, 1);
    }
    const auto at = Start == START_LEAN
                        ? position<cache_policy>{work.segment[0], blockIdx.x, load_policy(false)}
                    : Start == START_WEIGHTED ? locate_by_weight(work, blockIdx.x, work.keep != 0)
                                              : locate(work, work.keep != 0);
    const uint64_t step = V::lanes == 1 ? work.step : 1;
    const uint64_t packs = at.segment.count / V::lanes;
    uint64_t index = uint64_t{at.block} * blockDim.x * Count + threadIdx.x;
    T sum = 0;
    if constexpr (Start == START_DEPENDENT) {
        follow_predecessor();
    }
    if (index + uint64_t{blockDim.x} * (Count - 1) < packs) {
        sum = process<Op, T, V, Count>(work, at, index * step, blockDim.x * step);
    } else if constexpr (Count > 1) {
        for (; index < packs; index += blockDim.x) {
            sum += process<Op, T, V, 1>(work, at, index * step, 0);
        }
    }
    if (Start == START_WEIGHTED ? V::lanes > 1 && at.block == 0 : has_tail<V>(work, at)) {
        sum += process_tail<Op, T>(work, at);
    }
    if constexpr (Start != START_LEAN) {
        record<Op>(work, sum, 1);
    } else if constexpr (Op::kind == SHAPE_SUM) {
        add_sum(work, sum);
    }
}

template <class Op, class T> KERNEL staged_kernel(KERNEL_ARGS args) {
    using V = vector<T>;
    const gpu_work &work = args.work;
    const auto at = locate(work, work.keep != 0);
    const uint64_t vectors = at.segment.count / V::lanes;
    const uint64_t first = uint64_t{at.block} * work.tile_vectors;
    const uint32_t count = at_most(work.tile_vectors, vectors, first);
    V *const staged = reinterpret_cast<V *>(stage_area());
    double sum = 0;
    if (count > 0) {
        if (threadIdx.x == 0) {
            stage_expect(Op::loads * count * VECTOR_BYTES);
            UNROLL
            for (int k = 0; k < Op::loads; k++) {
                const void *source = at.segment.array[k < Op::inputs ? k : ARRAY_Z];
                stage_copy(staged + size_t{work.tile_vectors} * k,
                           static_cast<const V *>(source) + first, count * VECTOR_BYTES, at.policy);
            }
        }
        stage_wait();
        for (uint32_t i = threadIdx.x; i < count; i += blockDim.x) {
            V in[ARRAY_COUNT] = {};
            UNROLL
            for (int k = 0; k < Op::loads; k++) {
                in[k < Op::inputs ? k : ARRAY_Z] = staged[work.tile_vectors * k + i];
            }
            sum += compute<Op, T>(work, at, first + i, in);
        }
    }
    if (has_tail<V>(work, at)) {
        sum += process_tail<Op, T>(work, at);
    }
    record<Op>(work, sum, 1);
}

// A thread meets the same elements in every pass, so passes need no barrier between them.
template <class Op, class T, class V>
DEVICE void grid_stride_loop(const gpu_work &work, const position<cache_policy> &at) {
    constexpr int unroll = MOST_IN_FLIGHT(Op::loads);
    const uint64_t step = V::lanes == 1 ? work.step : 1;
    const uint64_t packs = at.segment.count / V::lanes;
    const uint64_t threads = uint64_t{gridDim.x / work.segments} * blockDim.x;
    const uint64_t thread = uint64_t{at.block} * blockDim.x + threadIdx.x;
    const uint64_t own = thread < packs ? (packs - thread - 1) / threads + 1 : 0;
    const uint64_t gap = threads * step;
    const bool tail = has_tail<V>(work, at);
    // Each pass adds its own multiple of zero. Otherwise the compiler would merge their loads, or
    // keep all addresses and spill registers.
    const uint64_t zero = work.zero;
    uint64_t first = thread * step;
    double sum = 0;
    uint32_t passes = 0;
    // With so few items per thread, only overlapping the passes hides the cache's latency. Not for
    // stores: L1 would merge those to one address, and only a quarter would reach L2.
    if (Op::kind == SHAPE_SUM && packs <= 2 * threads) {
        ROLLED
        for (; work.passes - passes >= unroll; passes += unroll, first += unroll * zero) {
            if (own == 1) {
                sum += process<Op, T, V, 1, unroll>(work, at, first, 0);
            } else if (own == 2) {
                sum += process<Op, T, V, 2, unroll / 2>(work, at, first, gap);
                sum += process<Op, T, V, 2, unroll / 2>(work, at, first + unroll / 2 * zero, gap);
            }
            if (tail) {
                sum += process_tail<Op, T, unroll>(work, at);
            }
            end_pass();
        }
    }
    ROLLED
    for (; passes < work.passes; passes++, first += zero) {
        uint64_t index = first;
        ROLLED
        for (uint64_t left = own / unroll; left > 0; left--, index += gap * unroll) {
            sum += process<Op, T, V, unroll>(work, at, index, gap);
        }
        if (own % unroll != 0) {
            sum += process_some<Op, T, V, unroll - 1>(work, at, index, gap, own % unroll);
        }
        if (tail) {
            sum += process_tail<Op, T>(work, at);
        }
        end_pass();
    }
    record<Op>(work, sum, passes);
}

// Choosing the policy at each load would slow the passes that stay in a cache.
template <class Op, class T, class V> ROOMY_KERNEL loop_kernel(KERNEL_ARGS args) {
    if (args.work.keep != 0) {
        grid_stride_loop<Op, T, V>(args.work, locate(args.work, true));
    } else {
        grid_stride_loop<Op, T, V>(args.work, locate(args.work, false));
    }
}

// Only reads come near what an SM can take from L2, and then every thread that it can hold counts.
template <class Op, class T>
FULL_KERNEL(Op::kind == SHAPE_SUM && Op::loads == 1)
l2_kernel(KERNEL_ARGS args) {
    using V = vector<T>;
    constexpr int unroll = MOST_IN_FLIGHT(Op::loads);
    const gpu_work &work = args.work;
    const auto at = locate_in_l2(work);
    const uint64_t vectors = at.segment.count / V::lanes;
    uint64_t first = uint64_t{at.block} * work.tile_vectors;
    const uint32_t count = at_most(work.tile_vectors, vectors, first);
    double sum = 0;
    uint32_t passes = 0;
    ROLLED
    for (; passes < work.passes; passes++, first += work.zero) {
        // Every row starts at the start of its tile, so a later one trails the one before. Rows
        // that start further in catch up with it, and their requests are then merged on the way to
        // L2.
        uint32_t i = threadIdx.x;
        ROLLED
        for (; i + (unroll - 1) * blockDim.x < count; i += unroll * blockDim.x) {
            sum += process<Op, T, V, unroll>(work, at, first + i, blockDim.x);
        }
        ROLLED
        for (; i < count; i += blockDim.x) {
            sum += process<Op, T, V, 1>(work, at, first + i, 0);
        }
        if (has_tail<V>(work, at)) {
            sum += process_tail<Op, T>(work, at);
        }
        end_pass();
    }
    record<Op>(work, sum, passes);
}

// An in-place kernel either negates z or adds something to it, and L2 can do both by itself.
template <class Op, class T>
DEVICE void update_in_l2(const gpu_work &work, const position<bypass_l1> &at, uint64_t index) {
    const T s = static_cast<T>(work.scalar);
    T *const z = static_cast<T *>(at.segment.array[ARRAY_Z]) + index;
    T in[ARRAY_COUNT] = {};
    UNROLL
    for (int array = 0; array < Op::inputs; array++) {
        in[array] = load(static_cast<const T *>(at.segment.array[array]) + index, at.policy);
    }
    if (Op::template apply<T>(0, 0, 0, 0, 0, 1, s) < 0) {
        negate_in_l2(z);
    } else {
        add_in_l2(z, Op::template apply<T>(in[0], in[1], in[2], in[3], in[4], 0, s));
    }
}

// See gpu_order's skew_mask.
DEVICE uint32_t skewed(const gpu_order &order, uint32_t lane, uint64_t first) {
    const uint32_t skew = first & order.skew_mask;
    return lane + (lane < skew ? order.lanes : 0) - skew;
}

// One thread's packs of one granule. Returns their terms and their marks. All segments follow the
// order of the longest, so a granule may lie beyond the end of this one.
template <class Op, class T, class V, bool Atomic>
DEVICE double visit(const gpu_work &work, const position<bypass_l1> &at, uint64_t granule,
                    uint32_t lane) {
    constexpr int most = Atomic ? 1 : MOST_IN_FLIGHT(Op::loads);
    const uint64_t first = granule * work.order.packs;
    const uint32_t packs = at_most(work.order.packs, at.segment.count / V::lanes, first);
    lane = skewed(work.order, lane, first);
    int count = 0;
    UNROLL
    for (int k = 0; k < most; k++) {
        count += lane + k * work.order.lanes < packs;
    }
    T sum = 0;
    if constexpr (Atomic) {
        if (count > 0) {
            update_in_l2<Op, T>(work, at, first + lane);
        }
    } else if (count > 0) {
        sum = process_some<Op, T, V, most>(work, at, first + lane, work.order.lanes, count);
    }
    return (Op::kind == SHAPE_SUM ? sum
                                  : nothing<T>)+static_cast<T>(count * V::lanes * mark_of(granule));
}

template <class Op, class T, class V>
DEVICE double visit_ragged(const gpu_work &work, const position<bypass_l1> &at, uint64_t granule,
                           uint32_t lane) {
    const gpu_order &order = work.order;
    const uint64_t element = granule * order.elements;
    const uint64_t first = element / V::lanes;
    const uint64_t end = (element + order.elements - 1) / V::lanes + 1;
    const uint64_t vectors = at.segment.count / V::lanes;
    const ragged_position ragged = {at, element, end < vectors ? end : vectors, order.elements,
                                    mark_of(granule)};
    return process<Op, T, V, MOST_IN_FLIGHT(Op::loads + 1)>(
        work, ragged, first + skewed(order, lane, first), order.lanes);
}

// A thread meets the same granules in every pass, so passes need no barrier between them.
template <class Op, class T, class V, gpu_form Form> ROOMY_KERNEL random_kernel(KERNEL_ARGS args) {
    const gpu_work &work = args.work;
    const gpu_order &order = work.order;
    const auto at = locate_in_l2(work);
    // Stepping by the quotient and the remainder saves a division for each granule.
    const uint64_t threads = uint64_t{gridDim.x / work.segments} * blockDim.x;
    const uint64_t thread = uint64_t{at.block} * blockDim.x + threadIdx.x;
    const uint64_t positions_on = threads / order.lanes;
    const uint32_t lanes_on = threads % order.lanes;
    double sum = 0;
    uint32_t passes = 0;
    ROLLED
    for (uint64_t first = order.first + thread / order.lanes; passes < work.passes;
         passes++, first += work.zero) {
        uint32_t lane = thread % order.lanes;
        ROLLED
        for (uint64_t next = first; next < order.end; next += positions_on) {
            const uint64_t granule = granule_at(order.shuffle, next);
            if constexpr (Form == FORM_RAGGED) {
                sum += visit_ragged<Op, T, V>(work, at, granule, lane);
            } else {
                sum += visit<Op, T, V, Form == FORM_ATOMIC>(work, at, granule, lane);
            }
            lane += lanes_on;
            if (lane >= order.lanes) {
                lane -= order.lanes;
                next++;
            }
        }
        if (has_tail<V>(work, at)) {
            const T terms = process_tail<Op, T>(work, at);
            sum += Op::kind == SHAPE_SUM ? terms : 0;
            ROLLED
            for (uint32_t back = blockDim.x - threadIdx.x; back <= at.segment.count % V::lanes;
                 back += blockDim.x) {
                sum += mark_of((at.segment.count - back) / order.elements);
            }
        }
        end_pass();
    }
    record<Op, true>(work, sum, passes);
}

DEVICE void run_chase(gpu_tally *tally, const void *node, uint32_t wanted) {
    uint32_t passes = 0;
    for (; passes < wanted; passes++) {
        for (int hop = 0; hop < HOPS_PER_PASS; hop++) {
            node = follow(node);
        }
    }
    store(&tally->chase_end, node);
    atomic_add(&tally->passes, passes);
}

template <class Op, class T> DEVICE T process_tile(const gpu_work &work, uint64_t tile) {
    using V = vector<T>;
    constexpr int unroll = MOST_IN_FLIGHT(Op::loads);
    const auto at = locate_by_weight(work, tile, false);
    const uint64_t first = uint64_t{at.block} * work.tile_vectors;
    const uint64_t vectors = at.segment.count / V::lanes;
    const uint32_t count = at_most(work.tile_vectors, vectors, first);
    T sum = first == 0 ? process_tail<Op, T>(work, at) : 0;
    uint32_t i = threadIdx.x;
    ROLLED
    for (; i + (unroll - 1) * blockDim.x < count; i += unroll * blockDim.x) {
        sum += process<Op, T, V, unroll>(work, at, first + i, blockDim.x);
    }
    ROLLED
    for (; i < count; i += blockDim.x) {
        sum += process<Op, T, V, 1>(work, at, first + i, 0);
    }
    return sum;
}

// One grid holds both the chase and its load, because two kernels could not be kept off each
// other's SMs. The load's last tiles outlast the chase, so the chase keeps its own time.
template <class Op, class T> ROOMY_KERNEL load_kernel(KERNEL_ARGS args) {
    const gpu_work &work = args.work;
    const gpu_load &plan = work.load;
    const load_role role = plan.chase_passes > 0 ? choose_role(work.tally) : ROLE_LOAD;
    const uint64_t start = clock_ns();
    if (role == ROLE_CHASE && threadIdx.x == 0) {
        run_chase(work.tally, plan.chase_start, plan.chase_passes);
        end_chase(work.tally, clock_ns() - start);
    }
    if (role != ROLE_LOAD) {
        return;
    }
    // Blocks take their turns at different moments, or all their tiles would be one burst.
    uint64_t due = start + plan.period_ns * blockIdx.x / gridDim.x;
    double sum = 0;
    unsigned long long tiles = 0;
    ROLLED
    for (uint64_t ticket = 0; (ticket = take_ticket(work.tally, due, plan.end)) != STOP_TICKET;
         due += plan.period_ns, tiles++) {
        sum += process_tile<Op, T>(work, (plan.first + ticket) % plan.tiles);
    }
    if (threadIdx.x == 0) {
        atomic_add(&work.tally->tiles_done, tiles);
        atomic_add(&work.tally->left_early, plan.chase_passes > 0 && !chase_has_ended(work.tally));
    }
    record<Op>(work, sum, 0);
}

KERNEL gate_kernel(KERNEL_ARGS args) {
    if (!wait_for_flag(&args.hold.gate->open, args.hold.timeout_ns)) {
        store(&args.hold.gate->expired, 1);
    }
}

KERNEL chase_kernel(KERNEL_ARGS args) {
    run_chase(args.chase.tally, args.chase.start, args.chase.passes);
    atomic_add(&args.chase.tally->chaser_mark, sm_number() + 1);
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
    return static_cast<T>(
        wanted.content == CONTENT_INITIAL
            ? initial_value(wanted.array, wanted.first + i)
            : expected_value(wanted.kernel, hashes_at(wanted.first + i), wanted.passes));
}

template <class T> DEVICE void fill(T *data, const pattern &wanted) {
    for (uint64_t i = thread_number(); i < wanted.count; i += thread_count()) {
        store(data + i * wanted.step, pattern_value<T>(wanted, i));
    }
}

// Writes the nodes that lie in this buffer, in the order of the chase. Another process may be the
// one to follow them, at addresses of its own.
DEVICE void lay_chase(char *data, uint64_t shift, const pattern &wanted, const chase &nodes) {
    for (uint64_t position = thread_number(); position < nodes.nodes; position += thread_count()) {
        const uint64_t offset = reinterpret_cast<uintptr_t>(chase_address(&nodes, position)) +
                                shift - reinterpret_cast<uintptr_t>(data);
        if (offset < wanted.count * nodes.node_bytes) {
            store(reinterpret_cast<char **>(data + offset), chase_address(&nodes, position + 1));
        }
    }
}

KERNEL fill_kernel(KERNEL_ARGS args) {
    const pattern &wanted = args.buffer.pattern;
    if (wanted.content == CONTENT_CHASE) {
        lay_chase(static_cast<char *>(args.buffer.data), args.buffer.chase_shift, wanted,
                  args.buffer.chase);
    } else if (wanted.type == TYPE_FLOAT) {
        fill(static_cast<float *>(args.buffer.data), wanted);
    } else {
        fill(static_cast<double *>(args.buffer.data), wanted);
    }
}

template <class T> DEVICE void compare(const T *data, const pattern &wanted, comparison *found) {
    unsigned long long wrong = 0;
    unsigned long long terms = 0;
    for (uint64_t i = thread_number(); i < wanted.count; i += thread_count()) {
        if (load(data + i * wanted.step, load_policy(false)) != pattern_value<T>(wanted, i) &&
            wrong++ == 0) {
            atomic_min(&found->first_wrong, i);
        }
        if (wanted.content == CONTENT_INITIAL) {
            terms += evaluate(wanted.kernel, hashes_at(wanted.first + i), 0);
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
        compare(static_cast<const float *>(args.buffer.data), wanted, args.buffer.comparison);
    } else {
        compare(static_cast<const double *>(args.buffer.data), wanted, args.buffer.comparison);
    }
}

using kernel_function = void (*)(gpu_args);

template <class Op, class T, gpu_start Start> kernel_function in_tiles(int form) {
    if constexpr (Op::inputs <= 2) {
        if (form == FORM_WIDE) {
            return tile_kernel<Op, T, vector<T>, WIDE_UNROLL, Start>;
        }
    }
    if constexpr (Start != START_DEPENDENT) {
        if (form == FORM_SPARSE) {
            return tile_kernel<Op, T, pack<T, 1>, 1, Start>;
        }
    }
    return form == FORM_TILE ? tile_kernel<Op, T, vector<T>, 1, Start> : nullptr;
}

template <class Op, class T> kernel_function in_form(int form, int start) {
    if (start != START_PLAIN) {
        return start == START_LEAN       ? in_tiles<Op, T, START_LEAN>(form)
               : start == START_WEIGHTED ? in_tiles<Op, T, START_WEIGHTED>(form)
                                         : in_tiles<Op, T, START_DEPENDENT>(form);
    }
    switch (form) {
    case FORM_STAGED:
        if constexpr (Op::inputs > 0) {
            return staged_kernel<Op, T>;
        }
        return nullptr;
    case FORM_LOOP:
        return loop_kernel<Op, T, vector<T>>;
    case FORM_LOAD:
        if constexpr (Op::kind != SHAPE_UPDATE) {
            return load_kernel<Op, T>;
        }
        return nullptr;
    case FORM_L2:
        return l2_kernel<Op, T>;
    case FORM_RANDOM:
        return random_kernel<Op, T, pack<T, 1>, FORM_RANDOM>;
    case FORM_RANDOM_VECTOR:
        return random_kernel<Op, T, vector<T>, FORM_RANDOM_VECTOR>;
    case FORM_RAGGED:
        return random_kernel<Op, T, vector<T>, FORM_RAGGED>;
    case FORM_ATOMIC:
        if constexpr (Op::kind == SHAPE_UPDATE) {
            return random_kernel<Op, T, pack<T, 1>, FORM_ATOMIC>;
        }
        return nullptr;
    case FORM_STRIDED:
        return loop_kernel<Op, T, pack<T, 1>>;
    default:
        return in_tiles<Op, T, START_PLAIN>(form);
    }
}

} // namespace

const void *gpu_kernel(int kernel, int type, int form, int start) {
#define LOOK_UP(name, ...) {in_form<name##_operation, double>, in_form<name##_operation, float>},
    static kernel_function (*const table[][TYPE_COUNT])(int, int) = {KERNELS(LOOK_UP)};
    return reinterpret_cast<const void *>(table[kernel][type](form, start));
}

const void *gpu_helper(int helper) {
    static const kernel_function table[HELPER_COUNT] = {gate_kernel, fill_kernel, compare_kernel,
                                                        chase_kernel};
    return reinterpret_cast<const void *>(table[helper]);
}
