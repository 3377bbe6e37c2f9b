"""The fast engine against converged Cycles, and traced labels against Cycles' own passes."""

import numpy as np

from oracles import cycles_passes, pinhole
from speed import recipe
from virtualdome.images import to_srgb
from virtualdome.rendering.studio import Studio
from virtualdome.surface import join
from virtualdome_blender.jobs import job_of

CAMERAS, SAMPLES = ["01_01", "07_01", "12_01", "18_01"], 256


def colour_psnr():
    """In 8-bit sRGB, over the people's pixels of one new instant per camera. Cycles is not denoised."""
    job = job_of(recipe("fast", cameras={"select": CAMERAS}, variation={"enabled": False}))
    studio, darkroom, errors = Studio(job), job.darkroom(), []
    for instant, station in enumerate(map(studio.station, job.cameras)):
        snapshot = studio.snapshot(instant)
        images = studio.sample(snapshot, station)[0]
        stage = darkroom.stage(join([figure.surface for figure in snapshot.figures]))
        truth = to_srgb(stage.photograph(station.view.camera, SAMPLES, denoise=False)).reshape(-1, 3)
        errors.append((images["rgb"] - truth.astype(float))[images["instance"] > 0])
    return 10 * np.log10(255**2 / np.mean(np.concatenate(errors) ** 2))


def label_agreement():
    """The worst of four views. Blender's camera is a pinhole, so ours is given no distortion."""
    job = job_of(recipe("none", cameras={"select": CAMERAS}))
    studio, results = Studio(job), []
    for instant, station in enumerate(map(studio.station, map(pinhole, job.cameras))):
        snapshot = studio.snapshot(instant)
        images = {name: station.view.image(rows) for name, rows in studio.sample(snapshot, station)[0].items()}
        surfaces = {0: job.scenery.surface} | {figure.id: figure.surface for figure in snapshot.figures}
        results.append(cycles_passes(surfaces, station.view.camera).compare(images, job.depth_unit))
    return min(agreement for agreement, _ in results), max(error for _, error in results)


def measure(folder, peer):
    agreement, error = label_agreement()
    yield "instance and class labels against Cycles' passes", "99.5%", f"{100 * agreement:.3f}%"
    yield "largest depth error away from edges", "1 mm", f"{1000 * error:.2f} mm"
    yield "fast against converged Cycles, on people", "28 dB", f"{colour_psnr():.1f} dB"
