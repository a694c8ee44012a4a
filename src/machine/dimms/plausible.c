/* The ways in which firmware is known to misreport a module's speed or width. */
#include "machine/dimms/slots.h"

#include "base/numbers.h"

#include <string.h>

/* Until SMBIOS 3.1 the speeds were "in MHz", and some firmware gives the clock, which is half the
 * transfer rate. So `slowest` is above a type's usual clocks, though slower grades exist. */
static const struct memory_type {
    const char *name;
    unsigned slowest, fastest;
} types[] = {
    {"DDR3", 1066, 3200},   {"DDR4", 1866, 5400},    {"DDR5", 3600, 17600}, {"LPDDR3", 1333, 2400},
    {"LPDDR4", 2400, 4800}, {"LPDDR5", 4400, 14400}, {"DRAM", 1866, 14400}, {"", 1866, 14400},
};

enum { DIMM_BITS = 64, LAPTOP_BUS_BITS = 128 };

static const struct memory_type *type_of(const struct dimm *dimm) {
    for (int i = 0; i < COUNT_OF(types); i++) {
        if (strcmp(dimm->type, types[i].name) == 0) {
            return &types[i];
        }
    }
    return NULL;
}

static bool may_be_lpddr(const struct slot *slot) {
    return strncmp(slot->dimm.type, "LP", 2) == 0 ||
           (slot->dimm.type[0] == '\0' && !slot->socketed);
}

static struct phrase implausible_module(const struct slot *slot, const struct slot *first) {
    const struct dimm *dimm = &slot->dimm;
    const struct memory_type *type = type_of(dimm);
    struct phrase reason = {""};
    if (dimm->bytes == 0 || dimm->mts == 0 || slot->width == 0) {
        SET_TEXT(reason.text, "the firmware does not give each module's %s",
                 dimm->bytes == 0 ? "size"
                 : dimm->mts == 0 ? "configured speed"
                                  : "data width");
    } else if (type == NULL) {
        SET_TEXT(reason.text, "it is not worked out for memory of type %s", dimm->type);
    } else if (dimm->mts < type->slowest || 2 * dimm->mts <= dimm->rated_mts + 2) {
        SET_TEXT(reason.text, "the firmware's speed of %u may be in MHz or in MT/s", dimm->mts);
    } else if (dimm->mts > type->fastest) {
        SET_TEXT(reason.text, "the firmware's speed of %u MT/s is too high to be true", dimm->mts);
    } else if (!same_speed(dimm->mts, first->dimm.mts)) {
        SET_TEXT(reason.text, "the modules run at different speeds");
    } else if (slot->width != first->width || (slot->width != DIMM_BITS && !may_be_lpddr(slot))) {
        SET_TEXT(reason.text, "the firmware gives a data width of %u bits, where %u are expected",
                 slot->width, may_be_lpddr(slot) ? first->width : DIMM_BITS);
    }
    return reason;
}

struct phrase implausible_modules(const struct slots *slots) {
    if (slots->incomplete) {
        return (struct phrase){"the firmware's list of slots is incomplete"};
    }
    if (slots->on_cards) {
        return (struct phrase){"some memory is on CXL devices or other cards"};
    }
    for (int i = 0; i < slots->count; i++) {
        if (slots->at[i].filled && slots->at[i].not_dram) {
            return (struct phrase){"some memory is persistent memory, HBM or CXL"};
        }
    }
    struct phrase reason = {""};
    const struct slot *first = NULL;
    for (int i = 0; i < slots->count && reason.text[0] == '\0'; i++) {
        if (slots->at[i].filled) {
            first = first != NULL ? first : &slots->at[i];
            reason = implausible_module(&slots->at[i], first);
        }
    }
    return reason;
}

/* A record of LPDDR may stand for a channel, a die or a package, and give the width of any of them.
 * Nothing says which, so the records are believed only if they add up to the usual bus. Some
 * firmware also calls such chips 64-bit DIMMs; they are too small for a machine with a wider bus.
 */
struct phrase implausible_bus(const struct slots *slots, int channels_used) {
    struct phrase reason = {""};
    for (int i = 0; i < slots->count; i++) {
        const struct slot *slot = &slots->at[i];
        const unsigned bits = slot->width * channels_used;
        const bool too_small = slot->dimm.bytes <= GIB && bits > LAPTOP_BUS_BITS;
        if (slot->filled && (too_small || (may_be_lpddr(slot) && bits != LAPTOP_BUS_BITS))) {
            SET_TEXT(reason.text,
                     "firmware often misstates the width of soldered memory, here %u bits in all",
                     bits);
        }
    }
    return reason;
}
