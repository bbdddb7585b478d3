"""How often a run on pure noise claims to beat chance. The target is at most 6%.

python benchmarks/chance.py [TRIALS]
"""

import sys
import warnings

import numpy as np

import pcalab
from measure import header, row

# The distinct rows, the columns, how often each row stands, and the noise on its copies
CASES = {
    "8 × 3": (8, 3, 1, 0),
    "40 × 10": (40, 10, 1, 0),
    "20 × 30, three copies": (20, 30, 3, 0),
    "20 × 30, three near-copies": (20, 30, 3, 1e-3),
}


def claims(case, role, seed):
    n, d, copies, noise = CASES[case]
    random = np.random.default_rng([seed, n, copies, int(noise > 0)])
    which = np.repeat(np.arange(n), copies)
    x = random.standard_normal((n, d))[which] + noise * random.standard_normal((len(which), d))
    if role == "label":
        y = np.arange(n) % 2
        evaluator = "classifier"
        metric = "accuracy"
    else:
        y = random.standard_normal(n)
        evaluator = "regression"
        metric = "rmse"
    run = pcalab.analyze(x, k=2, evaluate=[evaluator], **{role: y[which]})
    return run.metrics[f"{metric}/chance_p"] <= 0.05


def main(trials=400):
    warnings.simplefilter("ignore")
    header("Noise", "Two classes", "A target")
    for case in CASES:
        claimed = [[claims(case, role, i) for i in range(trials)] for role in ("label", "target")]
        row(case, *(f"{share:.1%}" for share in np.mean(claimed, axis=1)))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
