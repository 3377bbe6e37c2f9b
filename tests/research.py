"""Where the optional real data lie. Their terms limit redistribution, so the project holds none of them."""

import os
from pathlib import Path

RESEARCH = Path(os.environ.get("VIRTUALDOME_RESEARCH", Path.home() / ".cache/virtualdome-research"))
PIZZA, ULTIMATUM, BAND = (
    RESEARCH / "panoptic" / name for name in ("160906_pizza1", "160422_ultimatum1", "160906_band1")
)
POSE3 = RESEARCH / "panoptic/171026_pose3/Panoptic_GT_171026_pose3.npz"
# Freely licensed samples: mocap/ (CMU), pose2sim/ (Pose2Sim's example) and makehuman/ (MakeHuman's assets).
SAMPLES = Path(os.environ.get("VIRTUALDOME_SAMPLES", RESEARCH / "samples"))
EXAMPLES = Path(__file__).parents[1] / "examples"
