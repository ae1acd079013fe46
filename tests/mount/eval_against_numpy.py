"""Compares `eval` with NumPy. It runs in a context's directory.

Usage: eval_against_numpy.py random SEED COUNT    that many random expressions
       eval_against_numpy.py cases                the expressions on standard input, one a line
"""

import io
import random
import re
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy
from numpy.typing import NDArray

Array = NDArray[Any]

TYPES = {
    name: numpy.dtype(bool if name == "bool" else f"{name[0]}{int(name[1:]) // 8}")
    for name in ["bool", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "f32", "f64"]
}
COMPLEX_TYPES = {"c64": numpy.dtype("c8"), "c128": numpy.dtype("c16")}
CASTS = {
    name: lambda a, type=type: numpy.asarray(a).astype(type)
    for name, type in (TYPES | COMPLEX_TYPES).items()
}
# These give the same bits everywhere, so that any of them may feed any other.
OPERATORS = ["+", "-", "*", "/", "//", "%", "&", "|", "^", "<<", ">>"]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]
FUNCTIONS = ["-{}", "~{}", "abs({})", "sqrt({})", "square({})", "isnan({})", "rint({})"]
FUNCTIONS += ["where({}, {}, {})", "logical_xor({}, {})", "fmod({}, {})"]
VIEWS = [".T", "[::-1]", "[..., 1:]", "[..., ::2]", "[None]", "[..., None]", "[-1]", ".ravel()"]
VIEWS += ["[1:-1]", "[..., -2::-3]"]
ALONG_AXES = ["min", "max", "argmin", "argmax", "any", "all", "sum", "cumsum", "sort", "argsort"]
REARRANGERS = ["flip({}, {axis})", "roll({}, -2, {axis})", "repeat({}, 2, {axis})", "tile({}, 2)"]
REARRANGERS += ["squeeze({})", "expand_dims({}, {axis})", "swapaxes({}, 0, {axis})", "triu({}, 1)"]
REARRANGERS += ["diff({}, axis={axis})", "take({}, [0, -1], {axis})", "flatnonzero({})"]
REARRANGERS += ["concatenate([{}, {other}], {axis})", "stack(({}, {other}), {axis})"]
REARRANGERS += ["hstack([{other}, {}])", "vstack([{}, {other}, {other}])"]
SHAPES = [(), (1,), (7,), (3000,), (0, 3), (5, 1), (3, 5), (40, 70), (600, 2), (2, 3, 5)]
EDGES = [0, 1, -1, 2, 0.5, -2.5, 1e-7, 65504, numpy.inf, -numpy.inf, numpy.nan]


