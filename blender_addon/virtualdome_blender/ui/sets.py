"""The Set panel."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntVectorProperty, StringProperty
from bpy_extras.io_utils import ExportHelper, ImportHelper

from virtualdome_blender.settings import located
from virtualdome_blender.ui import warming
from virtualdome_blender.ui.widgets import UP, InObjectMode, Operator, Panel, main_button, paragraph


class BuildDome(InObjectMode, bpy.types.Operator):
    """Build a lit dome like the Panoptic Studio's, with its cameras, or around a rig that you have imported"""

    bl_idname, bl_label, bl_options = "virtualdome.build_dome", "Build Dome", {"REGISTER", "UNDO"}
    all_cameras: BoolProperty(name="All 480 Cameras", description="Add every camera, and not one for each panel")

    def run(self, context: Any) -> str:
        from virtualdome_blender.sets import add_dome

        add_dome(context.scene, self.all_cameras)
        context.scene.virtualdome.use_scene = True
        _look_in(context)
        return "Built the dome"


class BuildRoom(InObjectMode, bpy.types.Operator):
    """Build a furnished, lit and labelled room with its cameras, in place of the one that was built before"""

    bl_idname, bl_label = "virtualdome.build_room", "Build Room"

    def run(self, context: Any) -> str:
        from virtualdome_blender.rooms import add_room

        own, kind = context.scene.virtualdome, add_room(context.scene)
        own.use_scene = not own.rooms
        _look_in(context)
        return f"Built room {own.room_number}: {kind.replace('_', ' ')}"


def _look_in(context: Any) -> None:
    """Through the near walls, from outside."""
    if context.area and context.area.type == "VIEW_3D":
        space = context.space_data
        space.shading.show_backface_culling = True
        space.region_3d.view_location, space.region_3d.view_distance = (0, 0, 1.2), 11


class ImportRig(InObjectMode, bpy.types.Operator, ImportHelper):
    """Add the cameras of a calibration: Panoptic, Pose2Sim, Anipose, EasyMocap, Shelf or COLMAP"""

    bl_idname, bl_label = "virtualdome.import_rig", "Import Rig"
    filter_glob: StringProperty(default="*.json;*.toml;*.yml;*.yaml;*.txt;*.bin", options={"HIDDEN"})
    all_cameras: BoolProperty(
        name="All Cameras", description="Of a Panoptic rig, every camera and not one for each panel"
    )
    unit: FloatProperty(
        name="Unit", description="Metres in one of the file's units; 0 is the format's own", min=0, precision=4
    )
    up: EnumProperty(name="Up", description="The calibration's up axis", items=UP)
    floor: FloatProperty(name="Floor", description="The floor's height along Up, in the file's units")
    resolution: IntVectorProperty(
        name="Resolution",
        description="The images' size, for a format that does not record it; 0 takes the plates'",
        size=2,
        min=0,
    )

    def run(self, context: Any) -> str:
        from virtualdome.recipe import make_recipe
        from virtualdome_blender.sets import import_rig

        plates, up = context.scene.virtualdome.plates, None if self.up == "auto" else self.up
        table = {"calibration": self.filepath, "plates": located(plates) if plates else None, "unit": self.unit or None}
        table |= {"up": up, "floor": self.floor if up or self.floor else None}
        table |= {"resolution": list(self.resolution) if min(self.resolution) else None}
        added = import_rig(
            context.scene, make_recipe({"cameras": table}, source="Import Rig").cameras, self.all_cameras
        )
        return f"Imported {len(added)} cameras"


class ShowPlates(InObjectMode, bpy.types.Operator):
    """Show each camera's plate behind the scene when you look through it"""

    bl_idname, bl_label = "virtualdome.show_plates", "Show as Backgrounds"

    def run(self, context: Any) -> str:
        from virtualdome_blender.sets import show_plates

        return f"{show_plates(context.scene, located(context.scene.virtualdome.plates))} cameras have their plate"


class ExportRig(Operator, bpy.types.Operator, ExportHelper):
    """Write the scene's cameras as an OpenCV calibration, in Pose2Sim's and Anipose's format"""

    bl_idname, bl_label, bl_options = "virtualdome.export_rig", "Export Cameras", set[str]()
    filename_ext = ".toml"
    filter_glob: StringProperty(default="*.toml", options={"HIDDEN"})

    def invoke(self, context: Any, event: Any) -> Any:
        self.filepath = "calibration.toml"
        return ExportHelper.invoke(self, context, event)

    def run(self, context: Any) -> str:
        from virtualdome_blender.sets import export_rig

        return f"Wrote {export_rig(context.scene, Path(self.filepath))} cameras to {self.filepath}"


class VIRTUALDOME_PT_set(Panel, bpy.types.Panel):
    bl_label = "1. Set"

    def fill(self, layout: Any, context: Any, own: Any) -> None:
        warming.begin()
        if not own.use_scene:
            box = layout.box()
            cause = "Each instant has its own room" if own.rooms else "The recipe that was loaded has its own set"
            paragraph(box, context, f"{cause} and cameras, so this scene is not rendered.", "INFO")
            box.prop(own, "use_scene", toggle=True)
        main_button(layout, BuildDome.bl_idname, icon="MESH_ICOSPHERE")
        layout.operator(BuildRoom.bl_idname, icon="HOME")
        paragraph(layout, context, "Or use the scene as it is. Every camera that is enabled in renders takes pictures.")
        row = layout.row(align=True)
        row.operator(ImportRig.bl_idname, icon="IMPORT")
        row.operator(ExportRig.bl_idname, icon="EXPORT", text="Export")
        layout.prop(own, "plates", placeholder="Optional")
        if own.plates:
            layout.operator(ShowPlates.bl_idname, icon="IMAGE_BACKGROUND")


class VIRTUALDOME_PT_rooms(Panel, bpy.types.Panel):
    bl_label, bl_parent_id, bl_options = "Rooms", "VIRTUALDOME_PT_set", {"DEFAULT_CLOSED"}

    def fill(self, layout: Any, context: Any, own: Any) -> None:
        layout.prop(own, "room_kind")
        layout.prop(own, "room_number")
        layout.prop(own, "furniture", placeholder="Optional")
        if own.furniture:
            layout.prop(own, "class_map", placeholder="classes.csv")
        layout.use_property_split = False
        layout.prop(own, "rooms")


class VIRTUALDOME_PT_lens(Panel, bpy.types.Panel):
    bl_label, bl_parent_id, bl_options = "Lens", "VIRTUALDOME_PT_set", {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.object and context.object.type == "CAMERA")

    def fill(self, layout: Any, context: Any, own: Any) -> None:
        lens = context.object.data.virtualdome
        layout.prop(lens, "size")
        if min(lens.size):
            layout.prop(lens, "aspect")
        layout.prop(lens, "fisheye")
        column = layout.column(align=True)
        for index, name in enumerate(("k1 k2 k3 k4" if lens.fisheye else "k1 k2 p1 p2 k3 k4 k5 k6").split()):
            column.prop(lens, "distortion", index=index, text=name)


CLASSES = (
    *(BuildDome, BuildRoom, ImportRig, ShowPlates, ExportRig),
    *(VIRTUALDOME_PT_set, VIRTUALDOME_PT_rooms, VIRTUALDOME_PT_lens),
)
