"""A server, and each fault that can be done to it. After a fault it is running again."""
import random
import time

from support.beanstalk import ON_LOOPBACK
from support.collectors import calls_collector
from support.proxy import Proxy
from support.server import free_port
from support.waiting import until

from .disk import Disk


class FaultyServer:
    def __init__(self, start_on, store, shop_db, peer, folder, seed):
        self.rng = random.Random(seed)
        self.store = store
        self.disk = Disk(folder / "disk", getattr(store, "path", None))
        self.clock_shift = 0
        self.proxy = None
        if not self.disk.paths:
            self.proxy = Proxy(store.server.port)
            store.url = store.url_at(self.proxy.place) + "?sslmode=disable"

        self.bida = start_on(
            store,
            env=self.disk.env,
            listen=f"127.0.0.1:{free_port()}",
            beanstalk=ON_LOOPBACK,
            providers=[{"type": "http", "url": peer.url, "timeout": 2}],
            collectors=[calls_collector(shop_db.url, flush={"rows": 20, "age": 0.2})],
            messages={"retry": {"max_attempts": None, "within": None}},
        )

    def pause(self, longest):
        time.sleep(self.rng.uniform(0, longest))

    def restart(self, after_each_death):
        """Now and then it dies again, while it recovers."""
        after_each_death()
        if self.rng.random() < 0.2:
            self.bida.launch()
            self.pause(0.05)
            self.bida.kill()
            after_each_death()
        self.bida.start()

    def kill(self):
        self.bida.kill()
        self.restart(self.disk.absorb_journal)

    def lose_power(self):
        self.bida.kill()
        self.restart(lambda: self.disk.lose_power(self.rng))

    def fail_syncs(self):
        """The kernel may then drop what was not synced, just as in a power cut."""
        with self.disk.fault("sync-fails"):
            assert self.bida.process.wait(60) == 1
        self.restart(lambda: self.disk.lose_power(self.rng))

    def fill_disk(self):
        with self.disk.fault("disk-full"):
            health = until(lambda: (reply := self.bida.get("/healthz")).status == 503 and reply)
            assert "full" in health.json["detail"]
            self.bida.get("/v1/jobs").expect(200)
            self.pause(0.2)
        self.await_health()

    def jump_clock(self):
        self.clock_shift += self.rng.choice([-3600, -2, 2, 3600])
        self.disk.shift_clock(self.clock_shift)
        self.pause(0.2)

    def restart_database(self):
        self.store.server.stop(crash=self.rng.random() < 0.5)
        self.store.server.start()
        self.await_health()

    def cut_connection(self):
        """A write travels in one packet with its commit, so this often cuts off a commit."""
        mark = self.rng.choice([b"members", b"calls", b"callbacks", b"pay"])
        self.proxy.cut_at(mark, lets_it_through=self.rng.random() < 0.7)
        until(lambda: self.proxy.mark is None)
        self.await_health()

    def await_health(self):
        until(lambda: self.bida.get("/healthz").status == 200, 60)
