/* faults.h - strikes the machine and the peers while the work goes on, and keeps the server running
 * as systemd would. Each seed turns on only some kinds of fault, as bugs hide when all are on. */
#ifndef SIM_FAULTS_H
#define SIM_FAULTS_H

/* Returns once the plan's length has passed, every fault has ended and the server is serving. */
void faults_run(void);

#endif
