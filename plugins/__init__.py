"""The built-in plugins. They register through the same entry point and hooks as anyone's."""

from pcalab.api import Linear, hookimpl

from .engines.dask import Dask
from .engines.local import Local
from .evaluation.choose_k.evaluator import ChooseK
from .evaluation.classifier.evaluator import Classifier
from .evaluation.classifier.neighbours import Neighbours
from .evaluation.classifier.softmax import Softmax
from .evaluation.classifier.support_vectors import SupportVectors
from .evaluation.clusters.evaluator import Clusters
from .evaluation.clusters.nearest_cluster import NearestCluster
from .evaluation.compression.evaluator import Compression
from .evaluation.denoise.evaluator import Denoise
from .evaluation.factors.evaluator import Factors
from .evaluation.levels.evaluator import Levels
from .evaluation.loadings.evaluator import Loadings
from .evaluation.outliers.evaluator import Outliers
from .evaluation.outliers.head import Limits
from .evaluation.permanova.evaluator import Permanova
from .evaluation.reconstruction.evaluator import Reconstruction
from .evaluation.regression.evaluator import Regression
from .evaluation.retrieval.evaluator import Retrieval
from .evaluation.solver_error.evaluator import SolverError
from .evaluation.supplementary.evaluator import Supplementary
from .evaluation.variance.evaluator import Variance
from .library.comparison.unsaved import Unsaved
from .methods.factor_analysis import FactorAnalysis
from .methods.ica import Ica
from .methods.kernel_pca import KernelPca
from .methods.lda import Lda
from .methods.nmf import Nmf
from .methods.pca import Pca
from .methods.pls import Pls
from .methods.random_projection import RandomProjection
from .methods.robust_pca import RobustPca
from .methods.sparse_pca import SparsePca
from .preprocessing.categories import Categories
from .preprocessing.clr import Clr
from .preprocessing.counts import Counts
from .preprocessing.em import Em
from .preprocessing.hellinger import Hellinger
from .preprocessing.indicators import Indicators
from .preprocessing.iterative import Iterative
from .preprocessing.log import Log
from .preprocessing.mean import Mean
from .preprocessing.msc import Msc
from .preprocessing.normalize import Normalize
from .preprocessing.pareto import Pareto
from .preprocessing.robust import Robust
from .preprocessing.savgol import Savgol
from .preprocessing.snv import Snv
from .preprocessing.sqrt import Sqrt
from .preprocessing.standardize import Standardize
from .preprocessing.top_variable import TopVariable
from .rules.elbow import Elbow
from .rules.gavish_donoho import GavishDonoho
from .rules.holdout import Holdout
from .rules.kaiser import Kaiser
from .rules.parallel import Parallel
from .solvers.auto import Auto
from .solvers.eig import Eig
from .solvers.lanczos import Lanczos
from .solvers.power import Power
from .solvers.randomized import Randomized
from .solvers.svd import Svd
from .sources.bundled import BreastCancer, Digits, Iris, Wine
from .sources.file import File
from .sources.formats.builtin import FORMATS
from .sources.olivetti import Olivetti
from .sources.process import Process
from .sources.synthetic import Synthetic
from .sources.textbook import Cars, Mixtures, Pilots, Rings, Spectra, Stripes


@hookimpl
def pcalab_sources() -> list[type]:
    return [
        File,
        Digits,
        Iris,
        Wine,
        BreastCancer,
        Olivetti,
        Cars,
        Pilots,
        Spectra,
        Mixtures,
        Stripes,
        Rings,
        Process,
        Synthetic,
    ]


@hookimpl
def pcalab_formats() -> list[type]:
    return list(FORMATS)


@hookimpl
def pcalab_preprocessors() -> list[type]:
    return [
        Standardize,
        Pareto,
        Robust,
        Log,
        Sqrt,
        Counts,
        Hellinger,
        Clr,
        Normalize,
        Snv,
        Msc,
        Savgol,
        TopVariable,
        Categories,
        Indicators,
        Em,
        Mean,
        Iterative,
    ]


@hookimpl
def pcalab_solvers() -> list[type]:
    return [Auto, Eig, Svd, Randomized, Lanczos, Power]


@hookimpl
def pcalab_methods() -> list[type]:
    return [
        Pca,
        KernelPca,
        SparsePca,
        Ica,
        FactorAnalysis,
        Nmf,
        RobustPca,
        RandomProjection,
        Lda,
        Pls,
    ]


@hookimpl
def pcalab_rules() -> list[type]:
    return [Elbow, Kaiser, Parallel, GavishDonoho, Holdout]


@hookimpl
def pcalab_evaluators() -> list[type]:
    return [
        Variance,
        Reconstruction,
        Classifier,
        Regression,
        SolverError,
        ChooseK,
        Loadings,
        Supplementary,
        Levels,
        Factors,
        Outliers,
        Clusters,
        Permanova,
        Compression,
        Denoise,
        Retrieval,
    ]


@hookimpl
def pcalab_heads() -> list[type]:
    return [Linear, Limits, Softmax, Neighbours, SupportVectors, NearestCluster, Unsaved]


@hookimpl
def pcalab_engines() -> list[type]:
    return [Local, Dask]
