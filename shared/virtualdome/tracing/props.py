"""Laying props into a view. Each copy is traced from its mesh's own arrays, and only what shows is ever placed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from virtualdome.arrays import Array
from virtualdome.compiled import kernel
from virtualdome.errors import InputError
from virtualdome.props import Batch, Props
from virtualdome.tracing.groups import stencils_by_group
from virtualdome.tracing.labels import Seen
from virtualdome.tracing.rays import Hits
from virtualdome.tracing.silhouettes import Silhouettes
from virtualdome.tracing.stencils import stencils_of
from virtualdome.tracing.view import Shown, View

NUMBERED = 32767  # Things keep their ids from view to view while they fit below this.


def with_props(view: View, props: Props, group_of_class: Array, counted: Array) -> View:
    """`counted` (256,) says which classes have instances."""
    if not props.batches:
        return view
    groups = [stencils_by_group(batch.surface, group_of_class) for batch in props.batches]
    view = view.copied({group for own in groups for group in own})
    camera, count = view.camera, view.rays.count
    # Per pixel: the batch, copy, face and class that it shows.
    shown, barycentric = np.full((count, 4), -1, np.int32), np.empty((count, 2), np.float32)
    for index, (batch, own) in enumerate(zip(props.batches, groups)):
        for group, stencils in own.items():
            for hits, copies in view.rays.trace_copies(batch, camera, stencils):
                found = (hits.ray, hits.depth, hits.face, hits.barycentric, hits.label, copies, index)
                _merge(*found, view.layer_depths[group], view.layers[group], view.depth, shown, barycentric)

    covered = np.flatnonzero(shown[:, 0] >= 0)
    covered = covered[np.argsort(shown[covered, 0].astype(np.min_scalar_type(len(groups))), kind="stable")].astype(
        np.int32
    )
    indices = _distinct(shown[covered, 0])
    starts = np.searchsorted(shown[covered, 0], indices)
    parts = [(props.batches[index], pixels) for index, pixels in zip(indices, np.split(covered, starts[1:]))]
    things = np.full(count, -1)
    for batch, pixels in parts:
        things[pixels] = np.where(counted[shown[pixels, 3]], batch.things[shown[pixels, 1]], -1)
    visible = _distinct(things[things >= 0])
    ids, next_id = _ids(view, len(props.things), visible)
    for batch, pixels in parts:
        _, copies, faces, labels = shown.take(pixels, axis=0).T
        keys = copies.astype(np.int64) << 32 | faces
        pairs = _distinct(keys)
        placed = np.searchsorted(pairs, keys)
        hits = Hits(pixels, view.depth[pixels], placed.astype(np.int32), barycentric[pixels], labels.astype(np.uint8))
        surface = batch.realised(pairs >> 32, pairs & 0xFFFFFFFF)
        view.paint(Seen(surface, ids[things[pixels]], hits, camera, view.depth_unit))
    if len(visible):
        masks = _amodal(view, props.batches, ids, visible, counted)
        view = replace(view, things=(*view.things, Shown([props.things[index] for index in visible], masks)))
    return replace(view, next_id=next_id)


def _distinct(values: Array) -> Array:
    """As np.unique, and faster where values come in runs, as neighbouring pixels' do."""
    return np.unique(values[np.diff(values, prepend=-1) != 0])


def _ids(view: View, count: int, visible: Array) -> tuple[Array, int]:
    """Each thing's id, or 0 if it does not show, with a last 0 for no thing; and the next free id."""
    numbered, ids = view.next_id + count <= NUMBERED, np.zeros(count + 1, int)
    ids[visible] = view.next_id + (visible if numbered else np.arange(len(visible)))
    if ids.max() > 65535:
        raise InputError(
            f"camera {view.camera.name!r}",
            f"sees {len(visible):,} instances, more than 16 bits can tell apart; take a class out of labels.instances",
        )
    return ids, view.next_id + (count if numbered else len(visible))


def _amodal(view: View, batches: Sequence[Batch], ids: Array, visible: Array, counted: Array) -> Silhouettes:
    keys, count = [], view.rays.count
    for batch in batches:
        if len(wanted := np.flatnonzero(ids[batch.things])):
            for hits, copies in view.rays.trace_copies(batch[wanted], view.camera, stencils_of(batch.surface, counted)):
                keys.append(ids[batch.things[wanted[copies]]] * count + hits.ray)
    owners, pixels = np.divmod(np.unique(np.concatenate(keys)), count)
    starts = np.append(np.searchsorted(owners, ids[visible]), len(owners))
    return Silhouettes(ids[visible], starts, pixels.astype(np.int32), view.camera.size)


@kernel
def _merge(
    rays: Array,
    depths: Array,
    faces: Array,
    weights: Array,
    labels: Array,
    copies: Array,
    batch: int,
    layer_depth: Array,
    layer: Array,
    depth: Array,
    shown: Array,
    barycentric: Array,
) -> None:
    for i, ray in enumerate(rays):
        if depths[i] < layer_depth[ray]:
            layer_depth[ray], layer[ray] = depths[i], labels[i]
            if depths[i] < depth[ray]:
                depth[ray], barycentric[ray, 0], barycentric[ray, 1] = depths[i], weights[i, 0], weights[i, 1]
                shown[ray, 0], shown[ray, 1], shown[ray, 2], shown[ray, 3] = batch, copies[i], faces[i], labels[i]
