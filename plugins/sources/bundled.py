"""The data sets that come with scikit-learn."""

from dataclasses import dataclass
from typing import ClassVar

from pcalab.api import Dataset, Rows, Source

from .roles import Roles


@dataclass(frozen=True)
class Bundled(Roles, Source):
    name: ClassVar[str]

    def load(self) -> Dataset:
        from sklearn import datasets

        found = getattr(datasets, f"load_{self.name}")()
        shape = found.images.shape[1:] if "images" in found else None
        data = Dataset(
            self.name,
            Rows.of(found.data),
            found.feature_names,
            labels=found.target_names[found.target],
            label_name="class",
            image_shape=shape,
            shared_scale=shape is not None,
        )
        return self.assign(data)


class Digits(Bundled):
    """1,797 handwritten digits of 8 × 8 pixels."""

    name = "digits"


class Iris(Bundled):
    """4 measurements of 150 irises of 3 species."""

    name = "iris"


class Wine(Bundled):
    """The chemistry of 178 wines from 3 cultivars."""

    name = "wine"


class BreastCancer(Bundled):
    """30 image features of 569 biopsies."""

    name = "breast_cancer"
