"""What all the panels share."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty, StringProperty

from virtualdome.errors import InputError, JobError
from virtualdome_blender.settings import choices, located

# What the panels call the recipe's keys, for messages.
_WORDS = {
    "a different scene.file": "a different scene",
    "scene.area, the floor area": "the Floor Area",
    "lower people.count": "ask for fewer",
    "cameras.resolution or cameras.plates": "Resolution or Plates",
    "cameras.unit": "Unit",
    "cameras.up": "Up",
    "cameras.floor": "Floor",
    "cameras.select": "set of cameras",
    "cameras.size": "resolution",
    "people.count": "crowd",
    "render.engine": "colour engine",
    "labels.rules": "set of rules",
    ", with fewer --workers if so": "",
    "`unit`": "Unit",
    "`up`": "Up",
}
UP = choices(
    auto="Automatic: As is usual for the format",
    **{axis: f"{axis.upper()}: This axis points up" for axis in ("x", "y", "z", "-x", "-y", "-z")},
)


def in_panel_words(message: str) -> str:
    for key, words in _WORDS.items():
        message = message.replace(key, words)
    return message


class Panel:
    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "VirtualDome"
    layout: Any

    def draw(self, context: Any) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        self.fill(self.layout, context, context.scene.virtualdome)

    def fill(self, layout: Any, context: Any, own: Any) -> None:
        raise NotImplementedError


class Operator:
    """`run` returns a line for the status bar. Bad input becomes a message, with no traceback."""

    bl_options = {"UNDO"}
    report: Any

    def execute(self, context: Any) -> set[str]:
        try:
            with _busy(context):
                outcome = self.run(context)
        except (InputError, JobError, OSError) as error:
            self.report({"ERROR"}, textwrap.fill(in_panel_words(str(error)), 90))
            return {"CANCELLED"}
        if outcome:
            self.report({"INFO"}, outcome)
        return {"FINISHED"}

    def run(self, context: Any) -> str | None:
        raise NotImplementedError


class InObjectMode(Operator):
    poll_message_set: Any

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Go to Object Mode first")
        return context.mode in ("OBJECT", "POSE")


@contextmanager
def _busy(context: Any) -> Iterator[None]:
    window = context.window
    if window:
        window.cursor_set("WAIT")
    try:
        yield
    finally:
        if window:
            window.cursor_set("DEFAULT")


def paragraph(layout: Any, context: Any, text: str, icon: str = "NONE") -> None:
    """A label does not wrap by itself."""
    width = context.region.width / (context.preferences.system.ui_scale or 1) - (58 if icon == "NONE" else 80)
    column = layout.column(align=True)
    column.scale_y = 0.8
    for index, line in enumerate(textwrap.wrap(text, max(int(width / 5.9), 12), max_lines=12)):
        column.label(text=line, icon=icon if not index or icon == "NONE" else "BLANK1", translate=False)


def main_button(layout: Any, operator: str, **settings: Any) -> Any:
    row = layout.row()
    row.scale_y = 1.4
    return row.operator(operator, **settings)


def choice_row(layout: Any, entry: Any) -> None:
    layout.prop(entry, "by")
    layout.prop(entry, entry.by)


def chosen_name(entry: Any) -> tuple[str, str]:
    """What it chooses, and an icon."""
    target = getattr(entry, entry.by)
    icons = {
        "object": "OBJECT_DATA",
        "collection": "OUTLINER_COLLECTION",
        "material": "MATERIAL",
        "pattern": "SORTALPHA",
    }
    return (getattr(target, "name", target), icons[entry.by]) if target else ("Nothing yet", "ERROR")


def edited_list(layout: Any, own: Any, kind: str, name: str, active: str) -> Any:
    """A list with buttons to add and remove. Returns its selected entry, if any."""
    row = layout.row()
    row.template_list(kind, "", own, name, own, active, rows=2, maxrows=6)
    column = row.column(align=True)
    if name != "classes":
        add = column.operator("virtualdome.add_entry", icon="ADD", text="")
        add.entries, add.active = name, active
    remove = column.operator("virtualdome.remove_entry", icon="REMOVE", text="")
    remove.entries, remove.index = name, getattr(own, active)
    return getattr(own, name)[remove.index] if 0 <= remove.index < len(getattr(own, name)) else None


class AddEntry(Operator, bpy.types.Operator):
    """Add an entry to the list"""

    bl_idname, bl_label, bl_options = "virtualdome.add_entry", "Add", {"UNDO", "INTERNAL"}
    entries: EnumProperty(description="The list", items=choices(rules="Rules: ", draws="Variation: "))
    active: StringProperty(description="The property that holds its selection")

    def run(self, context: Any) -> None:
        entries = getattr(context.scene.virtualdome, self.entries)
        entry, selected = entries.add(), context.selected_objects
        if selected and self.entries == "draws":
            entry.object, entry.kind = selected[0], "lights" if selected[0].type == "LIGHT" else "objects"
        setattr(context.scene.virtualdome, self.active, len(entries) - 1)


class RemoveEntry(Operator, bpy.types.Operator):
    """Remove the entry. A class takes its rules with it"""

    bl_idname, bl_label, bl_options = "virtualdome.remove_entry", "Remove", {"UNDO", "INTERNAL"}
    entries: EnumProperty(
        description="The list",
        items=choices(rules="Rules: ", draws="Variation: ", classes="Classes: ", motion="Motion: "),
    )
    index: IntProperty(description="The entry")

    def run(self, context: Any) -> None:
        own = context.scene.virtualdome
        entries = getattr(own, self.entries)
        if 0 <= self.index < len(entries):
            name = entries[self.index].name if self.entries == "classes" else None
            for index in reversed([index for index, rule in enumerate(own.rules) if rule.label == name]):
                own.rules.remove(index)
            entries.remove(self.index)
        for name, left in (("class", own.classes), ("rule", own.rules), ("draw", own.draws)):
            setattr(own, f"active_{name}", max(min(getattr(own, f"active_{name}"), len(left) - 1), 0))


class OpenFolder(Operator, bpy.types.Operator):
    """Show the folder in the file manager"""

    bl_idname, bl_label, bl_options = "virtualdome.open_folder", "Open Folder", {"INTERNAL"}
    path: StringProperty(description="The folder")

    def run(self, context: Any) -> None:
        if not located(self.path).is_dir():
            raise InputError(located(self.path), "is not there yet")
        bpy.ops.wm.path_open(filepath=str(located(self.path)))


CLASSES = (AddEntry, RemoveEntry, OpenFolder)
