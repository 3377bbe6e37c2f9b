"""Virtual scanning with a fifth of each view's labels wrong, in blobs."""

import time

import numpy as np

from scanned import blotchy_labels, known_avatar
from virtualdome.bodies.free import free_body
from virtualdome.scanning import scan


def measure(folder, peer):
    (surface, truth), results = known_avatar(free_body()), []
    for seed in range(100, 106):
        rng, parsing = np.random.default_rng(seed), []

        def parser(view, rng=rng, parsing=parsing):
            start = time.perf_counter()
            labels = blotchy_labels(view, surface, truth, rng)
            parsing.append(time.perf_counter() - start)
            return labels

        start = time.perf_counter()
        result = scan(surface, parser)
        results.append(((result.labels == truth)[result.seen].mean(), time.perf_counter() - start - sum(parsing)))
    right, seconds = np.array(results[1:]).T
    yield "scanning: visible texels right, in the worst of five", "98%", f"{100 * right.min():.1f}%"
    yield "scanning: time an avatar, without the parser", "3 s", f"{seconds.mean():.1f} s"
