"""Prints how many lines of the rules the simulator reaches, and fails if that is too few."""
import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build/coverage"
LEAST_PERCENT = 85

PARTS = {
    "the engine": ["core/engine"],
    "jobs": ["core/jobs"],
    "message delivery": ["messages/delivery", "messages/intake", "messages/policy"],
    "batches": ["batches"],
    "alerts and audits": ["core/alerts", "core/audit", "core/node"],
    "schedules": ["features/schedules"],
    "collectors": ["features/collectors", "core/rejects"],
    "packets": ["features/packets", "core/blocks"],
    "parcels": ["features/tracking"],
}

# These only translate other people's formats, which the behaviour tests and the fuzzers cover.
FORMATS = [
    "features/tracking/feeds",
    "features/tracking/updates/code_sheet.c",
    "features/collectors/sink/mysql_engines.c",
    "core/alerts/robots.c",
]


def lines_of(source: Path) -> dict[int, int]:
    """How often each line has run."""
    notes = BUILD / f"CMakeFiles/core.dir/{source.relative_to(ROOT)}.gcno"
    report = subprocess.run(["gcov", "--json-format", "--stdout", notes], capture_output=True)
    files = json.loads(report.stdout)["files"]
    own = [line for file in files if file["file"] == str(source) for line in file["lines"]]
    return {line["line_number"]: line["count"] for line in own}


def sources_in(folders: list[str]) -> list[Path]:
    found = [path for folder in folders for path in (ROOT / "src" / folder).rglob("*.c")]
    left_out = [ROOT / "src" / name for name in FORMATS]
    return sorted(path for path in found if not any(map(path.is_relative_to, left_out)))


def main() -> int:
    reached = total = 0
    for part, folders in PARTS.items():
        counts = {source: lines_of(source) for source in sources_in(folders)}
        runs = [count for lines in counts.values() for count in lines.values()]
        hits = sum(count > 0 for count in runs)
        print(f"{100 * hits / len(runs):5.1f}% of {len(runs):5} lines  {part}")
        reached, total = reached + hits, total + len(runs)

        for source, lines in counts.items():
            missed = [str(number) for number, count in lines.items() if count == 0]
            if missed and "--lines" in sys.argv:
                print(f"    {source.relative_to(ROOT)} misses {len(missed)}: {' '.join(missed)}")

    print(f"{100 * reached / total:5.1f}% of {total:5} lines  in all")
    return 0 if 100 * reached >= LEAST_PERCENT * total else 1


sys.exit(main())
