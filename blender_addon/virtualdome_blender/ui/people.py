"""The People panel."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy_extras.io_utils import ImportHelper

from virtualdome.errors import InputError
from virtualdome_blender.settings import is_avatar
from virtualdome_blender.ui.widgets import UP, InObjectMode, Operator, Panel, main_button, paragraph

MOTION = "*.bvh;*.trc;*.c3d;*.npz;*.npy;*.json"


def armature_of(placed: Any) -> Any:
    return placed and (placed if placed.type == "ARMATURE" else placed.find_armature())


def restyle(armature: Any) -> None:
    """A property's update, which cannot report as an operator does."""
    if is_avatar(armature):
        from virtualdome_blender.people import avatars

        try:
            avatars.restyle(bpy.context.scene, armature)
        except InputError as error:
            message = str(error)
            bpy.context.window_manager.popup_menu(lambda menu, _: menu.layout.label(text=message), icon="ERROR")


def _select(context: Any, armatures: list[Any]) -> None:
    if context.mode == "POSE":
        bpy.ops.object.mode_set(mode="OBJECT")
    for placed in context.selected_objects:
        placed.select_set(False)
    for armature in armatures:
        armature.select_set(True)
        context.view_layer.objects.active = armature


class AddAvatar(InObjectMode, bpy.types.Operator):
    """Add a dressed, rigged person at the 3D cursor, or beside it if someone stands there"""

    bl_idname, bl_label = "virtualdome.add_avatar", "Add Avatar"

    def run(self, context: Any) -> None:
        from virtualdome_blender.people.avatars import add_avatar, free_spot

        spot, armature = free_spot(context.scene), add_avatar(context.scene)
        armature.location = spot
        _select(context, [armature])


class FillFloor(InObjectMode, bpy.types.Operator):
    """Add posed people where the cameras see them, clear of the set and of each other"""

    bl_idname, bl_label, bl_options = "virtualdome.fill_floor", "Add Crowd", {"REGISTER", "UNDO"}
    count: IntProperty(name="People", description="How many to add", default=5, min=1, max=200)
    seed: IntProperty(name="Seed", description="Another seed gives other people, poses and places", min=0, max=10**6)

    def invoke(self, context: Any, event: Any) -> Any:
        return context.window_manager.invoke_props_dialog(self, confirm_text="Place Them")

    def run(self, context: Any) -> str:
        from virtualdome_blender.people.crowds import fill_floor

        _select(context, fill_floor(context.scene, self.count, self.seed)[-1:])
        return f"Added {self.count} people"


class MotionFiles(ImportHelper):
    filter_glob: StringProperty(default=MOTION, options={"HIDDEN"})
    directory: StringProperty(subtype="DIR_PATH", options={"HIDDEN", "SKIP_SAVE"})
    files: CollectionProperty(type=bpy.types.OperatorFileListElement, options={"HIDDEN", "SKIP_SAVE"})

    def chosen(self) -> list[Path]:
        """Panoptic's skeletons are a folder, with a file for each frame."""
        paths = [Path(self.directory) / file.name for file in self.files] or [Path(self.filepath)]
        return list(dict.fromkeys(path.parent if path.name.startswith("body3DScene") else path for path in paths))


