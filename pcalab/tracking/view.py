"""Views of MLflow's runs table that show the answer.

A URL cannot name columns or charts. As MLflow's own "Save view" does, we keep them in a tag of the
experiment, and name that in the link. Each user has their own.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ..base.errors import Failure, UserError, listing, redact, warn
from ..base.identity import digest
from ..evaluation.metrics import Metric
from ..results import comparison
from ..results.answer import judged_by
from ..results.record import Record
from ..results.repeats import runs_of
from . import history, links, run_context
from .internals import VIEW_TAG, RunsView, unnamed_views
from .store import Store, as_key

SWEEP_VIEW = "pcalab-sweep-"
RANKED = "sweep/"  # before a metric's name: the value by which the answer ranked the run
MOST_RUNS, MOST_KEYS, MOST_METRICS, MOST_IDS = 30, 6, 3, 40
MOST_LISTED = 20  # of an experiment's sweeps, since MLflow lets nobody save a view past 40


class View(NamedTuple):
    """A saved view of MLflow's table of runs.

    Attributes:
        name: The name of the experiment, or of the run, that the view shows.
        page: The part of the view's link that follows `ui_address`.
    """

    name: str
    page: str


def views_for(store: Store, names: Sequence[str] = ()) -> list[View]:
    """Save views of the runs table in the store, and return links to them.

    Args:
        store: The MLflow store.
        names: Data sets, sweeps' tags or runs' ids. By default, each data set gets a view.

    Returns:
        At least one view.
    """
    named = [view for name in names for view in _views_called(store, name)]
    return named or data_views(store) or [View("No runs of yours yet", links.EXPERIMENTS)]


def _views_called(store: Store, name: str) -> list[View]:
    # A data set is called by its experiment's name, or by the file that gave it that name.
    if views := data_views(store, [name]) or data_views(store, [Path(name).stem]):
        return views
    if records := history.readable(store, history.sweep_runs(store, name)):
        return sweep_views(store, records, history.full_tag(records, name))
    if history.names_a_run(name):
        run = history.find(store, name)
        (record,) = history.readable(store, [run]) or [history.without_files(run)]
        return [View(run.info.run_name, links.run_page("", record))]
    known = [x.name for x in store.experiments() if store.search("", [x.experiment_id], 1)]
    raise UserError(
        f"No data set, sweep or run is called {name!r} in {redact(store.uri)}."
        + (f" Its data sets are {listing(known)}." if known else "")
    )


def data_views(store: Store, names: Sequence[str] = ()) -> list[View]:
    """The user's runs in each experiment, or in those named. The one last used comes first."""
    found = []
    for experiment in store.experiments():
        if names and experiment.name not in names:
            continue
        place = [experiment.experiment_id]
        # A folder's runs are all its owner's to see, and on a server, those that are asked for.
        own = [] if store.path else store.own("", place, MOST_RUNS)
        runs = own or (store.search("", place, MOST_RUNS) if store.path or names else [])
        if runs:
            found.append((runs[0].info.start_time, _data_view(store, experiment, runs, bool(own))))
    return [view for _, view in sorted(found, reverse=True)]


def _data_view(store: Store, experiment: Any, runs: Sequence[Any], own: bool) -> View:
    """What varied in the last sweep or the last runs. Later runs show up in it, too."""
    view = RunsView(store.own_filter() if own else "")
    finished = [run for run in runs if run.info.status == "FINISHED"]
    last = [run for run in finished if _sweep(run) == _sweep(finished[0])]
    if records := history.readable(store, last):
        view = _with_columns(view, records)
        if _sweep(last[0]) and (judged := judged_by(records)):
            metric, end = judged
            is_ranked = as_key(RANKED + metric) in last[0].data.metrics
            view = _sorted(view, RANKED + metric if is_ranked else metric, end)
    return _saved(store, experiment, _key("pcalab-runs-"), "Runs", view)


