"""The CMU Panoptic Studio's world, which its calibrations and skeletons share: centimetres, with -Y up."""

import numpy as np

METRES = 0.01
TO_WORLD = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
