"""Reading SMPL's pickles without running what they name: only arrays come out, and chumpy is not needed."""

import io
import pickle
from pathlib import Path
from typing import Any

import numpy as np

from virtualdome.arrays import Array
from virtualdome.files import require_within


class _Held:
    """Stands in for any object of the file, and keeps what it was made from."""

    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


def _encode(text: str, encoding: str) -> bytes:
    return text.encode("latin1")


def _held(*arguments: Any) -> _Held:
    return _Held(*arguments)


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        package = module.partition(".")[0]
        if (module, name) == ("_codecs", "encode"):
            return _encode
        if package in ("numpy", "scipy", "chumpy") or name in ("object", "set", "frozenset"):
            return _Held
        if package in ("copy_reg", "copyreg"):
            return _held
        raise ValueError(f"holds {module}.{name}, which no body model needs; it was not run")


def read_pickled_arrays(path: Path, limit_mb: int) -> dict[str, Array]:
    require_within(path.stat().st_size, limit_mb)
    try:
        table = _Unpickler(io.BytesIO(path.read_bytes()), encoding="latin1").load()
        return {key: array for key, value in table.items() if (array := _array(value)) is not None}
    except (pickle.UnpicklingError, AttributeError, IndexError, KeyError, TypeError, MemoryError) as error:
        raise ValueError(f"not a body model's pickle, or truncated ({error})") from error


def _array(value: Any) -> Array | None:
    if not isinstance(value, _Held):
        return None
    state = value.state
    if isinstance(state, dict) and "indptr" in state:  # a sparse matrix, by columns or by rows
        data, indices, starts = (np.asarray(_array(state[key])) for key in ("data", "indices", "indptr"))
        shape, lines = state.get("_shape") or state["shape"], np.arange(len(starts) - 1).repeat(np.diff(starts))
        dense = np.zeros(shape)
        dense[(indices, lines) if len(starts) == shape[1] + 1 else (lines, indices)] = data
        return dense
    if isinstance(state, dict):  # chumpy's: a leaf, or a selection from one
        if "idxs" in state:
            return np.asarray(_array(state["a"])).ravel()[_array(state["idxs"])].reshape(state["preferred_shape"])
        return _array(state.get("x"))
    if isinstance(state, tuple) and len(state) == 5:
        _, shape, kind, fortran, data = state
    elif len(value.arguments) == 4:  # protocol 5
        data, kind, shape, fortran = *value.arguments[:3], value.arguments[3] == "F"
    else:
        return None
    if (dtype := np.dtype(kind.state[1].replace("|", "=") + kind.arguments[0])).kind not in "fiub":
        return None
    return np.frombuffer(_encode(data, "") if isinstance(data, str) else data, dtype).reshape(
        shape, order="F" if fortran else "C"
    )