def sweep_views(store: Store, records: Sequence[Record], tag: str) -> list[View]:
    """The sweep's runs alone, best first, in each experiment that has some."""
    views = []
    for place in dict.fromkeys(record.experiment_id for record in records if record.run_id):
        own = [record for record in records if record.run_id and record.experiment_id == place]
        query = _filter(own, tag)
        view = _with_columns(RunsView(query), own)
        with store.talking():
            experiment = store.client.get_experiment(place)
        title, judged = tag, judged_by(own)
        if judged:
            metric, end = judged
            shown = _ranked(store, own, metric, query)
            view = _with_chart(_sorted(view, shown, end), own, metric)
            title += f" by {metric}"
        views.append(_saved(store, experiment, _key(SWEEP_VIEW, tag[-6:], judged), title, view))
    return views


def _sweep(run: Any) -> str | None:
    return run.data.tags.get("sweep")


def _filter(records: Sequence[Record], tag: str) -> str:
    """Not by the tag `sweep` if that can be helped: a later `--resume` changes it."""
    token = tag[-6:]
    if all(x.failed or (str(x.sweep).endswith(token) and not x.resumed) for x in records):
        return f"tags.`pcalab.launch` = '{token}'"
    if len(records) > MOST_IDS:
        return f"tags.sweep LIKE '%-{token}'"
    return f"attributes.run_id IN ({', '.join(repr(record.run_id) for record in records)})"


def _with_columns(view: RunsView, records: Sequence[Record]) -> RunsView:
    keys = comparison.varied_keys(records) or records[0].varied
    aligned = comparison.aligned(records)
    metrics = comparison.judged_metrics(aligned) or comparison.main_metrics(aligned)
    return replace(
        view,
        metrics=[as_key(name) for name in metrics[:MOST_METRICS]],
        params=[as_key(key) for key in keys[:MOST_KEYS]],
    )


def _sorted(view: RunsView, metric: str, end: str) -> RunsView:
    return replace(view, sorted_by=as_key(metric), ascending=end == "lower")


def _ranked(store: Store, records: Sequence[Record], metric: str, query: str) -> str:
    """The name of a logged metric that puts the runs in the answer's order.

    MLflow sorts by a run's own value. The answer may use the mean of its seeds, or PCA's score as
    that of the method `pca`. Then that is logged, to runs that are the user's to change.
    """
    used = {
        run.run_id: setting.metrics[metric]
        for setting in comparison.settings([record for record in records if not record.failed])
        for run in runs_of(setting)
        if metric in setting.metrics
    }
    if all(record.metrics.get(metric) == used.get(record.run_id) for record in records):
        return metric
    key = as_key(RANKED + metric)
    runs = [x for x in store.search(query, [records[0].experiment_id]) if x.info.run_id in used]
    stale = [run for run in runs if run.data.metrics.get(key) != used[run.info.run_id]]
    if all(map(store.is_own, stale)):
        with suppress(Failure), store.talking():
            for run in stale:
                store.client.log_metric(run.info.run_id, key, used[run.info.run_id])
            return key
    return metric


def _with_chart(view: RunsView, records: Sequence[Record], metric: str) -> RunsView:
    """Add a chart of the metric against k or, with only one k, a bar for each run."""
    declared = comparison.declarations(records).get(metric, Metric())
    k_varies = len({comparison.k_of(x, metric) for x in records if not x.failed}) > 1
    k = as_key(declared.k_from or "k") if k_varies else None
    return replace(view, charted_runs=len(records), chart_against=k)


def _key(kind: str, *what: Any) -> str:
    return kind + digest((run_context.user_tags(), what))[:8]


def _saved(store: Store, experiment: Any, key: str, title: str, view: RunsView) -> View:
    """Save the view and link to it. A user who may not write gets only its filter and order."""
    user = run_context.user_tags()[run_context.USER]
    name = redact(title if store.path or not user else f"{title} ({user})")
    tags = {VIEW_TAG + key: view.saved_as(name)}
    other_sweeps = {
        tag: text
        for tag, text in experiment.tags.items()
        if tag.startswith(VIEW_TAG + SWEEP_VIEW) and tag not in tags
    }
    tags |= unnamed_views(other_sweeps, MOST_LISTED - key.startswith(SWEEP_VIEW))
    query = view.query(key)
    try:
        with store.talking():
            for tag, text in tags.items():
                store.client.set_experiment_tag(experiment.experiment_id, tag, text)
    except (Failure, UserError) as error:
        warn(f"The link to {experiment.name} has no columns or chart of its own. {error}")
        query = view.query(None)
    return View(experiment.name, links.runs_table(experiment.experiment_id, query))
