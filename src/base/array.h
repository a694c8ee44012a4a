#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Lets a heap array of `count` items take one more; false if there is no memory. Its capacity is
 * not stored: it doubles whenever `count` is a power of two. */
#define MAKE_ROOM(items, count) make_room(&(items), count, sizeof *(items))

static inline bool make_room(void *items_address, int count, size_t item_bytes) {
    if ((count & (count - 1)) != 0) {
        return true;
    }
    void *items = NULL;
    memcpy(&items, items_address, sizeof items);
    items = realloc(items, (2 * (size_t)count + 1) * item_bytes);
    if (items != NULL) {
        memcpy(items_address, &items, sizeof items);
    }
    return items != NULL;
}
