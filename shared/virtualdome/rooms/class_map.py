"""A class map: a table that says what each of a folder's furniture files is."""

import csv
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import zip_longest
from pathlib import Path
from unicodedata import normalize

from virtualdome.errors import InputError, reading, unknown
from virtualdome.files import read_text
from virtualdome.rooms.furniture import BY_CLASS, ROLES

KNOWN = [*BY_CLASS, *ROLES]
HEADINGS, MOST_COLUMNS = ("file", "class", "turn"), 50


def read_class_map(path: Path, names: Sequence[str]) -> dict[str, tuple[str, float]]:
    """For each of the file `names` that a row matches, the first such row's class or role, and degrees to turn it."""
    found: dict[str, tuple[str, float]] = {}
    spellings: dict[str, list[str]] = {}
    for name in names:
        for spelling in (_plain(name), _plain(name).rpartition(".")[0]):
            spellings.setdefault(spelling, []).append(name)
    for number, (pattern, kind, turn) in enumerate(_rows(path), start=1):
        wild = re.search(r"[*?]", pattern)
        alike = [own for own in spellings if fnmatchcase(own, pattern.replace("[", "[[]"))] if wild else [pattern]
        matched = [name for own in alike for name in spellings.get(own, [])]
        if not (pattern or kind) or pattern.startswith("#") or not (found or matched or kind in KNOWN):
            continue  # A blank row, a remark, or a title above the table.
        with reading(f"{path}: line {number}"):
            if kind not in KNOWN:
                raise ValueError(unknown("class or role", kind, KNOWN) if kind else "needs a file and then its class")
            if not matched:
                raise ValueError(unknown("file", pattern, names))
            if not re.fullmatch(r"([+-]?\d{1,3}([.,]\d*)?)?", turn):
                raise ValueError(f"the turn is {turn!r}, and not a number of degrees")
        for name in matched:
            found.setdefault(name, (kind, float(turn.replace(",", ".") or 0)))
    if not found:
        raise InputError(path, "names no furniture; each row is a file or a pattern, and then its class")
    return found


def _rows(path: Path) -> list[tuple[str, ...]]:
    """Three cells of each: from the first columns that are in use, in the order of any headings."""
    text = _plain(read_text(path, limit_mb=4))
    try:
        rows = csv.reader(text.splitlines(), delimiter=max(",;\t", key=text.count), skipinitialspace=True)
        cells = [[cell.strip() for cell in row[:MOST_COLUMNS]] for row in rows]
    except csv.Error as error:
        raise InputError(path, str(error)) from error
    columns, blank = [own for own in zip_longest(*cells, fillvalue="") if any(own)], ("",) * len(cells)
    if top := next((index for index, row in enumerate(cells, start=1) if {"file", "class"} <= {*row}), 0):
        columns.sort(key=lambda own: (*HEADINGS, own[top - 1]).index(own[top - 1]))
    return list(zip(*[*columns, blank, blank][:3]))


def _plain(text: str) -> str:
    return normalize("NFC", text).lower().replace("\\", "/")
