"""Stands between bida and its database, to break the connection at a chosen moment."""
import select
import socket
import socketserver
import threading


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        proxy, client = self.server, self.request
        is_doomed = False

        with socket.create_connection(("127.0.0.1", proxy.target_port)) as database:
            while True:
                source = select.select([client, database], [], [])[0][0]
                data = source.recv(1 << 20)
                if proxy.stall_mark is not None and proxy.stall_mark in data:
                    proxy.stall_mark = None
                    proxy.flowing.clear()
                proxy.flowing.wait()
                if not data or (is_doomed and source is database):
                    break
                if source is client and proxy.is_the_cut(data):
                    proxy.mark, is_doomed = None, True
                    if not proxy.lets_it_through:
                        break
                (database if source is client else client).sendall(data)

            # The database must not take the cut for a reason to stop what it has been sent.
            client.shutdown(socket.SHUT_RDWR)
            while (
                is_doomed and select.select([database], [], [], 0.5)[0] and database.recv(1 << 20)
            ):
                pass
        proxy.has_finished_a_cut |= is_doomed


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, target_port):
        super().__init__(("127.0.0.1", 0), Relay)
        self.place = f"127.0.0.1:{self.server_address[1]}"
        self.target_port = target_port
        self.mark = None
        self.stall_mark = None
        self.has_finished_a_cut = False
        self.flowing = threading.Event()
        self.flowing.set()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def cut_at(self, mark, lets_it_through, after=0):
        """The next packet that holds `mark`, after so many such, gets no answer."""
        self.marks_to_pass = after
        self.mark, self.lets_it_through = mark, lets_it_through

    def stall_at(self, mark):
        """From the next packet that holds `mark` on, nothing passes until `flowing` is set."""
        self.stall_mark = mark

    def is_the_cut(self, data):
        if self.mark is None or self.mark not in data:
            return False
        self.marks_to_pass -= 1
        return self.marks_to_pass < 0

    def close(self):
        self.flowing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        pass  # either side may hang up
