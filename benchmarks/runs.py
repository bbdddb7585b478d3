"""Whole commands beside plain_script.py, at whichever BLAS thread count suits that script best.

python benchmarks/runs.py [answer] [single] [sweep] [faces] [growth] [--faces FOLDER]
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path

from measure import header, row, until_line, whole_process

PCALAB = [Path(sys.executable).with_name("pcalab"), "run"]
PLAIN = [sys.executable, Path(__file__).resolve().with_name("plain_script.py")]
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
IMPORTS = [sys.executable, "-c", "import numpy, hydra, pluggy, scipy.linalg, pyarrow.csv"]
COUNTS = "k=2,4,8,12,16,24,32,48"


def against_the_script(title, ours, theirs, folder):
    seconds = {"ours": [], "theirs": []}
    for _ in range(3):
        seconds["ours"].append(whole_process(PCALAB + ours, folder)[0])
        seconds["theirs"] += [
            whole_process(PLAIN + theirs, folder, **x)[0] for x in ({}, ONE_THREAD)
        ]
    a, b = min(seconds["ours"]), min(seconds["theirs"])
    row(title, f"{a:.1f}", f"{b:.1f}", f"{b / a:.2f}")


def first_answer(folder):
    """Until the last finding is printed, beside a process that only imports what a run needs."""
    header("Table", "Answer, s", "Imports, s", "Answer ÷ imports", "All stored, s", "Peak MB")
    gauss, command = random.Random(0).gauss, [*PCALAB, "small.csv"]
    for count in (200, 2000):
        shared = (gauss(0, 2) for _ in range(count))
        lines = [",".join(f"{gauss(mean, 1):.4f}" for _ in range(10)) for mean in shared]
        (folder / "small.csv").write_text("\n".join([",".join("abcdefghij"), *lines]))
        total, memory, _ = whole_process(command, folder)
        turns = [
            (until_line(command, folder, "Reconstruction"), whole_process(IMPORTS, folder)[0])
            for _ in range(5)
        ]
        a, b = map(min, zip(*turns, strict=True))
        row(
            f"{count:,} × 10",
            f"{a:.2f}",
            f"{b:.2f}",
            f"{a / b:.2f}",
            f"{total:.1f}",
            memory // 10**6,
        )
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", default=["answer", "single", "sweep", "faces", "growth"]
    )
    parser.add_argument("--faces", type=lambda path: Path(path).resolve(), help="the ORL faces")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        whole_process([*PCALAB, "data=iris"], folder)  # both then find a store
        if "answer" in given.parts:
            first_answer(folder)
        header("Command", "pcalab, s", "Script, s", "Script ÷ pcalab")
        if "single" in given.parts:
            against_the_script("A default run, with its report", [], [], folder)
        if "sweep" in given.parts:
            ours = ["-m", "solver=svd,eig,randomized", COUNTS]
            theirs = ["-m", "solver=full,covariance_eigh,randomized", COUNTS]
            against_the_script("3 solvers × 8 k, digits", ours, theirs, folder)
        if "faces" in given.parts and given.faces:
            ours = ["-m", given.faces, "solver=svd,randomized", COUNTS]
            theirs = ["-m", f"images='{given.faces}'", "solver=full,randomized", COUNTS]
            against_the_script("2 solvers × 8 k, faces", ours, theirs, folder)
        if "growth" in given.parts:
            print()
            header("Jobs", "Seconds a job", "Peak MB")
            for counts in (8, 80):
                sweep = ["-m", "solver=svd,eig,randomized", COUNTS, f"seed=range({counts // 8})"]
                seconds, memory, _ = whole_process(PCALAB + sweep, folder)
                row(3 * counts, f"{seconds / (3 * counts):.2f}", f"{memory / 1e6:.0f}")


if __name__ == "__main__":
    main()
