"""Declarations for a record that was written without any. This list never grows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ..evaluation.metrics import Metric

_COLUMNS = {
    "variance/retained": Metric("higher", "share", heading="variance"),
    "reconstruction/test_mse": Metric("lower", heading="test MSE"),
    "accuracy/pca": Metric(
        "higher", "share", True, pooled="hits", heading="PCA acc.", title="accuracy"
    ),
    "accuracy/lda": Metric("higher", "share", heading="LDA acc.", baseline_of="accuracy/pca"),
    "accuracy/raw": Metric("higher", "share", heading="raw acc.", baseline_of="accuracy/pca"),
    "solver/seconds": Metric("lower", "s", heading="solve s"),
    "solver/eigenvalue_error": Metric("lower", heading="eig. error"),
    "retrieval/recall": Metric("higher", "share", heading="recall"),
    "denoise/gain_db": Metric("higher", "dB", heading="gain dB", k_from="denoise/k"),
    "denoise/k": Metric(heading="noisy k"),
    "outliers/flagged": Metric(heading="flagged"),
    "compression/ratio": Metric("higher", heading="compression"),
    "compression/psnr": Metric("higher", "dB", heading="PSNR"),
}
_FAMILIES = {name.partition("/")[0] for name in _COLUMNS}
_FAMILIES |= {"k", "balanced_accuracy", "train_accuracy", "fit_seconds", "choose_k"}


def declarations_for(
    metrics: Iterable[str], curves: Mapping[str, Sequence[float]]
) -> dict[str, Metric]:
    ours = [name for name in metrics if name.partition("/")[0] in _FAMILIES]
    declared = {name: _COLUMNS.get(name, Metric(column=False)) for name in ours}
    if "accuracy/pca" in declared and "folds/accuracy_pca" in curves:
        by_fold, rows = curves["folds/accuracy_pca"], curves["folds/rows"]
        declared["accuracy/pca"] = replace(
            declared["accuracy/pca"], by_fold=by_fold, fold_rows=rows
        )
    return declared
