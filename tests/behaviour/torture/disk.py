"""What a disk would hold after a power cut, from the journal that support/faults.c keeps."""
import struct
from contextlib import contextmanager

from support.shims import preloading

RECORD = struct.Struct("4q")
WRITE, TRUNCATE, SYNC = range(3)
SECTOR = 512


def apply(image, act, offset, data):
    if act == TRUNCATE:
        del image[offset:]
    image.extend(bytes(max(0, offset + len(data) - len(image))))
    image[offset : offset + len(data)] = data


class Disk:
    def __init__(self, folder, store_path):
        self.folder = folder
        self.paths = {}
        if store_path is not None:
            self.paths = {1: store_path, 2: store_path.with_name("bida.db-wal")}
        self.synced = {
            file: bytearray(path.read_bytes() if path.exists() else b"")
            for file, path in self.paths.items()
        }
        self.unsynced = {file: [] for file in self.paths}

        folder.mkdir()
        (folder / "journal").touch()
        (folder / "clock").write_bytes(bytes(8))
        self.env = {**preloading(folder, "faults", "-D_GNU_SOURCE"), "FAULTS": str(folder)}

    @contextmanager
    def fault(self, name):
        (self.folder / name).touch()
        try:
            yield
        finally:
            (self.folder / name).unlink()

    def shift_clock(self, seconds):
        with open(self.folder / "clock", "r+b") as clock:
            clock.write(struct.pack("q", seconds))

    def absorb_journal(self):
        """While no server runs. A kill may have cut the last record short; it was never done."""
        journal, at = memoryview((self.folder / "journal").read_bytes()), 0
        (self.folder / "journal").write_bytes(b"")

        while at + RECORD.size <= len(journal):
            file, act, offset, size = RECORD.unpack_from(journal, at)
            at += RECORD.size + size
            if act == SYNC:
                for change in self.unsynced[file]:
                    apply(self.synced[file], *change)
                self.unsynced[file] = []
            elif at <= len(journal):
                self.unsynced[file].append((act, offset, bytes(journal[at - size : at])))

    def lose_power(self, rng, kept_share=None):
        """Keeps what was synced, and some of the rest. A write may be torn between sectors."""
        self.absorb_journal()
        if kept_share is None:
            kept_share = rng.choice([0, 0.5, 0.95])

        for file, path in self.paths.items():
            for act, offset, data in self.unsynced[file]:
                if rng.random() < kept_share:
                    torn_at = -offset % SECTOR + SECTOR * rng.randrange(40)
                    apply(self.synced[file], act, offset, data[:torn_at])
            self.unsynced[file] = []
            path.write_bytes(self.synced[file])
        self.paths[1].with_name("bida.db-shm").unlink(missing_ok=True)
