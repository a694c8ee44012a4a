#include "machine/dimms/slots.h"

#include "base/text.h"

#include <string.h>

static bool alike(const struct dimm *a, const struct dimm *b) {
    return a->bytes == b->bytes && a->mts == b->mts && a->rated_mts == b->rated_mts &&
           strcmp(a->type, b->type) == 0;
}

static int count_alike(const struct dimms *dimms, const struct dimm *dimm, int among_first) {
    int count = 0;
    for (int i = 0; i < among_first; i++) {
        count += alike(&dimms->at[i], dimm);
    }
    return count;
}

static struct phrase module_text(const struct dimm *dimm) {
    struct phrase phrase;
    SET_TEXT(phrase.text, "%s", dimm->bytes > 0 ? byte_text(dimm->bytes).text : "unknown size");
    if (dimm->type[0] != '\0') {
        APPEND(phrase.text, " %s", dimm->type);
    }
    if (dimm->mts > 0) {
        APPEND(phrase.text, " at %u MT/s", dimm->mts);
    }
    if (dimm->rated_mts > 0 && !same_speed(dimm->mts, dimm->rated_mts)) {
        APPEND(phrase.text, " (rated %u%s)", dimm->rated_mts, dimm->mts > 0 ? "" : " MT/s");
    }
    return phrase;
}

void describe_dimms(const struct dimms *dimms, char *text, size_t size) {
    text[0] = '\0';
    for (int i = 0; i < dimms->count; i++) {
        const struct dimm *dimm = &dimms->at[i];
        if (count_alike(dimms, dimm, i) == 0) {
            text_join(text, size, " + ", "%d x %s", count_alike(dimms, dimm, dimms->count),
                      module_text(dimm).text);
        }
    }
    if (dimms->channels > 0) {
        text_join(text, size, ", ", "on %d of %s", dimms->channels_used,
                  count_text(dimms->channels, "channel").text);
    } else if (dimms->channels_used > 0) {
        text_join(text, size, ", ", "on %s", count_text(dimms->channels_used, "channel").text);
    } else if (dimms->count > 0) {
        text_join(text, size, ", ", "in %d of %s", dimms->count,
                  count_text(dimms->slots, "slot").text);
    }
}
