"""Features along an ordered axis, such as wavelengths, which share a scale."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pcalab.api import Dataset, listing

from ..decisions import AS_IT_STANDS, decided, setting, without_features
from .glance import Glance

FEWEST_POINTS, MOST_OTHERS = 50, 10

_POINT = re.compile(r"(\D*?)(-?\d+(?:[.,]\d+)?(?:[eE][+-]\d+)?)(\D.*)?")
_UNIT = re.compile(
    r"(?i)(?<![a-z])(nm|[uµμ]m|cm|ppm|[kmgt]?hz|k?ev|m/?z|wave[a-z]*)(?![a-z])|波[长数]|纳米"
)
_PREFIX = re.compile(r"(?i)(x|w|wl|wn|nir|mir|spc|abs|band)?[ _.]?")


def mark_spectra(glance: Glance) -> Dataset:
    data = glance.data
    if data.shared_scale or data.levels or data.quantity:
        return data
    others = [name for name in data.features if not _POINT.fullmatch(name)]
    if len(others) > MOST_OTHERS or (others and glance.options.columns):
        return data
    if not is_axis([name for name in data.features if name not in others]):
        return data
    if others:
        line = (
            f"Left out {listing(others)}, as no point of the spectra. To predict it, add "
            f"{setting('target', others[0])}; {AS_IT_STANDS} keeps it as a feature."
        )
        data = without_features(data, others, line)
    line = (
        f"The features {data.features[0]} to {data.features[-1]} lie along one axis, so "
        "preprocess=auto leaves them unscaled (preprocess=standardize scales them)."
    )
    return decided(replace(data, shared_scale=True), line)


def is_axis(names: Sequence[str]) -> bool:
    """`900 nm`, `X900` or `4000.5` in order. Numbered items, years and sorted ids are no axis."""
    if len(names) < FEWEST_POINTS or not (first := _POINT.fullmatch(names[0])):
        return False
    has_unit = bool(_UNIT.search(f"{first[1]} {first[3] or ''}"))
    if not has_unit and (first[3] or not _PREFIX.fullmatch(first[1])):
        return False
    matches = map(_POINT.fullmatch, names)
    points = [x[2] for x in matches if x and (x[1], x[3]) == (first[1], first[3])]
    if len(points) < len(names):
        return False
    places = np.array([float(point.replace(",", ".")) for point in points])
    steps = np.diff(places) * np.sign(places[-1] - places[0])
    if not np.all(steps > 0):
        return False
    if has_unit:
        return True
    is_smooth = np.mean(np.abs(np.diff(steps)) <= 0.5 * steps[1:]) > 0.7
    are_years = places.min() >= 1800 and places.max() <= 2100
    is_numbering = np.median(steps) == 1 and (places.min() < 150 or are_years)
    return bool(is_smooth and not is_numbering and places.max() < 100_000)
