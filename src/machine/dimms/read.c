#include "machine/dimms/dimms.h"

#include "base/numbers.h"
#include "base/system_file.h"
#include "machine/dimms/slots.h"
#include "machine/hypervisor.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#define REMARK(dimms, ...) JOIN((dimms)->remarks, " ", __VA_ARGS__)

enum { MOST_DESKTOP_CHANNELS = 4 };

static uint64_t total_bytes(const struct dimms *dimms) {
    uint64_t bytes = 0;
    for (int i = 0; i < dimms->count; i++) {
        bytes += dimms->at[i].bytes;
    }
    return bytes;
}

/* `words` are a clause. */
static void note_lack(struct dimms *dimms, finding_set finding, const char *words) {
    dimms->findings |= finding;
    JOIN(dimms->lacking, "; ", "%s", words);
    REMARK(dimms, "%c%s.", toupper(words[0]), words + 1);
}

/* How many of the sockets numbered under `number` have anything in `counts`. */
static int sockets_before(const int *counts, int number) {
    int sockets = 0;
    for (int i = 0; i < number; i++) {
        sockets += counts[i] > 0;
    }
    return sockets;
}

/* Sources number sockets from 0 or from 1, and list the slots of a socket that has no processor. So
 * a number gives a processor only if there are as many processors as sockets with memory, or as
 * sockets in all. Returns the processor's place in their order, or -1. */
static int socket_order(const int *used, const int *listed, int number, int sockets) {
    const int with_memory = sockets_before(used, NO_SOCKET);
    if (used[NO_SOCKET] > 0) {
        return sockets == 1 && with_memory == 0 ? 0 : -1;
    }
    if (with_memory == sockets) {
        return sockets_before(used, number);
    }
    return sockets_before(listed, NO_SOCKET) == sockets ? sockets_before(listed, number) : -1;
}

static void list_modules(struct dimms *dimms, const struct slots *slots, int sockets) {
    int filled[NO_SOCKET + 1] = {0};
    int listed[NO_SOCKET + 1] = {0};
    dimms->slots = slots->count;
    for (int i = 0; i < slots->count; i++) {
        const struct slot *slot = &slots->at[i];
        listed[socket_place(slot->dimm.socket)]++;
        if (slot->filled) {
            filled[socket_place(slot->dimm.socket)]++;
            dimms->at[dimms->count++] = slot->dimm;
        }
    }
    for (int i = 0; i < dimms->count; i++) {
        struct dimm *dimm = &dimms->at[i];
        dimm->socket = socket_order(filled, listed, socket_place(dimm->socket), sockets);
    }
}

/* Takes the channels from the locators and from EDAC, which must agree where both have them. */
static struct phrase find_channels(const struct dimms *dimms, const struct slots *slots,
                                   const struct edac *edac, struct channels *channels) {
    struct phrase reason = {""};
    *channels = channels_in_locators(slots);
    const int named = over_sockets(channels->used);
    const int seen = over_sockets(edac->channels.used);
    /* Drivers for desktop processors list each 32-bit subchannel of a DDR5 module as a channel with
     * a DIMM of half the size. So EDAC's channels count only if its modules are the firmware's. */
    if (edac->modules == dimms->count) {
        if (named > 0 && named != seen) {
            SET_TEXT(reason.text, "the firmware has modules on %s and the kernel on %d",
                     count_text(named, "channel").text, seen);
        } else if (named == 0 ||
                   (channels->used[NO_SOCKET] > 0 && !edac->channels.used[NO_SOCKET])) {
            const int listed = over_sockets(channels->listed);
            *channels = edac->channels;
            channels->listed[NO_SOCKET] = dimms->count == dimms->slots ? seen : listed;
        }
    } else if (edac->modules > 0 && edac->bytes != total_bytes(dimms)) {
        SET_TEXT(reason.text, "the firmware lists %s of modules and the memory controllers have %s",
                 byte_text(total_bytes(dimms)).text, byte_text(edac->bytes).text);
    } else if (named == 0) {
        SET_TEXT(reason.text, "neither the firmware nor EDAC says which modules share a channel");
    }
    return reason;
}

/* Leaves out the channels of sockets that have no processor. 0 if that cannot be done: where the
 * locators name no sockets, the empty half of a server's channels may be a vacant socket's. */
static int channels_of_processors(const struct channels *channels, int sockets) {
    const int unplaced = channels->listed[NO_SOCKET];
    if (sockets == 1 && unplaced > MOST_DESKTOP_CHANNELS &&
        2 * channels->used[NO_SOCKET] <= unplaced) {
        return 0;
    }
    const bool others_vacant =
        unplaced == 0 && sockets_before(channels->used, NO_SOCKET) == sockets;
    int count = 0;
    for (int i = 0; i <= NO_SOCKET; i++) {
        count += others_vacant && channels->used[i] == 0 ? 0 : channels->listed[i];
    }
    return count;
}

