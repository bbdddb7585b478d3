"""Import and check a scikit-learn model that the user names by its import path."""

import pkgutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from pcalab.api import UserError, listing


def import_model(section: str, path: str, params: Mapping[str, Any], seed: int) -> Any:
    """Return a new, seeded estimator. The import is called only if it is an estimator's class."""
    from sklearn.base import BaseEstimator, is_classifier, is_regressor

    try:
        cls = pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(
            f"{section}.model={path} cannot be imported: {error}. Check the spelling, and that "
            "its package is installed or on PYTHONPATH."
        ) from None
    kind = "classifier" if section == "classifier" else "regressor"
    is_kind = is_classifier if section == "classifier" else is_regressor
    with as_user_error(section, path):
        if isinstance(cls, type) and issubclass(cls, BaseEstimator):
            model = cls(**params)
            if "random_state" in model.get_params() and "random_state" not in params:
                model.set_params(random_state=seed % 2**32)
            if is_kind(model):
                return model
    raise UserError(f"{section}.model={path} is not the class of a scikit-learn {kind}.")


def check_model(
    section: str, name: str, params: Mapping[str, Any], built_in: Sequence[str]
) -> None:
    if "." in name:
        import_model(section, name, params, 0)
    elif name not in built_in:
        raise UserError(
            f"{section}.model must be {listing(built_in)} or an import path such as "
            f"sklearn.svm.{'SVC' if section == 'classifier' else 'SVR'}, not {name!r}."
        )
    elif params:
        raise UserError(f"{section}.params is for a {section}.model given by its import path.")


@contextmanager
def as_user_error(section: str, path: str) -> Iterator[None]:
    """Report an error of the user's model as a mistake in the choice of model or params."""
    try:
        yield
    except (TypeError, ValueError) as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise UserError(f"{path}: {cause}. Check {section}.model and {section}.params.") from None
