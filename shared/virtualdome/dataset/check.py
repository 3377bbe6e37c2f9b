"""Cross-checking every part of every sample against the others."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import cv2
import msgspec
import numpy as np
from tqdm import tqdm

from virtualdome.arrays import Array
from virtualdome.classes import PEOPLE, PERSON, UNKNOWN, VOID
from virtualdome.dataset import Dataset, Header, Sample
from virtualdome.dataset.masks import mask_pixels
from virtualdome.dataset.record import CameraRecord, Instance, Record
from virtualdome.errors import InputError, reading
from virtualdome.files import read_text
from virtualdome.tracing.labels import LABELS
from virtualdome.tracing.silhouettes import Silhouettes

BATCH = 256


def check_dataset(dataset: Dataset) -> dict[Sample, list[str]]:
    """The faults of each sample that has any."""
    if not dataset.header.recipe:
        raise InputError(dataset.root, "is not a rendered dataset")
    samples = dataset.samples()
    faults: dict[Sample, list[str]] = {}
    with (
        ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool,
        tqdm(total=len(samples), desc="checking", unit="sample", delay=2) as bar,
    ):
        for start in range(0, len(samples), BATCH):
            batch = samples[start : start + BATCH]
            faults |= {
                s: found for s, found in zip(batch, pool.map(lambda s: check_sample(s, dataset.header), batch)) if found
            }
            bar.update(len(batch))
    return faults


def check_sample(sample: Sample, header: Header) -> list[str]:
    forms = {name: (label.dtype, label.channels) for name, label in LABELS.items()}
    forms |= {f"layer-{group}": (np.uint8, ()) for group in header.groups}
    forms |= {f"depth-{group}": (np.uint16, ()) for group in header.groups if header.has_layer_depths}
    if header.has_sensor:
        forms["sensor"] = (np.uint16, ())
    if header.has_colour:
        forms["rgb"] = (np.uint8, (3,))
    try:
        with reading(sample.path("json")):
            record = msgspec.json.decode(read_text(sample.path("json"), limit_mb=64), type=Record)
        images = {name: sample.image(name) for name in forms}
    except InputError as error:
        return [str(error).removeprefix(f"{sample.path('')}")]
    size = record.camera.size[::-1]
    misshapen = [
        name
        for name, (dtype, channels) in forms.items()
        if (images[name].dtype, images[name].shape) != (dtype, size + channels)
    ]
    if misshapen:
        return [f"{name}.png has the wrong size, channels or bit depth" for name in misshapen]
    return [*_image_faults(images, header), *_instance_faults(images, record, header)]


def _among(image: Array, names: list[str] | tuple[str, ...], header: Header) -> Array:
    return np.isin(range(256), [header.classes.index(name) for name in names])[image]


def _image_faults(images: dict[str, Array], header: Header) -> Iterator[str]:
    semantic = images["semantic"]
    people = _among(semantic, PEOPLE, header) | ((semantic == UNKNOWN) & (images["uv"][..., 2] == UNKNOWN))
    solid = ((semantic != VOID) & (semantic != UNKNOWN)) | people
    counted = people | _among(semantic, header.recipe["labels"].get("instances", []), header)
    lengths = np.square(images["normal"] / np.float32(127.5) - 1) @ np.ones(3, np.float32)
    wrong = {
        "semantic.png has ids that are no class": (semantic != UNKNOWN) & (semantic >= len(header.classes)),
        "depth.png and semantic.png disagree": (images["depth"] > 0) != solid,
        "instance.png and semantic.png disagree": (images["instance"] > 0) != counted,
        "uv.png and semantic.png disagree": (images["uv"][..., 2] > 0) != people,
        "normal.png is not of unit length": solid & (np.abs(lengths - 1) > 0.05),
    }
    for group, members in header.groups.items():
        layer = images[f"layer-{group}"]
        wrong[f"layer-{group}.png has other groups' classes"] = ~_among(layer, ["void", *members], header) & (
            layer != UNKNOWN
        )
        wrong[f"layer-{group}.png and semantic.png disagree"] = _among(semantic, ["void", *members], header) & (
            layer != semantic
        )
        if header.has_layer_depths:
            depth = images[f"depth-{group}"]
            wrong[f"depth-{group}.png and layer-{group}.png disagree"] = ((depth > 0) != (layer != VOID)) & (
                layer != UNKNOWN
            )
            wrong[f"depth-{group}.png and depth.png disagree"] = np.where(
                _among(semantic, members, header), depth != images["depth"], (depth > 0) & (depth < images["depth"])
            )
    if header.has_sensor:
        wrong["sensor.png has depth where depth.png has none"] = (images["sensor"] > 0) & (images["depth"] == 0)
    yield from (f"{fault} ({pixels.sum()} pixels)" for fault, pixels in wrong.items() if pixels.any())


def _instance_faults(images: dict[str, Array], record: Record, header: Header) -> Iterator[str]:
    instances, entries, pixels = images["instance"].ravel(), [], []
    areas = np.bincount(instances, minlength=65536)
    if unlisted := set(np.flatnonzero(areas).tolist()) - {0, *(entry.id for entry in record.instances)}:
        yield f"instance.png has ids {sorted(unlisted)} that the json lacks"
    for entry in record.instances:
        try:
            pixels.append(mask_pixels(entry.amodal, record.camera.size))
            entries.append(entry)
        except ValueError:
            yield f"instance {entry.id}: its amodal mask cannot be decoded"
    found = Silhouettes.of([entry.id % 65536 for entry in entries], pixels, record.camera.size).exposure(instances)
    covered, starts, occluders = np.zeros(len(instances), bool), found.starts.tolist(), found.occluders.tolist()
    for k, (entry, visible, (bbox, whole)) in enumerate(zip(entries, found.visible.tolist(), found.boxes.tolist())):
        if entry.kind in (PERSON, ""):
            covered[pixels[k]] = True
        agreements = {
            "amodal mask": 0 < entry.id < 65536 and visible == areas[entry.id],
            "bbox": entry.bbox == bbox,
            "amodal_bbox": entry.amodal_bbox == whole,
            "visible_fraction": abs(entry.visible_fraction * len(pixels[k]) - visible) < 0.5,
            "occluded_by": sorted(entry.occluded_by) == occluders[starts[k] : starts[k + 1]],
        }
        yield from (
            f"instance {entry.id}: its {name} disagrees with the masks" for name, ok in agreements.items() if not ok
        )
        if not _reprojects(entry, record.camera):
            yield f"instance {entry.id}: its keypoints are not where the camera puts its joints3d"
    layers = [images[f"layer-{group}"].ravel() for group in header.groups]
    layered = np.any([_among(layer, PEOPLE, header) for layer in layers], axis=0)
    unparsed = np.any([layer == UNKNOWN for layer in layers], axis=0)
    unmixed = all(set(members) <= set(PEOPLE) or set(members).isdisjoint(PEOPLE) for members in header.groups.values())
    if (layered & ~covered).any() or (unmixed and (covered & ~layered & ~unparsed).any()):
        yield "the people's layers and the amodal masks disagree"


def _reprojects(entry: Instance, camera: CameraRecord) -> bool:
    if entry.keypoints is None or entry.joints3d is None:
        return entry.keypoints == entry.joints3d
    if entry.keypoints.keys() != entry.joints3d.keys() or len(camera.dist) not in (
        (4,) if camera.fisheye else (4, 5, 8)
    ):
        return False
    if not (shown := [name for name, (_, _, visibility) in entry.keypoints.items() if visibility]):
        return True
    local = np.array([entry.joints3d[name] for name in shown]) @ np.transpose(camera.R) + camera.t
    project = cv2.fisheye.projectPoints if camera.fisheye else cv2.projectPoints
    pixels = project(local[:, None], np.zeros(3), np.zeros(3), np.array(camera.K), np.array(camera.dist))[0][:, 0]
    return bool(np.abs(pixels - [entry.keypoints[name][:2] for name in shown]).max() < 0.1)
