import json

import numpy as np
import pandas as pd
import tifffile

from helpers import reference


def test_a_format_2_model_still_gets_the_high_bytes_of_16_bit_colour(cli):
    pixels = np.random.default_rng(0).integers(2**16, size=(6, 2, 2, 3), dtype=np.uint16)
    tifffile.imwrite("t.tif", pixels, photometric="rgb")
    rows = (pixels // 256).reshape(6, 12)
    variances, axes = reference(rows)
    reading = {
        "missing": "mean",
        "image_shape": [2, 2, 3],
        "options": {"path": "t.tif", "legacy": None},
    }
    meta = {"format": 2, "steps": [], "limits": {}, "reading": reading, "whiten": "none"}
    meta |= {"features": [f"x{i + 1}" for i in range(12)], "n_samples": 6, "rank": 2}
    text = json.dumps(meta | {"total_variance": variances.sum()})
    arrays = {"components": axes[:2], "explained_variance": variances[:2], "mean": rows.mean(0)}
    np.savez("m.npz", meta=np.frombuffer(text.encode(), np.uint8), **arrays)
    cli("transform", "m.npz", "t.tif", "-o", "o.csv")
    scores = pd.read_csv("o.csv")[["PC1", "PC2"]]
    np.testing.assert_allclose(scores, (rows - rows.mean(0)) @ axes[:2].T, atol=1e-9)
