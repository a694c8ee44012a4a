/* The one thing that the fake NVML learns from the simulated runtime in the same process. */
#pragma once

enum activity { ACTIVITY_NONE, ACTIVITY_IDLE_CONTEXT, ACTIVITY_WORK_QUEUED };

/* Takes no lock. Weak, since NVML can be loaded by a program without the runtime. */
__attribute__((weak, visibility("default"))) enum activity sim_activity(int gpu);
