/* AXIS(id, (option), default, traits needed, the rest of struct axis), in the order in which a run
 * nests them. Whether an axis applies may depend only on those above it. */

AXIS(BACKEND,
     ("backend", LIST_OF_NAMES, WHERE,
      "the kind of memory; by default host for the CPU and device for a GPU",
      NAMES("host", "device", "pinned", "managed")),
     AUTO, ANY_JOB, .column = "backend", .follows = "kernel",
     .meaning = "host, device, pinned or managed")
AXIS(ON,
     ("on", LIST_OF_RUNNERS, WHERE,
      "who runs the kernel: cpu, numaN, gpuN, each-numa, each-gpu, all-numa, all-gpus; "
      "gpu0+gpu1 runs both at once"),
     AUTO, ANY_JOB)
AXIS(MEMORY, ("memory", LIST_OF_PLACES, WHERE, "where all arrays live"), AUTO, ANY_JOB)
AXIS(FROM,
     ("from", LIST_OF_PLACES, WHERE,
      "where the inputs live: local (default), own, each-peer, all-peers, next-rank, each-rank, "
      "or any name that --on takes; cpu+gpu1 splits each array"),
     AUTO, ANY_JOB)
AXIS(TO, ("to", LIST_OF_PLACES, WHERE, "where z, the array written, lives"), AUTO, ANY_JOB)
AXIS(KERNEL,
     ("kernel", LIST_OF_NAMES, ARRAYS, "by default read to hexad; all is read to nstream",
      kernel_names),
     AUTO, ANY_JOB, .column = "kernel", .follows = "scope", .meaning = "the kernel's first name")
AXIS(LOAD,
     ("load", LIST_OF_NAMES, ARRAYS,
      "measure latency while the other cores, or the GPU's other SMs, run this kernel on the same "
      "memory",
      load_names),
     NOT_APPLICABLE, SERIAL, .phrase = "under %s", .column = "load",
     .follows = "accesses_per_second",
     .meaning = "the kernel that ran beside the chase; empty without --load", .older = "")
AXIS(TYPE,
     ("type", LIST_OF_NAMES, ARRAYS, "of the elements; by default double",
      NAMES("double", "float")),
     TYPE_DOUBLE, TYPED, .phrase = "%s", .column = "type", .follows = "both_ways",
     .meaning = "double or float")
AXIS(MIGRATE,
     ("migrate", LIST_OF_NAMES, GPU, "how managed pages move; by default fault",
      NAMES("fault", "prefetch")),
     MIGRATE_FAULT, MANAGED, .phrase = "%s", .column = "migrate", .follows = "stride",
     .meaning = "managed memory: fault or prefetch")
AXIS(ADVISE,
     ("advise", LIST_OF_NAMES, GPU, "advice on managed memory; by default none",
      NAMES("none", "accessed-by", "preferred", "read-mostly")),
     ADVISE_NONE, MANAGED, .phrase = "advice %s", .unsaid = "none", .column = "advise",
     .follows = "migrate", .meaning = "managed memory: the advice")
AXIS(STRIDE,
     ("stride", LIST_OF_BYTES, ARRAYS,
      "bytes between touched elements, or between the nodes of latency", .most = MOST_BYTES),
     AUTO, STRIDED, .changes_default_size = true, .phrase = "stride %s")
AXIS(RANDOM,
     ("random", LIST_OF_BYTES, ARRAYS,
      "visit the arrays in granules of this many bytes, in a shuffled order, each once per pass; "
      "a GPU's memcpy copies each by itself",
      .most = GIB),
     NOT_APPLICABLE, SHUFFLED, .changes_default_size = true, .phrase = "random %s",
     .column = "random", .follows = "memory_bytes",
     .meaning = "bytes per granule; empty if the arrays are read in order", .older = "")
