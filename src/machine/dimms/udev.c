/* Only root may read the SMBIOS tables, but udev keeps their memory devices for everyone, in lines
 * such as "E:MEMORY_DEVICE_3_SIZE=17179869184". Serial numbers and asset tags are passed over. */
#include "machine/dimms/slots.h"

#include "base/numbers.h"
#include "base/system_facts.h"
#include "base/system_file.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* What follows `prefix`; NULL if `text` starts otherwise. */
static char *after(char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* Speeds and widths have 16 bits, and all ones stands for a value that udev does not read. */
static unsigned word_in(const char *value) {
    const unsigned long number = strtoul(value, NULL, 10);
    return number < UINT16_MAX ? (unsigned)number : 0;
}

static const struct {
    const char *key, *word;
} signs_of_other_memory[] = {
    {"TYPE", "HBM"},
    {"TYPE", "non-volatile"},
    {"TYPE_DETAIL", "Non-Volatile"},
    {"MEMORY_TECHNOLOGY", "NVDIMM"},
    {"MEMORY_TECHNOLOGY", "persistent"},
    {"LOCATOR", "HBM"},
    {"LOCATOR", "CXL"},
    {"BANK_LOCATOR", "CXL"},
};

static void set_field(struct slot *slot, const char *key, const char *value) {
    if (strcmp(key, "PRESENT") == 0) {
        slot->filled = strcmp(value, "0") != 0;
    } else if (strcmp(key, "SIZE") == 0) {
        slot->dimm.bytes = strtoull(value, NULL, 10);
    } else if (strcmp(key, "LOCATOR") == 0) {
        SET_TEXT(slot->dimm.locator, "%s", value);
    } else if (strcmp(key, "BANK_LOCATOR") == 0) {
        SET_TEXT(slot->bank, "%s", value);
    } else if (strcmp(key, "TYPE") == 0) {
        SET_TEXT(slot->dimm.type, "%s", value);
    } else if (strcmp(key, "DATA_WIDTH") == 0) {
        slot->width = word_in(value);
    } else if (strcmp(key, "SPEED_MTS") == 0) {
        slot->dimm.rated_mts = word_in(value);
    } else if (strcmp(key, "CONFIGURED_SPEED_MTS") == 0) {
        slot->dimm.mts = word_in(value);
    } else if (strcmp(key, "FORM_FACTOR") == 0) {
        slot->socketed = strstr(value, "DIMM") != NULL;
    }
    for (int i = 0; i < COUNT_OF(signs_of_other_memory); i++) {
        slot->not_dram |= strcmp(key, signs_of_other_memory[i].key) == 0 &&
                          strstr(value, signs_of_other_memory[i].word) != NULL;
    }
}

/* `text` is "3_SIZE=17179869184". A slot is filled unless a line says that it is not. */
static void read_device_line(struct slots *slots, char *text) {
    char *key = NULL;
    const unsigned long index = strtoul(text, &key, 10);
    char *value = strchr(key, '=');
    if (key == text || *key != '_' || value == NULL || index >= MAX_DIMMS) {
        slots->incomplete = true;
        return;
    }
    while (slots->count <= (int)index) {
        slots->at[slots->count++] = (struct slot){.filled = true};
    }
    *value = '\0';
    set_field(&slots->at[index], key + 1, printable_text(value + 1).text);
}

/* systemd 255 and older have no name for DDR5, LPDDR5 or HBM3. Only the first comes on DIMMs. */
static void name_type(struct slot *slot) {
    struct dimm *dimm = &slot->dimm;
    const bool too_new = strcmp(dimm->type, "<OUT OF SPEC>") == 0;
    if (too_new && slot->socketed && slot->width >= 64 && dimm->rated_mts >= 4000) {
        SET_TEXT(dimm->type, "DDR5");
    } else if (too_new || strcmp(dimm->type, "Other") == 0 || strcmp(dimm->type, "Unknown") == 0) {
        dimm->type[0] = '\0';
    }
}

/* The chip that holds the firmware is often listed among the modules. */
static bool is_firmware_chip(const struct slot *slot) {
    return strcmp(slot->dimm.type, "Flash") == 0 && slot->dimm.bytes < GIB;
}

void read_udev_slots(struct slots *slots) {
    slots->count = 0;
    slots->incomplete = slots->on_cards = false;
    FILE *file = system_open("/run/udev/data/+dmi:id");
    if (file == NULL) {
        return;
    }
    long promised = 0;
    char line[LINE_MAX];
    while (fgets(line, sizeof line, file) != NULL) {
        char *device = after(line, "E:MEMORY_DEVICE_");
        const char *number = after(line, "E:MEMORY_ARRAY_NUM_DEVICES=");
        const char *location = after(line, "E:MEMORY_ARRAY_LOCATION=");
        if (device != NULL) {
            read_device_line(slots, device);
        } else if (number != NULL) {
            promised = strtol(number, NULL, 10);
        } else if (location != NULL) {
            slots->on_cards |= strstr(location, "CXL") || strstr(location, "Add-on");
        }
    }
    (void)fclose(file);
    /* Older udev gives the number for the last array only, so there may be more devices. */
    slots->incomplete |= slots->count < promised;

    const int devices = slots->count;
    slots->count = 0;
    for (int i = 0; i < devices; i++) {
        struct slot slot = slots->at[i];
        if (!is_firmware_chip(&slot)) {
            name_type(&slot);
            slot.dimm.socket = socket_in_locators(&slot);
            slots->at[slots->count++] = slot;
        }
    }
}
