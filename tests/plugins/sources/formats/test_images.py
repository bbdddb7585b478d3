"""Each image becomes a row of pixels."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from helpers import load
from pcalab import UserError

PIXELS = np.random.default_rng(0).integers(0, 256, (12, 5, 4), np.uint8)


def test_a_folder_of_images(tmp_path):
    for i, pixels in enumerate(PIXELS):
        (folder := tmp_path / "faces" / ("p2" if i < 11 else "p10")).mkdir(
            parents=True, exist_ok=True
        )
        Image.fromarray(pixels).convert("RGB" if i % 2 else "L").save(folder / f"{i}.png")
    (folder / "notes.txt").write_text("no image")
    (folder / "._11.png").write_text("a Mac's leftover")
    data = load("faces")
    assert_array_equal(data.rows.load(), PIXELS.reshape(12, -1))
    assert (data.image_shape, data.ids[10], data.labels[11]) == ((5, 4), "p2/10.png", "p10")
    Image.new("L", (9, 9)).save(folder / "0.png")
    with pytest.raises(UserError, match="p10/0.png is 9 × 9"):
        load("faces")


def test_a_tiff_stack_and_transparent_images():
    pixels = np.random.default_rng(0).integers(0, 256, (5, 4, 3), np.uint8)
    first, *others = map(Image.fromarray, pixels)
    first.save("t.tif", save_all=True, append_images=others)
    assert_array_equal(load("t.tif").rows.load(), pixels.reshape(5, -1))
    Image.fromarray(np.dstack([0 * pixels[0]] * 3 + [pixels[0]])).save("ink.png")
    assert_array_equal(load("ink.png").rows.load()[0], 255 - pixels[0].ravel())


def test_deep_colour_is_never_cut_in_silence():
    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    header = b"IHDR" + struct.pack(">IIBBBBB", 2, 1, 16, 2, 0, 0, 0)
    chunks = [header, b"IDAT" + zlib.compress(bytes(range(13))), b"IEND"]
    Path("t.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks)))
    assert "sources.colour_cut" in load("t.png").warning_ids
