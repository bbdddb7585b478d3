"""A TIFF gives the pixels that were written to it."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps

from helpers import load
from pcalab import UserError

STACK = np.random.default_rng(0).integers(0, 256, (5, 6, 7), np.uint8)


def check(expected):
    assert_array_equal(load("t.tif").rows.load(), expected.reshape(len(expected), -1))


@pytest.mark.parametrize("dtype", ["i1", "u2", "i2", "u4", "i4", "f4", "f8"])
@pytest.mark.parametrize("compression", [None, "zlib", "lzw"])
def test_types_of_pixel(dtype, compression):
    pixels = (STACK / 7 if dtype[0] == "f" else STACK * np.int64(16_777_259)).astype(dtype)
    tifffile.imwrite("t.tif", pixels, byteorder=">", compression=compression)
    check(pixels)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("photometric", ["minisblack", "miniswhite"])
def test_orientation(orientation, photometric):
    tag = (274, "H", 1, orientation, False)
    tifffile.imwrite("t.tif", STACK, photometric=photometric, extratags=[tag])
    images = [Image.fromarray(x if photometric == "minisblack" else 255 - x) for x in STACK]
    for image in images:
        image.getexif()[274] = orientation
    check(np.array([ImageOps.exif_transpose(image) for image in images]))


@pytest.mark.parametrize("layout", ["contig", "separate"])
def test_a_fourth_band(layout):
    pixels = np.stack([STACK + i for i in range(4)], axis=-1)
    stored = pixels if layout == "contig" else np.moveaxis(pixels, -1, 1)
    tifffile.imwrite("t.tif", stored, photometric="rgb", planarconfig=layout, extrasamples=[0])
    check(pixels)


def test_thumbnails_are_no_samples():
    with tifffile.TiffWriter("t.tif") as file:
        for image in STACK:
            file.write(image, metadata=None)
            file.write(image[::2, ::2], subfiletype=1, metadata=None)
    check(STACK)


def test_an_imagej_stack_with_one_page_of_tags():
    tifffile.imwrite("t.tif", STACK, imagej=True, truncate=True)
    check(STACK)


@pytest.mark.parametrize("mode", ["1", "P", "CMYK", "RGB", "RGBA"])
def test_pictures_are_read_as_they_are_shown(mode):
    image = Image.fromarray(np.dstack(STACK[:3])).convert(mode)
    image.save("t.tif")
    check(np.array([image.convert("L" if mode == "1" else "RGB")]))


def test_refusals():
    tifffile.imwrite("t.tif", STACK * 1j)
    with pytest.raises(UserError, match="not plain real numbers"):
        load("t.tif")
    tifffile.imwrite("t.tif", STACK, metadata=None)
    Path("t.tif").write_bytes(Path("t.tif").read_bytes()[:-400])
    with pytest.raises(UserError, match="truncated"):
        load("t.tif")
