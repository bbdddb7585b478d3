"""Name the test that a design's surrogates make, for the methods paragraph."""

from pcalab.api import Design, Message


def randomization_in_words(design: Design) -> Message:
    if design.ordered:
        text = "random sign flips of the cosine transform, which keep the autocorrelation"
        return Message("randomization.in_time", text)
    if design.groups is not None:
        return Message("randomization.of_groups", "permutation of whole groups")
    return Message("randomization.of_rows", "permutation of the observations")
