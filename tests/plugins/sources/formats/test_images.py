"""Each image, and each time point or slice of a TIFF, becomes a row of pixels."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps

from helpers import load, message
from pcalab import UserError

STACK = np.random.default_rng(0).integers(0, 256, (5, 6, 7), np.uint8)
PIXELS = np.random.default_rng(0).integers(0, 256, (12, 5, 4), np.uint8)
CHANNELS = np.random.default_rng(0).integers(0, 256, (5, 2, 3, 6, 7), np.uint8)  # TZCYX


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


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("truncate", [False, True])
def test_an_imagej_display_table_does_not_change_the_values(dtype, truncate):
    green = np.outer([0, 257, 0], np.arange(256)).astype("u2")
    tifffile.imwrite("t.tif", STACK.astype(dtype), imagej=True, colormap=green, truncate=truncate)
    check(STACK)


@pytest.mark.parametrize("flags", ["imagej", "imagej truncate", "ome"])
def test_channels_are_the_bands_of_a_row(flags):
    form = dict.fromkeys(flags.split(), True)
    axes = "TCZYX" if "ome" in form else "TZCYX"
    stored = CHANNELS.swapaxes(1, 2) if "ome" in form else CHANNELS
    tifffile.imwrite("t.tif", stored, photometric="minisblack", metadata={"axes": axes}, **form)
    check(np.moveaxis(CHANNELS, 2, -1).reshape(10, -1))
    assert message("sources.channels_as_bands", load("t.tif").notes).arguments["count"] == 3


@pytest.mark.parametrize(("axis", "present"), [("Z", 5), ("Z", 3), ("C", 5)])
def test_each_file_of_an_ome_series_gives_only_its_own_planes(axis, present):
    plane = '<TiffData First{0}="{1}" IFD="0"><UUID FileName="{1}.tif">{1}</UUID></TiffData>'
    sizes = 'SizeX="7" SizeY="6" SizeZ="1" SizeC="1" SizeT="1"'.replace(f'{axis}="1', f'{axis}="5')
    planes = "".join(plane.format(axis, i) for i in range(5))
    pixels = f'<Image><Pixels DimensionOrder="XYZCT" {sizes}>{planes}</Pixels></Image>'
    for i in range(present):
        xml = f'<OME UUID="{i}">{pixels}</OME>'
        tifffile.imwrite(f"{i}.tif", STACK[i], description=xml, metadata=None)
    assert_array_equal((data := load(".")).rows.load(), STACK[:present].reshape(present, -1))
    assert ("sources.split_channels" in data.warning_ids) == (axis == "C")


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
    with pytest.raises(UserError, match="corrupted IFD|pages are missing"):
        load("t.tif")


def test_a_folder_of_images(tmp_path):
    for i, pixels in enumerate(PIXELS):
        folder = tmp_path / "faces" / ("p2" if i < 11 else "p10")
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).convert("RGB" if i % 2 else "L").save(folder / f"{i}.png")
    (folder / "notes.txt").write_text("no image")
    (folder / "._11.png").write_text("a Mac's leftover")
    data = load("faces")
    assert_array_equal(data.rows.load(), PIXELS.reshape(12, -1))
    assert (data.image_shape, data.ids[10], data.labels[11]) == ((5, 4), "p2/10.png", "p10")
    Image.new("L", (9, 9)).save(folder / "0.png")
    with pytest.raises(UserError, match="p10/0.png is 9 × 9"):
        load("faces")


def test_transparent_pixels_are_white():
    Image.fromarray(np.dstack([0 * PIXELS[0]] * 3 + [PIXELS[0]])).save("ink.png")
    assert_array_equal(load("ink.png").rows.load()[0], 255 - PIXELS[0].ravel())


def test_deep_colour_is_never_cut_in_silence():
    def chunk(content):
        size, checksum = struct.pack(">I", len(content) - 4), struct.pack(">I", zlib.crc32(content))
        return size + content + checksum

    header = b"IHDR" + struct.pack(">IIBBBBB", 2, 1, 16, 2, 0, 0, 0)
    chunks = [header, b"IDAT" + zlib.compress(bytes(range(13))), b"IEND"]
    Path("t.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks)))
    assert "sources.colour_cut" in load("t.png").warning_ids
