/* AXIS(id, (option), default, traits needed, the rest of struct axis), in the order in which a run
 * nests them. Whether an axis applies may depend only on those above it. */

AXIS(BACKEND,
     ("backend", LIST_OF_NAMES, WHERE,
      "the kind of memory; by default host for the CPU, device for a GPU, and pinned for a GPU's "
      "arrays on the host",
      NAMES("host", "device", "pinned", "managed")),
     AUTO, ANY_JOB, .column = "backend", .follows = "kernel",
     .meaning = "host, device, pinned or managed")
AXIS(ON,
     ("on", LIST_OF_RUNNERS, WHERE,
      "which processor runs the kernel, such as cpu, numa0, gpu0 or each-gpu (see Places); "
      "gpu0+gpu1 runs both at the same time"),
     AUTO, ANY_JOB)
AXIS(MEMORY,
     ("memory", LIST_OF_PLACES, WHERE,
      "where all the arrays live, such as cpu, numa1 or gpu0 (see Places)"),
     AUTO, ANY_JOB, .is_for = "arrays that neither --from nor --to places")
AXIS(FROM, ("from", LIST_OF_PLACES, WHERE, "where the input arrays live"), AUTO, ANY_JOB,
     .is_for = "kernels that have an input array")
AXIS(TO, ("to", LIST_OF_PLACES, WHERE, "where the output array lives"), AUTO, ANY_JOB,
     .is_for = "kernels that have an output array")
AXIS(KERNEL,
     ("kernel", LIST_OF_NAMES, ARRAYS,
      "what to run (see Kernels); by default read to hexad, and all means read to nstream",
      kernel_names),
     AUTO, ANY_JOB, .column = "kernel", .follows = "scope", .meaning = "the kernel's first name")
AXIS(LOAD,
     ("load", LIST_OF_NAMES, ARRAYS,
      "measure latency while the other cores, or the GPU's other SMs, run this kernel on the same "
      "memory",
      load_names),
     NOT_APPLICABLE, SERIAL, .is_for = "latency", .phrase = "under %s", .column = "load",
     .follows = "accesses_per_second",
     .meaning = "the kernel that ran beside the chase; empty without --load", .older = "")
AXIS(TYPE,
     ("type", LIST_OF_NAMES, ARRAYS, "the type of the elements; by default double",
      NAMES("double", "float")),
     TYPE_DOUBLE, HAS_TYPE, .is_for = "kernels that work on numbers", .phrase = "%s",
     .column = "type", .follows = "both_ways", .meaning = "double or float")
AXIS(MIGRATE,
     ("migrate", LIST_OF_NAMES, GPU,
      "whether managed memory moves by page faults, the default, or is prefetched",
      NAMES("fault", "prefetch")),
     MIGRATE_FAULT, MANAGED, .is_for = "--backend managed", .phrase = "migrate by %s",
     .column = "migrate", .follows = "stride", .meaning = "managed memory: fault or prefetch")
AXIS(ADVISE,
     ("advise", LIST_OF_NAMES, GPU, "the cudaMemAdvise hint for managed memory; by default none",
      NAMES("none", "accessed-by", "preferred", "read-mostly")),
     ADVISE_NONE, MANAGED, .is_for = "--backend managed", .phrase = "advice %s", .unsaid = "none",
     .column = "advise", .follows = "migrate", .meaning = "managed memory: the advice")
AXIS(STRIDE,
     ("stride", LIST_OF_BYTES, ARRAYS,
      "touch only one element in every so many bytes; for latency, the distance between the "
      "pointers",
      .most = MOST_BYTES),
     AUTO, STRIDED, .is_for = "latency and the kernels read to nstream",
     .changes_default_size = true, .phrase = "stride %s")
AXIS(RANDOM,
     ("random", LIST_OF_BYTES, ARRAYS,
      "access the arrays in a random order, in granules of this many bytes; a GPU's memcpy makes "
      "one copy per granule",
      .most = GIB),
     NOT_APPLICABLE, SHUFFLED, .is_for = "the kernels read to nstream, and a GPU's memcpy",
     .changes_default_size = true, .phrase = "random %s", .column = "random",
     .follows = "memory_bytes",
     .meaning = "bytes per granule; empty if the arrays are read in order", .older = "")
AXIS(BIND,
     ("bind", LIST_OF_NAMES, CPU,
      "how threads are pinned to cores; by default they are spread over the NUMA nodes and the "
      "last-level caches",
      NAMES("spread", "close", "none")),
     AUTO, ON_CPU, .is_for = "the CPU", .changes_buffer = true, .phrase = "bind %s",
     .unsaid = "spread", .column = "bind", .follows = "advise", .meaning = "spread, close or none")
