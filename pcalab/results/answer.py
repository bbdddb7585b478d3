"""Say what many runs show: the winner, and the smallest k that cannot be told from it."""

import json
from collections.abc import Iterator, Sequence

from ..base.errors import UserError, plural, unknown
from ..base.names import natural
from ..evaluation.metrics import Metric
from .chance import SIGNIFICANT, beating_chance, chance_metric
from .comparison import (
    declarations,
    deleted_runs,
    goal_of,
    is_tie,
    judged_metrics,
    k_of,
    metric_names,
    rounded,
    run_in_words,
    set_in_words,
    settings,
    with_spread,
)
from .goal import TEST
from .intervals import difference, standard_error
from .likeness import alike, differing_keys, heading_of, what_differs
from .record import Record
from .repeats import runs_of

MOST_NAMED = 4  # of the runs that tie, or that the best is set against
_ENDS = {"higher": "highest", "lower": "lowest"}
_OPTIMISTIC = (
    "The best of many runs is an optimistic estimate: it was chosen on the same folds that score "
    "it. Confirm it on new data."
)


def unknown_goal(records: Sequence[Record], metric: str | None) -> UserError | None:
    """The error for a `sweep.metric` that none of these runs has."""
    names = metric_names(records)
    if metric is None or metric in names or not names:
        return None
    return unknown("sweep.metric", metric, names)


def answer(records: Sequence[Record]) -> list[str]:
    """Say which of several runs is the best.

    Args:
        records: The runs.

    Returns:
        Sentences about the sweep's goal, or about each headline metric if there is no goal.
    """
    lines, held_out = [], False
    for name, metric, runs, search in _questions(records):
        found = _of_search(runs, name, metric, search) if search else _of_grid(runs, name, metric)
        lines += [*found, *_of_lone_settings(runs, name, metric)]
        held_out |= bool(found and metric.by_fold and beating_chance(runs, name))
    if lines and (deleted := deleted_runs(records)):
        gone = f"{plural(deleted, 'run')} of this sweep {'was' if deleted == 1 else 'were'} deleted"
        lines.insert(0, f"{gone}, so the best of the rest may not be the sweep's winner.")
    return [*lines, _OPTIMISTIC] if held_out else lines


def winners(records: Sequence[Record]) -> list[list[Record]]:
    """Find the best runs by the first metric that has a winner.

    Args:
        records: The runs.

    Returns:
        For each set of runs that are ranked together, the runs that tie for first place.
    """
    for name, metric, runs, search in _questions(records):
        if search:
            best = _first_best(runs, name, search)
            found = [] if _may_be_chance(best, runs, name) or alike(runs, name)[1:] else [[best]]
        elif metric.better:
            sets = [beating_chance(group, name) for group in _groups(runs, name) if group[1:]]
            found = [_best(candidates, name, metric.better) for candidates in sets if candidates]
        else:
            continue
        if found:
            return found
    return []


def judged_by(records: Sequence[Record]) -> tuple[str, str] | None:
    """The first metric that the answer ranks by, and its better end: "higher" or "lower"."""
    ends = ((name, search or metric.better) for name, metric, _, search in _questions(records))
    return next(((name, end) for name, end in ends if end), None)


def _questions(records: Sequence[Record]) -> Iterator[tuple[str, Metric, list[Record], str | None]]:
    """Each judged metric, the runs that have it, and the end that a search sought."""
    finished = settings([record for record in records if not record.failed])
    declared, goal = declarations(finished), goal_of(finished)
    for name in judged_metrics(finished):
        if runs := [run for run in finished if name in run.metrics]:
            metric = declared.get(name, Metric())
            yield name, metric, runs, goal.end(metric) if goal else None


def _first_best(runs: Sequence[Record], name: str, end: str) -> Record:
    """The trial that the sweeper itself reports: the first to reach the best value."""
    return min(runs, key=lambda run: _loss(run, name, end))


