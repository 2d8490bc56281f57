/* run.h - one run: random work under random faults, and then the checks. */
#ifndef SIM_RUN_H
#define SIM_RUN_H

/* The random numbers must be seeded. It runs as a fiber, and returns if no promise was broken. */
void run_random_work(void);

/* Checks that an audit finds nothing, that the server stops, and that its file is sound. */
void run_final_checks(void);

#endif
