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
                proxy.flowing.wait()
                if not data or (is_doomed and source is database):
                    break
                if source is client and proxy.mark is not None and proxy.mark in data:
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


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, target_port):
        super().__init__(("127.0.0.1", 0), Relay)
        self.place = f"127.0.0.1:{self.server_address[1]}"
        self.target_port = target_port
        self.mark = None
        self.flowing = threading.Event()
        self.flowing.set()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def cut_at(self, mark, lets_it_through):
        """The next packet that holds `mark` gets no answer."""
        self.mark, self.lets_it_through = mark, lets_it_through

    def close(self):
        self.flowing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        pass  # either side may hang up