static void set_peak(struct dimms *dimms, const struct slots *slots,
                     const struct channels *channels, int sockets) {
    const struct slot *slot = slots->at;
    while (!slot->filled) {
        slot++;
    }
    const double channel_mbps = slot->dimm.mts * (slot->width / 8.0);
    dimms->peak_gbps = dimms->channels_used * channel_mbps / 1000;
    int with_equal_share = 0;
    for (int i = 0; i <= NO_SOCKET; i++) {
        const int order = socket_order(channels->used, channels->listed, i, sockets);
        if (channels->used[i] > 0 && order >= 0 && order < MAX_SOCKETS) {
            dimms->socket_peak_gbps[order] = channels->used[i] * channel_mbps / 1000;
            with_equal_share += channels->used[i] * sockets == dimms->channels_used;
        }
    }
    dimms->sockets_alike = sockets > 0 && with_equal_share == sockets;
}

static void count_channels(struct dimms *dimms, const struct channels *channels, int sockets) {
    dimms->channels_used = over_sockets(channels->used);
    dimms->channels = channels_of_processors(channels, sockets);
    const int empty = dimms->channels - dimms->channels_used;
    if (empty > 0) {
        struct phrase words;
        SET_TEXT(words.text, "%d of %d memory channels %s empty", empty, dimms->channels,
                 empty == 1 ? "is" : "are");
        note_lack(dimms, FOUND(EMPTY_CHANNELS), words.text);
    }
}

/* A channel runs no faster than its slowest module is rated for, so that one is the measure. */
static void remark_on_speed(struct dimms *dimms) {
    unsigned rated = UINT_MAX;
    for (int i = 0; i < dimms->count; i++) {
        rated = MIN(rated, dimms->at[i].rated_mts);
    }
    const unsigned mts = dimms->at[0].mts;
    if (mts < rated && !same_speed(mts, rated)) {
        REMARK(dimms, "The memory runs at %u MT/s, under its rated speed of %u.", mts, rated);
    }
}

/* Mirroring, a disabled module and a boot option all look like this, and only some of them lower
 * the peak. The margin is for what firmware, graphics and the kernel set aside, and on a large
 * server it can hide a module; the memory controllers' own count needs none. */
static void find_unseen_modules(struct dimms *dimms, const struct edac *edac) {
    const double seen = system_number(system_open("/proc/meminfo"), "MemTotal:", NAN) * KIB;
    const uint64_t listed = total_bytes(dimms);
    /* A driver that failed on one controller also counts too few, but then the kernel has more. */
    const bool by_edac = edac->modules > 0 && edac->bytes < listed && seen <= (double)edac->bytes;
    if (seen >= 0 && (by_edac || seen < 0.9 * (double)listed - 4.0 * GIB)) {
        struct phrase words;
        SET_TEXT(words.text, "the kernel has only %s of the modules' %s",
                 byte_text((uint64_t)seen).text, byte_text(listed).text);
        note_lack(dimms, FOUND(UNSEEN_MODULES), words.text);
    }
}

/* The firmware need not list a CXL device's memory, but the kernel lists the device. */
static bool has_cxl_memory(void) {
    char path[PATH_MAX];
    SET_TEXT(path, "%s/sys/bus/cxl/devices/mem0", system_root());
    return access(path, F_OK) == 0;
}

/* Returns why the peak is unknown, or nothing. */
static struct phrase find_peak(struct dimms *dimms, int sockets) {
    dimms->is_guest = under_hypervisor();
    if (dimms->is_guest) {
        return (struct phrase){"this is a virtual machine, whose modules the hypervisor makes up"};
    }
    struct slots slots;
    read_udev_slots(&slots);
    slots.on_cards |= has_cxl_memory();
    list_modules(dimms, &slots, sockets);
    if (dimms->count == 0) {
        return (struct phrase){"udev has no record of the memory modules"};
    }
    struct phrase reason = implausible_modules(&slots);
    if (reason.text[0] != '\0') {
        return reason;
    }
    const struct edac edac = read_edac();
    struct channels channels;
    reason = find_channels(dimms, &slots, &edac, &channels);
    if (reason.text[0] == '\0') {
        reason = implausible_bus(&slots, over_sockets(channels.used));
    }
    if (reason.text[0] == '\0') {
        count_channels(dimms, &channels, sockets);
    }
    remark_on_speed(dimms);
    find_unseen_modules(dimms, &edac);
    if (reason.text[0] == '\0' && (dimms->findings & FOUND(UNSEEN_MODULES)) != 0) {
        SET_TEXT(reason.text, "some of the modules may not be in use");
    }
    if (reason.text[0] == '\0') {
        set_peak(dimms, &slots, &channels, sockets);
    }
    return reason;
}

void read_dimms(struct dimms *dimms, int sockets) {
    memset(dimms, 0, sizeof *dimms);
    dimms->peak_gbps = NAN;
    for (int i = 0; i < MAX_SOCKETS; i++) {
        dimms->socket_peak_gbps[i] = NAN;
    }
    const struct phrase reason = find_peak(dimms, sockets);
    if (reason.text[0] != '\0') {
        REMARK(dimms, "The peak cannot be detected: %s.", reason.text);
    }
}
