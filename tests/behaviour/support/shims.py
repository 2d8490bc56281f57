"""Small libraries that stand in for a call of the C library, in one node or server."""
import os
import subprocess
from pathlib import Path


def preloading(folder, name, *flags):
    """Builds support/NAME.c, and gives the environment of a node that uses it."""
    shim = folder / f"{name}{''.join(flags)}.so"
    source = Path(__file__).parent / f"{name}.c"
    command = ["gcc", "-shared", "-fPIC", "-D_GNU_SOURCE", *flags, source, "-o", shim]
    subprocess.run(command, check=True)
    return {
        "LD_PRELOAD": str(shim),
        "ASAN_OPTIONS": f"{os.environ['ASAN_OPTIONS']}:verify_asan_link_order=0",
    }
