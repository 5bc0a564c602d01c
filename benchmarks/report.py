"""Rows as text for the terminal, and as Markdown between the markers in the docs."""

import os
import platform
import re
import subprocess
import sys
from pathlib import Path

from chart import amount, draw
from harness import US, Row
from peers import HERE, PINS

PROJECT = HERE.parent
MARKED = re.compile(r"(?<=<!-- figures -->\n).*?(?=<!-- /figures -->)", re.DOTALL)


def describe_machine() -> str:
    if sys.platform == "darwin":
        cpu = subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True).strip()
    else:
        model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        cpu = model[1] if model else "an unnamed CPU"
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{cpu}, {os.cpu_count()} cores, {memory_gib:.0f} GiB, {platform.system()} {platform.machine()}, "
        f"Python {platform.python_version()}, load {os.getloadavg()[0]:.1f} at the start"
    )


def as_text(row: Row) -> str:
    lines = [f"{row.title}: {_verdict(row)}" if row.target else row.title]
    for name, figure in row.figures.items():
        spread = "({:.2f} to {:.2f})".format(*figure.quartiles) if figure.quartiles else ""
        ratio = "" if name == US else f"we take {row.ratio(name):.2f}x"
        lines.append(f"  {name:<22}{figure.median:9.2f} {row.unit}  {spread:<21} {ratio}".rstrip())
    return "\n".join(lines)


def write_docs(rows: list[Row], machine: str) -> None:
    headlines = [row for row in rows if row.is_headline]
    (PROJECT / "docs/internals/performance.svg").write_text(draw(headlines), encoding="utf-8")
    chart = "![Time and memory of secure-exec beside its peers]({})"
    hardware = f"Measured on {machine}."
    peers = "Peers: {}.".format(", ".join(f"`{pin}`" for pin in PINS))
    _fill("README.md", chart.format("docs/internals/performance.svg"), _summary(headlines), hardware)
    _fill("docs/internals/performance.md", chart.format("performance.svg"), _table(rows), hardware, peers)


def _summary(rows: list[Row]) -> str:
    lines = ["| Measure | secure-exec | As a multiple of |", "| --- | --- | --- |"]
    for row in rows:
        ratios = "; ".join(f"{name} {row.ratio(name):.2f}x" for name in row.figures if name != US)
        lines.append(f"| {row.title} | {_amount(row, US)} | {ratios} |")
    return "\n".join(lines)


def _table(rows: list[Row]) -> str:
    lines = ["| Measure | secure-exec | Peers | Target |", "| --- | --- | --- | --- |"]
    for row in rows:
        peers = "<br>".join(f"{name}: {_amount(row, name)}" for name in row.figures if name != US)
        lines.append(f"| {row.title} | {_amount(row, US)} | {peers} | {_verdict(row)} |")
    return "\n".join(lines)


def _amount(row: Row, name: str) -> str:
    return amount(row.figures[name].median, row.unit)


def _verdict(row: Row) -> str:
    if row.target is None:
        return ""
    most, peer, verdict = row.target.most, row.target.peer, "missed" if row.missed else "met"
    if peer is None:
        return f"at most {most:g} {row.unit}, {verdict}"
    return f"at most {most:g}x {peer}, {verdict} at {row.ratio(peer):.2f}x"


def _fill(page: str, *paragraphs: str) -> None:
    path = PROJECT / page
    text, count = MARKED.subn(lambda _: "\n{}\n\n".format("\n\n".join(paragraphs)), path.read_text("utf-8"))
    if count != 1:
        raise ValueError(f"{page} needs one pair of <!-- figures --> and <!-- /figures --> lines")
    path.write_text(text, "utf-8")
