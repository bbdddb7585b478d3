"""Check the solver against the data, since no solver should grade itself."""

from dataclasses import dataclass

import numpy as np
import scipy

from pcalab.api import (
    Array,
    Context,
    Evaluation,
    Evaluator,
    Metric,
    Solution,
    budget,
    build,
    solve,
    warn,
)

COSTS = {
    "solver/seconds": Metric("lower", "s", heading="solve s", title="solve time"),
    "solver/passes": Metric("lower", column=False, heading="passes"),
    "solver/residual": Metric("lower", column=False),
}
ERRORS = {
    "solver/eigenvalue_error": Metric("lower", heading="eig. error", title="eigenvalue error"),
    "solver/angle": Metric("lower", "degrees", column=False),
}


@dataclass(frozen=True)
class SolverError(Evaluator):
    """The solver's time and residual, and with `reference` its error against an SVD."""

    name = "solver_error"
    rowless = True
    weighted = True
    reference: bool = False

    def evaluate(self, context: Context) -> Evaluation:
        model, matrix = context.model, context.matrix
        values, vectors = model.explained_variance, model.components.T
        residual, step = 0.0, max(1, budget() // (160 * len(vectors)))
        for some in (slice(start, start + step) for start in range(0, model.k, step)):
            misfit = matrix.checked_times(vectors[:, some]) - vectors[:, some] * values[some]
            misfit /= values[0] or model.total_variance
            residual = max(residual, float(np.linalg.norm(misfit, axis=0).max()))
        solution = context.solution
        metrics = {
            "solver/seconds": solution.seconds,
            "solver/passes": solution.passes,
            "solver/residual": residual,
        }
        curves = _convergence(solution, residual)
        if residual > 0.01:
            warn(
                f"The solver's residual is {residual:.2g} of the largest eigenvalue, so the "
                "components are rough. Give it more iterations, or use solver=auto."
            )
        if not self.reference:
            return Evaluation(metrics, curves=curves, declared=COSTS)

        exact = solve(build("svd"), matrix, model.k)
        true = exact.values[: model.k]
        real = true > 1e-26 * true[0]  # a relative error needs an eigenvalue that is not zero
        error = float(np.max(np.abs(values - true)[real] / true[real]))
        angles = scipy.linalg.subspace_angles(
            vectors[:, real], exact.vectors[:, : model.k][:, real]
        )
        angle = float(np.degrees(angles.max()))
        finding = (
            f"Against an SVD, the eigenvalues differ by at most {error:.1e} of their size, and "
            f"the subspace by {angle:.2g}°."
        )
        metrics |= {"solver/eigenvalue_error": error, "solver/angle": angle}
        return Evaluation(metrics, curves=curves, findings=[finding], declared=COSTS | ERRORS)


def _convergence(solution: Solution, residual: float) -> dict[str, Array]:
    """The steps that the solver reported, ending on its result as it was measured here."""
    if not (steps := solution.steps):
        return {}
    if steps[-1].passes == solution.passes:
        steps = steps[:-1]  # its own word on that result
    columns = np.transpose([*steps, (residual, solution.passes, solution.seconds)])
    names = ("solver/convergence", "solver/convergence_passes", "solver/convergence_seconds")
    return dict(zip(names, columns, strict=True))