def _best(runs: Sequence[Record], name: str, end: str) -> list[Record]:
    """All that tie, the smallest k first, whatever the order in which they ran."""
    value = _first_best(runs, name, end).metrics[name]
    tied = [run for run in runs if is_tie(run.metrics[name], value)]
    return sorted(tied, key=lambda run: (k_of(run, name), natural(json.dumps(run.params))))


def _groups(runs: Sequence[Record], name: str) -> list[list[Record]]:
    """Runs are ranked only against those on the same data, that measure the metric alike."""
    by_data: dict[str | None, list[Record]] = {}
    for run in runs:
        by_data.setdefault(run.fingerprint, []).append(run)
    return [group for same_data in by_data.values() for group in alike(same_data, name)]


def _may_be_chance(run: Record, among: Sequence[Record], name: str) -> bool:
    return all(run is not other for other in beating_chance(among, name))


def _of_search(runs: Sequence[Record], name: str, metric: Metric, end: str) -> list[str]:
    best = _first_best(runs, name, end)
    line = f"The search's {_ENDS[end]} {name} is {_value(best, name)}, with "
    line += f"{run_in_words(best, runs, name)}."
    if others := [run for run in _best(runs, name, end) if run.params != best.params]:
        line += f" That is a tie with {_in_words(others, runs, name)}."
    if (sets := alike(runs, name))[1:]:
        line += f" It is no winner, since {_why_apart(sets, name)}."
    if _may_be_chance(best, runs, name):
        facts = _chance_in_words(best, name, len(runs))
        line += f" It does not beat chance{facts}, so it is no advice."
    if metric.better in (end, None):
        return [line]
    fix = "maximize" if metric.better == "higher" else "minimize"
    return [
        line,
        f"That is the worst, as {metric.better} is better. Set hydra.sweeper.direction={fix}.",
    ]


def _of_grid(runs: Sequence[Record], name: str, metric: Metric) -> list[str]:
    several = len({run.fingerprint for run in runs}) > 1
    sets = alike(runs, name)
    title = metric.title or heading_of(sets, name)
    lines = []
    for group in [group for group in _groups(runs, name) if len(group) > 1]:
        scope = [f"on {group[0].data_name}"] if several else []
        if sets[1:]:
            scope.append(f"among like runs ({set_in_words(group, sets, name)})")
        for end in [metric.better] if metric.better else _ENDS:
            line = ", ".join([*scope, _verdict(group, name, metric, end)])
            lines.append(line[0].upper() + line[1:])
    if sets[1:]:
        lines.append(f"For {title}, some runs are not ranked together: {_why_apart(sets, name)}.")
    return lines


def _of_lone_settings(runs: Sequence[Record], name: str, metric: Metric) -> list[str]:
    """Repeats that have nothing to be ranked against still say how sure their value is."""
    lines = []
    for one, *others in _groups(runs, name):
        if runs_of(one)[1:] and not others:
            title = metric.title or heading_of([[one]], name)
            which = run_in_words(one, [x for x in runs if x.fingerprint == one.fingerprint], name)
            lines.append(
                f"On {one.data_name}, the {title} of {which} is {_value(one, name)}, "
                f"over {len(runs_of(one))} seeds."
            )
    return lines


