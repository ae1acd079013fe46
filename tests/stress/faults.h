#pragma once

/* Ends the context's worker in one of several ways, and checks what is lost and what is not. */
void fault_and_recover(int context);

/* Returns once a kernel that never ends is running on the buffer `lost`. */
void start_endless(int context);

/* The PID of the context's latest worker. */
int worker_of(int context);
