"""A folder of images of one size, in which each subfolder is a class; or a single image."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from pcalab.api import Array, Dataset, Rows, UserError, listing, plural, progress, require

SUFFIXES = {
    ".png",
    ".jpg",
    ".jpeg",
    ".pgm",
    ".ppm",
    ".pbm",
    ".bmp",
    ".gif",
    ".tif",
    ".tiff",
    ".webp",
}


def read(paths: Sequence[Path], root: Path, name: str) -> Dataset:
    ids = [path.relative_to(root).as_posix() for path in paths]
    with _open(paths[0]) as first:
        require(2 * len(paths) * 3 * math.prod(first.size), f"Loading {len(paths):,} images")
    images, held = [], 0
    for path in progress(paths, "Reading images"):
        images.append(_pixels(path))
        if images[-1].nbytes > images[0].nbytes:
            require(2 * (held := held + images[-1].nbytes), "Loading these images")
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
    # A grey picture is often saved with three equal channels.
    colour = any(x.ndim == 3 and (x != x[..., :1]).any() for x in images)
    shape = (*size, 3) if colour else size
    images = [np.atleast_3d(x) if colour else np.atleast_3d(x)[..., 0] for x in images]
    pixels = np.stack([np.broadcast_to(image, shape) for image in images]).reshape(len(paths), -1)
    folders = [file.rpartition("/")[0] for file in ids]
    kind = "colour" if colour else "grey"
    return Dataset(
        name,
        Rows.of(pixels),
        ids=ids,
        labels=folders if len(set(folders)) > 1 else None,
        id_name="file",
        label_name="folder",
        image_shape=shape,
        shared_scale=True,
        notes=[f"{plural(len(paths), f'{kind} image')} of {size[1]} × {size[0]} pixels"],
    )


def _open(path: Path) -> Image.Image:
    try:
        return Image.open(path)
    except (OSError, Image.DecompressionBombError) as error:
        raise UserError(f"{path} cannot be read as an image: {error}") from None


def _pixels(path: Path) -> Array:
    with _open(path) as image:
        try:
            upright = ImageOps.exif_transpose(image) or image
            if upright.mode[0] in "IF":  # more than 8 bits of grey
                return np.asarray(upright, np.float32)
            return np.asarray(upright.convert("L" if upright.mode in ("1", "L", "LA") else "RGB"))
        except (OSError, ValueError, SyntaxError) as error:
            raise UserError(f"{path} is damaged or truncated: {error}") from None
