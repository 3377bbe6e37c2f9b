import cv2
import numpy as np
import pytest

from research import SAMPLES
from samples import level_camera, needs, write_obj
from virtualdome.axes import FROM_Y_UP
from virtualdome.bodies.body import shaped
from virtualdome.classes import BOTTOM, HAIR, SKIN, TOP
from virtualdome.errors import InputError
from virtualdome.images import write_image
from virtualdome.surface import Material, grid_faces, patch
from virtualdome.tracing.rays import Rays
from virtualdome.tracing.stencils import stencils_of
from virtualdome.wardrobe import dress
from virtualdome.wardrobe.library import read_library
from virtualdome_blender.stage import BuiltStage


def write_asset(folder, body, chosen, hides=(), alpha=255):
    """The body's `chosen` faces as an asset, 1 cm further forward, in one piece and one UV island."""
    folder.mkdir(parents=True)
    used, faces = np.unique(body.faces[chosen], return_inverse=True)
    faces, flat = faces.reshape(-1, 3), body.vertices[0, used][:, [0, 2]] % 1
    write_obj(folder / "Thing.obj", body.vertices[0, used] @ FROM_Y_UP, faces, flat[faces])
    cv2.imwrite(str(folder / "thing.png"), np.dstack([np.full((8, 8, 3), 90), np.full((8, 8), alpha)]).astype(np.uint8))
    (folder / "thing.mhmat").write_text("# a material\ndiffuseTexture .\\thing.png\n")
    depth = 10 * abs(np.diff(body.vertices[0, [962, 5320], 1]).item())
    rows = [f"{vertex} 0 0 1 0 0 0 0 0.1" for vertex in used]
    head = ["basemesh hm08", "obj_file thing.obj", f"z_scale 962 5320 {depth}", "verts 0", "material thing.mhmat", ""]
    (folder / "thing.mhclo").write_bytes(
        "\r\n".join([*head, *rows, "delete_verts", " ".join(map(str, hides))]).encode()
    )
    return used


def test_an_outfit_fits_any_shape_is_split_and_removes_what_it_hides(tmp_path, body):
    suit = np.isin(body.face_parts, [1, 3, 4, 9, 10, 11, 12])
    used = write_asset(tmp_path / "suit", body, suit, np.unique(body.faces[suit]))
    library = read_library([tmp_path], body, 1)
    (asset,) = library.assets
    assert asset.slot == "outfit"
    for shape in body.population[:3]:
        skin = shaped(body.vertices, shape)
        assert np.allclose(asset.source.fitted(skin) - skin[used], [0, -0.01, 0], atol=0.0025)
    surface = dress(body, np.zeros(24), 0, np.random.default_rng(0), library).surface
    assert set(surface.classes[np.isin(surface.parts, [9, 10])]) <= {BOTTOM, TOP}
    heights = surface.vertices[surface.faces][:, 0, 2]
    assert heights[surface.classes == BOTTOM].max() < 1.03 and heights[surface.classes == TOP].min() > 0.9
    assert not ((surface.classes == SKIN) & (surface.parts == 1) & (heights < 1.4)).any()


def test_hair_with_alpha_is_hair_with_holes(tmp_path, body):
    write_asset(tmp_path / "wig", body, body.vertices[0][body.faces][:, 0, 2] > 1.62, alpha=np.tile([0, 255], (8, 4)))
    library = read_library([tmp_path], body, 1)
    surface = dress(body, np.zeros(24), 0, np.random.default_rng(0), library).surface
    (material,) = {surface.materials[index] for index in surface.material[surface.classes == HAIR]}
    assert library.assets[0].slot == "hair" and material.labels[0].tolist() == [0, HAIR] * 4


def test_holes_are_cut_in_the_labels_as_cycles_cuts_them():
    labels = np.random.default_rng(0).choice(np.array([0, HAIR, TOP], np.uint8), (5, 7))
    corners, faces = np.array([[x, 2, z] for z in (2, 0) for x in (-1.3, 1.3)]), grid_faces(2, 2)
    card = patch(
        corners, faces, HAIR, np.ones(3), Material(glow=1, labels=labels), texture_uv=(corners[:, [0, 2]] * 0.7)[faces]
    )
    camera = level_camera((128, 96), focal=110)
    hits = Rays(camera.unproject(camera.pixels()).reshape(-1, 2)).trace(
        camera.to_camera(corners), faces, stencils_of(card)
    )
    lit = BuiltStage(card).photograph(camera, 32, denoise=False)[..., 0].ravel()
    solid = np.isin(range(len(lit)), hits.ray)
    assert set(hits.label) == {HAIR, TOP} and 0.4 < solid.mean() < 0.9
    assert solid[lit > 0.8].all() and not solid[lit < 0.2].any()


def test_fabrics_and_skins_are_worn_and_nobody_is_undressed(tmp_path, body):
    for name, colour in (("Fabrics/green.JPG", (0, 255, 0)), ("skins/blue.png", (0, 0, 255))):
        (tmp_path / name).parent.mkdir()
        write_image(tmp_path / name, np.full((9, 9, 3), colour, np.uint8))
    surface = dress(body, np.zeros(24), 0, np.random.default_rng(0), read_library([tmp_path], body, 1)).surface
    for label, channel in ((TOP, 1), (SKIN, 2)):
        assert surface.materials[surface.material[surface.classes == label][0]].texture[0, 0, channel] > 0.98


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("thing.mhclo", lambda data: data[:900], "truncated"),
        ("thing.mhclo", lambda data: data.replace(b" 0 0 1 ", b" 0 99999 1 "), "base mesh lacks"),
        ("Thing.obj", lambda data: data[:400], "no faces|truncated"),
        ("thing.png", lambda data: data[:30], "truncated"),
    ],
)
def test_a_broken_asset_is_named(tmp_path, body, name, damage, cause):
    write_asset(tmp_path / "top", body, body.face_parts == 1)
    (tmp_path / "top" / name).write_bytes(damage((tmp_path / "top" / name).read_bytes()))
    with pytest.raises(InputError, match=rf"{name}: .*({cause})"):
        read_library([tmp_path], body, 1)


@needs(SAMPLES / "makehuman")
def test_real_assets_find_their_slots(body):
    library = read_library([SAMPLES / "makehuman"], body, 1)
    slots = [asset.slot for asset in library.assets]
    assert {slot: slots.count(slot) for slot in slots} == {"outfit": 7, "shoes": 3, "hat": 2, "hair": 6, "face": 1}
    assert len(library.skins) == 4
    assert all(set(asset.piece.surface.classes) == {TOP, BOTTOM} for asset in library.assets if asset.slot == "outfit")
