/* systemd.h - tells systemd when the server is ready. Main thread only. */
#ifndef SERVER_SYSTEMD_H
#define SERVER_SYSTEMD_H

/* `systemctl start` waits for this, so the next command finds the server listening. It does nothing
 * unless systemd has asked for it. */
void systemd_notify_ready(void);

#endif
