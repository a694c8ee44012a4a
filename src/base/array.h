#pragma once

#include <stdbool.h>
#include <stdint.h>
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

/* For arrays whose items start with a uint64_t key. The second gives the index of the first item
 * whose key is not less. */
#define SORT_BY_KEY(items, count) SORT(items, count, by_leading_key)
#define FIRST_WITH_KEY(items, count, key) first_with_key(items, count, sizeof *(items), key)
/* qsort may not be given NULL, even for no items. */
#define SORT(items, count, order) \
    ((count) > 0 ? qsort(items, count, sizeof *(items), order) : (void)0)

static inline int by_leading_key(const void *left, const void *right) {
    const uint64_t one = *(const uint64_t *)left;
    const uint64_t other = *(const uint64_t *)right;
    return (one > other) - (one < other);
}

static inline int first_with_key(const void *items, int count, size_t item_bytes, uint64_t key) {
    int low = 0;
    for (int high = count; low < high;) {
        const int middle = low + (high - low) / 2;
        if (by_leading_key((const char *)items + middle * item_bytes, &key) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}
