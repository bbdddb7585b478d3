"""The user's own scikit-learn model, named by its import path."""

import pkgutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from pcalab.api import UserError, listing


def own_model(section: str, path: str, params: Mapping[str, Any], seed: int) -> Any:
    """A new, seeded estimator. Nothing is called unless it is an estimator's class."""
    from sklearn.base import BaseEstimator, is_classifier, is_regressor

    try:
        cls = pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(
            f"{section}.model={path} cannot be imported: {error}. Check the spelling, and that "
            "its package is installed or on PYTHONPATH."
        ) from None
    is_kind, kind = is_regressor, "regressor"
    if section == "classifier":
        is_kind, kind = is_classifier, "classifier"
    with blaming(section, path):
        if isinstance(cls, type) and issubclass(cls, BaseEstimator):
            model = cls(**params)
            if "random_state" in model.get_params() and "random_state" not in params:
                model.set_params(random_state=seed % 2**32)
            if is_kind(model):
                return model
    raise UserError(f"{section}.model={path} is not the class of a scikit-learn {kind}.")


def check_model(section: str, name: str, params: Mapping[str, Any], ours: Sequence[str]) -> None:
    if "." in name:
        own_model(section, name, params, 0)
    elif name not in ours:
        raise UserError(
            f"{section}.model must be {listing(ours)} or an import path such as "
            f"sklearn.svm.{'SVC' if section == 'classifier' else 'SVR'}, not {name!r}."
        )
    elif params:
        raise UserError(f"{section}.params is for a {section}.model given by its import path.")


@contextmanager
def blaming(section: str, path: str) -> Iterator[None]:
    """What the user's model refuses is a mistake in its choice or its params."""
    try:
        yield
    except (TypeError, ValueError) as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise UserError(f"{path}: {cause}. Check {section}.model and {section}.params.") from None
