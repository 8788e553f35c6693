"""The table of continuous models and classifiers. A new model is one file, and one line here."""

from instrument.gestures.models import bayes, knn, lda, networks, regression, svm, trees
from instrument.gestures.models.model import Family, Model

MODELS: dict[str, Model] = {
    "nn": networks.NN,
    "lr": regression.LR,
    "pr": regression.PR,
    "knn": knn.KNN,
    "adaboost": trees.ADABOOST,
    "tree": trees.TREE,
    "svm": svm.SVM,
    "bayes": bayes.BAYES,
    "stump": trees.STUMP,
    "forest": trees.FOREST,
    "mlp": networks.MLP,
    "lda": lda.LDA,
}


def names_in(family: Family) -> tuple[str, ...]:
    return tuple(name for name, model in MODELS.items() if model.family == family)
