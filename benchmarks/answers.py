"""Measure a dry run with a large HAR file beside `json.load`. Exits 1 if it grows faster than the file."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import report
from harness import check_answer
from limits import to_mb
from processes import COMMAND

SIZES_MB = (25, 100)
MOST_GROWTH = 1.2  # of the cost of a megabyte
ITEMS_PER_BODY = {"small bodies": 4, "50 KB bodies": 1000}
URL = "https://api.example.com/items/"


def main() -> int:
    is_missed = False
    with tempfile.TemporaryDirectory() as folder:
        for title, items in ITEMS_PER_BODY.items():
            small, large = (measure(title, Path(folder, "big.har"), size, items) for size in SIZES_MB)
            growth = [
                late / early * SIZES_MB[0] / SIZES_MB[1] for early, late in zip(small, large, strict=True)
            ]
            print("  For each megabyte: {:.2f}x the time and {:.2f}x the memory".format(*growth))
            is_missed |= max(growth) > MOST_GROWTH
    print(report.describe_machine())
    return int(is_missed)


def measure(title: str, path: Path, size_mb: int, items: int) -> tuple[float, float]:
    count = write_har(path, size_mb, items)
    code = f"if ((await (await fetch('{URL}{count - 1}')).json()).length !== {items}) throw 1"
    ours = cost(COMMAND, "eval", code, "--answers", path, "--allow-net", URL, "--strict")
    peer = cost(sys.executable, "-c", "import json, sys; json.load(open(sys.argv[1], 'rb'))", path)
    print(
        f"{size_mb} MB, {count:,} {title}: {ours[0]:.1f} s of CPU and {ours[1]:.0f} MB,"
        f" or {ours[0] / peer[0]:.1f}x and {ours[1] / peer[1]:.2f}x json.load"
    )
    return ours


def write_har(path: Path, size_mb: int, items: int) -> int:
    body = json.dumps([{"id": number, "name": "café " * 4} for number in range(items)], ensure_ascii=False)
    headers = [{"name": f"x-header-{number}", "value": "some value"} for number in range(8)]
    response = {"status": 200, "headers": headers, "content": {"text": body}}
    count = 0
    with path.open("wb") as file:
        file.write(b'{"log": {"entries": [')
        while file.tell() < size_mb * 1e6:
            entry = {
                "request": {"method": "GET", "url": f"{URL}{count}", "headers": headers},
                "response": response,
            }
            file.write(b"," * bool(count) + json.dumps(entry, ensure_ascii=False).encode())
            count += 1
        file.write(b"]}}")
    return count


def cost(*command: str | Path) -> tuple[float, float]:
    """CPU seconds, and the peak resident megabytes."""
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    check_answer(str(command[0]), status, 0)
    return usage.ru_utime + usage.ru_stime, to_mb(usage.ru_maxrss)


if __name__ == "__main__":
    sys.exit(main())
