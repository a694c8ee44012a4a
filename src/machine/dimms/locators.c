/* SMBIOS has no field for a slot's channel. It has two free-form strings, the locator and the bank
 * locator, in which many makers name it. */
#include "machine/dimms/slots.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { NONE = -1, FIRST_LETTER = 1000, MOST_SLOTS_PER_CHANNEL = 3 };

/* "Controller0ChannelADimm0" has no separators, so a capital also starts a word. */
static bool starts_word(const char *text, const char *at) {
    const unsigned char *c = (const unsigned char *)at;
    return at == text || !isalpha(c[-1]) || (islower(c[-1]) && isupper(c[0]));
}

/* The number or single letter at `text`. */
static int id_at(const char *text) {
    const unsigned char *c = (const unsigned char *)text;
    if (isdigit(c[0])) {
        const long number = strtol(text, NULL, 10);
        return number < FIRST_LETTER ? (int)number : NONE;
    }
    const bool single = isupper(c[0]) && (!isalpha(c[1]) || (isupper(c[1]) && islower(c[2])));
    return single ? FIRST_LETTER + c[0] - 'A' : NONE;
}

/* The id after the first of `words` that has one: 2 for "Channel" in "P0_Node1_Channel2_Dimm0". */
static int id_after(const char *text, const char *const *words) {
    for (; *words != NULL; words++) {
        for (const char *at = strcasestr(text, *words); at; at = strcasestr(at + 1, *words)) {
            const char *end = at + strlen(*words);
            const int id = starts_word(text, at) ? id_at(end + strspn(end, " _-")) : NONE;
            if (id != NONE) {
                return id;
            }
        }
    }
    return NONE;
}

#define ID_AFTER(text, ...) id_after(text, (const char *const[]){__VA_ARGS__, NULL})

int socket_in_locators(const struct slot *slot) {
    const char *const texts[] = {slot->dimm.locator, slot->bank};
    for (int i = 0; i < COUNT_OF(texts); i++) {
        const int id = ID_AFTER(texts[i], "CPU", "PROC", "SOCKET", "P");
        if (socket_place(id) != NO_SOCKET) {
            return id;
        }
    }
    return NONE;
}

/* Numbers restart at any level: two controllers may each have a "ChannelA". */
struct channel_name {
    int socket, node, controller, channel;
};

/* "P0 CHANNEL A", "P0_Node1_Channel2_Dimm0", "Controller1-ChannelA-DIMM0", "DIMM CHA1". */
static struct channel_name by_word(const struct slot *slot) {
    const bool in_bank = ID_AFTER(slot->bank, "Channel", "CH") != NONE;
    const char *text = in_bank ? slot->bank : slot->dimm.locator;
    const int controller = ID_AFTER(slot->dimm.locator, "Controller", "MC");
    return (struct channel_name){slot->dimm.socket, ID_AFTER(text, "Node"),
                                 controller != NONE ? controller : ID_AFTER(text, "Controller"),
                                 ID_AFTER(text, "Channel", "CH")};
}

/* "CPU1_DIMM_A2", "DIMMA2", "CPU0_DIMM_A": a letter for the channel, then the slot on it. The
 * letter is something else in a bare "A2" (Dell's socket), in "DIMM 2A" (HP's order of filling) and
 * in "DIMM C" (a laptop's third slot). */
static struct channel_name by_letter(const struct slot *slot) {
    struct channel_name name = {slot->dimm.socket, NONE, NONE, NONE};
    const char *text = slot->dimm.locator;
    const int length = (int)strlen(text);
    const bool numbered = length > 0 && isdigit((unsigned char)text[length - 1]);
    const int at = length - 1 - numbered;
    if (at > 0 && isupper((unsigned char)text[at]) && (numbered || name.socket != NONE) &&
        (strchr(" _-", text[at - 1]) || (at >= 4 && strncasecmp(text + at - 4, "DIMM", 4) == 0))) {
        name.channel = id_at(text + at);
    }
    return name;
}

static bool same_channel(const struct channel_name *a, const struct channel_name *b) {
    return a->socket == b->socket && a->node == b->node && a->controller == b->controller &&
           a->channel == b->channel;
}

/* Intel's desktop and laptop firmware lists as many channels for each controller as LPDDR would
 * have, whatever the board has. An empty channel beside a controller's first may not exist. */
static bool may_not_exist(const struct slot *slot, const struct channel_name *name) {
    return !slot->filled && name->socket == NONE && name->controller != NONE &&
           name->channel > FIRST_LETTER;
}

/* A name that is shared by too many slots, or by two with one locator, is not a channel's. */
static struct channels count_channels(const struct slots *slots,
                                      struct channel_name (*name_of)(const struct slot *)) {
    const struct channels unknown = {0};
    struct channels channels = {0};
    struct channel_name names[MAX_DIMMS];
    bool all_listed = true;
    int named_slots = 0;
    for (int i = 0; i < slots->count; i++) {
        const struct slot *slot = &slots->at[i];
        names[i] = name_of(slot);
        if (names[i].channel == NONE) {
            if (slot->filled) {
                return unknown;
            }
            all_listed = false; /* some firmware calls every empty slot "NO DIMM" */
            continue;
        }
        int earlier = 0;
        bool counted = false;
        for (int j = 0; j < i; j++) {
            if (same_channel(&names[i], &names[j])) {
                if (++earlier == MOST_SLOTS_PER_CHANNEL ||
                    strcmp(slot->dimm.locator, slots->at[j].dimm.locator) == 0) {
                    return unknown;
                }
                counted |= slots->at[j].filled;
            }
        }
        named_slots++;
        all_listed &= !may_not_exist(slot, &names[i]);
        channels.listed[socket_place(names[i].socket)] += earlier == 0;
        channels.used[socket_place(names[i].socket)] += slot->filled && !counted;
    }
    /* One name for every slot is as likely a placeholder as a processor with one channel. */
    if (over_sockets(channels.listed) == 1 && named_slots > 1) {
        return unknown;
    }
    /* A list of one slot has most likely left the empty ones out. */
    if (!all_listed || slots->count == 1) {
        memset(channels.listed, 0, sizeof channels.listed);
    }
    return channels;
}

/* A socket's only DIMM has a channel to itself, whatever its slot is called. Without an empty slot
 * beside it, though, one record may stand for all of a board's soldered chips. */
static struct channels count_lone_dimms(const struct slots *slots) {
    const struct channels unknown = {0};
    struct channels channels = {0};
    for (int i = 0; i < slots->count; i++) {
        const struct slot *slot = &slots->at[i];
        if (slot->filled &&
            (!slot->socketed || ++channels.used[socket_place(slot->dimm.socket)] > 1)) {
            return unknown;
        }
    }
    const int used = over_sockets(channels.used);
    return used < slots->count && (used == 1 || channels.used[NO_SOCKET] == 0) ? channels : unknown;
}

struct channels channels_in_locators(const struct slots *slots) {
    struct channels worded = count_channels(slots, by_word);
    const struct channels lettered = count_channels(slots, by_letter);
    const int by_words = over_sockets(worded.used);
    const int by_letters = over_sockets(lettered.used);
    if (by_words > 0 && by_letters > 0 && by_words != by_letters) {
        return (struct channels){0};
    }
    const int listed_by_letters = over_sockets(lettered.listed);
    if (listed_by_letters > 0 && listed_by_letters != over_sockets(worded.listed)) {
        memset(worded.listed, 0, sizeof worded.listed);
    }
    return by_words > 0 ? worded : by_letters > 0 ? lettered : count_lone_dimms(slots);
}
