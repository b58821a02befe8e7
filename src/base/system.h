// The clock and the processors. With file.c, the calls that differ between operating systems.
#ifndef STARSIFT_BASE_SYSTEM_H
#define STARSIFT_BASE_SYSTEM_H

// Seconds since an arbitrary moment; never steps back.
double system_seconds(void);

// The cores that this process may use.
int system_core_count(void);

#endif
