/* Names and descriptions of the errors that the simulator returns. */
#include <cuda_runtime_api.h>

struct error_text {
    cudaError_t error;
    const char *name, *description;
};

#define TEXT(error, description) \
    { error, #error, description }

static const struct error_text texts[] = {
    TEXT(cudaSuccess, "no error"),
    TEXT(cudaErrorInvalidValue, "invalid argument"),
    TEXT(cudaErrorMemoryAllocation, "out of memory"),
    TEXT(cudaErrorInvalidConfiguration, "invalid launch shape"),
    TEXT(cudaErrorInvalidMemcpyDirection, "invalid copy direction"),
    TEXT(cudaErrorInsufficientDriver, "the driver is missing or too old"),
    TEXT(cudaErrorCallRequiresNewerDriver, "the call needs a newer driver"),
    TEXT(cudaErrorDevicesUnavailable, "the device is busy or unavailable"),
    TEXT(cudaErrorInvalidDeviceFunction, "no such kernel"),
    TEXT(cudaErrorNoDevice, "no device found"),
    TEXT(cudaErrorInvalidDevice, "invalid device"),
    TEXT(cudaErrorDeviceUninitialized, "invalid device context"),
    TEXT(cudaErrorMapBufferObjectFailed, "the mapping failed"),
    TEXT(cudaErrorPeerAccessUnsupported, "these two devices are not peers"),
    TEXT(cudaErrorInvalidResourceHandle, "invalid stream or event"),
    TEXT(cudaErrorIllegalState, "not possible in this state"),
    TEXT(cudaErrorNotReady, "not finished yet"),
    TEXT(cudaErrorIllegalAddress, "a kernel touched an illegal address"),
    TEXT(cudaErrorLaunchOutOfResources, "the launch needs too many resources"),
    TEXT(cudaErrorLaunchTimeout, "the watchdog ended a kernel"),
    TEXT(cudaErrorPeerAccessAlreadyEnabled, "peer access was on already"),
    TEXT(cudaErrorPeerAccessNotEnabled, "peer access was not on"),
    TEXT(cudaErrorTooManyPeers, "too many peers"),
    TEXT(cudaErrorHostMemoryAlreadyRegistered, "the memory is registered already"),
    TEXT(cudaErrorHostMemoryNotRegistered, "the memory is not registered"),
    TEXT(cudaErrorLaunchFailure, "a launch failed"),
    TEXT(cudaErrorNotSupported, "not supported"),
    TEXT(cudaErrorSystemNotReady, "the system is not ready"),
    TEXT(cudaErrorStreamCaptureUnsupported, "not allowed during a capture"),
    TEXT(cudaErrorStreamCaptureInvalidated, "an earlier error spoiled the capture"),
    TEXT(cudaErrorStreamCaptureIsolation, "a capture depends on work outside it"),
    TEXT(cudaErrorStreamCaptureWrongThread, "another thread began the capture"),
    TEXT(cudaErrorUnknown, "unknown error"),
};

static const struct error_text *find_text(cudaError_t error) {
    const struct error_text *text = texts;
    while (text->error != error && text->error != cudaErrorUnknown) {
        text++;
    }
    return text;
}

const char *cudaGetErrorName(cudaError_t error) {
    return find_text(error)->name;
}

const char *cudaGetErrorString(cudaError_t error) {
    return find_text(error)->description;
}
