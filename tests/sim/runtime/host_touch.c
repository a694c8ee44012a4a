#include "host_touch.h"

#include "queue.h"
#include "residency.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>

static struct sigaction previous_action;

static void bring_home(struct page *page, const void *address) {
    static _Thread_local const void *retried;
    if (sim_has(FEATURE_NO_CONCURRENT_MANAGED) && queue_holds_kernels()) {
        sim_violation("the host touched managed memory during a kernel, without concurrent access");
    }
    /* A fault on a readable page is a write, or a read that lost a race with another thread.
     * Only the write faults again. */
    const bool readable = page->protection != PROT_NONE;
    if (readable && retried != address) {
        retried = address;
        return;
    }
    retried = NULL;
    struct cost cost = {0};
    page_touch(page, HOST, readable, &cost);
    /* The host is timed by its own clock. */
    sim_sleep(cost.seconds);
}

/* The signal is synchronous and comes from the caller's own code, so it may take the lock. */
static void on_fault(int signal_number, siginfo_t *info, void *context) {
    (void)context;
    const int saved_errno = errno;
    const void *address = info->si_addr;
    if (!sim_lock()) {
        sim_violation("%s met the bad host address %p", sim_call_name(), address);
    }
    const struct allocation *allocation = allocation_at(address);
    if (address_is_stray(address)) {
        sim_violation("the host touched %p, which is freed or out of bounds", address);
    } else if (allocation != NULL && allocation->kind == MEMORY_DEVICE) {
        sim_violation("the host touched device memory at %p", address);
    } else if (allocation != NULL && allocation->kind == MEMORY_MANAGED) {
        bring_home(page_at(allocation, address), address);
    } else {
        sigaction(signal_number, &previous_action, NULL);
        (void)raise(signal_number);
    }
    sim_unlock();
    errno = saved_errno;
}

void watch_host_touches(void) {
    static bool installed;
    if (!installed) {
        struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
        sigemptyset(&action.sa_mask);
        installed = sigaction(SIGSEGV, &action, &previous_action) == 0;
    }
}
