"""Pictures in panels. They are icons, so nothing is added to the artist's file until one is opened large."""

from dataclasses import dataclass
from typing import Any

import bpy
import bpy.utils.previews
from bpy.props import StringProperty

from virtualdome_blender.ui.widgets import Operator

SIDE = 512


@dataclass(frozen=True)
class Thumbnail:
    picture: Any  # (H, W, 3) sRGB
    caption: str
    legend: list[str]
    icons: Any  # the picture, and a swatch for each name in the legend


shown: dict[str, Thumbnail] = {}


def show(name: str, picture: Any, caption: str, legend: dict[str, Any]) -> None:
    import cv2
    import numpy as np

    def icon(key: str, pixels: Any) -> None:
        preview, values = icons.new(key), (pixels[::-1] / np.float32(255)).ravel()
        if key:
            preview.icon_size = pixels.shape[:2]
            preview.icon_pixels_float.foreach_set(values)
        preview.image_size = pixels.shape[:2]
        preview.image_pixels_float.foreach_set(values)

    forget(name)
    icons, size = bpy.utils.previews.new(), np.array(picture.shape[:2]) * SIDE // max(picture.shape)
    square, (top, left) = np.zeros((SIDE, SIDE, 4), np.uint8), (SIDE - size) // 2
    square[top : top + size[0], left : left + size[1]] = cv2.cvtColor(
        cv2.resize(picture, size[::-1], interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2RGBA
    )
    icon("", square)
    for key, colour in legend.items():
        icon(key, np.full((16, 16, 4), [*colour, 255], np.uint8))
    shown[name] = Thumbnail(picture, caption, list(legend), icons)


def forget(name: str) -> None:
    if name in shown:
        bpy.utils.previews.remove(shown.pop(name).icons)


def clear() -> None:
    for name in list(shown):
        forget(name)


def draw_thumbnail(layout: Any, context: Any, name: str) -> None:
    if own := shown.get(name):
        column = layout.box().column(align=True)
        row = column.row(align=True)
        row.label(text=own.caption, translate=False)
        row.operator(Enlarge.bl_idname, text="", icon="FULLSCREEN_ENTER", emboss=False).name = name
        row.operator(Dismiss.bl_idname, text="", icon="X", emboss=False).name = name
        width = context.region.width / (context.preferences.system.ui_scale or 1)
        column.template_icon(own.icons[""].icon_id, scale=max(min((width - 65) / 20, 14), 1))
        grid = column.grid_flow(columns=3, align=True, row_major=True)
        for key in own.legend[:24]:
            grid.label(text=key, icon_value=own.icons[key].icon_id, translate=False)


class Enlarge(Operator, bpy.types.Operator):
    """Open the picture in an image editor"""

    bl_idname, bl_label, bl_options = "virtualdome.enlarge", "Open Large", {"INTERNAL"}
    name: StringProperty(description="Which picture")

    def run(self, context: Any) -> None:
        from virtualdome_blender.images import packed_image

        title, windows = f"VirtualDome {self.name}", context.window_manager.windows
        if title in bpy.data.images:
            bpy.data.images.remove(bpy.data.images[title])
        editor = next((area for window in windows for area in window.screen.areas if area.type == "IMAGE_EDITOR"), None)
        if editor is None:
            bpy.ops.wm.window_new()
            editor = windows[-1].screen.areas[0]
            editor.ui_type = "IMAGE_EDITOR"
        editor.spaces.active.image = packed_image(title, shown[self.name].picture)


class Dismiss(Operator, bpy.types.Operator):
    """Put the picture away"""

    bl_idname, bl_label, bl_options = "virtualdome.dismiss", "Close", {"INTERNAL"}
    name: StringProperty(description="Which picture")

    def run(self, context: Any) -> None:
        forget(self.name)


CLASSES = (Enlarge, Dismiss)
