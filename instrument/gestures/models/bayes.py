"""Gaussian naive Bayes."""

from typing import Any

import numpy as np

from instrument.gestures.gesture import Arrays
from instrument.gestures.models.model import Model, Options, Predictor, softmax


def _estimator(_: Options) -> Any:
    from sklearn.naive_bayes import GaussianNB

    return GaussianNB()


def _export(bayes: Any) -> Arrays:
    biases = np.log(bayes.class_prior_) - np.log(bayes.var_).sum(1) / 2
    return {"means": bayes.theta_, "weights": 0.5 / bayes.var_, "biases": biases}


def _predictor(arrays: Arrays) -> Predictor:
    means, weights, biases = arrays["means"], arrays["weights"], arrays["biases"]
    return lambda row: softmax(biases - np.vecdot(np.square(row - means), weights))


BAYES = Model("classifier", Options, _estimator, _export, _predictor)
