"""Writes random kernels into `generated.py`, runs them, and prints the arms of each line.

The same text runs with NumPy in Triton's place, which gives the arms and what the kernels store.
"""

import collections
import importlib
import json
import random
import sys
from pathlib import Path

import numpy
from arrays import Array, zeros

SIZE = 1 << 14


def mask_for(choose, axes, loop):
    def term():
        axis = choose.choice(axes)
        shift = choose.choice(["", " + p", f" + 3 * {loop}" if loop else " - p"])
        return choose.choice(
            [
                f"({axis}{shift} < n)",
                f"({axis}{shift} >= {choose.randrange(9)})",
                f"({axis} % {choose.randint(2, 5)} != 0)",
                f"({axes[0]} >= {axes[-1]}{shift})",
                f"(v % {choose.randint(2, 7)} > 0)",
                f"(p != {choose.randrange(4)})",
            ]
        )

    return choose.choice([" & ", " | "]).join(term() for _ in range(choose.randint(1, 2)))


def statements(choose, axes, depth, loop):
    """`loop` is the variable of the loop around them, if there is one."""
    for _ in range(choose.randint(2, 3) if depth < 2 else 1):
        mask = mask_for(choose, axes, loop)
        headers = [
            "for k in range(p + 1):",
            "for k in tl.range(n % 5, num_stages=3):",
            "for j in tl.static_range(2):",
        ]
        headers = ["if p % 2 == 0:", *([] if loop else headers)]
        if depth < 2 and choose.random() < 0.35:
            yield (header := choose.choice(headers))
            inner = statements(
                choose, axes, depth + 1, loop or (header[4] if "range" in header else "")
            )
            yield from (f"    {line}" for line in inner)
            continue
        yield from choose.choice(
            [
                [f"v += tl.load(x + at, mask={mask}, other=1)"],
                [f"v = tl.where({mask}, v + 1, 3)"],
                [f"tl.store(y + p * {SIZE} + at, v, {mask})"],
                [f"tl.atomic_add(z + at, v, mask={mask})"],
                [f"v = tl.load(x + at, {mask}, 2) + tl.where({mask}, v, 0)"],
            ]
        )


def kernel(number):
    """Its text, warps, programs and `n`. Many tensors have fewer elements than it has threads."""
    choose = random.Random(number)
    shape = [2 ** choose.randint(0, most) for most in choose.choice([[10], [5, 6], [2, 3, 4]])]
    axes, body, at = "abc"[: len(shape)], ["p = tl.program_id(0)"], "0"
    for axis, length in zip(axes, shape, strict=True):
        index = ", ".join(":" if other == axis else "None" for other in axes)
        body.append(f"{axis} = tl.arange(0, {length})[{index}]")
        at = f"({at}) * {length} + {axis}"
    body += [f"at = {at}", "v = tl.load(x + at)", *statements(choose, axes, 0, "")]
    text = "".join(f"    {line}\n" for line in body)
    header = f"@triton.jit(do_not_specialize=['n'])\ndef kernel{number}(x, y, z, n):\n"
    return header + text, 2 ** choose.randint(0, 3), choose.randint(1, 4), choose.randrange(40)


class WithNumpy:
    """Stands for `triton` and `tl`. A pointer is an index into `memory`."""

    arange = staticmethod(numpy.arange)
    static_range = range

    def __init__(self):
        self.arms = collections.defaultdict(lambda: numpy.zeros(2, int))
        self.memory, self.program = None, 0

    def jit(self, **_):
        return lambda function: function

    def program_id(self, _):
        return self.program

    def range(self, end, **_):
        return range(end)

    def count(self, kind, *operands):
        mask, *others = numpy.broadcast_arrays(*operands)
        self.arms[sys._getframe(2).f_lineno, kind] += [mask.sum(), mask.size - mask.sum()]
        return mask, *others

    def load(self, at, mask=None, other=0):
        if mask is None:
            return self.memory[at]
        return numpy.where(self.count("load", mask, at)[0], self.memory[at], other)

    def where(self, mask, a, b):
        return numpy.where(*self.count("where", mask, a, b))

    def store(self, at, values, mask):
        mask, at, values = self.count("store", mask, at, values)
        self.memory[at[mask]] = values[mask]

    def atomic_add(self, at, values, mask):
        mask, at, values = self.count("atomic", mask, at, values)
        self.memory[at[mask]] += values[mask]


def main():
    kernels = {number: kernel(number) for number in range(*map(int, sys.argv[1:]))}
    text = "\n".join(text for text, *_ in kernels.values())
    Path("generated.py").write_text(f"import triton\nimport triton.language as tl\n{text}")
    generated, model = importlib.import_module("generated"), WithNumpy()
    exec(f"\n\n{text}", modelled := {"triton": model, "tl": model})  # noqa: S102

    values = numpy.random.default_rng(0).integers(0, 100, SIZE, "int32")
    for number, (_, warps, programs, n) in kernels.items():
        arrays = Array(values), zeros(4 * SIZE), zeros(SIZE)
        model.memory = numpy.concatenate([array.host for array in arrays])
        getattr(generated, f"kernel{number}")[(programs,)](*arrays, n, num_warps=warps)
        for model.program in range(programs):
            modelled[f"kernel{number}"](0, SIZE, 5 * SIZE, n)
        assert numpy.array_equal(numpy.concatenate([it.read() for it in arrays]), model.memory)

    lines = collections.defaultdict(list)
    for (line, _), arms in model.arms.items():
        lines[line].append(arms.tolist())
    print(json.dumps(lines))


main()
