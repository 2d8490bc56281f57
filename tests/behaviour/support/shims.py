"""Small libraries that stand in for a call of the C library, in one node."""
import os
import subprocess
from pathlib import Path


def preloading(folder, name, *flags):
    """Builds support/NAME.c, and gives the environment of a node that uses it."""
    shim = folder / f"{name}{''.join(flags)}.so"
    source = Path(__file__).parent / f"{name}.c"
    subprocess.run(["gcc", "-shared", "-fPIC", *flags, source, "-o", shim], check=True)
    return {
        "LD_PRELOAD": str(shim),
        "ASAN_OPTIONS": f"{os.environ['ASAN_OPTIONS']}:verify_asan_link_order=0",
    }
