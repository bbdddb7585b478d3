"""The saved model encodes vectors, and a search of the codes has the recall that the run gave."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import pcalab
from helpers import normal, planted, reference
from pcalab import Model, UserError
from pcalab_plugins.evaluation.retrieval.quantize import StoredVectors

pytestmark = pytest.mark.filterwarnings("ignore::pcalab.PcalabWarning")
VECTORS = planted(400, 24, np.geomspace(4, 0.5, 10), noise=0.1) + 0.3
DOCUMENTS = VECTORS[:300]
QUERIES = VECTORS[300:]
SPLIT = ["train"] * 300 + ["test"] * 100
CODECS = {"index": "target", "rescored_index": "target_rescored"}


def analyze(x=VECTORS, distance="euclidean", **keys):
    keys = {"k": 1, "preprocess": "none", "evaluate": ["retrieval"], "split": SPLIT, **keys}
    return pcalab.analyze(x, retrieval={"distance": distance, "target": 0.9}, **keys)


def distances(queries, stored, distance):
    if distance == "euclidean":
        return np.linalg.norm(queries[:, np.newaxis] - stored, axis=2)
    lengths = np.linalg.norm(stored, axis=1) if distance == "cosine" else 1
    return -queries @ stored.T / lengths


def recall(exact, approximate, rescored):
    """Take the 10 nearest rows, or the 10 nearest of 40 candidates by the exact distances."""
    found = np.argsort(approximate, kind="stable")[:, : 40 if rescored else 10]
    order = np.argsort(np.take_along_axis(exact, found, 1))
    found = np.take_along_axis(found, order, 1)[:, :10]
    true = np.argsort(exact)[:, :10]
    return np.mean([np.isin(ours, theirs) for ours, theirs in zip(found, true, strict=True)])


def check_claims(result, model, x, prepared, distance="euclidean"):
    exact = distances(prepared[300:], prepared[:300], distance)
    for codec, metric in CODECS.items():
        codes = model.encode(x[:300], codec)
        assert codes.dtype == np.uint8
        assert codes.shape == (300, result.metrics[f"retrieval/{metric}_bytes"])
        queries = model.query_vectors(x[300:], codec)
        approximate = distances(queries, model.decode(codes, codec), distance)
        claimed = result.metrics[f"test/retrieval/{metric}_recall"]
        found = recall(exact, approximate, rescored=codec == "rescored_index")
        assert found == pytest.approx(claimed, abs=0.005)


@pytest.mark.parametrize(
    ("distance", "center"),
    [("euclidean", True), ("cosine", False), ("cosine", True), ("inner_product", False)],
)
def test_searching_the_codes_gives_the_claimed_recall(distance, center, tmp_path):
    result = analyze(distance=distance, center=center, whiten="pca")
    result.model.save(tmp_path / "model.npz")
    check_claims(result, Model.load(tmp_path / "model.npz"), VECTORS, VECTORS, distance)


def test_the_index_follows_the_preprocessing_and_not_the_method():
    x = VECTORS * np.geomspace(1, 1000, 24)
    result = analyze(x, preprocess="standardize", method="random_projection")
    spreads = x[:300].std(axis=0)
    model = result.model
    check_claims(result, model, x, x / spreads)
    rebuilt = model.decode(model.encode(x), reconstruct=True)
    assert np.mean(np.square((rebuilt - x) / spreads)) < 0.05


def test_an_index_of_the_first_coordinates_is_saved_too():
    # These rows lie at the corners of a box, which PCA turns and quantization keeps exactly.
    x = np.sign(normal(400, 24)) * np.repeat([1, 0], [16, 8])
    x[300:, :16] = normal(100, 16, 1)
    result = analyze(x, split=["train"] * 300 + ["validation"] * 100)
    model = result.model
    assert_array_equal(model.query_vectors(x), x[:, :16])
    assert_array_equal(model.encode(x), np.packbits(x[:, :16] > 0, axis=1))
    assert_allclose(model.decode(model.encode(x[:300]), reconstruct=True), x[:300])


@given(
    bits=st.sampled_from([1, 2, 4, 8, 16, 32]), length=st.integers(1, 19), seed=st.integers(0, 99)
)
def test_the_bytes_have_the_documented_layout_and_the_measured_values(bits, length, seed):
    quantizer = StoredVectors(normal(50, 19, seed)).quantizer(bits, length)
    new = np.asfortranarray(3 * normal(7, length, seed + 1))  # some values lie beyond the levels
    codes = quantizer.pack(new)
    assert codes.shape == (7, -(-length * bits // 8))
    if bits > 8:
        levels = codes.view("<u2" if bits == 16 else "<f4")
    else:
        digits = np.unpackbits(codes, axis=1)[:, : length * bits].reshape(7, length, bits)
        levels = digits @ 2 ** np.arange(bits)[::-1]
    expected = np.clip(np.rint((new - quantizer.low) / quantizer.step), 0, 2**bits - 1)
    assert_array_equal(levels, new.astype(np.float32) if bits == 32 else expected)
    assert_allclose(quantizer.unpack(codes), quantizer.low + quantizer.step * levels)
    assert_array_equal(quantizer.unpack(codes), quantizer.rounded(new))


def test_bad_rows_and_bad_codes_are_refused():
    model = analyze().model
    codes = model.encode(DOCUMENTS)
    with pytest.raises(UserError, match="Row 300 .* missing values"):
        model.encode(np.vstack([DOCUMENTS, np.full(24, np.nan)]))
    with pytest.raises(UserError, match=f"index has {codes.shape[1]}"):
        model.decode(codes, "rescored_index")
    with pytest.raises(UserError, match="uint8"):
        model.decode(codes.astype(float))
    with pytest.raises(UserError, match="Unknown codec"):
        model.encode(DOCUMENTS, "small")
    with pytest.raises(UserError, match="retrieval.target"):
        pcalab.analyze(DOCUMENTS, k=1, evaluate=[]).model.encode(DOCUMENTS)
    assert model.decode(model.encode(DOCUMENTS[:0])).shape == (0, model.decode(codes).shape[1])


def run(cli, *words):
    np.save("my docs.npy", DOCUMENTS)
    np.save("queries.npy", QUERIES)
    keys = "data.test=queries.npy k=2 evaluate=[retrieval] retrieval.target=0.9 outputs=[]"
    return cli("run", "my docs.npy", *keys.split(), "hydra.run.dir=out", *words)


def test_the_printed_commands_ship_the_index(cli):
    printed = [x for x in run(cli).out.splitlines() if x.startswith("Encode: pcalab ")]
    metrics = pcalab.load("out").metrics
    model = Model.load("out/model.npz")
    exact = distances(QUERIES, DOCUMENTS, "euclidean")
    for line, (codec, metric) in zip(printed, CODECS.items(), strict=True):
        cli(*shlex.split(line)[2:])
        codes = f"{codec}_codes.npy"
        assert_array_equal(np.load(codes), model.encode(DOCUMENTS, codec), strict=True)
        cli("transform", "out", codes, "--decode", "--codec", codec, "-o", "d.npy")
        cli("transform", "out", "queries.npy", "--queries", "--codec", codec, "-o", "q.npy")
        approximate = distances(np.load("q.npy"), np.load("d.npy"), "euclidean")
        found = recall(exact, approximate, rescored=codec == "rescored_index")
        assert found == pytest.approx(metrics[f"test/retrieval/{metric}_recall"], abs=0.005)

    cli("transform", "out", "index_codes.npy", "--decode", "--reconstruct", "-o", "r.npy")
    assert np.mean(np.square(np.load("r.npy") - DOCUMENTS)) < 0.05 * DOCUMENTS.var()
    Path("text.npy").write_text("1,2\n")
    for words, cause in [
        ("queries.npy --encode -o x.csv", "out.npy"),
        ("queries.npy --encode --decode -o x.npy", "combined"),
        ("queries.npy q.npy --encode -o x.npy", "several"),
        ("queries.npy --codec index -o x.npy", "--encode"),
        ("queries.npy --decode -o x.npy", "uint8"),
        ("text.npy --decode -o x.npy", "not an npy file"),
    ]:
        assert cause in cli("transform", "out", *words.split(), status=2).err
    assert not Path("x.npy").exists()


def test_a_model_with_an_index_is_applied_logged_and_exported_like_any_other(cli, client):
    import mlflow.pyfunc

    runtime = pytest.importorskip("onnxruntime")
    (record,) = run(cli, "tracking.log_model=true", "--json").json
    assert not [line for line in record["warnings"] if "logged model" in line]
    scores = (QUERIES - DOCUMENTS.mean(axis=0)) @ reference(DOCUMENTS)[1][:2].T
    expected = pd.DataFrame(scores, columns=["PC1", "PC2"])
    pd.testing.assert_frame_equal(Model.load("out/model.npz").apply(QUERIES), expected)
    logged = mlflow.pyfunc.load_model(client.download_artifacts(record["run_id"], "model"))
    pd.testing.assert_frame_equal(logged.predict(QUERIES), expected)
    assert cli("export", "out", "-o", "model.onnx").err == ""
    (exported,) = runtime.InferenceSession("model.onnx").run(None, {"X": QUERIES})
    assert_allclose(exported, scores)
