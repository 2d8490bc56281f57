"""The part of systemd that takes notices from a service, and keeps its sockets between runs."""
import os
import socket
import threading

PASS_SOCKETS = """
import fcntl, os, sys
moved = [fcntl.fcntl(int(fd), fcntl.F_DUPFD_CLOEXEC, 500) for fd in sys.argv[1].split()]
for fd in sys.argv[1].split():
    os.close(int(fd))
for number, fd in enumerate(moved, 3):
    os.dup2(fd, number)
os.environ.update(LISTEN_PID=str(os.getpid()), LISTEN_FDS=str(len(moved)))
os.execv(sys.argv[2], sys.argv[2:])
"""


class ServiceManager:
    def __init__(self, path):
        self.path = str(path)
        self.notices = []
        self.sockets = {}
        self.receiver = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.receiver.bind(self.path)
        self.thread = threading.Thread(target=self.listen)

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *exception):
        self.receiver.sendto(b"", self.path)
        self.thread.join()
        self.receiver.close()
        for fd in self.sockets.values():
            os.close(fd)

    def listen(self):
        while (received := socket.recv_fds(self.receiver, 1000, 1))[0]:
            notice, fds = received[0].decode(), received[1]
            fields = dict(line.split("=") for line in notice.splitlines())
            if "FDSTORE" in fields:
                self.sockets[fields["FDNAME"]] = fds.pop()
            elif "FDSTOREREMOVE" in fields:
                fds.append(self.sockets.pop(fields["FDNAME"]))
            for fd in fds:
                os.close(fd)
            self.notices.append(notice)

    def start_options(self, command, env):
        """For subprocess.Popen."""
        fds = list(self.sockets.values())
        return {
            "args": ["/usr/bin/python3", "-Sc", PASS_SOCKETS, " ".join(map(str, fds)), *command],
            "env": {**env, "NOTIFY_SOCKET": self.path},
            "pass_fds": fds,
        }
