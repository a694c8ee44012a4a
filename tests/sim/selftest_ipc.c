/* Two processes that keep, or break, the rules for handles. */
#include "selftest_ipc.h"

#include "selftest_kit.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct handles {
    cudaIpcMemHandle_t memory;
    cudaIpcEventHandle_t event;
};

static void open_own_handles(struct handles handles, void *data) {
    cudaEvent_t event = NULL;
    void *again = NULL;
    CHECK(cudaIpcOpenMemHandle(&again, handles.memory, cudaIpcMemLazyEnablePeerAccess) ==
          cudaErrorDeviceUninitialized);
    CHECK(cudaIpcOpenEventHandle(&event, handles.event) == cudaErrorDeviceUninitialized);
    CHECK(cudaIpcCloseMemHandle(data) == cudaErrorInvalidValue);
    CHECK(cudaIpcGetMemHandle(&handles.memory, (char *)data + 8) == cudaErrorInvalidValue);
    CHECK(cudaEventCreateWithFlags(&event, cudaEventInterprocess) == cudaErrorInvalidValue);
    OK(cudaEventCreate(&event));
    CHECK(cudaIpcGetEventHandle(&handles.event, event) == cudaErrorInvalidResourceHandle);
}

static _Noreturn void own(int socket, enum ipc_conduct conduct) {
    struct handles handles;
    cudaEvent_t event = NULL;
    void *data = on_gpu(0);
    OK(cudaEventCreateWithFlags(&event, cudaEventInterprocess | cudaEventDisableTiming));
    OK(cudaIpcGetMemHandle(&handles.memory, data));
    OK(cudaIpcGetEventHandle(&handles.event, event));
    if (conduct == IPC_OPENS_OWN_HANDLES) {
        open_own_handles(handles, data);
    } else if (conduct == IPC_OPENS_AFTER_FREE) {
        OK(cudaFree(data));
    }
    CHECK(write(socket, &handles, sizeof handles) == sizeof handles);
    if (read(socket, &(char){0}, 1) != 1) {
        _exit(0); /* the importer has broken a rule */
    }
    if (conduct == IPC_WAITS_AFTER_DESTROY) {
        OK(cudaEventDestroy(event));
        _exit(0);
    }
    if (conduct == IPC_EXITS_WHILE_MAPPED) {
        OK(cudaEventDestroy(event));
        exit(0);
    }
    struct job job = job_create(0, KERNEL_copy, NULL, data);
    OK(cudaStreamWaitEvent(job.timer.stream, event, 0));
    CHECK(job_compare(&job).wrong == 0);
    OK(cudaFree(data));
    _exit(0);
}

static void let_owner_finish(int socket, pid_t owner) {
    int status = 0;
    CHECK(write(socket, "", 1) == 1);
    CHECK(waitpid(owner, &status, 0) == owner && WIFEXITED(status));
    if (WEXITSTATUS(status) != 0) {
        _exit(WEXITSTATUS(status));
    }
}

void share_between_processes(enum ipc_conduct conduct) {
    int sockets[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
    const pid_t owner = fork();
    close(sockets[owner == 0]);
    if (owner == 0) {
        own(sockets[0], conduct);
    }
    struct handles handles;
    cudaEvent_t event = NULL;
    void *data = NULL;
    CHECK(read(sockets[1], &handles, sizeof handles) == sizeof handles);
    OK(cudaSetDevice(1));
    CHECK(cudaIpcOpenMemHandle(&data, handles.memory, 0) == cudaErrorInvalidValue);
    OK(cudaIpcOpenMemHandle(&data, handles.memory, cudaIpcMemLazyEnablePeerAccess));
    OK(cudaIpcOpenEventHandle(&event, handles.event));
    CHECK(cudaFree(data) == cudaErrorInvalidValue);

    const int gpu = conduct == IPC_USES_ANOTHER_GPU ? 0 : 1;
    struct job job = job_create(gpu, KERNEL_copy, on_gpu(gpu), data);
    job_fill(&job, ARRAY_A, CONTENT_INITIAL);
    OK(job_launch(&job));
    OK(gpu == 1 ? cudaEventRecord(event, job.timer.stream) : cudaDeviceSynchronize());
    if (conduct > IPC_OPENS_OWN_HANDLES) {
        let_owner_finish(sockets[1], owner);
    }
    if (conduct == IPC_WAITS_AFTER_DESTROY) {
        OK(cudaEventSynchronize(event));
    }
    OK(cudaIpcCloseMemHandle(data));
    OK(cudaEventDestroy(event));
    let_owner_finish(sockets[1], owner);
}
