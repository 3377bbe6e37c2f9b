"""Blender scenes that the tests build for themselves, with bpy alone, as an artist's would be."""

import bpy  # isort: skip  # It provides bmesh.
import bmesh
import numpy as np
from mathutils import Vector

from virtualdome_blender import settings


def new_scene(size=(160, 120)):
    settings.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.render.resolution_x, scene.render.resolution_y = size
    scene.world = bpy.data.worlds.new("World")
    scene.world.use_nodes = True
    scene.world.node_tree.nodes["Background"].inputs[0].default_value = (0.6, 0.6, 0.6, 1)
    return scene


def save(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    return path


def collection(name, linked=True):
    own = bpy.data.collections.new(name)
    if linked:
        bpy.context.scene.collection.children.link(own)
    return own


def add(name, data, location=(0, 0, 0), within=None, **values):
    placed = bpy.data.objects.new(name, data)
    (within or bpy.context.scene.collection).objects.link(placed)
    placed.location = location
    for key, value in values.items():
        setattr(placed, key, value)
    return placed


def material(name, colour=(0.7, 0.7, 0.7)):
    if name not in bpy.data.materials:
        own = bpy.data.materials.new(name)
        own.use_nodes = True
        own.node_tree.nodes["Principled BSDF"].inputs[0].default_value = (*colour, 1)
    return bpy.data.materials[name]


def mesh(kind, look=None, **values):
    built, data = bmesh.new(), bpy.data.meshes.new(look or kind)
    built.loops.layers.uv.new("UVMap")
    getattr(bmesh.ops, f"create_{kind}")(built, calc_uvs=True, **values)
    built.to_mesh(data)
    if look:
        data.materials.append(material(look))
    return data


def card(look, size=1.0):
    return mesh("grid", look, x_segments=1, y_segments=1, size=size / 2)


def camera(name, location, target, lens=24, **values):
    placed = add(name, bpy.data.cameras.new(name), location)
    placed.rotation_euler = (Vector(target) - Vector(location)).to_track_quat("-Z", "Y").to_euler()
    for key, value in ({"lens": lens} | values).items():
        setattr(placed.data, key, value)
    bpy.context.scene.camera = bpy.context.scene.camera or placed
    return placed


def node(tree, kind, *inputs, **values):
    """Inputs are sockets or values in order, with None to skip one; or one dict of them by name."""
    own = tree.nodes.new(kind)
    for key, value in values.items():
        setattr(own, key, value)
    for key, source in inputs[0].items() if inputs and isinstance(inputs[0], dict) else enumerate(inputs):
        if isinstance(source, bpy.types.NodeSocket):
            tree.links.new(source, own.inputs[key])
        elif source is not None:
            own.inputs[key].default_value = source
    return own.outputs


def with_nodes(placed, build):
    """`build` takes the tree and its input geometry, and gives the output."""
    tree = bpy.data.node_groups.new(placed.name, "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    node(tree, "NodeGroupOutput", build(tree, node(tree, "NodeGroupInput")[0]))
    placed.modifiers.new("Nodes", "NODES").node_group = tree
    return placed


def scatter(name, points, source, within=None):
    """Geometry nodes put an object, or one of a collection's objects, on each point."""
    data = bpy.data.meshes.new(name)
    data.from_pydata(np.asarray(points).tolist(), [], [])

    def build(tree, geometry):
        if picked := isinstance(source, bpy.types.Collection):
            copies = node(tree, "GeometryNodeCollectionInfo", source, True, True)[0]
        else:
            copies = node(tree, "GeometryNodeObjectInfo", source)["Geometry"]
        return node(
            tree, "GeometryNodeInstanceOnPoints", {"Points": geometry, "Instance": copies, "Pick Instance": picked}
        )[0]

    return with_nodes(add(name, data, within=within), build)


def keyed(owner, path, *values, frames=(1, 10)):
    for frame, value in zip(frames, values):
        setattr(owner, path, value)
        owner.keyframe_insert(path, frame=frame)


def cut_out(name, build):
    tree = material(name).node_tree
    tree.links.new(build(tree), tree.nodes["Principled BSDF"].inputs["Alpha"])
    return name


def leaf_image():
    image = bpy.data.images.new("Leaf", 64, 64, alpha=True)
    y, x = np.indices((64, 64)) / 63
    alpha = (np.hypot(x - 0.4, (y - 0.6) * 1.5) < 0.35) | ((abs(x - 0.8) < 0.06) & (y < 0.5))
    image.pixels.foreach_set(np.dstack([x, y, x, alpha]).astype(np.float32).ravel())
    image.pack()
    return image


# In `everything`, each class has a material of its name, so that Cycles' material pass is the truth.
EVERYTHING = [
    "floor",
    "blob",
    "chair",
    "can",
    "grass",
    "pipe",
    "sign",
    "leaf",
    "fence",
    "screen",
    "ball",
    "fur",
    "dots",
]
COUNTED = ["blob", "chair", "can", "ball"]


def everything(size=(320, 240)):
    """Modifiers, instances, geometry nodes, curves, cut-outs, animation and a moving camera. Returns the rules."""
    scene, upright = new_scene(size), {"rotation_euler": (np.pi / 2, 0, 0)}
    scene.frame_end = 10
    add("Floor", card("floor", 30))
    blob = add("Blob", mesh("cube", "blob", size=1), (-2.6, 1.5, 0.6))
    smooth = blob.modifiers.new("Smooth", "SUBSURF")
    smooth.levels, smooth.render_levels = 0, 3
    blob.modifiers.new("Row", "ARRAY").show_viewport = False
    add("Hidden", mesh("cube", "sign", size=2), (0, 0, 1), hide_render=True)
    add("Ghost", mesh("cube", "sign", size=2), (1, 0, 1), visible_camera=False)
    off = collection("Off")
    off.hide_render = True
    add("Shelved", mesh("cube", "sign", size=2), (-1, 0, 1), off)
    add("Bounce", mesh("cube", "sign", size=1), (0, -2.5, 1), collection("Indirect"))
    bpy.context.view_layer.layer_collection.children["Indirect"].indirect_only = True
    add("Shy", mesh("cube", "blob", size=0.5), (2.8, 0, 0.25), hide_viewport=True, scale=(-1, 1, 2))

    parts = collection("Chair", linked=False)
    add("Seat", mesh("cube", "chair", size=0.5), (0, 0, 0.25), parts)
    add("Back", mesh("cube", "chair", size=0.5), (0, 0.2, 0.75), parts, scale=(1, 0.2, 1))
    for k in range(3):
        add(f"Chair {k}", None, (k * 0.8 - 0.4, 2 - 0.3 * k, 0), instance_type="COLLECTION", instance_collection=parts)
    can = mesh("cone", "can", cap_ends=True, segments=12, radius1=0.1, radius2=0.1, depth=0.3)
    scatter(
        "Cans", [(x * 0.3 - 2.5, y * 0.3 - 1.2, 0.15) for x, y in np.ndindex(5, 4)], add("Can", can, hide_render=True)
    )
    tuft = add("Tuft", mesh("cone", "grass", segments=5, radius1=0.08, depth=0.4))
    lawn = add(
        "Lawn", mesh("grid", "sign", x_segments=3, y_segments=2, size=0.4), (2, -1.2, 0.2), instance_type="VERTS"
    )
    tuft.parent, lawn.show_instancer_for_render = lawn, False

    pipe = bpy.data.curves.new("Pipe", "CURVE")
    pipe.dimensions, pipe.bevel_depth, pipe.resolution_u, pipe.render_resolution_u = "3D", 0.07, 1, 12
    spline = pipe.splines.new("NURBS")
    spline.points.add(3)
    spline.points.foreach_set("co", [-3, 3, 0, 1, -2, 3, 4, 1, 2, 3, 3, 1, 3, 3, 0, 1])
    spline.use_endpoint_u = True
    pipe.materials.append(material("pipe"))
    add("Pipe", pipe)
    words = bpy.data.curves.new("Sign", "FONT")
    words.body, words.extrude = "SALE", 0.03
    words.materials.append(material("sign"))
    add("Sign", words, (-1, 2.9, 1.3), **upright)
    fur = bpy.data.hair_curves.new("Fur")
    fur.add_curves([4] * 6)
    bends = [(k * 0.15 + 0.1 * np.sin(2 * j), 0, 0.3 * j) for k in range(6) for j in range(4)]
    fur.attributes["position"].data.foreach_set("vector", np.ravel(bends))
    fur.attributes.new("radius", "FLOAT", "POINT").data.foreach_set("value", [0.03] * 24)
    fur.materials.append(material("fur"))
    add("Fur", fur, (2.4, 1.5, 0))

    def dots(tree, geometry):
        points = node(tree, "GeometryNodeMeshToPoints", {"Mesh": geometry, "Radius": 0.09})[0]
        return node(tree, "GeometryNodeSetMaterial", {"Geometry": points, "Material": material("dots")})[0]

    with_nodes(add("Dots", mesh("cube", size=0.4), (-1.6, 0.4, 1.2)), dots)

    def tiled(tree):
        uv = node(tree, "ShaderNodeMapping", node(tree, "ShaderNodeTexCoord")["UV"], None, (0, 0, 0.6), (3, 2, 1))[0]
        return node(tree, "ShaderNodeTexImage", uv, image=bpy.data.images["Leaf"])["Alpha"]

    leaf = cut_out("leaf", lambda tree: node(tree, "ShaderNodeTexImage", image=leaf_image())["Alpha"])
    add("Leaf", card(leaf, 1.2), (-0.7, -0.8, 0.6), **upright)
    add("Fence", card(cut_out("fence", tiled), 1.3), (0.8, -0.6, 0.65), **upright)
    screen = cut_out("screen", lambda tree: node(tree, "ShaderNodeTexChecker", {"Scale": 3.3})[1])
    add("Screen", mesh("cube", screen, size=0.8), (1.7, 0.5, 0.9), rotation_euler=(0.3, 0.2, 0.5))

    ball = add("Ball", mesh("icosphere", "ball", subdivisions=3, radius=0.3))
    keyed(ball, "location", (-1.5, -1.6, 0.3), (1.5, 0.2, 1.6))
    late = add("Late", ball.data, (0, -1.8, 0.3))
    keyed(late, "hide_render", True, False, frames=(1, 6))
    add("Moon", mesh("icosphere", "ball", subdivisions=2, radius=0.12), (0, 0, 0.5), parent=ball)
    camera("Still", (0.3, -5, 2.4), (0, 0, 0.7), 28, shift_x=0.04, shift_y=-0.03)
    moving = camera("Moving", (-3, -4, 1.5), (0, 0.5, 0.8), 20, sensor_fit="VERTICAL", clip_start=3)
    keyed(moving, "location", (-3, -4, 1.5), (-1.5, -4, 2))
    keyed(moving.data, "lens", 20, 26)
    by_object = {"Floor": "floor", "Blob": "blob", "Shy": "blob", "Can": "can", "Lawn": "grass", "Pipe": "pipe"}
    by_object |= {"Sign": "sign", "Ball": "ball", "Late": "ball", "Fur": "fur", "Dots": "dots"}
    rules = [{"object": name, "class": label} for name, label in by_object.items()]
    rules += [{"material": name, "class": name} for name in ("leaf", "fence", "screen")]
    return {"classes": EVERYTHING, "instances": COUNTED, "rules": [*rules, {"pattern": "chair ?", "class": "chair"}]}


def shop(products, size=(388, 288), seed=0):
    """Aisles of shelves, with cans, boxes and bottles on them, under eight ceiling cameras. Returns the rules."""
    scene, rng = new_scene(size), np.random.default_rng(seed)
    aisles = max(round((products / 1400) ** 0.5), 1)
    length = products / (aisles * 6 * 6) * 0.1
    add("Floor", card("floor"), (length / 2, 1.4 * aisles - 1.4, 0), scale=(length + 6, 2.8 * aisles + 4, 1))
    shelves, goods = collection("Shelves"), collection("Products", linked=False)
    board = mesh("cube", "shelf", size=1)
    for aisle in range(aisles):
        add("Divider", board, (length / 2, 2.8 * aisle, 0.9), shelves, scale=(length, 0.04, 1.8))
        for level in range(6):
            add("Board", board, (length / 2, 2.8 * aisle, 0.09 + 0.28 * level), shelves, scale=(length, 0.8, 0.02))
    for k in range(12):
        look = material(f"product {k}", rng.uniform(0.05, 0.9, 3)).name
        tall = {"cap_ends": True, "segments": 32, "radius1": 0.04, "radius2": (0.04, 0.015)[k % 2], "depth": 0.2}
        data = (
            mesh("uvsphere", look, u_segments=20, v_segments=12, radius=0.045)
            if k % 3 == 0
            else mesh("cone", look, **tall)
        )
        add(f"Product {k}", data, within=goods)
    x, aisle, level, row = np.unravel_index(np.arange(products), (products // (aisles * 36) + 1, aisles, 6, 6))
    scatter("Stock", np.column_stack([0.1 * x, 2.8 * aisle + (row - 2.5) * 0.13, 0.2 + 0.28 * level]), goods)
    for k in range(8):
        place = np.array([length * (k % 4 + 0.5) / 4, 2.8 * (aisles * (k // 4) // 2) + 1.4, 3.4])
        camera(f"Ceiling {k}", place, place + [(-1) ** k * 4, 1.5, -3.4], 18)
    rules = [{"object": "Floor", "class": "floor"}, {"collection": "Shelves", "class": "shelf"}]
    scene.frame_end = 60
    return {"rules": [*rules, {"collection": "Products", "class": "product"}], "instances": ["product"]}
