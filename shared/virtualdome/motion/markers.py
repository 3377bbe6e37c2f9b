"""Joint centres from the skin markers of Vicon's Plug-in Gait set, and of the older one that CMU used."""

from collections.abc import Sequence

import numpy as np

from virtualdome.arrays import Array, unit
from virtualdome.bodies.skeleton import SIDES

_NEEDED = [side + name for side in "LR" for name in ("ASI", "ELB", "KNE", "ANK")]
_OLDER_NAMES = {side + old: side + new for side in "LR" for old, new in (("FWT", "ASI"), ("BWT", "PSI"))}


def joint_centres(names: Sequence[str], points: Array, metres: float | None) -> dict[str, Array]:
    """Keypoints (T, 3) by name, in the file's unit; none if these are not that set's markers."""
    markers = {name.rpartition(":")[2].strip().upper(): points[:, index] for index, name in enumerate(names)}
    markers = {_OLDER_NAMES.get(name, name): values for name, values in markers.items()}
    if not all(name in markers for name in _NEEDED):
        return {}
    if metres is None:
        raise ValueError("states no unit for its markers; set `unit` to the metres in one unit")

    def mean(*wanted: str) -> Array:
        if not (present := [markers[name] for name in wanted if name in markers]):
            raise ValueError(f"has Plug-in Gait's markers, but none of {', '.join(wanted)}")
        return np.mean(present, axis=0)

    front, back = mean("LASI", "RASI"), mean("LPSI", "RPSI", "SACR")
    width, depth = (
        np.linalg.norm(span, axis=1, keepdims=True) for span in (markers["LASI"] - markers["RASI"], front - back)
    )
    left = unit(markers["LASI"] - markers["RASI"])
    up = unit(np.cross(front - back, left))
    spine, centres = unit(mean("LSHO", "RSHO", "LFSH", "LBSH", "RFSH", "RBSH") - (front + back) / 2), {}
    for side, outward in zip(SIDES, (left, -left)):
        s = side[0].upper()
        # The hip by the regression of Harrington and others (2007). The rest lie half a limb's width from the skin.
        hip = (0.33 * width + 0.0073 / metres) * outward - (0.3 * width + 0.0109 / metres) * up
        centres[f"{side}_hip"] = front + hip - (0.24 * depth + 0.0099 / metres) * np.cross(left, up)
        centres[f"{side}_knee"] = mean(f"{s}KNE", f"{s}KNI") - (f"{s}KNI" not in markers) * 0.055 / metres * outward
        centres[f"{side}_ankle"] = markers[f"{s}ANK"] - 0.04 / metres * outward
        top = markers.get(f"{s}SHO")
        centres[f"{side}_shoulder"] = mean(f"{s}FSH", f"{s}BSH") if top is None else top - 0.055 / metres * spine
        centres[f"{side}_elbow"], centres[f"{side}_wrist"] = (
            mean(f"{s}ELB", f"{s}IEL"),
            mean(*(s + n for n in ("WRA", "WRB", "IWR", "OWR"))),
        )
    return centres
