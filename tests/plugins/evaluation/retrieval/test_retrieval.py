import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors

import pcalab
from helpers import experiment, ids_in, message, normal, planted, reference
from pcalab_plugins.evaluation.retrieval.quantize import quantized


def all_distances(a, b, distance):
    return -a @ b.T if distance == "inner_product" else cdist(a, b, distance)


@pytest.mark.parametrize("distance", ["euclidean", "cosine", "inner_product"])
def test_recall_and_precision_equal_brute_force(distance):
    x = normal(150, 12) * np.linspace(4, 1, 12) + 1
    labels = np.arange(150) % 3
    config = {"retrieval": {"distance": distance}, "center": False}
    metrics = experiment(x, labels, k=4, evaluate=["retrieval"], **config).metrics
    true, retrieved = (
        np.argsort(all_distances(v, v, distance) + np.diag(np.full(150, np.inf)))[:, :10]
        for v in (x, x @ reference(x, center=False)[1][:4].T)
    )
    recall = np.mean([len(set(a) & set(b)) for a, b in zip(true, retrieved, strict=True)]) / 10
    assert metrics["retrieval/recall"] == pytest.approx(recall)
    assert metrics["retrieval/precision"] == pytest.approx(
        np.mean(labels[retrieved] == labels[:, None])
    )
    assert metrics["retrieval/recall_random"] < recall
    assert metrics["retrieval/bytes"] == 16


def test_centring_gets_a_warning_under_the_inner_product():
    run = experiment(normal(30, 4), evaluate=["retrieval"], retrieval={"distance": "inner_product"})
    assert "retrieval.centring" in run.warning_ids