def _verdict(group: Sequence[Record], name: str, metric: Metric, end: str) -> str:
    """On runs that are ranked together. It starts in lower case."""
    title = metric.title or heading_of([group], name)
    candidates = beating_chance(group, name)
    if not candidates:
        nearest = _first_best(group, name, end)
        return (
            f"no run beats chance in {title}, so none is recommended. The nearest gets "
            f"{_value(nearest, name)}{_chance_in_words(nearest, name, len(group))}."
        )
    best, *others = tied = _best(candidates, name, end)
    line = f"the {'best' if metric.better else _ENDS[end]} {title} is {_value(best, name)}, "
    line += f"{'a tie of' if others else 'with'} {_in_words(tied, group, name)}."
    if runs_of(best)[1:]:
        line += f" That is the mean ± standard deviation of {len(runs_of(best))} seeds."
        line += _leads(tied, group, name, end) if metric.better else ""
    if metric.better and metric.by_fold and len({run.k for run in group}) > 1:
        good = [*tied, *(run for run in candidates if _is_as_good(run, best, name, end))]
        least = min(run.k for run in good)
        enough = _best([run for run in candidates if run.k == least], name, end)
        named = f"{_in_words(enough, group, name)} ({_value(enough[0], name)})"
        line += (
            f" The smallest k within one standard error of the best is {named}."
            if runs_of(best)[1:]  # the intervals have said what can be told apart
            else f" The smallest k whose {title} cannot be told from the best is {named}, "
            "by the rule of one standard error."
        )
    if TEST + name in best.metrics:
        which = "first of those" if others else "best setting" if runs_of(best)[1:] else "best run"
        line += f" On the test rows, the {which} gets {_value(best, TEST + name)}."
    if left_out := len(group) - len(candidates):
        line += f" That leaves out {plural(left_out, 'run')} that did not beat chance."
    return line


def _is_as_good(run: Record, best: Record, name: str, end: str) -> bool:
    """Within one standard error of the best, and not clearly behind it on the same folds."""
    if _loss(run, name, end) >= _loss(best, name, end) + standard_error(best, name):
        return False
    gap = difference(best, run, name)
    return not (gap and gap.is_clear)


def _leads(tied: Sequence[Record], group: Sequence[Record], name: str, end: str) -> str:
    """The best setting against each of the next few."""
    behind = [run for run in group if all(run is not one for one in tied)]
    metric, line = _declared(tied[0], name), ""
    sign = 1 if end == "higher" else -1
    for run in sorted(behind, key=lambda run: _loss(run, name, end))[: MOST_NAMED - 1]:
        if not (gap := difference(tied[0], run, name)):
            continue
        scale, unit = (100, "points") if metric.unit == "share" else (1, metric.unit)
        lead, low, high = (scale * (sign * gap.mean + x * gap.margin) for x in (0, -1, 1))
        line += (
            f" Its lead over {run_in_words(run, group, name)} is {f'{lead:.2g} {unit}'.strip()} "
            f"(95% interval {low:.2g} to {high:.2g}, paired by seed"
            f"{' and fold' if gap.by_fold else ''}){'' if gap.is_clear else ', which may be luck'}."
        )
    return line


def _why_apart(sets: Sequence[Sequence[Record]], name: str) -> str:
    if what_differs(sets, name) == "units":
        return "their values are in different units"
    keys = ", ".join(differing_keys(sets, name)) or "their options"
    return f"they differ in {keys}, so their shares are of different totals"


def _chance_in_words(run: Record, name: str, tried: int) -> str:
    metric, facts = _declared(run, name), []
    if (level := run.metrics.get(chance_metric(name))) is not None:
        facts.append(f"chance gives {rounded(level, metric)}")
    if metric.chance_p in run.metrics:
        p = run.metrics[metric.chance_p]
        is_luck = p <= SIGNIFICANT and tried > 1
        facts.append(f"p = {p:.2g}" + f", which luck gives among {tried} runs" * is_luck)
    return f" ({'; '.join(facts)})" if facts else ""


def _declared(run: Record, name: str) -> Metric:
    return run.declared.get(name, Metric())


def _loss(run: Record, name: str, better: str) -> float:
    return -run.metrics[name] if better == "higher" else run.metrics[name]


def _value(run: Record, name: str) -> str:
    metric = _declared(run, name)
    text = with_spread(run, name, metric)
    return text if metric.unit in ("", "share") else f"{text} {metric.unit}"


def _in_words(runs: Sequence[Record], among: Sequence[Record], name: str) -> str:
    names = list(dict.fromkeys(run_in_words(run, among, name) for run in runs[:MOST_NAMED]))
    if len(runs) > MOST_NAMED:
        names.append(plural(len(runs) - MOST_NAMED, "more run"))
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
