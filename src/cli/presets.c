/* What the machine lacks (a GPU, a peer, that many cores) is left out of a preset without a word.
 */
#include "cli/options.h"

#define PRESETS(X)                                                                                 \
    X(quick, VIEW_PLAIN, "read, write, copy and triad on the CPU and the GPUs, in a few seconds",  \
      "--kernel read,write,copy,triad --samples 5")                                                \
    /* Neighbours share their arrays, which on a large CPU take longer to map than to measure. */  \
    X(survey, VIEW_SURVEY,                                                                         \
      "the whole memory system on one screen, and whether its speed is normal",                    \
      "--on cpu --kernel read,write,copy,latency --size L1,L2,L3 --samples 9",                     \
      "--on cpu --kernel read,write", "--on cpu --kernel read,write --random 64",                  \
      "--on cpu --kernel copy,triad,quadad", "--on cpu --kernel latency",                          \
      "--on cpu --kernel latency --load read --load-percent 10,50,90,100",                         \
      "--on each-core --from each-distance --kernel core-to-core",                                 \
      "--on each-numa --memory each-numa --kernel read,latency --samples 5",                       \
      "--on each-gpu --kernel read,latency --size L1 --samples 9",                                 \
      "--on each-gpu --kernel read,write,copy,latency --size L2 --samples 9",                      \
      "--on each-gpu --kernel read,write,copy,latency --samples 5",                                \
      "--on each-gpu --kernel read,write --random 64 --samples 5",                                 \
      "--on each-gpu --memory cpu --kernel read,write,latency --samples 5",                        \
      "--on each-gpu --kernel memcpy --from cpu --to own",                                         \
      "--on each-gpu --kernel memcpy --from own --to cpu",                                         \
      "--on each-gpu --kernel memcpy --from each-peer --to own --samples 5")                       \
    X(cache, VIEW_PLAIN, "the read rate from small arrays to large ones, on the CPU and each GPU", \
      "--on cpu --kernel read --size 4K..256G", "--on each-gpu --kernel read --size 16K..2G")      \
    X(threads, VIEW_PLAIN, "read and triad with more and more threads, up to one per core",        \
      "--on cpu --kernel read,triad --threads 1,2,3,4,6,8,12,16,24,32,48,64,96,128,192,256,auto")  \
    X(numa, VIEW_PLAIN, "the rate from the cores of each NUMA node to the memory of each node",    \
      "--on each-numa --memory each-numa --kernel read,triad --samples 5")                         \
    X(links, VIEW_PLAIN,                                                                           \
      "copies between the host and each GPU, and between GPUs, by cudaMemcpy and by kernel",       \
      "--on each-gpu --kernel memcpy,copy --from cpu --to own",                                    \
      "--on each-gpu --kernel memcpy,copy --from own --to cpu",                                    \
      "--on each-gpu --kernel memcpy,copy --from cpu --to own --both-ways",                        \
      "--on all-gpus --kernel memcpy,copy --from cpu --to own",                                    \
      "--on all-gpus --kernel memcpy,copy --from own --to cpu",                                    \
      "--backend host --on each-gpu --kernel memcpy --from cpu --to own",                          \
      "--backend host --on each-gpu --kernel memcpy --from own --to cpu",                          \
      "--on each-gpu --kernel memcpy,copy --from each-peer --to own",                              \
      "--on each-gpu --kernel memcpy --from each-peer --to own --both-ways",                       \
      "--on all-gpus --kernel read --from all-peers")                                              \
    X(managed, VIEW_PLAIN,                                                                         \
      "managed memory at rest, while it migrates, and with each --advise hint",                    \
      "--backend managed --kernel read,write,triad",                                               \
      "--backend managed --memory cpu --kernel read,write --migrate fault,prefetch",               \
      "--backend managed --memory cpu --kernel read,write "                                        \
      "--advise accessed-by,preferred,read-mostly",                                                \
      "--backend managed --on cpu --memory each-gpu --kernel read --migrate fault,prefetch",       \
      "--backend managed --memory each-peer --kernel read --migrate fault,prefetch")               \
    X(latency, VIEW_PLAIN, "latency at every size, and from each GPU to the host and its peers",   \
      "--on cpu --kernel latency --size 4K..256G",                                                 \
      "--on each-gpu --kernel latency --size 16K..1G",                                             \
      "--on each-gpu --kernel latency --from cpu",                                                 \
      "--on each-gpu --kernel latency --from each-peer")                                           \
    X(levels, VIEW_LEVELS,                                                                         \
      "rate and latency of each cache level, of memory, and of each GPU's host link",              \
      "--on cpu --kernel read,write,copy,latency --size L1,L2,L3 --samples 9",                     \
      "--on cpu --kernel read,write,copy,latency --samples 5",                                     \
      "--on each-gpu --kernel read,latency --size L1 --samples 9",                                 \
      "--on each-gpu --kernel read,write,copy,latency --size L2 --samples 9",                      \
      "--on each-gpu --kernel read,write,copy,latency --samples 5",                                \
      "--on each-gpu --memory cpu --kernel read,write,copy,latency --samples 5")                   \
    X(loaded, VIEW_PLAIN, "latency as the load on memory rises, on the CPU and each GPU",          \
      "--on cpu,each-gpu --kernel latency --load read,copy --load-percent 0..100:+10")             \
    X(random, VIEW_PLAIN,                                                                          \
      "random access in granules of 8 bytes to 4 KiB, on the CPU and each GPU",                    \
      "--on cpu --kernel read,write,update --random 8,64,512,4K --samples 3",                      \
      "--on each-gpu --kernel read,write,update --random 8..4K --samples 5")                       \
    X(small, VIEW_PLAIN,                                                                           \
      "the cost of GPU launches, of many small copies, and of copying ordinary memory",            \
      "--on each-gpu --kernel mul --size 32K..32M:x4 --launch fused,stream,graph",                 \
      "--on each-gpu --kernel memcpy,copy --from cpu --to own --size 4K..16M:x16 "                 \
      "--launch stream,graph",                                                                     \
      "--on each-gpu --kernel memcpy --from cpu --to own --random 1K..64K:x4 --launch stream "     \
      "--variant runtime,batch --samples 5",                                                       \
      "--on each-gpu --kernel copy --from cpu --to own --random 1K..64K:x4 --launch stream "       \
      "--samples 5",                                                                               \
      "--backend host --on each-gpu --kernel memcpy --from cpu --to own --size 64K..256M:x16 "     \
      "--launch stream --variant runtime,bounce",                                                  \
      "--backend host --on each-gpu --kernel memcpy --from own --to cpu --size 64K..256M:x16 "     \
      "--launch stream --variant runtime,bounce")                                                  \
    X(health, VIEW_HEALTH, "a check of each NUMA node, GPU and link that ends with a verdict",     \
      "--on each-numa --kernel triad", "--on cpu --memory each-numa --kernel read",                \
      "--on each-gpu --kernel read,triad", "--on each-gpu --kernel memcpy --from cpu --to own",    \
      "--on each-gpu --kernel memcpy --from own --to cpu",                                         \
      "--on all-gpus --kernel memcpy --from cpu --to own",                                         \
      "--on all-gpus --kernel memcpy --from own --to cpu",                                         \
      "--on each-gpu --kernel memcpy --from own --to next-rank",                                   \
      "--on each-gpu --kernel memcpy --from own --to each-peer",                                   \
      "--on each-numa,each-gpu --kernel latency --samples 5")

#define PRESET_NAME(name, ...) #name,
#define PRESET_ROW(name, view, purpose, ...) {view, purpose, {__VA_ARGS__, NULL}},
const char *const preset_names[] = {PRESETS(PRESET_NAME) NULL};
// NOLINTNEXTLINE(bugprone-suspicious-missing-comma): one set takes two lines
const struct preset presets[] = {PRESETS(PRESET_ROW)};
