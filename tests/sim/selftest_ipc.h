#pragma once

enum ipc_conduct {
    IPC_IN_ORDER,
    IPC_OPENS_OWN_HANDLES,
    IPC_FREES_WHILE_MAPPED,
    IPC_OPENS_AFTER_FREE,
    IPC_WAITS_AFTER_DESTROY,
    IPC_USES_ANOTHER_GPU,
    IPC_EXITS_WHILE_MAPPED,
};

/* A child process exports an array on GPU 0, and this one copies into it from GPU 1. */
void share_between_processes(enum ipc_conduct conduct);
