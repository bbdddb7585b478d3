"""How often each paired 95% interval holds the true difference, and how wide it is.

The true difference is that of the two arms on 4,000 new rows. Under cross-validation it is averaged
over all the trials' training sets; with a test set it is that of the one fitted model.

python benchmarks/intervals.py [TASK...]
"""

import sys
import warnings

import numpy as np
from joblib import Parallel, delayed

import pcalab
from measure import header, row

NEW, D, K = 4000, 12, 3
SPREADS = np.geomspace(3, 0.5, D)
WEIGHTS = np.where(np.arange(D) % 3 == 0, 0.5, 0.1) / SPREADS
PAIRS = {
    "classes": [("accuracy", "lda"), ("accuracy", "raw")],
    "rare classes": [("balanced_accuracy", "lda"), ("balanced_accuracy", "raw")],
    "numbers": [("rmse", "pls"), ("rmse", "raw")],
}


def draw(task, n, random):
    x = random.standard_normal((n, D)) * SPREADS
    y = x @ WEIGHTS + 0.5 * random.standard_normal(n)
    if task == "numbers":
        return x, y
    return x, y > (1.0 if task == "rare classes" else 0)


def run(task, x, y, **keys):
    role, evaluator = ("target", "regression") if task == "numbers" else ("label", "classifier")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return pcalab.analyze(x, k=K, evaluate=[evaluator], **{role: y}, **keys).metrics


def trial(task, n, design, seed):
    """For each pair: the interval's ends, and the difference on new rows."""
    x, y = draw(task, n + NEW, np.random.default_rng([seed, n]))
    trained = n - 1 if design == "leave-one-out" else 4 * n // 5
    split = np.where(np.arange(n + NEW) < trained, "train", "validation")
    keys = {"cv": {"folds": "loo" if design == "leave-one-out" else 5}}
    if design == "fixed split":
        keys = {"split": split[:n]}
    found = run(task, x[:n], y[:n], **keys)
    kept = np.r_[:trained, n : n + NEW]
    true = run(task, x[kept], y[kept], split=split[kept])
    names = [f"{metric}/pca_minus_{arm}" for metric, arm in PAIRS[task]]
    return [[found[f"{name}_low"], found[f"{name}_high"], true[name]] for name in names]


def main(tasks, trials=400):
    header("Task", "Held out by", "n", "PCA minus", "Covers", "Mean width")
    for task in tasks:
        pairs = PAIRS[task]
        cases = [(design, n) for design in ("5 folds", "fixed split") for n in (60, 200, 1000)]
        for design, n in cases + ([("leave-one-out", 60)] if task == "numbers" else []):
            found = Parallel(-1)(delayed(trial)(task, n, design, seed) for seed in range(trials))
            for (_, arm), (low, high, true) in zip(
                pairs, np.transpose(found, (1, 2, 0)), strict=True
            ):
                true = true if design == "fixed split" else true.mean()
                covers = np.mean((low <= true) & (true <= high))
                row(task, design, f"{n:,}", arm, f"{covers:.1%}", f"{np.mean(high - low):.3f}")


if __name__ == "__main__":
    main(sys.argv[1:] or PAIRS)
