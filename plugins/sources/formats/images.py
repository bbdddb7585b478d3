"""Images of one size: a folder, in which each subfolder is a class; one image; a TIFF stack."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from pcalab.api import (
    Array,
    Dataset,
    Message,
    Rows,
    UserError,
    listing,
    plural,
    progress,
    require,
    warn,
)

from ..options import FileOptions
from .extra import parsing

_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def read(paths: Sequence[Path], root: Path, name: str, options: FileOptions) -> Dataset:
    ids: list[str] = []
    images: list[Array] = []
    held = 0
    losses: dict[str, list[str]] = {}
    for path in progress(paths, "Reading images"):
        file = path.relative_to(root).as_posix()
        with _decoding(path):
            frames, loss = _frames(path, on_white=options.transparent == "white")
        if options.colour_bits:
            frames = list(map(_in_bytes, frames))
        if loss:
            losses.setdefault(loss, []).append(file)
        if not images:
            require(2 * len(paths) * frames[0].nbytes, f"Loading {len(paths):,} images")
        ids += [f"{file}:{i + 1}" for i in range(len(frames))] if len(frames) > 1 else [file]
        images += frames
        held += sum(frame.nbytes for frame in frames)
        require(2 * held, "Loading these images")
    for loss, files in losses.items():
        template = "{files}: {loss}. To use all of it, save the pixels as an npy array."
        warn(Message("sources.image_loss", template, files=listing(files, 3), loss=loss))
    size = Counter(image.shape[:2] for image in images).most_common(1)[0][0]
    if odd := [
        f"{file} is {image.shape[1]} × {image.shape[0]}"
        for file, image in zip(ids, images, strict=True)
        if image.shape[:2] != size
    ]:
        raise UserError(
            f"The images must have one size. Most are {size[1]} × {size[0]}, but "
            f"{listing(odd, 3)}. Resize or remove those."
        )
    if len({image.dtype for image in images}) > 1:
        deep = next(file for file, x in zip(ids, images, strict=True) if x.dtype != images[0].dtype)
        raise UserError(f"{deep} has another bit depth than {ids[0]}. Save them all alike.")
    bands = _count_bands(images, ids)
    shape = (*size, bands) if bands > 1 else size
    images = [np.atleast_3d(x) if bands > 1 else np.atleast_3d(x)[..., 0] for x in images]
    pixels = np.stack([np.broadcast_to(image, shape) for image in images]).reshape(len(ids), -1)
    folders = [file.rpartition("/")[0] for file in ids]
    return Dataset(
        name,
        Rows.of(pixels),
        ids=ids,
        labels=folders if len(set(folders)) > 1 else None,
        id_name="file",
        label_name="folder",
        image_shape=shape if bands in (1, 3) else None,
        shared_scale=True,
        notes=[_note(len(ids), bands, size)],
    )


def _note(count: int, bands: int, size: tuple[int, ...]) -> Message:
    kinds = {1: Message("sources.grey", "grey"), 3: Message("sources.colour", "colour")}
    return Message(
        "sources.images",
        "{count:,} {kind} image{count:plural} of {width} × {height} pixels",
        count=count,
        kind=kinds.get(bands, Message("sources.bands", "{bands}-band", bands=bands)),
        width=size[1],
        height=size[0],
    )


def _in_bytes(frame: Array) -> Array:
    is_deep_colour = frame.ndim == 3 and frame.dtype != np.uint8
    return (frame[..., :3] // 256).astype(np.uint8) if is_deep_colour else frame


def _frames(path: Path, on_white: bool) -> tuple[list[Array], str]:
    """The images in a file, and what was lost of them."""
    shown = partial(_pixels, on_white=on_white)
    with path.open("rb") as file:
        is_tiff = file.read(4) in _TIFF_STARTS
    if is_tiff:
        from . import tiff

        frames = []
        held = 0
        for frame in tiff.frames(path, on_white, shown):
            frames.append(frame)
            held += frame.nbytes
            require(2 * held, "Loading these images")
        return frames, ""
    with _open(path) as image:
        require(6 * image.width * image.height, f"Loading {path.name}")
        loss = _loss(image)
        return [shown(image)], loss


def _count_bands(images: Sequence[Array], ids: Sequence[str]) -> int:
    counts = [np.atleast_3d(image).shape[2] for image in images]
    if set(counts) <= {1, 3}:  # a grey picture is often saved with three equal channels
        return 3 if any(x.ndim == 3 and (x != x[..., :1]).any() for x in images) else 1
    for file, count in zip(ids, counts, strict=True):
        if count != counts[0]:
            raise UserError(
                f"{file} has {plural(count, 'band')}, and {ids[0]} has {counts[0]}. "
                "Save them all alike."
            )
    return counts[0]


def _open(path: Path) -> Image.Image:
    try:
        return Image.open(path)
    except (OSError, Image.DecompressionBombError) as error:
        raise UserError(f"{path} cannot be read as an image: {error}") from None


@contextmanager
def _decoding(path: Path) -> Iterator[None]:
    try:
        with parsing():
            yield
    except (UserError, PermissionError):
        raise
    except (OSError, ValueError) as error:
        raise UserError(f"{path} is damaged or truncated: {error}") from None


def _loss(image: Any) -> str:
    """Say what Pillow will lose when it loads the image, or return "" if it loses nothing."""
    stored = str([tile[3] for tile in image.tile])
    if image.mode[0] not in "IF" and re.search(r";16[BLN]|, 65535\)", stored):
        return Message("sources.colour_cut", "16-bit colour was cut to 8 bits")
    if image.format in ("GIF", "PNG", "WEBP") and getattr(image, "is_animated", False):
        return Message("sources.first_frame", "only the first frame was read")
    return ""


def _pixels(image: Image.Image, on_white: bool) -> Array:
    upright = ImageOps.exif_transpose(image) or image
    if upright.mode[0] in "IF":  # more than 8 bits of grey
        return np.asarray(upright, np.float32)
    mode = "L" if upright.mode in ("1", "L", "LA") else "RGB"
    if upright.has_transparency_data and on_white:  # as it is seen on a white page
        page = Image.new("RGBA", upright.size, "white")
        upright = Image.alpha_composite(page, upright.convert("RGBA"))
    return np.asarray(upright.convert(mode))