def test_retrieval_builds_no_square_matrix():
    tracemalloc.start()
    experiment(normal(12_000, 4), k=1, evaluate=["retrieval"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12_000**2 * 8 / 4


def test_quantization_is_the_rival_at_the_same_bytes():
    x = normal(400, 64)
    run = experiment(x, k=16, evaluate=["retrieval"])
    table = run.tables["retrieval"]
    metrics = run.metrics

    def neighbours(rows):
        return NearestNeighbors(n_neighbors=10).fit(rows).kneighbors()[1]

    shared = [
        len(set(a) & set(b)) for a, b in zip(neighbours(x), neighbours(x[:, :16]), strict=True)
    ]
    assert metrics["retrieval/recall_truncated"] == pytest.approx(np.mean(shared) / 10)
    assert metrics["retrieval/recall_quantized"] > 0.98 > 0.5 > metrics["retrieval/recall"]
    assert table["k"] == [1, 2, 3, 5, 9, 16]
    assert table["bits"] == [None, 1, 1, 2, 4, 8]
    verdict = message("retrieval.verdict", run.evaluations["retrieval"].findings)
    assert verdict.arguments["winner"] == "quantization does better than PCA"
    low_rank = experiment(planted(400, 64, [1] * 8, 0.01), k=2, evaluate=["retrieval"])
    assert low_rank.tables["retrieval"]["best"][-1] == "8 components at 8 bits"


@pytest.mark.parametrize(("bits", "error"), [(1, 0.3634), (2, 0.1188), (4, 0.01154)])
def test_quantizing_normal_values_has_max_s_error(bits, error):
    x = normal(50_000, 2)
    rounded = quantized(x, bits)
    assert len(np.unique(rounded[:, 0])) == 2**bits
    assert np.mean(np.square(rounded - x)) == pytest.approx(error, 0.05)


SCALES = np.geomspace(4, 0.2, 16)
DOCUMENTS = normal(300, 16) * SCALES
QUERIES = normal(80, 16, 1) * SCALES[::-1]  # they vary most where the documents vary least


def retrieve(k=6, center=True, validation=(), test=(), **options):
    parts = {"train": DOCUMENTS, "validation": validation, "test": test}
    split = [name for name, rows in parts.items() for _ in rows]
    x = np.vstack([rows for rows in parts.values() if len(rows)])
    keys = {"preprocess": "none", "evaluate": ["retrieval"], "retrieval": options}
    return pcalab.analyze(x, split=split, k=k, center=center, **keys)


def brute_recall(stored, asked, distance="euclidean", candidates=10):
    """Return the recall of QUERIES among DOCUMENTS, after the true distances rank candidates."""
    true = np.argsort(all_distances(QUERIES, DOCUMENTS, distance))[:, :10]
    retrieved = np.argsort(all_distances(asked, stored, distance), kind="stable")[:, :candidates]
    return np.mean([len(set(a) & set(b)) for a, b in zip(true, retrieved, strict=True)]) / 10


@pytest.mark.parametrize("distance", ["euclidean", "cosine", "inner_product"])
@pytest.mark.parametrize(("split", "prefix"), [("test", "test/"), ("validation", "")])
def test_held_out_rows_are_queries_against_the_training_rows(split, prefix, distance):
    result = retrieve(k=4, center=False, distance=distance, **{split: QUERIES})
    axes = reference(DOCUMENTS, center=False)[1][:4].T
    expected = {
        "recall": brute_recall(DOCUMENTS @ axes, QUERIES @ axes, distance),
        "recall_truncated": brute_recall(DOCUMENTS[:, :4], QUERIES[:, :4], distance),
        "recall_quantized": brute_recall(quantized(DOCUMENTS, 8), QUERIES, distance),
    }
    for arm, recall in expected.items():
        assert result.metrics[f"{prefix}retrieval/{arm}"] == pytest.approx(recall)
    queries = "retrieval.test_queries" if split == "test" else "retrieval.validation_rows"
    assert queries in ids_in(result.findings)
    recalls = message("retrieval.recall", result.findings[0])
    assert recalls.arguments["recall"] == pytest.approx(expected["recall"])


@pytest.mark.parametrize(("name", "candidates"), [("target", 10), ("target_rescored", 40)])
def test_no_smaller_index_reaches_the_target(name, candidates):
    mean = DOCUMENTS.mean(axis=0)
    axes = reference(DOCUMENTS)[1].T
    sizes = []
    for stored, asked in (DOCUMENTS, QUERIES), ((DOCUMENTS - mean) @ axes, (QUERIES - mean) @ axes):
        for bits in (1, 2, 4, 8, 16):
            coded = quantized(stored, bits)
            for count in range(1, 17):
                if brute_recall(coded[:, :count], asked[:, :count], candidates=candidates) >= 0.9:
                    sizes.append(np.ceil(count * bits / 8))
    metrics = retrieve(validation=QUERIES, target=0.9).metrics
    assert metrics[f"retrieval/{name}_bytes"] == min(sizes)
    assert metrics[f"retrieval/{name}_recall"] >= 0.9


def test_test_rows_score_the_choice_and_do_not_make_it():
    alone = retrieve(target=0.9)
    tested = retrieve(target=0.9, test=QUERIES)
    chosen = alone.metrics["retrieval/target_bytes"]
    metrics = tested.metrics
    assert metrics["retrieval/target_bytes"] == metrics["test/retrieval/target_bytes"] == chosen
    assert metrics["test/retrieval/target_recall"] < 0.9 <= metrics["retrieval/target_recall"]
    assert list(tested.tables["test_retrieval"].pca_bits) == list(
        alone.tables["retrieval"].pca_bits
    )
    needed = retrieve(target=0.9, validation=QUERIES).metrics["retrieval/target_bytes"]
    assert metrics["test/retrieval/target_hindsight_bytes"] == needed > chosen
    miss = message("retrieval.misses", tested.findings[0])
    assert miss.arguments["goal"].arguments["percent"] == 90
    hindsight = message("retrieval.hindsight", tested.findings)
    assert hindsight.arguments["needed"].arguments["size"] == needed
    assert "retrieval.give_validation" in ids_in(tested.findings)


def test_a_miss_does_not_ask_for_validation_rows_that_were_given():
    result = retrieve(target=0.9, validation=normal(80, 16, 3) * SCALES, test=QUERIES)
    assert {"retrieval.misses", "retrieval.raise_target"} <= set(ids_in(result.findings))
    assert "retrieval.give_validation" not in ids_in(result.findings)


def test_validation_queries_choose_for_the_test_rows():
    result = retrieve(target=1, validation=QUERIES, test=normal(20, 16, 2) * SCALES)
    assert result.metrics["test/retrieval/target_bytes"] == result.metrics["retrieval/target_bytes"]
    reached = message("retrieval.reaches", result.findings[0])
    assert reached.arguments["queries"].id == "retrieval.validation_rows"


def test_a_target_is_a_share():
    with pytest.raises(pcalab.UserError, match="retrieval.target.*from 0 to 1"):
        retrieve(target=95)


def test_a_tie_with_the_last_neighbour_counts_as_found():
    x = np.round(normal(200, 4) * [3, 2, 1, 1])
    metrics = experiment(x, k=2, preprocess="none", evaluate=["retrieval"]).metrics
    scores = x @ reference(x)[1][:2].T
    true, by_scores = (cdist(v, v) + np.diag(np.full(200, np.inf)) for v in (x, scores))
    retrieved = np.take_along_axis(true, np.argsort(by_scores)[:, :10], 1)
    assert metrics["retrieval/recall"] == pytest.approx(np.mean(retrieved <= np.sort(true)[:, [9]]))