AXIS(PAGES,
     ("pages", LIST_OF_NAMES, CPU,
      "the page size of host memory; by default huge, if the system allows",
      NAMES("huge", "normal"), .may_be_auto = true),
     AUTO, ON_CPU | UNMANAGED, .is_for = "the CPU's jobs in memory that is not managed",
     .changes_buffer = true, .phrase = "%s pages", .column = "pages", .follows = "stores")
AXIS(ISA,
     ("isa", LIST_OF_NAMES, CPU,
      "the vector instructions to use; by default the widest that the CPU has",
      NAMES("portable", "sse2", "avx2", "avx512", "neon"), .may_be_auto = true),
     AUTO, ON_CPU | TUNED | DENSE, .is_for = "the CPU's kernels read to nstream, with no stride",
     .phrase = "%s", .column = "isa", .follows = "size")
AXIS(STORES,
     ("stores", LIST_OF_NAMES, CPU,
      "whether stores go through the cache (normal) or around it (streaming); by default "
      "whichever is faster",
      NAMES("normal", "streaming"), .may_be_auto = true),
     AUTO, ON_CPU | TUNED | DENSE | WRITES,
     .is_for = "the CPU's kernels that store, with no stride", .phrase = "%s stores",
     .column = "stores", .follows = "isa")
AXIS(THREADS,
     ("threads", LIST_OF_COUNTS, CPU,
      "the number of threads; by default OMP_NUM_THREADS, or one for each core that this process "
      "may use",
      .most = MAX_THREADS, .may_be_auto = true),
     AUTO, THREADED, .is_for = "the CPU's bandwidth kernels, and the variant bounce",
     .changes_default_size = true)
AXIS(BLOCK_SIZE,
     ("block-size", LIST_OF_COUNTS, GPU,
      "threads per block; by default the fastest that polystream finds", .most = 1024,
      .may_be_auto = true),
     AUTO, ON_GPU | TUNED, .is_for = "a GPU's kernels read to nstream", .phrase = "block %s",
     .column = "block_size", .follows = "pages")
AXIS(BLOCKS,
     ("blocks", LIST_OF_COUNTS, GPU,
      "blocks in the grid; by default the fastest that polystream finds", .most = INT32_MAX,
      .may_be_auto = true),
     AUTO, ON_GPU | TUNED, .is_for = "a GPU's kernels read to nstream",
     .changes_default_size = true, .phrase = "grid %s", .column = "blocks", .follows = "block_size")
AXIS(SIZE,
     ("size", LIST_OF_SIZES, ARRAYS,
      "bytes per array, such as 512M, 2GB, or 10% of the free memory (managed arrays may be over "
      "100%); L1, L2 or L3 measures that cache; by default the arrays are much larger than the "
      "caches",
      .most = MOST_BYTES, .may_be_auto = true),
     AUTO, ANY_JOB, .column = "size", .follows = "bind",
     .meaning = "as asked: bytes per array, a share such as 10%, a cache level, or auto")
AXIS(LAUNCH,
     ("launch", LIST_OF_NAMES, GPU,
      "fused, the default, leaves the cost of launches out of the time; stream includes it, with "
      "one launch for each pass over the arrays; graph replays those launches as a CUDA graph",
      NAMES("fused", "stream", "graph")),
     LAUNCH_FUSED, ON_GPU, .is_for = "a GPU", .phrase = "%s launches", .unsaid = "fused",
     .column = "launch", .follows = "load_percent", .meaning = "on a GPU: fused, stream or graph",
     .older = "fused", .older_on_gpu = true)
AXIS(VARIANT,
     ("variant", LIST_OF_VARIANTS, ARRAYS,
      "run this version of the kernel's code, as --verbose names it, instead of searching for the "
      "fastest; the variant bounce of memcpy uses several threads to copy ordinary memory to or "
      "from a GPU through "
      "pinned buffers"),
     AUTO, HAS_VARIANTS, .is_for = "a processor and a kernel that have that variant",
     .phrase = "%s", .column = "asked_variant", .follows = "pcie_width", .older = MATCHES_ANY)
AXIS(LOAD_PERCENT,
     ("load-percent", LIST_OF_COUNTS, ARRAYS,
      "slow the --load kernel to this percentage of its full rate; by default 100, and 0..100:+10 "
      "gives a curve",
      .most = 100, .may_be_zero = true),
     100, LOADED, .is_for = "latency under --load", .phrase = "at %s%%", .column = "load_percent",
     .follows = "load", .meaning = "the share of its unthrottled rate that the load was asked for",
     .older = "")
