"""Characters as artists bring them: a Mixamo rig through FBX or glTF, and a generated Rigify rig."""

import addon_utils
import bpy
import numpy as np

from samples import painted_labels
from scenes import add, material, mesh, node
from virtualdome.bodies.free import free_body
from virtualdome.bodies.skeleton import JOINTS

_TRUNK = {"pelvis": "Hips", "spine1": "Spine", "spine2": "Spine1", "spine3": "Spine2", "neck": "Neck", "head": "Head"}
_LIMBS = {"collar": "Shoulder", "shoulder": "Arm", "elbow": "ForeArm", "wrist": "Hand", "hip": "UpLeg", "knee": "Leg"}
_LIMBS |= {"ankle": "Foot", "foot": "ToeBase"}
MIXAMO = _TRUNK | {f"{s}_{joint}": s.title() + name for s in ("left", "right") for joint, name in _LIMBS.items()}
# What a texture has where it is of each class.
COLOURS = np.array([[0.5] * 3, [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [0, 1, 1], [1, 0, 1]], np.float32)


def mixamo(height=1.0, textured=False, loose_feet=False):
    """The mean body in centimetres with Y up, under an object that stands it up, with randomly rolled bones.
    Its materials are Skin, Shirt and Jeans; or with `textured`, one whose colours are `painted_labels`.
    With `loose_feet`, the feet have no parent, and the legs reach for them by IK."""
    body, rng = free_body(), np.random.default_rng(0)
    to_file = 100 * height * np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
    armature = add("Hero", bpy.data.armatures.new("Hero"), rotation_euler=(np.pi / 2, 0, 0), scale=[0.01] * 3)
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    for index, joint in enumerate(JOINTS[:22]):
        bone = armature.data.edit_bones.new(f"mixamorig:{MIXAMO[joint]}")
        bone.head, bone.roll = body.joints[0, index] @ to_file, rng.uniform(-3, 3)
        bone.tail = np.array(bone.head) + rng.normal(0, 5, 3)
        bone.parent = armature.data.edit_bones[f"mixamorig:{MIXAMO[JOINTS[body.parents[index]]]}"] if index else None
    for side in ("Left", "Right") * loose_feet:
        armature.data.edit_bones[f"mixamorig:{side}Foot"].parent = None
    bpy.ops.object.mode_set(mode="OBJECT")
    for side in ("Left", "Right") * loose_feet:
        reach = armature.pose.bones[f"mixamorig:{side}Leg"].constraints.new("IK")
        reach.target, reach.subtarget, reach.chain_count = armature, f"mixamorig:{side}Foot", 2
    used, faces = np.unique(body.faces, return_inverse=True)
    data = bpy.data.meshes.new("Hero mesh")
    data.from_pydata((body.vertices[0, used] @ to_file).tolist(), [], faces.reshape(-1, 3).tolist())
    data.uv_layers.new().uv.foreach_set("vector", body.uv.ravel())
    data.shade_smooth()
    if textured:
        image, tree = bpy.data.images.new("Paint", 256, 256), material("Paint").node_tree
        image.pixels.foreach_set(
            np.pad(COLOURS[painted_labels(body)[::-1]], ((0, 0), (0, 0), (0, 1)), constant_values=1).ravel()
        )
        image.pack()
        tree.links.new(node(tree, "ShaderNodeTexImage", image=image)[0], tree.nodes["Principled BSDF"].inputs[0])
        data.materials.append(material("Paint"))
    else:
        for name, colour in (("Skin", (0.6, 0.35, 0.25)), ("Shirt", (0.8, 0.02, 0.02)), ("Jeans", (0.05, 0.1, 0.4))):
            data.materials.append(material(name, colour))
        slots = np.select([np.isin(body.face_parts, [1, 3, 4]), np.isin(body.face_parts, [9, 10, 11, 12])], [1, 2])
        data.polygons.foreach_set("material_index", slots.astype(np.int32))
    skin = add("Hero mesh", data, parent=armature)
    skin.modifiers.new("Armature", "ARMATURE").object = armature
    weights = body.weights[used, :22].copy()
    weights[:, 20:22] += body.weights[used, 22:].reshape(-1, 2, 15).sum(axis=2)
    for joint, column in zip(JOINTS, weights.T):
        group = skin.vertex_groups.new(name=f"mixamorig:{MIXAMO[joint]}")
        for vertex in np.flatnonzero(column).tolist():
            group.add([vertex], float(column[vertex]), "REPLACE")
    bpy.context.view_layer.update()
    return armature


def through_file(armature, path):
    """Export it, remove it, and import it again."""
    operators = bpy.ops.export_scene, bpy.ops.import_scene
    save, load = (getattr(own, "fbx" if path.suffix == ".fbx" else "gltf") for own in operators)
    save(
        filepath=str(path),
        **({"use_selection": False, "object_types": {"ARMATURE", "MESH"}} if path.suffix == ".fbx" else {}),
    )
    bpy.data.batch_remove([armature, *armature.children, *bpy.data.materials])
    load(filepath=str(path))
    return next(own for own in bpy.context.scene.objects if own.type == "ARMATURE")


def rigify():
    """Its basic human, with a ball for the head and a box around each other deforming bone."""
    addon_utils.enable("rigify", default_set=True)
    bpy.ops.object.armature_basic_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    armature = bpy.context.object
    bpy.ops.object.mode_set(mode="OBJECT")
    for bone in (bone for bone in armature.data.bones if bone.use_deform):
        head = bone.name == "DEF-spine.006"
        data = mesh("icosphere", "Skin", subdivisions=3, radius=0.5) if head else mesh("cube", "Shirt", size=1)
        box = np.diag([0.16 if head else 0.06, bone.length, 0.2 if head else 0.06, 1])
        box[1, 3] = bone.length / 2
        data.transform((np.array(bone.matrix_local) @ box).T.tolist())
        part = add(bone.name, data, parent=armature)
        part.vertex_groups.new(name=bone.name).add(range(len(data.vertices)), 1, "REPLACE")
        part.modifiers.new("Armature", "ARMATURE").object = armature
    bpy.context.view_layer.update()
    return armature