def make_array(generator: numpy.random.Generator, name: str, shape: tuple[int, ...]) -> Array:
    dtype = TYPES[name]
    if dtype.kind == "f":
        usual, edges = generator.normal(0, 9, shape), numpy.array(EDGES)
    else:
        usual = generator.integers(-9 * (name != "bool"), 9 if name != "bool" else 2, shape)
        largest = 1 if name == "bool" else numpy.iinfo(dtype).max
        edges = numpy.array([0, 1, largest, largest // 2 + 1, 0], dtype)
        edges[-1] = ~edges[2]
    is_edge = generator.random(shape) < 0.2
    edge = generator.choice(edges, shape)
    return numpy.where(is_edge, edge.astype(dtype), numpy.asarray(usual).astype(dtype))


def upload(name: str, array: Array) -> None:
    file = io.BytesIO()
    numpy.save(file, array)
    Path(f"buffers/{name}@npy").write_bytes(file.getvalue())


def stable_argsort(array: Array, axis: int | None = -1) -> Array:
    return numpy.argsort(array, axis, kind="stable")


def transform(name: str):
    """NumPy 1 gives doubles whatever it is given."""

    def call(array: Array, *arguments: Any, **keywords: Any) -> Array:
        result = getattr(numpy.fft, name)(array, *arguments, **keywords)
        is_single = array.dtype in ("f2", "f4", "c8")
        return result.astype("c8" if result.dtype.kind == "c" else "f4") if is_single else result

    return call


TRANSFORMS = {name: transform(name) for name in numpy.fft.__all__}

NAMES = vars(numpy) | CASTS | TRANSFORMS | {"argsort": stable_argsort}
NAMES |= {"np": numpy, "norm": numpy.linalg.norm}


def by_numpy(text: str, arrays: dict[str, Array]) -> Array:
    return numpy.asarray(eval(text, NAMES | arrays))


def compare(text: str, expected: Array, tolerance: float, of_largest: bool = False) -> None:
    print(text, flush=True)
    Path("ctl").write_text(f"eval result = {text}\n")
    got = numpy.load("buffers/result@npy")
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape), (got, expected)
    if tolerance and got.dtype.kind in "fc":
        share = tolerance * numpy.finfo(got.dtype).eps
        margin = share * abs(expected).max(initial=0) if of_largest else 0
        numpy.testing.assert_allclose(got, expected, share, margin)
    else:
        numpy.testing.assert_array_equal(got, expected)


class Grower:
    """Makes an expression that NumPy takes, by trying steps until one fits."""

    def __init__(self, seed: int) -> None:
        self.choices = random.Random(seed)
        self.generator = numpy.random.default_rng(seed)
        self.arrays: dict[str, Array] = {}

    def new_array(self, shape: tuple[int, ...]) -> str:
        name = f"a{len(self.arrays)}"
        self.arrays[name] = make_array(self.generator, self.choices.choice(list(TYPES)), shape)
        return name

    def partner(self, shape: tuple[int, ...]) -> str:
        if self.choices.random() < 0.3:
            return self.choices.choice(["2", "3", "(-3)", "0.75", "0"])
        sizes = shape[self.choices.choice([0, 0, 1, 2]) :]
        return self.new_array(tuple(self.choices.choice([size, size, 1]) for size in sizes))

    def new_indices(self, size: int) -> str:
        name = f"a{len(self.arrays)}"
        shape = self.choices.choice([(), (0,), (1,), (4,), (4,), (3, 1)]) if size else (0,)
        self.arrays[name] = self.generator.integers(-size, size or 1, shape, numpy.int32)
        return name

    def subscript(self, shape: tuple[int, ...]) -> str:
        items = []
        while shape and self.choices.random() < 0.9:
            item = self.choices.choice(["indices"] * 3 + ["mask", ":", "1:", "-1", "None", "..."])
            taken = self.choices.choice({"None": [0], "...": [0, 1], "mask": [1, 2]}.get(item, [1]))
            sizes, shape = shape[:taken], shape[taken:]
            if item == "mask":
                item = f"({self.new_array(sizes)} > 0)"
            items.append(self.new_indices(sizes[0]) if item == "indices" else item)
        return f"[{', '.join(items) or '...'}]"

    def step(self, text: str, value: Array) -> str:
        choose, kind = self.choices.choice, self.choices.randrange(12)
        if kind < 4:
            pair = self.choices.sample([text, self.partner(value.shape)], 2)
            # NumPy 1 compares a u64 with a signed integer by way of floats.
            has_u64 = any(by_numpy(each, self.arrays).dtype == TYPES["u64"] for each in pair)
            return f"({pair[0]} {choose(OPERATORS + COMPARISONS * (not has_u64))} {pair[1]})"
        if kind == 4:
            partners = self.new_array(value.shape), self.new_array(value.shape[1:])
            return "(" + choose(FUNCTIONS).format(text, *partners) + ")"
        if kind == 5:
            # What becomes of a float that fits no integer is left open.
            names = ["bool", "f16", "f32", "f64"] if value.dtype.kind == "f" else list(TYPES)
            return f"{choose(names)}({text})"
        if kind == 6 or not value.ndim:
            return text + choose(VIEWS)
        if kind == 7:
            axis, other = choose([-1, *range(value.ndim)]), self.new_array(value.shape)
            return choose(REARRANGERS).format(text, axis=axis, other=other)
        if kind < 10:
            return text + self.subscript(value.shape)
        # Sums of floats depend on their order, and the least of 0.0 and -0.0 may be either.
        names = ALONG_AXES if value.dtype.kind != "f" else ["argmin", "argmax", "any", "argsort"]
        return f"{choose(names)}({text}, axis={choose([None, -1, *range(value.ndim)])})"

    def grow(self, steps: int) -> tuple[str, Array]:
        text = self.new_array(self.choices.choice(SHAPES))
        value = by_numpy(text, self.arrays)
        while steps:
            longer = self.step(text, value)
            try:
                text, value, steps = longer, by_numpy(longer, self.arrays), steps - 1
            except (TypeError, ValueError, IndexError, OverflowError, DeprecationWarning):
                continue
        return text, value


def check_random(first_seed: int, count: int) -> None:
    for seed in range(first_seed, first_seed + count):
        grower = Grower(seed)
        text, expected = grower.grow(6)
        used = {name: array for name, array in grower.arrays.items() if name in text}
        print(f"seed {seed}:", *(f"{name}={a.dtype}{a.shape}" for name, a in used.items()))
        for name, array in used.items():
            upload(name, array)
        compare(text, expected, 0)


def check_cases() -> None:
    """A line may start with ~N, for floats that may be off by N units in the last place.

    With ^N, the units are those of the largest number.
    """
    generator = numpy.random.default_rng(1)
    arrays = {f"{name}s": make_array(generator, name, (2000,)) for name in TYPES}
    arrays["long"] = generator.random(300_001, numpy.float32)
    arrays["table"] = generator.random((700, 301), numpy.float32)
    arrays |= {f"many_{name}": make_array(generator, name, (2, 40_003)) for name in TYPES}
    for name, shape in {"a": (37, 50), "b": (50, 21), "stack": (3, 2, 37, 50), "v": (50,)}.items():
        arrays[name] = generator.normal(size=shape).astype("f4")
    arrays["z"] = (generator.normal(size=(6, 10, 16, 2)) @ [1, 1j]).astype("c8")
    lines = sys.stdin.read()
    for name in arrays.keys() & re.findall(r"\w+", lines):
        upload(name, arrays[name])
    for line in lines.splitlines():
        tolerance, text = line[1:].split(maxsplit=1) if line[0] in "~^" else ("0", line)
        compare(text, by_numpy(text, arrays), float(tolerance), line[0] == "^")


warnings.simplefilter("ignore")
warnings.simplefilter("error", DeprecationWarning)
# NumPy 1 has the rules of NumPy 2 as an option.
getattr(numpy, "_set_promotion_state", str)("weak")
if sys.argv[1] == "random":
    check_random(int(sys.argv[2]), int(sys.argv[3]))
else:
    check_cases()
