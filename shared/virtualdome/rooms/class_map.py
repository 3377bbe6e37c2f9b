"""A class map: a table that says what each of a folder's furniture files is."""

import csv
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from virtualdome.errors import InputError, reading, unknown
from virtualdome.files import read_text
from virtualdome.rooms.furniture import BY_CLASS, ROLES

KNOWN = [*BY_CLASS, *ROLES]


def read_class_map(path: Path, names: Sequence[str]) -> dict[str, tuple[str, float]]:
    """For each of the file `names` that a row matches, the first such row's class or role, and degrees to turn it."""
    text = read_text(path, limit_mb=4)
    found: dict[str, tuple[str, float]] = {}
    spellings = {name: (name.lower(), name.lower().rpartition(".")[0]) for name in names}
    with reading(path):
        try:
            rows = list(csv.reader(text.splitlines(), delimiter=max(",;\t", key=text.count), skipinitialspace=True))
        except csv.Error as error:
            raise ValueError(str(error)) from error
    for number, row in enumerate(rows, start=1):
        pattern, kind, turn = [*(cell.strip().lower() for cell in row), "", "", ""][:3]
        pattern = pattern.replace("\\", "/").replace("[", "[[]")
        matched = [name for name, own in spellings.items() if any(fnmatchcase(text, pattern) for text in own)]
        if not (pattern or kind) or pattern.startswith("#") or not (found or matched or kind in KNOWN):
            continue  # A blank row, a remark, or a title above the table.
        with reading(f"{path}: line {number}"):
            if kind not in KNOWN:
                raise ValueError(unknown("class or role", kind, KNOWN) if kind else "needs a file and then its class")
            if not matched:
                raise ValueError(unknown("file", row[0], names))
            if not -360 <= (degrees := float(turn.replace(",", ".") or 0)) <= 360:
                raise ValueError("the turn is in degrees, from -360 to 360")
        found = dict.fromkeys(matched, (kind, degrees)) | found
    if not found:
        raise InputError(path, "names no furniture; each row is a file or a pattern, and then its class")
    return found
