/* The rates that the user requires. There is no built-in floor. */
#pragma once

enum floor_kind { FLOOR_GPU, FLOOR_CPU, FLOOR_HOST_LINK, FLOOR_PEER_LINK, FLOOR_KIND_COUNT };

/* As --min-gbps takes them; ends in NULL. */
extern const char *const floor_kind_names[];

struct floor_options {
    double min_gbps, min_peak;            /* for any row; 0 if not set */
    double min_gbps_of[FLOOR_KIND_COUNT]; /* 0 if not set */
    const char *expect;
    double tolerance; /* percent */
};
