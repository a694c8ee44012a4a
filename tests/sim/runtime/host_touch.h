/* The host's page faults: managed pages come home, and device memory is a violation. */
#pragma once

/* Installs the SIGSEGV handler, once. Other faults go on to the handler that was there. */
void watch_host_touches(void);