class ImportMotion(InObjectMode, bpy.types.Operator, MotionFiles):
    """Retarget BVH, TRC, C3D, AMASS or Panoptic motion to the selected people, as an action that you can edit.
    With no one selected, each person in it gets a new avatar"""

    bl_idname, bl_label = "virtualdome.import_motion", "Import Motion"
    new: BoolProperty(
        name="New Avatars", description="Give it to new avatars, whoever is selected", options={"SKIP_SAVE"}
    )
    unit: FloatProperty(
        name="Unit", description="Metres in one of the file's units; 0 judges by the legs", min=0, max=1000, precision=4
    )
    up: EnumProperty(name="Up", description="The file's up axis", items=UP)
    skeleton: StringProperty(
        name="Skeleton", description="For a plain array: such as coco17, or its joints' names with commas"
    )
    fps: FloatProperty(name="Frame Rate", description="Frames a second; 0 is the file's own", min=0, max=10000)

    def run(self, context: Any) -> str:
        from virtualdome.motion.source import Source
        from virtualdome_blender.people.motion import import_motion

        skeleton = self.skeleton.split(",") if "," in self.skeleton else self.skeleton or None
        up = None if self.up == "auto" else self.up
        sources = [Source(path, self.unit or None, up, None, skeleton, self.fps or None) for path in self.chosen()]
        selected = set() if self.new else set(filter(None, map(armature_of, context.selected_objects)))
        moved = import_motion(context.scene, sources, sorted(selected, key=lambda own: own.name))
        _select(context, moved)
        return f"Gave the motion to {', '.join(own.name for own in moved)}"


class AddPoses(Operator, bpy.types.Operator, MotionFiles):
    """Choose motion files for crowds to take their poses from. Without any, they talk, walk, reach, crouch and sit"""

    bl_idname, bl_label = "virtualdome.add_poses", "Take Poses from Motion"

    def run(self, context: Any) -> None:
        from virtualdome.motion import read_motion
        from virtualdome_blender.tables import stored_path

        for path in self.chosen():
            read_motion(path)
        for path in self.chosen():
            context.scene.virtualdome.motion.add().path = stored_path(path)


class VIRTUALDOME_PT_people(Panel, bpy.types.Panel):
    bl_label = "2. People"

    def fill(self, layout: Any, context: Any, own: Any) -> None:
        row = layout.row(align=True)
        main_button(row, AddAvatar.bl_idname, icon="USER")
        main_button(row, FillFloor.bl_idname, icon="COMMUNITY")
        layout.operator(ImportMotion.bl_idname, icon="ANIM")
        layout.use_property_split = False
        layout.prop(own, "crowd")
        if own.crowd:
            row = layout.row(align=True)
            row.prop(own, "count", index=0, text="Fewest")
            row.prop(own, "count", index=1, text="Most")


class VIRTUALDOME_PT_person(Panel, bpy.types.Panel):
    bl_label, bl_parent_id, bl_options = "Selected Person", "VIRTUALDOME_PT_people", {"DEFAULT_CLOSED"}

    def fill(self, layout: Any, context: Any, own: Any) -> None:
        armature = armature_of(context.object)
        if not armature:
            return paragraph(layout, context, "Select an avatar, or a rigged character of your own.")
        layout.label(text=armature.name, icon="ARMATURE_DATA", translate=False)
        if is_avatar(armature):
            layout.row().prop(armature.virtualdome, "sex", expand=True)
            for names in (("height", "build", "variant"), ("top", "bottom", "hair")):
                column = layout.column(align=True)
                for name in names:
                    column.prop(armature.virtualdome, name)
        else:
            paragraph(layout, context, "Label its parts by material under Labels, or under Scan.")
        return layout.prop(armature.virtualdome, "joins")


class VIRTUALDOME_PT_crowds(Panel, bpy.types.Panel):
    bl_label, bl_parent_id, bl_options = "Crowd Options", "VIRTUALDOME_PT_people", {"DEFAULT_CLOSED"}

    def fill(self, layout: Any, context: Any, own: Any) -> None:
        layout.prop(own, "area", placeholder="Automatic")
        layout.prop(own, "wardrobe", placeholder="Built in")
        layout.prop(own, "character_share")
        layout.operator(AddPoses.bl_idname, icon="ADD")
        for index, file in enumerate(own.motion[:30]):
            row = layout.row(align=True)
            row.prop(file, "path", text="")
            remove = row.operator("virtualdome.remove_entry", icon="X", text="")
            remove.entries, remove.index = "motion", index


CLASSES = (
    AddAvatar,
    FillFloor,
    ImportMotion,
    AddPoses,
    VIRTUALDOME_PT_people,
    VIRTUALDOME_PT_person,
    VIRTUALDOME_PT_crowds,
)
