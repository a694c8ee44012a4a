#include "peers.h"

#include "faults.h"
#include "queue.h"
#include "stats.h"
#include "visible.h"

enum { MAX_PEERS_WITHOUT_SWITCH = 8 };

static enum peer_access granted[MAX_GPUS][MAX_GPUS];

enum peer_access peer_access(int gpu, int owner) {
    return granted[gpu][owner];
}

static cudaError_t can_access(int *answer, int gpu, int owner) {
    if (gpu == NO_GPU || owner == NO_GPU) {
        return cudaErrorInvalidDevice;
    }
    *answer = sim_are_peers(gpu, owner);
    return cudaSuccess;
}

static cudaError_t enable(int gpu, int owner, unsigned flags) {
    if (flags != 0) {
        return cudaErrorInvalidValue;
    }
    if (owner == NO_GPU || !sim_are_peers(gpu, owner)) {
        return cudaErrorInvalidDevice;
    }
    if (sim_is_busy(owner)) {
        return cudaErrorDevicesUnavailable;
    }
    if (granted[gpu][owner] != PEER_OFF) {
        return cudaErrorPeerAccessAlreadyEnabled;
    }
    int enabled = 0;
    for (int other = 0; other < MAX_GPUS; other++) {
        enabled += granted[gpu][other] != PEER_OFF;
    }
    if (enabled == MAX_PEERS_WITHOUT_SWITCH && sim_settings()->nvlink != NVLINK_SWITCH) {
        return cudaErrorTooManyPeers;
    }
    queue_require_open_gates();
    granted[gpu][owner] = fault_strikes(FAULT_IGNORE_PEER_ENABLE, gpu) ? PEER_IGNORED : PEER_ON;
    sim_stats.peer_enables++;
    sim_held.peers++;
    return cudaSuccess;
}

static cudaError_t disable(int gpu, int owner) {
    if (owner == NO_GPU) {
        return cudaErrorInvalidDevice;
    }
    if (granted[gpu][owner] == PEER_OFF) {
        return cudaErrorPeerAccessNotEnabled;
    }
    queue_require_open_gates();
    granted[gpu][owner] = PEER_OFF;
    sim_stats.peer_disables++;
    sim_held.peers--;
    return cudaSuccess;
}

cudaError_t cudaDeviceCanAccessPeer(int *canAccessPeer, int device, int peerDevice) {
    return SIM_QUERY(can_access(canAccessPeer, visible_gpu(device), visible_gpu(peerDevice)));
}

cudaError_t cudaDeviceEnablePeerAccess(int peerDevice, unsigned int flags) {
    return SIM_CALL(enable(sim_current_gpu(), visible_gpu(peerDevice), flags));
}

cudaError_t cudaDeviceDisablePeerAccess(int peerDevice) {
    return SIM_CALL(disable(sim_current_gpu(), visible_gpu(peerDevice)));
}
