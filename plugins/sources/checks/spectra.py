"""Features along an ordered axis, such as wavelengths, which share a scale."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pcalab.api import Dataset, Message, listing

from ..decisions import format_option, with_decisions, without_features
from .preview import DataPreview

FEWEST_POINTS, MOST_OTHERS = 50, 10

_POINT = re.compile(r"(\D*?)(-?\d+(?:[.,]\d+)?(?:[eE][+-]\d+)?)(\D.*)?")
_UNIT = re.compile(
    r"(?i)(?<![a-z])(nm|[uµμ]m|cm|ppm|[kmgt]?hz|k?ev|m/?z|wave[a-z]*)(?![a-z])|波[长数]|纳米"
)
_PREFIX = re.compile(r"(?i)(x|w|wl|wn|nir|mir|spc|abs|band)?[ _.]?")


def mark_spectra(preview: DataPreview) -> Dataset:
    data = preview.data
    if data.shared_scale or data.levels or data.quantity:
        return data
    others = [name for name in data.features if not _POINT.fullmatch(name)]
    if len(others) > MOST_OTHERS or (others and preview.options.columns):
        return data
    if not is_axis([name for name in data.features if name not in others]):
        return data
    if others:
        decision = Message(
            "sources.beside_spectra",
            "Left out {names}, as no point of the spectra. To predict it, add {option}; "
            "data.guess=false keeps it as a feature.",
            names=listing(others),
            option=format_option("target", others[0]),
        )
        data = without_features(data, others, decision)
    decision = Message(
        "sources.one_axis",
        "The features {first} to {last} lie along one axis, so preprocess=auto leaves them "
        "unscaled (preprocess=standardize scales them).",
        first=data.features[0],
        last=data.features[-1],
    )
    return with_decisions(replace(data, shared_scale=True), decision)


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
