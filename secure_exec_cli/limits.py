"""The table of a run's limits, and how their amounts are written."""

from typing import Annotated, Literal, NamedTuple

MIB = 1 << 20


class Limit(NamedTuple):
    unit: Literal["duration", "size", "count"]
    code: str  # of the error that ends a run at this limit; empty if nothing ends
    meaning: str
    may_be_zero: bool = True


class Limits(NamedTuple):
    """Seconds, bytes and counts, by their policy key. `None` lifts a limit.

    Policies, error codes, descriptions and the manual's table all follow from these fields.
    """

    timeout: Annotated[
        float | None,
        Limit("duration", "ERR_TIME_LIMIT", "Wall-clock time, from reading the source to the result.", False),
    ] = 30.0
    cpu: Annotated[
        float | None,
        Limit(
            "duration", "ERR_CPU_LIMIT", "Time spent computing. It follows timeout unless it is set.", False
        ),
    ] = 30.0
    memory: Annotated[
        int | None,
        Limit("size", "ERR_MEMORY_LIMIT", "The VM's memory, on top of what an idle VM holds.", False),
    ] = 256 * MIB
    output: Annotated[int | None, Limit("size", "ERR_OUTPUT_LIMIT", "Bytes of output.")] = 64 * MIB
    source: Annotated[int | None, Limit("size", "ERR_SOURCE_LIMIT", "Bytes of each source file.", False)] = (
        8 * MIB
    )
    wasm: Annotated[int | None, Limit("size", "ERR_WASM_LIMIT", "Bytes of each WebAssembly module.")] = (
        64 * MIB
    )
    files: Annotated[
        int | None, Limit("size", "ERR_FILES_LIMIT", "Bytes written to files, scratch and mounts together.")
    ] = 64 * MIB
    requests: Annotated[
        int | None, Limit("count", "ERR_REQUESTS_LIMIT", "The number of network requests.")
    ] = 100
    response: Annotated[
        int | None, Limit("size", "ERR_RESPONSE_LIMIT", "Bytes of a response, after decompression.")
    ] = 32 * MIB
    calls: Annotated[
        int | None, Limit("count", "ERR_CALLS_LIMIT", "The number of calls to host functions.")
    ] = 100_000
    concurrent_calls: Annotated[
        int | None,
        Limit("count", "", "Calls to host functions under way at once, at most 128. The rest wait.", False),
    ] = 16
    payload: Annotated[
        int | None,
        Limit(
            "size",
            "ERR_PAYLOAD_LIMIT",
            "Bytes of JSON in the input of one host function call, and in its result.",
        ),
    ] = 16 * MIB


LIMITS: dict[str, Limit] = {key: hint.__metadata__[0] for key, hint in Limits.__annotations__.items()}

# It is no field of `Limits`, since programs unpack that tuple.
PACKAGE_SOURCE_BYTES = 32 * MIB
LIMIT_KEYS = LIMITS | {
    "package_source": LIMITS["source"]._replace(
        meaning="Bytes of each JavaScript file of a package. To set source alone sets this too."
    )
}


def format_size(size: int) -> str:
    for unit, scale in (("GiB", 1 << 30), ("GB", 10**9), ("MiB", MIB), ("MB", 10**6), ("KiB", 1 << 10)):
        if size and size % scale == 0:
            return f"{size // scale}{unit}"
    return f"{size}B"


def format_duration(seconds: float) -> str:
    """Exact to the nanosecond, so that a policy reads it back as `seconds`."""
    number, unit = (f"{seconds:.9f}", "s") if seconds >= 1 else (f"{seconds * 1000:.6f}", "ms")
    return number.rstrip("0").rstrip(".") + unit
