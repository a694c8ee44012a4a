#include "cpu/mapping.h"

#include "base/system_file.h"
#include "machine/limits.h"

#include <inttypes.h>
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

uint64_t small_page_bytes(void) {
    return (uint64_t)sysconf(_SC_PAGESIZE);
}

uint64_t huge_page_bytes(void) {
    static uint64_t bytes;
    if (bytes == 0) {
        bytes = (uint64_t)system_number(
            system_open("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size"), NULL, 2.0 * MIB);
    }
    return bytes;
}

uint64_t mapping_unit_bytes(void) {
    return MIN(huge_page_bytes(), MOST_PADDING_BYTES);
}

char *host_mapping_start(const struct buffer *buffer) {
    return (char *)buffer->data - buffer->skew;
}

uint64_t host_mapping_bytes(const struct buffer *buffer) {
    return round_up(buffer->bytes + buffer->skew, mapping_unit_bytes());
}

/* Aligned for huge pages. An inaccessible page follows, which also keeps the kernel from merging
 * this mapping with the next, in which case /proc would give one line for both. */
bool map_buffer(struct buffer *buffer) {
    const uint64_t bytes = host_mapping_bytes(buffer);
    const uint64_t slack = huge_page_bytes() + small_page_bytes();
    char *area = mmap(NULL, bytes + slack, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED) {
        return false;
    }
    const uint64_t before = round_up((uintptr_t)area, huge_page_bytes()) - (uintptr_t)area;
    (void)munmap(area, before);
    (void)munmap(area + before + bytes + small_page_bytes(), huge_page_bytes() - before);
    buffer->gpu_data = buffer->data = area + before + buffer->skew;
    if (mprotect(area + before, bytes, PROT_READ | PROT_WRITE) != 0) {
        host_release(buffer);
        return false;
    }
    return true;
}

void host_release(struct buffer *buffer) {
    (void)munmap(host_mapping_start(buffer), host_mapping_bytes(buffer) + small_page_bytes());
}

/* A buffer that lies on several nodes is an area for each. A huge page cannot reach from one area
 * into the next, so the ragged ends of each have small pages by design, and do not count. */
uint64_t page_bytes_of(const struct buffer *buffer) {
    FILE *file = fopen("/proc/self/smaps", "re");
    if (file == NULL) {
        return 0;
    }
    const uintptr_t first = (uintptr_t)host_mapping_start(buffer);
    double huge = NAN;
    double could_be_huge = 0;
    struct span area = {0};
    char line[512];
    while (area.first < first + host_mapping_bytes(buffer) && fgets(line, sizeof line, file)) {
        uintptr_t start = 0;
        uintptr_t end = 0;
        double kib = 0;
        if (sscanf(line, "%" SCNxPTR "-%" SCNxPTR, &start, &end) == 2) {
            area.first = start;
            start = round_up(start, huge_page_bytes());
            area.count = MAX(end - end % huge_page_bytes(), start) - start;
        } else if (area.first >= first && sscanf(line, "AnonHugePages: %lf", &kib) == 1) {
            huge = fmax(huge, 0) + kib * KIB;
        } else if (area.first >= first && sscanf(line, "Rss: %lf", &kib) == 1) {
            could_be_huge += fmin(kib * KIB, (double)area.count);
        }
    }
    (void)fclose(file);
    return isnan(huge) ? 0 : 2 * huge > could_be_huge ? huge_page_bytes() : small_page_bytes();
}
