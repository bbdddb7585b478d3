"""Loading a CSV beside `pandas.read_csv`: time, and extra memory as a multiple of the matrix.

python benchmarks/reading.py
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import pcalab_plugins.sources.reading.dataset  # noqa: F401  (imports are not part of the timing)
from measure import best_time, extra_memory, header, row, whole_process
from pcalab import inspect
from pcalab.api import build

SHAPES = {"200 MB": (220_000, 100), "100 × 50,000": (100, 50_000)}
READERS = {
    "pcalab": lambda path: build("file", path=path).load(),
    "pcalab.inspect": inspect,
    "pandas": pd.read_csv,
}


def write(path, n, d):
    values = np.random.default_rng(0).normal(5, 2, (n, d)).round(6)
    with path.open("w") as file:
        file.write(",".join(["name", *(f"v{j}" for j in range(d))]) + "\n")
        file.writelines(f"r{i},{','.join(map(repr, x))}\n" for i, x in enumerate(values.tolist()))


def measure_one(reader, path):
    memory = extra_memory(lambda: READERS[reader](path))[1]
    print(json.dumps([best_time(lambda: READERS[reader](path), 2), memory]))


def main():
    header("File", "Reader", "Seconds", "÷ pandas", "Extra memory ÷ matrix")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for title, (n, d) in SHAPES.items():
            write(folder / "t.csv", n, d)
            commands = {r: [sys.executable, Path(__file__).resolve(), r, "t.csv"] for r in READERS}
            found = {r: json.loads(whole_process(c, folder)[2]) for r, c in commands.items()}
            for reader, (seconds, memory) in found.items():
                ratio = seconds / found["pandas"][0]
                row(title, reader, f"{seconds:.2f}", f"{ratio:.2f}", f"{memory / (8 * n * d):.1f}")


if __name__ == "__main__":
    measure_one(*sys.argv[1:]) if sys.argv[1:] else main()
