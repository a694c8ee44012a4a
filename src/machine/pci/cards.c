/* Tells a GPU that is lost from one that is hidden. A container or a cgroup leaves all of the
 * machine's cards in /sys and often in /proc, and withholds only their device files. */
#include "base/system_file.h"
#include "machine/pci/pci.h"

#include <ctype.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { MAX_CARDS = 4 * MAX_GPUS, NVIDIA_VENDOR = 0x10de, NVIDIA_MAJOR = 195 };
/* The classes of devices, without their lowest byte. A compute card has no outputs. */
enum { FIRST_DISPLAY_CLASS = 0x300, COMPUTE_CLASS = 0x302, NVSWITCH_CLASS = 0x680 };

struct card {
    char address[16], driver[32], uuid[48];
    int minor;     /* of its device file; -1 if the driver does not say */
    bool excluded; /* by the driver's option ExcludedGpus */
    int class, model;
};

struct cards {
    struct card at[MAX_CARDS]; /* in the order of their addresses */
    int count;
    bool has_switch;
};

static struct phrase driver_of(const char *address) {
    char path[PATH_MAX];
    char target[PATH_MAX] = "";
    SET_TEXT(path, "%s/sys/bus/pci/devices/%s/driver", system_root(), address);
    const char *slash = readlink(path, target, sizeof target - 1) > 0 ? strrchr(target, '/') : NULL;
    struct phrase driver;
    SET_TEXT(driver.text, "%s", slash != NULL ? slash + 1 : target);
    return driver;
}

static void read_information(struct card *card) {
    FILE *file = system_open("/proc/driver/nvidia/gpus/%s/information", card->address);
    if (file == NULL) {
        return;
    }
    SET_TEXT(card->driver, "nvidia");
    char line[256];
    char word[16];
    while (fgets(line, sizeof line, file) != NULL) {
        (void)sscanf(line, "GPU UUID: %47s", card->uuid);
        if (sscanf(line, "Device Minor: %8[0-9]", word) == 1) {
            card->minor = (int)strtol(word, NULL, 10);
        }
        card->excluded |= sscanf(line, "GPU Excluded: %15s", word) == 1 && strcmp(word, "Yes") == 0;
    }
    (void)fclose(file);
}

static int device_number(const char *address, const char *name, int fallback) {
    return (int)system_number(system_open("/sys/bus/pci/devices/%s/%s", address, name), NULL,
                              fallback);
}

static bool is_drivers(const struct card *card) {
    return strcmp(card->driver, "nvidia") == 0;
}

static void add_card(struct cards *cards, const char *address) {
    int place = 0;
    while (place < cards->count && strcmp(cards->at[place].address, address) < 0) {
        place++;
    }
    if (cards->count == MAX_CARDS ||
        (place < cards->count && strcmp(cards->at[place].address, address) == 0) ||
        device_number(address, "vendor", NVIDIA_VENDOR) != NVIDIA_VENDOR) {
        return;
    }
    struct card card = {.minor = -1};
    SET_TEXT(card.address, "%s", address);
    SET_TEXT(card.driver, "%s", driver_of(address).text);
    read_information(&card);
    /* NVIDIA also makes bridges, switches and the sound device of each card. */
    card.class = device_number(address, "class", 0) >> 8;
    card.model = device_number(address, "device", -1);
    cards->has_switch |= card.class == NVSWITCH_CLASS;
    if (card.class == 0 ? is_drivers(&card) : (card.class & ~0xff) == FIRST_DISPLAY_CLASS) {
        memmove(&cards->at[place + 1], &cards->at[place], (cards->count++ - place) * sizeof card);
        cards->at[place] = card;
    }
}

static void list_cards(struct cards *cards) {
    static const char *const folders[] = {"/proc/driver/nvidia/gpus", "/sys/bus/pci/devices"};
    cards->count = 0;
    cards->has_switch = false;
    for (int i = 0; i < COUNT_OF(folders); i++) {
        char pattern[PATH_MAX];
        SET_TEXT(pattern, "%s%s/*", system_root(), folders[i]);
        glob_t found = {0};
        (void)glob(pattern, 0, NULL, &found);
        for (size_t n = 0; n < found.gl_pathc; n++) {
            add_card(cards, strrchr(found.gl_pathv[n], '/') + 1);
        }
        globfree(&found);
    }
}

/* Opening the file would start the GPU, which takes seconds and fails on a broken one. `access`
 * asks the device cgroup as `open` does. A sandbox may have put /dev/null in the file's place. */
static bool may_open(int minor) {
    char path[PATH_MAX];
    SET_TEXT(path, "%s/dev/nvidia%d", system_root(), minor);
    struct stat file;
    return access(path, R_OK | W_OK) == 0 && stat(path, &file) == 0 &&
           (S_ISCHR(file.st_mode) ? major(file.st_rdev) == NVIDIA_MAJOR : S_ISREG(file.st_mode));
}

static bool is_listed(const struct machine *machine, const struct card *card) {
    for (int i = 0; i < machine->gpu_count; i++) {
        /* CUDA does not tell the PCI function, which follows the dot. */
        const struct gpu *gpu = &machine->gpus[i];
        if (strncasecmp(gpu->pci_address, card->address, strcspn(card->address, ".")) == 0 ||
            (card->uuid[0] != '\0' && strcmp(gpu->uuid, card->uuid) == 0)) {
            return true;
        }
    }
    return false;
}

/* Keeps the cards that the driver has and that this process may open. Where the driver does not
 * give a card's minor number it is taken to follow the bus's order, as it mostly does; that guess
 * can lose a GPU only if there are more device files than CUDA has GPUs. */
