/* Which GPU has been given access to which. */
#pragma once

enum peer_access {
    PEER_OFF,
    PEER_ON,
    PEER_IGNORED, /* the caller was told that it is on */
};

enum peer_access peer_access(int gpu, int owner);
