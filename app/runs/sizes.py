"""Reads sizes as people type them: 4000x300, 500,000, 1e6, 2^20, 64 MiB, m=12 n=12 k=500k."""

import math
import re
from bisect import bisect_right
from decimal import Decimal
from itertools import pairwise

from app.errors import FieldError
from app.runs.planning import plan_sweep
from app.runs.requests import MAX_SHAPES, SweepRequest
from worker.protocol import Dtype, Shape
from worker.workloads.base import Workload

MAX_CHARACTERS = 2000
# Planning refuses this like anything larger, so arithmetic can stop here.
_FAR_TOO_LARGE = 2**62

_COUNTS = {"": 1, "k": 10**3, "m": 10**6, "million": 10**6, "g": 10**9, "billion": 10**9}
_BYTES = {"b": 1, "bytes": 1} | {
    f"{prefix}{infix}b": base**power
    for power, prefix in enumerate("kmgt", start=1)
    for infix, base in (("", 1000), ("i", 1024))
}
_UNIT = "|".join(filter(None, _COUNTS | _BYTES))
_QUANTITY = re.compile(
    rf"(?P<number>[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{{1,2}})?)(?:\^(?P<power>\d{{1,2}}))?(?P<unit>{_UNIT})?"
)


class _UnreadableError(Exception):
    pass


def sweeps_from_text(text: str, workload: Workload, dtype: Dtype) -> list[SweepRequest]:
    """A sweep for the plain sizes and one for the shapes. No text means the workload's ladder."""
    try:
        items = _read(text, workload, dtype)
    except _UnreadableError as error:
        raise FieldError("sizes", str(error)) from None
    sizes = [item for item in items if isinstance(item, int)]
    shapes = [item for item in items if isinstance(item, dict)]
    sweeps = []
    if sizes or not shapes:
        sweeps.append(SweepRequest(workload=workload.name, dtype=dtype, sizes=sizes or None))
    if shapes:
        sweeps.append(SweepRequest(workload=workload.name, dtype=dtype, shapes=shapes))
    for sweep in sweeps:
        plan_sweep(sweep)  # So that a size out of range is reported as a mistake in this text.
    return sweeps


def _read(text: str, workload: Workload, dtype: Dtype) -> list[int | Shape]:
    if len(text) > MAX_CHARACTERS:
        raise _UnreadableError(f"Use at most {MAX_CHARACTERS:,} characters.")
    items: list[int | Shape] = []
    named: Shape = {}
    for word in _words(text):
        axis, _, value = word.rpartition("=")
        if not axis:
            items.append(_item(value, workload, dtype))
            continue
        if not named or axis in named:
            named = {}
            items.append(named)
        if axis not in workload.axes:
            raise _UnreadableError(
                f"{workload.name} has no axis {axis[:20]!r}. It has {', '.join(workload.axes)}."
            )
        named[axis] = _count(value)
    if len(items) > MAX_SHAPES:
        raise _UnreadableError(f"Give at most {MAX_SHAPES} sizes, not {len(items)}.")
    return items


def _words(text: str) -> list[str]:
    """One word for each size, with its digit groups, unit and dimensions joined up."""
    text = text.lower().replace("**", "^").replace("\N{MINUS SIGN}", "-")
    text = re.sub(r"(?<=\d)[_'’\u00a0\u2009\u202f](?=\d{3})", "", text)
    text = re.sub(r"\s*[x×*]\s*", "x", text)
    text = re.sub(r"\s*([=^])\s*", r"\1", text)
    text = re.sub(r"(?<![\d.,])\d{1,3}([,. ])\d{3}(?:\1\d{3})*(?!\d)", _join_groups, text)
    text = re.sub(rf"(?<=\d)\s+(?=(?:{_UNIT})(?![a-wyz=]))", "", text)
    if match := re.search(rf"(?<![\d,.a-z=])(\d{{1,2}}),(\d{{1,2}})({_UNIT})\b", text):
        whole, part, unit = match.groups()
        raise _UnreadableError(
            f"“{match[0]}” could be one size or two. "
            f"Write {whole}.{part}{unit} or {whole}; {part}{unit}."
        )
    return [word for word in re.split(r"[\s,;\[\]]+", text) if word not in ("", "elements")]


def _join_groups(match: re.Match[str]) -> str:
    """Digits in threes are one number, unless they could as well be a list or a fraction."""
    text, separator = match[0], match[1]
    groups = text.split(separator)
    joined = "".join(groups)
    if separator == ".":
        if len(groups) > 2:
            return joined
        if re.match(rf"e|\s*(?:{_UNIT})\b", match.string[match.end() :]):
            return text
        raise _UnreadableError(
            f"The point in “{text}” is ambiguous. Write {joined}, or a whole number."
        )
    # No list has a number with a leading zero in it.
    if any(group.startswith("0") for group in groups[1:]):
        return joined
    if separator == " ":
        return text
    if all(int(a) < int(b) <= 4 * int(a) for a, b in pairwise(groups)):
        raise _UnreadableError(
            f"“{text}” could be one size or {len(groups)}. Write {joined}, or {', '.join(groups)}."
        )
    return joined


def _item(word: str, workload: Workload, dtype: Dtype) -> int | Shape:
    if "x" not in word:
        amount, unit = _quantity(word)
        return (
            _size_for_bytes(amount * _BYTES[unit], word, workload, dtype)
            if unit in _BYTES
            else _count(word)
        )
    lengths = [_count(part, within=word) for part in word.split("x")]
    if len(workload.axes) == 1:
        # Element-wise work on a matrix costs the same as on a vector of as many elements.
        return math.prod(lengths)
    if len(lengths) != len(workload.axes):
        example = "x".join(
            map(str, (lengths + lengths[-1:] * len(workload.axes))[: len(workload.axes)])
        )
        raise _UnreadableError(
            f"“{word}” has {len(lengths)} numbers, and {workload.name} needs {len(workload.axes)}: "
            f"{' × '.join(workload.axes)}, such as {example}. {workload.summary}"
        )
    return dict(zip(workload.axes, lengths, strict=True))


def _quantity(word: str, within: str | None = None) -> tuple[Decimal, str]:
    if not (match := _QUANTITY.fullmatch(word)):
        raise _UnreadableError(
            f"“{(within or word)[:40]}” is not a size. Try 4096, 500,000, 1e6, 64 MiB or 4000x300."
        )
    number = Decimal(match["number"])
    if number <= 0:
        raise _UnreadableError(f"A size must be 1 or more, not {word}.")
    return number ** int(match["power"] or 1), match["unit"] or ""


def _count(word: str, within: str | None = None) -> int:
    amount, unit = _quantity(word, within)
    if unit in _BYTES:
        raise _UnreadableError(f"“{word}” is in bytes, but a part of a shape is a count.")
    count = amount * _COUNTS[unit]
    if count != count.to_integral_value():
        raise _UnreadableError(f"A size must be a whole number, not {word}.")
    return int(min(count, Decimal(_FAR_TOO_LARGE)))


def _size_for_bytes(count: Decimal, word: str, workload: Workload, dtype: Dtype) -> int:
    """The largest size at which no one array takes more than this."""
    sizes = range(1, _FAR_TOO_LARGE)
    size = bisect_right(
        sizes, int(count), key=lambda n: max(workload.array_bytes(workload.cube(n), dtype))
    )
    if size == 0:
        raise _UnreadableError(f"“{word}” is less than one {dtype} value.")
    return size
