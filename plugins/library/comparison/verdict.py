"""Word the verdict of a comparison, for classes and for numbers alike."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from pcalab.api import Context, Interval, Message, join_messages, warn

from ..method_names import method_name, unequal_counts
from .chance import LEVEL, ChanceResult
from .names import baseline_name
from .scores import Comparison, is_better, winner


@dataclass(frozen=True)
class Wording:
    """The words that differ between the verdict of a classifier and that of a regression.

    Attributes:
        measure: What was measured, such as "accuracy".
        better: Whether a higher or a lower score is better.
        scores: Each arm's score as text, such as "96.1%".
        with_measure: Adds the measure to a score's text, as in "96.1% accuracy".
        difference: Words the difference between two arms, with its interval.
        baseline: The supervised arm that PCA is compared with, "lda" or "pls".
        guess: The prediction that ignores the features, such as "the commonest class".
        model: The model that was trained on all the features.
        advice_at_chance: A sentence to add if no arm beats chance.
        advice_on_k: A sentence to add after PCA is compared with all the features.
    """

    measure: str
    better: Literal["higher", "lower"]
    scores: Mapping[str, str]
    with_measure: Callable[[str], str]
    difference: Callable[[Interval], str]
    baseline: str
    guess: str
    model: str
    advice_at_chance: str = ""
    advice_on_k: str = ""


def verdict(
    context: Context, comparison: Comparison, chance: ChanceResult, wording: Wording
) -> list[str]:
    """Return the findings of a comparison, with the most important first."""
    findings = []
    if leak := context.leak():
        findings.append(leak)
        if not context.held_out:  # The host has already warned of a leak in a fixed split.
            warn(leak)
    if not chance.is_beaten():
        findings.append(_at_chance(context, comparison, chance, wording))
    names = {
        "pca": "PCA",
        "method": method_name(context),
        wording.baseline: baseline_name(context, wording.baseline),
    }
    if context.method:
        sentences = [_pair(comparison, "method", "pca", names, wording), unequal_counts(context)]
        method_wins = is_better(comparison.difference("method", "pca"), wording.better)
        if method_wins and not chance.is_beaten("pca"):
            sentences.append(Message("comparison.pca_at_chance", "PCA does not beat chance."))
        findings.append(join_messages(sentences))
    findings.append(_pair(comparison, "pca", wording.baseline, names, wording))
    findings.append(_against_all_features(context, comparison, wording))
    return findings


def _at_chance(
    context: Context, comparison: Comparison, chance: ChanceResult, wording: Wording
) -> str:
    best_of = max if wording.better == "higher" else min
    best = best_of([*context.models, wording.baseline, "raw"], key=comparison.score)
    sentence = Message(
        "comparison.at_chance",
        "{opening}: the best {measure} is {best}, and {guess} alone gives {chance}.",
        opening=_chance_opening(context, chance),
        measure=wording.measure,
        best=wording.scores[best],
        guess=wording.guess,
        chance=wording.scores["chance"],
    )
    return join_messages([sentence, wording.advice_at_chance])


def _chance_opening(context: Context, chance: ChanceResult) -> Message:
    if chance.smallest_possible <= LEVEL:
        template = "Nothing beats chance (p = {p:.2g})"
        return Message("comparison.nothing_beats_chance", template, p=chance.p_value)
    if context.design.groups is None:
        template = "With {n:,} held-out row{n:plural}, nothing can be told from chance"
        return Message("comparison.too_few_rows", template, n=chance.units)
    template = "With {n:,} held-out group{n:plural}, nothing can be told from chance"
    return Message("comparison.too_few_groups", template, n=chance.units)


def _pair(
    comparison: Comparison, first: str, second: str, names: Mapping[str, str], wording: Wording
) -> Message:
    difference = comparison.difference(first, second)
    return Message(
        "comparison.pair",
        "{winner}: {first_score} with {first}, {second_score} with {second}, a difference of "
        "{difference}.",
        winner=winner(difference, names[first], names[second], wording.better),
        first=names[first],
        first_score=wording.with_measure(wording.scores[first]),
        second=names[second],
        second_score=wording.scores[second],
        difference=wording.difference(difference),
    )


def _against_all_features(context: Context, comparison: Comparison, wording: Wording) -> str:
    sentence = Message(
        "comparison.all_features",
        "All features give {raw}, and {guess} {chance} ({model}, {held_out}). Against all "
        "features, PCA with {k:,} component{k:plural} changes it by {difference}.",
        raw=wording.scores["raw"],
        guess=wording.guess,
        chance=wording.scores["chance"],
        model=wording.model,
        held_out=_how_held_out(context, comparison),
        k=context.model.k,
        difference=wording.difference(comparison.difference("pca", "raw")),
    )
    return join_messages([sentence, wording.advice_on_k])


def _how_held_out(context: Context, comparison: Comparison) -> Message:
    rows = int(comparison.sizes[0])
    if context.held_out == "test":
        return Message("comparison.test_rows", "{n:,} test row{n:plural}", n=rows)
    if context.held_out == "validation":
        return Message("comparison.validation_rows", "{n:,} validation row{n:plural}", n=rows)
    return Message("comparison.folds", "{n:,} fold{n:plural}", n=len(comparison.sizes))
