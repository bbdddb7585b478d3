"""Denoising: noise spreads over all directions, so dropping most of them drops most of it."""

from dataclasses import dataclass

import numpy as np

from pcalab.api import (
    Context,
    Count,
    Evaluation,
    Evaluator,
    Figure,
    Metric,
    Plot,
    Positive,
    Rows,
    Series,
    Skip,
    UserError,
    dense,
    picture_strips,
    progress,
    random_stream,
    spread_counts,
)

from ...library.method_names import only_for_pca

DECLARED = {
    "denoise/gain_db": Metric(
        "higher", "dB", headline=True, heading="gain dB", title="gain", k_from="denoise/k"
    ),
    "denoise/k": Metric(heading="noisy k"),
    "denoise/sigma": Metric(column=False),
}


@dataclass(frozen=True)
class Denoise(Evaluator):
    """Add seeded noise, fit on noisy training rows, and compare held-out rows with clean ones."""

    name = "denoise"
    sigma: Positive | None = None  # in the data's units; by default a typical column's deviation
    max_rows: Count = 20_000

    def evaluate(self, context: Context) -> Evaluation:
        only_for_pca(context, "it needs components that can be dropped one by one")
        try:
            return self._evaluate(context.sample(self.max_rows))
        except UserError as error:  # such as `log` of a value that the noise made negative
            raise Skip(f"the noisy rows could not be fitted. {error}") from None

    def _evaluate(self, context: Context) -> Evaluation:
        rows = context.data.rows
        sigma = self.sigma or float(f"{np.sqrt(np.mean(rows.moments.std() ** 2)):.1g}")
        clean = dense(rows.load())
        noisy = clean + sigma * random_stream(context.seed, self.name).standard_normal(clean.shape)
        before, after, kept = 0.0, [], []
        for fold in progress(context.folds, "Denoising"):
            model = context.fit(Rows.of(noisy[fold.train]))
            kept.append(model.k)
            counts = spread_counts(kept[0], 16 if clean.size < 1e6 else 6)
            truth, seen = model.in_units(clean[fold.test]), model.in_units(noisy[fold.test])
            scores = model.project(model.prepare(noisy[fold.test]))
            before += np.nansum((seen - truth) ** 2)
            restored = (model.restore(scores[:, :k]) for k in (*counts[:-1], model.k))
            after.append([np.nansum((x - truth) ** 2) for x in restored])

        gains, k = 10 * np.log10(before / np.sum(after, axis=0)), float(np.mean(kept))
        best = int(gains.argmax())
        text = f"With noise of σ = {sigma:g}, k={k:.3g} gains {gains[-1]:.2f} dB on held-out rows."
        if best < len(counts) - 1:
            text += f" Fewer components do better: {gains[best]:.2f} dB at k={counts[best]}."
        line = Series("gain", counts, gains)
        figures: list[Figure] = [Plot("Gain against k", "k", "Gain (dB)", [line])]
        if shape := context.data.image_shape:
            shown = slice(None, 8 * (step := max(1, len(truth) // 8)), step)
            strips = {
                "clean": truth[shown],
                "noisy": seen[shown],
                "denoised": model.restore(scores[shown]),
            }
            whole = {name: model.at_inputs(rows) for name, rows in strips.items()}
            figures.append(picture_strips("Held-out images", shape, whole))
        metrics = {"denoise/gain_db": gains[-1], "denoise/k": k, "denoise/sigma": sigma}
        table = {"k": counts, "gain_db": gains}
        findings = [text, *context.sample_note()]
        return Evaluation(metrics, {}, {"denoise": table}, figures, findings, declared=DECLARED)
