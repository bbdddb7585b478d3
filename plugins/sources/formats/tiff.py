"""The frames of a TIFF file, upright and with every band, in the numbers that it stores."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from PIL import Image

from pcalab.api import Array, UserError, require

_GREY = tifffile.PHOTOMETRIC.MINISBLACK
_RGB = tifffile.PHOTOMETRIC.RGB
_ALPHA = (tifffile.EXTRASAMPLE.ASSOCALPHA, tifffile.EXTRASAMPLE.UNASSALPHA)
_LOST_PAGES = re.compile(r"page offset|offset to|tag list|corrupted file")
_FIX = "Save it as a grey or RGB TIFF without compression, or as an npy array."


def frames(path: Path, on_white: bool, shown: Callable[[Image.Image], Array]) -> Iterator[Array]:
    """`shown` gives the pixels of a picture whose colours are coded, as with a palette."""
    with _whole_file(), tifffile.TiffFile(path) as file:
        pages: list[tuple[int, Any]] = list(enumerate(file.pages))
        if not pages:
            raise ValueError("it has no page")
        full = [(i, page) for i, page in pages if not _is_aside(page.keyframe)]
        for number, page in full or pages:
            tags = page.keyframe
            # ImageJ and others may write one page's tags for a whole stack.
            is_stack = len(pages) == 1 and file.series[0].size > tags.size
            if _is_picture(tags) and not is_stack:
                yield _picture(path, number, tags, shown)
                continue
            for plane in _planes(file.series[0] if is_stack else page, tags):
                yield _upright(_bands(plane, tags, on_white), tags.tags.valueof("Orientation", 1))


@contextmanager
def _whole_file() -> Iterator[None]:
    """Where a file is cut short, the library only logs it, and gives the pages before the cut."""
    messages: list[str] = []

    def keep(record: logging.LogRecord) -> bool:
        messages.append(record.getMessage())
        return False

    logger = logging.getLogger("tifffile")
    logger.addFilter(keep)
    try:
        yield
    finally:
        logger.removeFilter(keep)
    if any(map(_LOST_PAGES.search, messages)):
        raise ValueError("some of its pages are missing")


def _is_aside(page: Any) -> bool:
    """A thumbnail, a level of a pyramid or a mask."""
    return page.is_reduced or page.is_mask


def _has_alpha(page: Any) -> bool:
    colours = 3 if page.photometric == _RGB else 1
    is_last = page.samplesperpixel == colours + 1
    return is_last and any(extra in _ALPHA for extra in page.extrasamples)


def _is_picture(page: Any) -> bool:
    if page.bitspersample in (1, 2, 4) or (page.dtype == np.uint8 and _has_alpha(page)):
        return True
    if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
        return page.dtype == np.uint8 and page.samplesperpixel == 1
    return page.photometric not in (_GREY, _RGB)


def _picture(path: Path, number: int, page: Any, shown: Callable[[Image.Image], Array]) -> Array:
    # Given a name, Pillow maps the file, and then scrambles a picture that lies on its side.
    with path.open("rb") as file:
        try:
            image = Image.open(file)
            image.seek(number)
        except (OSError, SyntaxError, Image.DecompressionBombError):
            colours = getattr(page.photometric, "name", page.photometric)
            raise UserError(
                f"{path.name} has {page.bitspersample}-bit {colours} pixels, {page.imagewidth} × "
                f"{page.imagelength}, which are not read. {_FIX}"
            ) from None
        return shown(image)


def _planes(source: Any, page: Any) -> Array:
    """Images × height × width × bands."""
    name = page.parent.filename
    if page.dtype is None or page.dtype.kind == "c":
        raise UserError(f"{name} has pixels that are not plain real numbers. {_FIX}")
    if page.compression not in tifffile.TIFF.DECOMPRESSORS:
        compression = getattr(page.compression, "name", page.compression)
        raise UserError(f"{name} has the compression {compression}, which is not read. {_FIX}")
    require(4 * page.dtype.itemsize * source.size, f"Loading {name}")
    # Bands are stored one after another, or within each pixel.
    apart, _, height, width, within = page.shaped
    stored = source.asarray().reshape(-1, *page.shaped)
    return np.moveaxis(stored, 1, -1).reshape(-1, height, width, apart * within)


def _bands(plane: Array, page: Any, on_white: bool) -> Array:
    """In the smallest type that holds them exactly: bytes, or floats."""
    stored = plane.dtype
    if stored != np.uint8:
        plane = plane.astype(np.result_type(stored, np.float32))
    if _has_alpha(page):
        white = 1 if stored.kind == "f" else np.iinfo(stored).max
        opacity = plane[..., -1:] / white
        plane = plane[..., :-1]
        if on_white:
            is_multiplied = tifffile.EXTRASAMPLE.ASSOCALPHA in page.extrasamples
            plane = (plane if is_multiplied else plane * opacity) + white * (1 - opacity)
    return plane[..., 0] if plane.shape[-1] == 1 else plane


def _upright(image: Array, orientation: int) -> Array:
    """By the codes of the tag Orientation."""
    if orientation in (5, 6, 7, 8):
        image = image.swapaxes(0, 1)
    if orientation in (3, 4, 7, 8):
        image = image[::-1]
    if orientation in (2, 3, 6, 7):
        image = image[:, ::-1]
    return image
