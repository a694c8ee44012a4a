/* Which GPU has been given access to which. */
#ifndef SIM_PEERS_H
#define SIM_PEERS_H

enum peer_access {
    PEER_OFF,
    PEER_ON,
    PEER_IGNORED, /* the caller was told that it is on */
};

enum peer_access peer_access(int gpu, int owner);

#endif
