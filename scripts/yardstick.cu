// Times CUB and the CUDA runtime on polystream's kernels, with polystream's timer, on GPU 0.
#include "cuda/timer.h"
#include "kernels/list.h"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_transform.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/zip_iterator.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <getopt.h>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

namespace {

constexpr double sample_seconds = 0.008;
constexpr int warm_up_samples = 2;
constexpr int timed_samples = 11;
constexpr int max_passes = 1024; // per sample; keeps in-place results exact in float
constexpr int memset_byte = 0x41;
constexpr int widest_load = 16;
constexpr int helper_blocks = 2048;
constexpr int helper_threads = 256;

struct kernel_row {
    const char *name;
    int inputs;
    shape kind;
    int scalar;
};
#define KERNEL_ROW(name, alias, inputs, kind, scalar, expression) {#name, inputs, kind, scalar},
constexpr kernel_row kernel_rows[] = {KERNELS(KERNEL_ROW)};

[[noreturn]] void stop(int status, const std::string &message) {
    (void)std::fprintf(stderr, "yardstick: %s\n", message.c_str());
    std::exit(status);
}

void require(cudaError_t status) {
    if (status != cudaSuccess) {
        stop(3, cudaGetErrorString(status));
    }
}

// A kernel's expression. The operands are its Inputs inputs, then z if it works in place.
template <int Kernel, int Inputs, class T> struct expression_of {
    T s;
    template <class... Operand> __device__ T operator()(Operand... operand) const {
        const T given[ARRAY_COUNT] = {operand...};
        [[maybe_unused]] const T a = given[0], b = given[1], c = given[2], d = given[3],
                                 e = given[4], z = given[Inputs];
        T result{};
#define SELECT(name, alias, inputs, kind, scalar, expression) \
    if constexpr (Kernel == KERNEL_##name) {                  \
        result = (expression);                                \
    }
        KERNELS(SELECT)
        return result;
    }
};

template <class T, int Lanes> struct alignas(sizeof(T) * Lanes) run_of { T element[Lanes]; };

template <class T, int Lanes> struct products {
    template <class Pair> __device__ T operator()(const Pair &pair) const {
        const run_of<T, Lanes> a = thrust::get<0>(pair);
        const run_of<T, Lanes> b = thrust::get<1>(pair);
        T sum = 0;
        for (int i = 0; i < Lanes; i++) {
            sum += a.element[i] * b.element[i];
        }
        return sum;
    }
};

template <class Action> __global__ void for_each_index(uint64_t count, Action action) {
    for (uint64_t i = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count;
         i += uint64_t{gridDim.x} * blockDim.x) {
        action(i);
    }
}

template <class T> struct initialize {
    T *data;
    int array;
    __device__ void operator()(uint64_t i) const {
        data[i] = static_cast<T>(initial_value(array, i));
    }
};

// Maps an index to what the checks add up: a sum's term, or 1 for a wrong element of z.
template <class T> struct audit {
    const T *z;
    int kernel, passes;
    bool is_sum;
    T constant; // if not 0, what every element should hold
    __device__ uint64_t operator()(uint64_t i) const {
        const int32_t expected = expected_value(kernel, hashes_at(i), passes);
        if (is_sum) {
            return expected;
        }
        return z[i] != (constant != 0 ? constant : static_cast<T>(expected));
    }
};

template <class T> class bench {
  public:
    bench(const char *type, uint64_t array_bytes) : type(type), count(array_bytes / sizeof(T)) {
        require(stream_timer_create(&timer, 0));
        require(cudaGetDeviceProperties(&device, 0));
        for (int id = 0; id < ARRAY_COUNT; id++) {
            require(cudaMalloc(&array[id], array_bytes));
            reset(id);
        }
        require(cudaMalloc(&sum, sizeof *sum));
        require(cudaMalloc(&audited, sizeof *audited));
        require(cudaMalloc(&scratch, scratch_bytes));
    }

    template <int Kernel> void run() {
        constexpr kernel_row row = kernel_rows[Kernel];
        if constexpr (Kernel == KERNEL_read) {
            measure(Kernel, "cub", [&] {
                size_t bytes = scratch_bytes;
                return cub::DeviceReduce::Sum(scratch, bytes, array[0], sum, count, timer.stream);
            });
        } else if constexpr (Kernel == KERNEL_dot) {
            // CUB does not widen loads through a zip iterator, so it is also handed whole vectors.
            measure(Kernel, "cub", [&] { return dot<1>(); });
            measure(Kernel, "cub-vectors", [&] { return dot<widest_load / sizeof(T)>(); });
        } else if constexpr (row.kind != SHAPE_SUM) {
            constexpr int operands = row.inputs + (row.kind == SHAPE_UPDATE ? 1 : 0);
            measure(Kernel, "cub",
                    [&] { return transform<Kernel>(std::make_index_sequence<operands>()); });
        }
        if constexpr (Kernel == KERNEL_copy) {
            measure(Kernel, "memcpy", [&] {
                return cudaMemcpyAsync(array[ARRAY_Z], array[ARRAY_A], count * sizeof(T),
                                       cudaMemcpyDeviceToDevice, timer.stream);
            });
        } else if constexpr (Kernel == KERNEL_write) {
            T filled;
            std::memset(&filled, memset_byte, sizeof filled);
            const auto set = [&] {
                return cudaMemsetAsync(array[ARRAY_Z], memset_byte, count * sizeof(T),
                                       timer.stream);
            };
            measure(Kernel, "memset", set, filled);
        }
    }

    bool all_verified() const {
        return verified;
    }

  private:
    using pass_function = std::function<cudaError_t()>;

    template <int Kernel, size_t... K> cudaError_t transform(std::index_sequence<K...> /*unused*/) {
        constexpr kernel_row row = kernel_rows[Kernel];
        return cub::DeviceTransform::Transform(
            cuda::std::make_tuple(array[int{K} < row.inputs ? int{K} : int{ARRAY_Z}]...),
            array[ARRAY_Z], static_cast<int64_t>(count),
            expression_of<Kernel, row.inputs, T>{static_cast<T>(row.scalar)}, timer.stream);
    }

    template <int Lanes> cudaError_t dot() {
        const auto pairs =
            thrust::make_zip_iterator(reinterpret_cast<const run_of<T, Lanes> *>(array[ARRAY_A]),
                                      reinterpret_cast<const run_of<T, Lanes> *>(array[ARRAY_B]));
        size_t bytes = scratch_bytes;
        return cub::DeviceReduce::TransformReduce(scratch, bytes, pairs, sum, count / Lanes,
                                                  cuda::std::plus<>(), products<T, Lanes>(), T{0},
                                                  timer.stream);
    }

    void reset(int id) {
        for_each_index<<<helper_blocks, helper_threads, 0, timer.stream>>>(
            count, initialize<T>{array[id], id});
        require(cudaGetLastError());
    }

    // Seconds per pass.
    double sample(const pass_function &pass, int passes) {
        struct stream_timer *const timers[] = {&timer};
        double seconds = NAN;
        while (std::isnan(seconds)) {
            require(timer_arm(timers, 1, true));
            for (int i = 0; i < passes; i++) {
                if (i == GATED_LAUNCHES) {
                    timer_open(timers);
                }
                require(pass());
            }
            require(timer_read(timers, 1, &seconds));
            passes_run += passes;
        }
        return seconds / passes;
    }

    template <class Value> Value fetch(const Value *source) {
        Value value;
        require(cudaStreamSynchronize(timer.stream));
        require(cudaMemcpy(&value, source, sizeof value, cudaMemcpyDeviceToHost));
        return value;
    }

    bool is_right(int kernel, T constant) {
        const bool is_sum = kernel_rows[kernel].kind == SHAPE_SUM;
        size_t bytes = scratch_bytes;
        require(cub::DeviceReduce::TransformReduce(
            scratch, bytes, thrust::counting_iterator<uint64_t>(0), audited, count,
            cuda::std::plus<>(), audit<T>{array[ARRAY_Z], kernel, passes_run, is_sum, constant},
            uint64_t{0}, timer.stream));
        const auto total = static_cast<double>(fetch(audited));
        // CUB sums floats in float, which rounds.
        const double tolerance = sizeof(T) == sizeof(float) ? 1e-4 : 0;
        return is_sum ? std::fabs(fetch(sum) - total) <= tolerance * total : total == 0;
    }

    void measure(int kernel, const char *implementation, const pass_function &pass,
                 T constant = 0) {
        const kernel_row &row = kernel_rows[kernel];
        reset(ARRAY_Z);
        require(cudaMemsetAsync(sum, 0, sizeof *sum, timer.stream));
        require(pass()); // loads the code, which cannot happen behind the gate
        passes_run = 1;
        const double wanted = std::ceil(sample_seconds / sample(pass, 2));
        const int passes = static_cast<int>(std::min<double>(wanted, max_passes));
        std::vector<double> seconds(warm_up_samples + timed_samples);
        std::generate(seconds.begin(), seconds.end(), [&] { return sample(pass, passes); });
        seconds.erase(seconds.begin(), seconds.begin() + warm_up_samples);
        std::sort(seconds.begin(), seconds.end());
        if (passes_run % 2 == 0) { // expected_value() needs an odd count
            sample(pass, 1);
        }
        if (!is_right(kernel, constant)) {
            (void)std::fprintf(stderr, "yardstick: %s by %s is wrong\n", row.name, implementation);
            verified = false;
            return;
        }
        const int outputs = row.kind == SHAPE_SUM ? 0 : row.kind == SHAPE_STORE ? 1 : 2;
        const size_t bytes = (row.inputs + outputs) * count * sizeof(T);
        const double gigabytes = static_cast<double>(bytes) * 1e-9;
        std::printf("\"%s\",%s,%s,%s,%zu,%zu,%d,%d,%.2f,%.2f\n", device.name, row.name,
                    implementation, type, count * sizeof(T), bytes, passes, timed_samples,
                    gigabytes / seconds[timed_samples / 2], gigabytes / seconds.front());
        (void)std::fflush(stdout);
    }

    static constexpr size_t scratch_bytes = 1 << 20; // CUB refuses a call that needs more
    const char *type;
    size_t count;
    struct stream_timer timer = {};
    cudaDeviceProp device = {};
    T *array[ARRAY_COUNT] = {};
    T *sum = nullptr;
    uint64_t *audited = nullptr;
    void *scratch = nullptr;
    int passes_run = 0;
    bool verified = true;
};

template <class T> int run(const char *type, uint64_t bytes, const std::vector<int> &kernels) {
#define RUNNER(name, ...) &bench<T>::template run<KERNEL_##name>,
    void (bench<T>::*const runners[])() = {KERNELS(RUNNER)};
    bench<T> gpu(type, bytes);
    std::puts("device,kernel,implementation,type,array_bytes,bytes,passes,samples,gbps,gbps_best");
    for (const int kernel : kernels) {
        (gpu.*runners[kernel])();
    }
    return gpu.all_verified() ? 0 : 1;
}

std::vector<int> parse_kernels(const std::string &list) {
    std::vector<int> kernels;
    std::istringstream names(list);
    for (std::string name; std::getline(names, name, ',');) {
        const size_t before = kernels.size();
        for (int kernel = 0; kernel < LOOP_KERNEL_COUNT; kernel++) {
            if (name == "all" || name == kernel_rows[kernel].name) {
                kernels.push_back(kernel);
            }
        }
        if (kernels.size() == before) {
            stop(2, "no kernel is named '" + name + "'");
        }
    }
    return kernels;
}

uint64_t parse_size(const char *text) {
    char *end = nullptr;
    const long long bytes = std::strtoll(text, &end, 10);
    if (*end != '\0' || bytes <= 0 || bytes % widest_load != 0) {
        stop(2, "--size takes bytes per array, a positive multiple of 16");
    }
    return bytes;
}

} // namespace

int main(int argc, char **argv) {
    const char *const usage = "usage: yardstick [--kernel LIST] [--type double|float] "
                              "[--size BYTES]";
    const option options[] = {{"kernel", required_argument, nullptr, 'k'},
                              {"type", required_argument, nullptr, 't'},
                              {"size", required_argument, nullptr, 's'},
                              {}};
    std::vector<int> kernels = parse_kernels("all");
    std::string type = "double";
    uint64_t bytes = uint64_t{2} << 30;
    for (int letter = 0; (letter = getopt_long(argc, argv, "", options, nullptr)) != -1;) {
        if (letter == 'k') {
            kernels = parse_kernels(optarg);
        } else if (letter == 't') {
            type = optarg;
        } else if (letter == 's') {
            bytes = parse_size(optarg);
        } else {
            stop(2, usage);
        }
    }
    if (optind < argc || kernels.empty() || (type != "double" && type != "float")) {
        stop(2, usage);
    }
    return type == "float" ? run<float>("float", bytes, kernels)
                           : run<double>("double", bytes, kernels);
}
