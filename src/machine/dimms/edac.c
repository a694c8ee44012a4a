/* EDAC has a folder for each memory controller, and in it one for each DIMM or rank that is there.
 * Its dimm_location depends on the driver:
 *   "channel 1 slot 0"    Intel's server drivers: a DIMM
 *   "csrow 2 channel 1"   amd64_edac: a rank, of which a slot has two
 *   "memory 5"            ghes_edac: only a place in the firmware's list, so of no use here */
#include "machine/dimms/slots.h"

#include "base/numbers.h"
#include "base/system_facts.h"
#include "base/system_file.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define CONTROLLERS "/sys/devices/system/edac/mc"

enum { MOST_CHANNELS = 64, MOST_SLOTS = 32, CSROWS_PER_SLOT = 2 };

static DIR *open_folder(const char *controller) {
    char path[PATH_MAX];
    SET_TEXT(path, "%s" CONTROLLERS "/%s", system_root(), controller);
    return opendir(path);
}

/* -1 if there is none. */
static int number_after(const char *text, const char *word) {
    const char *at = strstr(text, word);
    if (at == NULL) {
        return -1;
    }
    at += strlen(word);
    char *end = NULL;
    const long number = strtol(at, &end, 10);
    return end != at && number >= 0 && number <= INT_MAX ? (int)number : -1;
}

static FILE *open_file(const char *controller, const char *entry, const char *name) {
    return system_open(CONTROLLERS "/%s/%s/%s", controller, entry, name);
}

/* Intel's drivers give it in the controller's name, "Skylake Socket#1 IMC#0", and in each label,
 * "CPU_SrcID#1_MC#0_Chan#2_DIMM#0". An administrator may have replaced the labels. */
static int socket_of(const char *controller, const char *entry) {
    const struct phrase name = first_line_of(open_file(controller, ".", "mc_name"));
    const int socket = MAX(number_after(name.text, "Socket#"), number_after(name.text, "SrcID#"));
    return socket >= 0
               ? socket
               : number_after(first_line_of(open_file(controller, entry, "dimm_label")).text,
                              "SrcID#");
}

static void read_controller(struct edac *edac, const char *controller) {
    DIR *folder = open_folder(controller);
    if (folder == NULL) {
        return;
    }
    uint32_t slots_seen[MOST_CHANNELS] = {0};
    int place = -1;
    for (const struct dirent *entry = readdir(folder); entry != NULL; entry = readdir(folder)) {
        const char *name = entry->d_name;
        if (number_after(name, "dimm") < 0 && number_after(name, "rank") < 0) {
            continue;
        }
        const struct phrase location = first_line_of(open_file(controller, name, "dimm_location"));
        const int channel = number_after(location.text, "channel");
        const int csrow = number_after(location.text, "csrow");
        const int slot = csrow >= 0 ? csrow / CSROWS_PER_SLOT : number_after(location.text, "slot");
        if (channel < 0 || channel >= MOST_CHANNELS || slot < 0 || slot >= MOST_SLOTS) {
            continue;
        }
        const int mib = number_after(first_line_of(open_file(controller, name, "size")).text, "");
        if (mib <= 0) {
            continue;
        }
        if (place < 0) {
            place = socket_place(socket_of(controller, name));
        }
        edac->channels.used[place] += slots_seen[channel] == 0;
        edac->modules += (slots_seen[channel] >> slot & 1) == 0;
        edac->bytes += (uint64_t)mib * MIB;
        slots_seen[channel] |= 1U << slot;
    }
    (void)closedir(folder);
}

struct edac read_edac(void) {
    struct edac edac = {0};
    DIR *folder = open_folder("");
    if (folder == NULL) {
        return edac;
    }
    for (const struct dirent *entry = readdir(folder); entry != NULL; entry = readdir(folder)) {
        if (number_after(entry->d_name, "mc") >= 0) {
            read_controller(&edac, entry->d_name);
        }
    }
    (void)closedir(folder);
    return edac;
}
