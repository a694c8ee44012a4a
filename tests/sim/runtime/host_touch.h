/* The host's page faults: managed pages come home, and device memory is a violation. */
#ifndef SIM_HOST_TOUCH_H
#define SIM_HOST_TOUCH_H

/* Installs the SIGSEGV handler, once. Other faults go on to the handler that was there. */
void watch_host_touches(void);

#endif
