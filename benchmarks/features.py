"""Time every feature beside its fastest peer, and list the worst ratio first.

python benchmarks/features.py [WORD ...] [--list] [--targets] [--limit SECONDS]

The words select the jobs whose row has all of them, as in `nmf sparse`. The whole table takes about
half an hour. The script needs `pip install ".[test]"` and a system with `fork`. It also uses ikpls,
prince and scikit-learn-intelex as peers if they are installed.
"""

import argparse
import os
import sys
import warnings
from typing import NamedTuple

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

import pcalab
from cases import Case, every_case
from measure import Timing, header, in_child, row, timed


class Row(NamedTuple):
    case: Case
    ours: Timing
    peer: str
    theirs: Timing

    @property
    def ratio(self):
        return self.ours.seconds / self.theirs.seconds


def measure(case, limit):
    """Time pcalab and each peer in a process of its own, so that each has its own peak memory."""

    def work(send, peer):
        ours, theirs = case.prepare()
        send(list(theirs))
        send(timed(ours if peer is None else theirs[peer], limit))

    names, ours = in_child(lambda send: work(send, None), limit)
    timings = {name: in_child(lambda send, x=name: work(send, x), limit)[1] for name in names}
    fastest = min(timings, key=lambda name: timings[name].seconds)
    return Row(case, ours, fastest, timings[fastest])


def cells(result):
    case, ours, peer, theirs = result
    bound = {(True, False): "> ", (False, True): "< ", (True, True): "about "}
    ratio = f"{bound.get((ours.stopped, theirs.stopped), '')}{result.ratio:.3g}"
    if case.target and result.ratio > case.target:
        ratio = f"**{ratio}**"
    target = f"{case.target:.2g}" if case.target else ""
    return *case[:3], ours, ours.peak // 10**6 or "", peer, theirs, ratio, target


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--list", action="store_true", help="list the jobs, and time nothing")
    parser.add_argument("--targets", action="store_true", help="only the jobs that have a target")
    parser.add_argument("--limit", type=float, default=30, help="the seconds that a call may take")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    pcalab.analyze("iris")  # so that the imports are not timed
    results = []
    failures = []
    for case in every_case():
        name = ", ".join(case[:3])
        is_wanted = all(word in name for word in given.words)
        if not is_wanted or (given.targets and not case.target):
            continue
        if given.list:
            print(name)
            continue
        try:
            results.append(measure(case, given.limit))
            print(*cells(results[-1]), sep=" | ", file=sys.stderr, flush=True)
        except RuntimeError as error:
            failures.append(f"{name} was not timed: {error}")
    if results:
        header(*"Feature,Interface,Data,Seconds,Peak MB,Peer,Its seconds,Ratio,Target".split(","))
    for result in sorted(results, key=lambda result: -result.ratio):
        row(*cells(result))
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
