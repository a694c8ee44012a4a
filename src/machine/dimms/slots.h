/* What the files behind read_dimms share: the firmware's slots, and counts of channels. */
#pragma once

#include "base/text.h"
#include "machine/dimms/dimms.h"

/* An SMBIOS memory device. */
struct slot {
    struct dimm dimm; /* `socket` is the number in the locators, which may start at 0 or 1 */
    char bank[48];    /* the bank locator */
    unsigned width;   /* data bits */
    bool filled;
    bool socketed; /* a DIMM or SODIMM, as against soldered chips */
    bool not_dram; /* persistent memory, HBM or CXL */
};

struct slots {
    struct slot at[MAX_DIMMS];
    int count;
    bool incomplete;
    bool on_cards; /* some memory is on CXL devices or risers */
};

/* Firmware rounds a grade such as 2666.67 either way, even within one record. */
static inline bool same_speed(unsigned a, unsigned b) {
    return a <= b + 2 && b <= a + 2;
}

/* No slots if udev has no records. */
void read_udev_slots(struct slots *slots);

/* Channels by the source's number for their socket. The last place is for an unknown socket. */
enum { NO_SOCKET = MAX_SOCKETS + 1 };
struct channels {
    int used[NO_SOCKET + 1];
    int listed[NO_SOCKET + 1]; /* empty ones too; all 0 if the source does not show those */
};

static inline int socket_place(int number) {
    return number >= 0 && number < NO_SOCKET ? number : NO_SOCKET;
}

static inline int over_sockets(const int *counts) {
    int sum = 0;
    for (int i = 0; i <= NO_SOCKET; i++) {
        sum += counts[i];
    }
    return sum;
}

/* -1 if the slot's locators name none. */
int socket_in_locators(const struct slot *slot);

/* No channels if the locators leave them in doubt. */
struct channels channels_in_locators(const struct slots *slots);

/* The kernel's view, from the memory controllers' registers. All 0 if EDAC knows no channels. */
struct edac {
    struct channels channels;
    int modules;
    uint64_t bytes;
};

struct edac read_edac(void);

/* Why the records of these slots give no channel's rate, as a clause; empty if they do. */
struct phrase implausible_modules(const struct slots *slots);

/* The same for the width of the whole bus, once its channels are counted. */
struct phrase implausible_bus(const struct slots *slots, int channels_used);
