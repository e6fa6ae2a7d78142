"""Reads the counters of a raw LLVM profile, independently of lanecount's own reader."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .model import Counters, Failure

MAGIC = 0xFF6C70726F667281


class Layout(NamedTuple):
    header_words: int
    counters_delta_word: int
    # Name hash, function hash, the counters' place and their number.
    record: struct.Struct


LAYOUTS = {
    10: Layout(16, 10, struct.Struct("<QQq24xI12x")),
    11: Layout(19, 13, struct.Struct("<QQq32xI12x")),
}


def device_counters(folder: Path) -> Counters:
    """The sum of the device profiles in `folder`."""
    sums: Counters = {}
    for path in sorted(folder.glob("sm_*.profraw")):
        try:
            for key, counts in records(path.read_bytes()):
                earlier = sums.get(key, [0] * len(counts))
                sums[key] = [a + b for a, b in zip(earlier, counts, strict=True)]
        except (struct.error, ValueError) as error:
            raise Failure(f"cannot read {path.name}: {error}") from error
    return sums


def records(data: bytes) -> Iterator[tuple[str, tuple[int, ...]]]:
    magic, version = struct.unpack_from("<QI", data)
    if magic != MAGIC or version not in LAYOUTS:
        raise ValueError("it is not a raw profile of version 10 or 11")
    layout = LAYOUTS[version]
    header = struct.unpack_from(f"<{layout.header_words}q", data)
    binary_id_bytes, record_count, padding, counter_count = header[2:6]
    records_start = 8 * layout.header_words + binary_id_bytes
    counters_start = records_start + record_count * layout.record.size + padding

    for index in range(record_count):
        place = index * layout.record.size
        name, function, pointer, length = layout.record.unpack_from(data, records_start + place)
        # A pointer is relative to its own record.
        offset = pointer + place - header[layout.counters_delta_word]
        if not 0 <= offset <= 8 * (counter_count - length):
            raise ValueError(f"record {index} points outside the counters")
        counts = struct.unpack_from(f"<{length}Q", data, counters_start + offset)
        yield f"{name:016x}/{function:016x}", counts
