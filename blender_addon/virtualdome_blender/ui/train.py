"""The Train panel. Blender has no torch, so the trainer runs in an interpreter of the user's."""

import json
from pathlib import Path
from typing import Any

import bpy

from virtualdome.errors import InputError
from virtualdome_blender.settings import located
from virtualdome_blender.ui import tasks, thumbnails
from virtualdome_blender.ui.preferences import preferences, trainer
from virtualdome_blender.ui.widgets import Operator, Panel, main_button, paragraph


def _results(task: tasks.Task, command: list[str], run: Path, dataset: Path) -> tasks.Steps:
    """Its scores on the dataset, and its labels of a few of its images."""
    from virtualdome.dataset import Dataset
    from virtualdome_blender.previews import predictions_picture

    samples = Dataset(dataset).samples()[-2:]
    yield task.command(*command, "evaluate", run, "--data", dataset)
    layering = json.loads((run / "run.json").read_text()).get("layering")
    part = "depth" if layering and layering["input"] == "depth" else "rgb"
    for index, sample in enumerate(samples):
        yield task.command(*command, "predict", run, sample.path(f"{part}.png"), "--out", task.folder / str(index))
    picture, legend = predictions_picture([(s, task.folder / str(index)) for index, s in enumerate(samples)], part)
    thumbnails.show("results", picture, "Images, and the model's labels", legend)
    scores = json.loads((run / "metrics.json").read_text())
    seen = ", which it was trained on" * scores["is_training_data"]
    return f"Mean IoU {scores['mean_iou']:.2f} on the dataset's {scores['images']} images{seen}."


def _inputs(context: Any) -> tuple[list[str], Path, Path]:
    own = context.scene.virtualdome
    if not (located(own.dataset) / "dataset.json").exists():
        raise InputError(located(own.dataset), "holds no dataset; render one first")
    if tasks.running("train"):
        raise InputError("The trainer", "is running")
    return trainer(context), located(own.run), located(own.dataset)


class Train(Operator, bpy.types.Operator):
    """Train a model that labels images, on the rendered dataset, in the background. An unfinished run is resumed"""

    bl_idname, bl_label, bl_options = "virtualdome.train", "Train Model", set[str]()

    def run(self, context: Any) -> None:
        own, (command, run, dataset) = context.scene.virtualdome, _inputs(context)
        options = ["--preset", own.preset] * (own.preset != "auto") + ["--steps", str(own.steps)] * bool(own.steps)
        model = own.model

        def steps(task: tasks.Task) -> tasks.Steps:
            yield task.command(*command, "train", model, "--data", dataset, "--out", run, *options)
            return (yield from _results(task, command, run, dataset))

        tasks.start("train", steps)


class ShowResults(Operator, bpy.types.Operator):
    """Score the run on the dataset, and show how it labels some of the images"""

    bl_idname, bl_label, bl_options = "virtualdome.show_results", "Show Results", set[str]()

    def run(self, context: Any) -> None:
        inputs = _inputs(context)
        tasks.start("train", lambda task: _results(task, *inputs))


class VIRTUALDOME_PT_train(Panel, bpy.types.Panel):
    bl_label, bl_options = "6. Train", {"DEFAULT_CLOSED"}

    def fill(self, layout: Any, context: Any, own: Any) -> None:
        if not preferences(context).python:
            paragraph(layout, context, "Training needs a Python that has virtualdome[train].")
        layout.prop(preferences(context), "python", text="Python")
        for name in ("run", "model", "preset", "steps"):
            layout.prop(own, name)
        if not tasks.draw_task(layout, context, "train"):
            begun = (located(own.run) / "checkpoint.safetensors").exists()
            main_button(layout, Train.bl_idname, icon="PLAY", text="Resume Training" if begun else Train.bl_label)
            if begun:
                row = layout.row(align=True)
                row.operator(ShowResults.bl_idname, icon="IMAGE_DATA")
                row.operator("virtualdome.open_folder", icon="FILE_FOLDER").path = own.run
        thumbnails.draw_thumbnail(layout, context, "results")


CLASSES = (Train, ShowResults, VIRTUALDOME_PT_train)
