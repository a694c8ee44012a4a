/* Puts a host buffer's pages on the nodes where they belong, and finds out whether they are there.
 */
#pragma once

#include "stream.h"

/* For a mapping that nothing has touched. It touches the pages that it binds. */
bool place_pages(struct buffer *buffer, const struct job *job, struct error *error);

/* Makes every page resident, each from the thread whose share it is. */
bool host_touch(struct buffer *buffer, const struct job *job, struct error *error);

/* Fills the buffer's `nodes`, `misplaced` and `unlocated`. Fails if the job names another node than
 * its own, and most of the buffer is not known to be there: its figure would go under the wrong
 * name. */
bool find_pages(struct buffer *buffer, const struct job *job, struct error *error);
