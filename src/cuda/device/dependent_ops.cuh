// Programmatic dependent launch. Like device_ops.cuh, it has a stand-in in the simulator.
#ifndef POLYSTREAM_DEPENDENT_OPS_CUH
#define POLYSTREAM_DEPENDENT_OPS_CUH

#include "device_ops.cuh"

// Such a kernel may start while the one before it still runs. Each thread calls this before it
// touches memory: it waits until that kernel has ended and its stores can be seen, and then lets
// the next one's blocks start and wait in their turn.
DEVICE void follow_predecessor() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;\n"
                 "griddepcontrol.launch_dependents;" ::
                     : "memory");
#else
    __trap(); // The host never picks such a kernel that was compiled for an older GPU.
#endif
}

#endif
