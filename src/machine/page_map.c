#include "machine/page_map.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A line for each mapping: "7f3a5c000000 bind:1 anon=768 dirty=768 N0=256 N1=512 ...". */
static char *page_map;

static void read_page_map(void) {
    FILE *file = fopen("/proc/self/numa_maps", "re");
    if (file != NULL) {
        if (getdelim(&page_map, &(size_t){0}, '\0', file) < 0) {
            forget_page_map();
        }
        (void)fclose(file);
    }
}

static void count_line(const char *line, uint64_t *pages) {
    const char *end = strchrnul(line, '\n');
    for (const char *word = line; (word = memmem(word, end - word, " N", 2)) != NULL; word++) {
        char *rest = NULL;
        const unsigned long node = strtoul(word + 2, &rest, 10);
        if (*rest == '=' && node < MAX_NODES) {
            pages[node] += strtoull(rest + 1, NULL, 10);
        }
    }
}

void count_pages(struct span addresses, uint64_t pages[MAX_NODES]) {
    if (page_map == NULL) {
        read_page_map();
    }
    for (const char *line = page_map; line != NULL; line = strchr(line + 1, '\n')) {
        char *rest = NULL;
        if (strtoull(line, &rest, 16) - addresses.first < addresses.count) {
            count_line(rest, pages);
        }
        if (rest == line) {
            break;
        }
    }
}

void forget_page_map(void) {
    free(page_map);
    page_map = NULL;
}
