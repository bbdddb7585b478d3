"""MCA of a survey with 100,000 rows and 50 categorical columns, beside prince.

python benchmarks/survey.py

Needs `pip install prince`.
"""

import numpy as np
import pandas as pd
import prince

import pcalab
from measure import best_time, header, row

random = np.random.default_rng(0)
opinions = random.standard_normal((100_000, 3)) @ random.standard_normal((3, 50))
answers = np.digitize(opinions + random.standard_normal(opinions.shape), [-2, -0.7, 0.7, 2])
frame = pd.DataFrame(np.array(list("abcde"))[answers]).add_prefix("q")
ways = {
    "pcalab, the fit and the scores": lambda: pcalab.analyze(
        frame, categorical="all", k=5, evaluate=[]
    ),
    "pcalab, with the default evaluators": lambda: pcalab.analyze(frame, categorical="all", k=5),
    "prince, the fit and the scores": lambda: prince.MCA(5).fit(frame).transform(frame),
}
times = {name: best_time(work, 2) for name, work in ways.items()}
header("Way", "Seconds", "÷ pcalab")
for name, seconds in times.items():
    row(name, f"{seconds:.1f}", f"{seconds / next(iter(times.values())):.1f}")