AXIS(BIND,
     ("bind", LIST_OF_NAMES, CPU,
      "by default spread, over NUMA nodes and then over last-level caches",
      NAMES("spread", "close", "none")),
     AUTO, ON_CPU, .changes_buffer = true, .phrase = "bind %s", .unsaid = "spread",
     .column = "bind", .follows = "advise", .meaning = "spread, close or none")
AXIS(PAGES,
     ("pages", LIST_OF_NAMES, CPU, "by default huge where they can be had", NAMES("huge", "normal"),
      .may_be_auto = true),
     AUTO, ON_CPU | UNMANAGED, .changes_buffer = true, .phrase = "%s pages", .column = "pages",
     .follows = "stores")
AXIS(ISA,
     ("isa", LIST_OF_NAMES, CPU, "the vector set; by default the widest",
      NAMES("portable", "sse2", "avx2", "avx512", "neon"), .may_be_auto = true),
     AUTO, ON_CPU | TUNED | DENSE, .phrase = "%s", .column = "isa", .follows = "size")
AXIS(STORES,
     ("stores", LIST_OF_NAMES, CPU, "by default the faster kind", NAMES("normal", "streaming"),
      .may_be_auto = true),
     AUTO, ON_CPU | TUNED | DENSE | WRITES, .phrase = "%s stores", .column = "stores",
     .follows = "isa")
AXIS(THREADS,
     ("threads", LIST_OF_COUNTS, CPU, "by default OMP_NUM_THREADS, or one per allowed core",
      .most = MAX_THREADS, .may_be_auto = true),
     AUTO, THREADED, .changes_default_size = true)
AXIS(BLOCK_SIZE,
     ("block-size", LIST_OF_COUNTS, GPU, "threads per block; by default searched", .most = 1024,
      .may_be_auto = true),
     AUTO, ON_GPU | TUNED, .phrase = "block %s", .column = "block_size", .follows = "pages")
AXIS(BLOCKS,
     ("blocks", LIST_OF_COUNTS, GPU, "blocks in the grid; by default searched", .most = INT32_MAX,
      .may_be_auto = true),
     AUTO, ON_GPU | TUNED, .changes_default_size = true, .phrase = "grid %s", .column = "blocks",
     .follows = "block_size")
AXIS(SIZE,
     ("size", LIST_OF_SIZES, ARRAYS,
      "bytes per array: 512M, 1.5GiB, 2GB, 1e9, or 10% of the free memory; L1, L2 or L3 for arrays "
      "that this cache serves; by default well beyond the caches",
      .most = MOST_BYTES, .may_be_auto = true),
     AUTO, ANY_JOB, .column = "size", .follows = "bind",
     .meaning = "as asked: bytes per array, a share such as 10%, a cache level, or auto")
AXIS(LAUNCH,
     ("launch", LIST_OF_NAMES, GPU,
      "by default fused, which keeps launch cost out; else a launch per pass, with the host's time",
      NAMES("fused", "stream", "graph")),
     LAUNCH_FUSED, ON_GPU, .phrase = "%s launches", .unsaid = "fused", .column = "launch",
     .follows = "load_percent", .meaning = "on a GPU: fused, stream or graph", .older = "fused",
     .older_on_gpu = true)
AXIS(VARIANT,
     ("variant", LIST_OF_VARIANTS, ARRAYS,
      "replay the code variant that a row names, instead of searching; bounce is a GPU's pageable "
      "memcpy by --threads threads"),
     AUTO, HAS_VARIANTS, .phrase = "%s", .column = "asked_variant", .follows = "pcie_width",
     .older = MATCHES_ANY)
AXIS(LOAD_PERCENT,
     ("load-percent", LIST_OF_COUNTS, ARRAYS,
      "the load's rate as a share of its unthrottled rate, such as 0..100:+10; by default 100",
      .most = 100, .may_be_zero = true),
     100, LOADED, .phrase = "at %s%%", .column = "load_percent", .follows = "load",
     .meaning = "the share of its unthrottled rate that the load was asked for", .older = "")
