"""The Labels panel."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from virtualdome.classes import PEOPLE
from virtualdome.errors import InputError
from virtualdome_blender.settings import choices, class_name, known_classes
from virtualdome_blender.ui.widgets import Operator, Panel, choice_row, chosen_name, edited_list, main_button, paragraph

LISTED = 12
found: dict[str, list[tuple[str, str]]] = {}  # by scene: what was unlabelled when it was last looked for


def _survey(scene: Any) -> None:
    from virtualdome_blender.previews import unlabelled_in

    found[scene.name] = unlabelled_in(scene)


class Label(Operator, bpy.types.Operator):
    """Give a class to the selected objects, or to everything in their collection or with their material"""

    bl_idname, bl_label, bl_property = "virtualdome.label", "Label Selected", "label"
    label: StringProperty(name="Class", description="Type a new name, or choose one", search=known_classes)
    by: EnumProperty(
        name="Apply To",
        description="What gets the class",
        items=choices(
            object="Objects: The selected objects, with their children",
            collection="Collection: Everything in the active object's collection",
            material="Material: The faces that have the active object's active material",
        ),
        options={"SKIP_SAVE"},
    )
    instances: BoolProperty(
        name="Instances", description="Give each object of this class its own id, box and mask", options={"SKIP_SAVE"}
    )
    target: StringProperty(
        description="The object or material, in place of the selection", options={"HIDDEN", "SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return f"Give a class to {properties.target}" if properties.target else str(cls.__doc__)

    def invoke(self, context: Any, event: Any) -> Any:
        return context.window_manager.invoke_props_dialog(
            self, title=f"Label {self.target or 'Selected'}", confirm_text="Label"
        )

    def run(self, context: Any) -> str:
        own, name = context.scene.virtualdome, class_name(self.label)
        if not name:
            raise InputError("Class", "needs a name, such as floor or chair")
        targets = self._targets(context)
        if not targets:
            raise InputError("Label Selected", "select an object first" + ", with a material" * (self.by == "material"))
        rules = {getattr(rule, self.by): index for index, rule in enumerate(own.rules) if rule.by == self.by}
        for target in targets:
            rule = own.rules[rules[target]] if target in rules else own.rules.add()
            rule.by, rule.label = self.by, name
            setattr(rule, self.by, target)
        if self.instances and name in own.classes:
            own.classes[name].instances = True
        if context.scene.name in found:
            _survey(context.scene)
        return f"Labelled as {name}"

    def _targets(self, context: Any) -> list[Any]:
        if self.by == "material" and self.target in bpy.data.materials:
            return [bpy.data.materials[self.target]]
        objects = [bpy.data.objects.get(self.target)] if self.target else context.selected_objects
        active = context.object if context.object in objects else next(iter(objects), None)
        if active is None or self.by == "object":
            return [placed for placed in objects if placed]
        if self.by == "material":
            return [active.active_material] if active.active_material else []
        if active.users_collection[0].is_embedded_data:
            raise InputError(active.name, "is in no collection but the scene's own; move it to one")
        return [active.users_collection[0]]


class FindUnlabelled(Operator, bpy.types.Operator):
    """List what renders at this frame with no class"""

    bl_idname, bl_label, bl_options = "virtualdome.find_unlabelled", "Find Unlabelled", set[str]()

    def run(self, context: Any) -> None:
        _survey(context.scene)


class VIRTUALDOME_UL_classes(bpy.types.UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, item: Any, icon: int, owner: Any, active: str) -> None:
        row = layout.row(align=True)
        row.label(text=item.name, translate=False)
        row.prop(item, "group", text="", placeholder="objects" if item.instances else "background")
        row.separator()
        row.prop(item, "instances", text="")


class VIRTUALDOME_UL_rules(bpy.types.UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, item: Any, icon: int, owner: Any, active: str) -> None:
        name, kind = chosen_name(item)
        row = layout.row()
        row.label(text=name, icon=kind, translate=False)
        row.label(text=item.label or "No class yet", icon="FORWARD", translate=False)


class VIRTUALDOME_PT_labels(Panel, bpy.types.Panel):
    bl_label, bl_options = "4. Labels", {"DEFAULT_CLOSED"}

    def fill(self, layout: Any, context: Any, own: Any) -> None:
        main_button(layout, Label.bl_idname, icon="BOOKMARKS")
        if rule := edited_list(layout, own, "VIRTUALDOME_UL_rules", "rules", "active_rule"):
            column = layout.column(align=True)
            choice_row(column, rule)
            column.prop(rule, "label")
        if own.classes:
            row = layout.row()
            for title in ("Class", "Group", "Instances"):
                row.label(text=title)
            edited_list(layout, own, "VIRTUALDOME_UL_classes", "classes", "active_class")
        paragraph(layout, context, f"People have {', '.join(PEOPLE)}.")
        layout.operator(FindUnlabelled.bl_idname, icon="VIEWZOOM")
        if (unlabelled := found.get(context.scene.name)) is not None:
            column = layout.box().column(align=True)
            for name, material in unlabelled[:LISTED]:
                row = column.row()
                row.label(text=material or name, icon="MATERIAL" if material else "OBJECT_DATA", translate=False)
                button = row.operator(Label.bl_idname, text="", icon="BOOKMARKS")
                button.target, button.by = material or name, "material" if material else "object"
            if len(unlabelled) > LISTED:
                column.label(text=f"and {len(unlabelled) - LISTED} more")
            if not unlabelled:
                column.label(text="Everything has a class", icon="CHECKMARK")


CLASSES = (Label, FindUnlabelled, VIRTUALDOME_UL_classes, VIRTUALDOME_UL_rules, VIRTUALDOME_PT_labels)