static void keep_permitted(struct cards *cards, const struct machine *machine) {
    int files = 0;
    for (int minor = 0; minor < cards->count; minor++) {
        files += may_open(minor);
    }
    int kept = 0;
    int order = 0;
    for (const struct card *card = cards->at; card < cards->at + cards->count; card++) {
        if (!is_drivers(card)) {
            continue;
        }
        const int guess = files > machine->gpu_count ? order : -1;
        order++;
        if (is_listed(machine, card) ||
            (!card->excluded && may_open(card->minor >= 0 ? card->minor : guess))) {
            cards->at[kept++] = *card;
        }
    }
    cards->count = kept;
}

/* The card that an entry of CUDA_VISIBLE_DEVICES names, by index or by the start of its UUID. */
static int named_card(const struct cards *cards, const char *entry, size_t length) {
    if (isdigit((unsigned char)entry[0])) {
        const long index = strtol(entry, NULL, 10);
        return index < cards->count ? (int)index : -1;
    }
    for (int i = 0; i < cards->count && length > strlen("GPU-"); i++) {
        if (strncmp(cards->at[i].uuid, entry, length) == 0) {
            return i;
        }
    }
    return -1;
}

/* Marks the cards that CUDA should list, and counts them. Its list ends at the first bad entry. */
static int mark_visible(const struct cards *cards, const char *list, bool *visible) {
    int count = 0;
    for (; list == NULL && count < cards->count; count++) {
        visible[count] = true;
    }
    while (list != NULL) {
        const size_t length = strcspn(list, ",");
        const int card = named_card(cards, list, length);
        if (card < 0 || visible[card]) {
            break;
        }
        visible[card] = true;
        count++;
        list += length + (list[length] == ',');
    }
    return count;
}

static struct lost_gpu *add_lost(struct machine *machine, const struct card *card) {
    struct lost_gpu *lost = &machine->lost_gpus[machine->lost_gpu_count++];
    SET_TEXT(lost->pci_address, "%s", card->address);
    return lost;
}

void find_lost_gpus(struct machine *machine, const char *reason) {
    /* Once CUDA lists a MIG slice, it leaves out the machine's other GPUs, however healthy. */
    for (int i = 0; i < machine->gpu_count; i++) {
        if (is_mig_slice(&machine->gpus[i])) {
            return;
        }
    }
    struct cards cards;
    list_cards(&cards);
    keep_permitted(&cards, machine);
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    bool visible[MAX_CARDS] = {false};
    const int expected = mark_visible(&cards, list, visible);
    /* Indices count only the GPUs that work, and not always in the bus's order. So it takes a
     * shortfall to prove a loss, and part of the indices cannot show which card it is. */
    const bool unsure = list != NULL && isdigit((unsigned char)list[0]) && expected < cards.count &&
                        machine->gpu_count > 0;
    for (int i = 0; i < cards.count; i++) {
        const int found = machine->gpu_count + machine->lost_gpu_count;
        if (found < expected && found < MAX_GPUS && visible[i] &&
            !is_listed(machine, &cards.at[i])) {
            struct lost_gpu *lost = add_lost(machine, &cards.at[i]);
            SET_TEXT(lost->reason, "%s%s", reason,
                     unsure ? "; under CUDA_VISIBLE_DEVICES the fault may be another card's" : "");
        }
    }
}

static bool exists(const char *name) {
    char path[PATH_MAX];
    SET_TEXT(path, "%s%s", system_root(), name);
    return access(path, F_OK) == 0;
}

bool driver_is_installed(void) {
    return exists("/proc/driver/nvidia") || exists("/usr/bin/nvidia-smi");
}

int count_withheld_gpus(const struct machine *machine) {
    struct cards cards;
    list_cards(&cards);
    int withheld = -machine->gpu_count - machine->lost_gpu_count;
    for (const struct card *card = cards.at; card < cards.at + cards.count; card++) {
        withheld += is_drivers(card) && !card->excluded;
    }
    return withheld > 0 ? withheld : 0;
}

/* A display card may be one that NVIDIA's driver has dropped, or that its owner runs with nouveau.
 */
static bool should_work(const struct card *card, const struct cards *cards,
                        const struct machine *machine, bool installed) {
    bool should = card->class == COMPUTE_CLASS ||
                  (machine->gpu_count == 0 && (installed || card->driver[0] == '\0'));
    for (const struct card *other = cards->at; other < cards->at + cards->count; other++) {
        should |= is_listed(machine, other) && other->model == card->model;
    }
    const bool for_a_guest =
        strstr(card->driver, "vfio") != NULL || strcmp(card->driver, "pci-stub") == 0;
    return should && !for_a_guest && !is_drivers(card) && !is_listed(machine, card);
}

/* Such a card has no device file to tell whose it is. So it counts only for a process that was
 * meant to have the whole machine. */
void find_driverless_gpus(struct machine *machine, bool driver_installed) {
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    const bool wants_none = list != NULL && !isdigit((unsigned char)list[0]) &&
                            strncmp(list, "GPU-", 4) != 0 && strncmp(list, "MIG-", 4) != 0;
    if (wants_none || exists("/.dockerenv") || exists("/run/.containerenv")) {
        return;
    }
    struct cards cards;
    list_cards(&cards);
    const int withheld = count_withheld_gpus(machine);
    for (const struct card *card = cards.at; card < cards.at + cards.count; card++) {
        if (withheld == 0 && should_work(card, &cards, machine, driver_installed) &&
            machine->lost_gpu_count < MAX_GPUS) {
            struct lost_gpu *lost = add_lost(machine, card);
            SET_TEXT(lost->reason, "NVIDIA's driver has not taken it");
        }
    }
}

bool has_nvswitch(void) {
    struct cards cards;
    list_cards(&cards);
    return cards.has_switch;
}
