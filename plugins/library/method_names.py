"""What evaluators need when a run has another method beside PCA."""

from pcalab.api import Context, Skip, plural

_MODELS = {
    "logistic": "logistic regression",
    "knn": "nearest neighbours",
    "lda": "linear discriminant analysis",
    "svm": "a support vector machine",
    "linear": "least squares",
}


def method_name(context: Context) -> str:
    """Empty for a run of plain PCA. A supervised one may share its name with a baseline."""
    if not context.method:
        return ""
    name = context.method.method.plugin.name
    return f"method={name}" if is_supervised(context) else name


def is_supervised(context: Context) -> bool:
    return context.final.method.plugin.supervised


def unsupervised_arms(context: Context) -> list[str]:
    """The arms whose scores would be the same under other outcomes."""
    return ["pca", "method"] if context.method and not is_supervised(context) else ["pca"]


def baseline_name(context: Context, name: str) -> str:
    """LDA or PLS as an arm of the comparison, told apart from the method of that name."""
    return f"{name} (the baseline)" if method_name(context) == f"method={name.lower()}" else name


def comparison_in_words(context: Context, outcome: str, model: str, baseline: str) -> str:
    """For the methods paragraph."""
    arms = filter(None, [method_name(context), "PCA", baseline_name(context, baseline)])
    return (
        f"We predicted {outcome} by {_MODELS.get(model, model)}, from each set of scores "
        f"({', '.join(arms)}) and from all the variables."
    )


def unequal_counts(context: Context) -> str:
    """A sentence to append, if the method has fewer or more components than PCA."""
    if context.final.k == context.model.k:
        return ""
    count = plural(context.final.k, "component")
    return f" Here {method_name(context)} has {count}, and PCA has {context.model.k}."


def only_for_pca(context: Context, reason: str) -> None:
    if context.method:
        raise Skip(f"{reason}, which those of {method_name(context)} are not")
