/* The CPU's code variants and their names: ISA-STORES-sSTREAMS-pPREFETCH,
 * ISA-STORES-random-pPREFETCH, or `scalar`. */
#pragma once

#include "cpu/loops.h"

struct cpu_variant {
    int isa, stores;
    uint32_t streams, prefetch_bytes;
    bool random;
};

bool cpu_knows_variant(const char *name);
bool cpu_streams_stores(const struct variant *named);
int cpu_list_variants(const struct job *job, struct variant *variants);
/* The loop that task->variant names, for a TUNED kernel. */
bool cpu_find_loop(const struct task *task, struct cpu_variant *variant, loop_function **loop,
                   struct error *error);
/* Can this processor give the job the instruction set and stores that it asks for? */
bool cpu_offers(int64_t isa, int64_t stores, struct error *error);
