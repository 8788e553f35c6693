"""Linear and polynomial regression. As in the paper, each feature has its own powers and none are multiplied."""

from typing import Any

import numpy as np
from pydantic import Field

from instrument.gestures.gesture import Arrays
from instrument.gestures.models.model import Model, Options, Predictor
from instrument.takes.take import Array


class PrOptions(Options):
    degree: int = Field(2, ge=1, le=8, description="The highest power of each feature")


def _powers(rows: Array, degree: int) -> Array:
    return np.concatenate([rows**power for power in range(1, degree + 1)], axis=-1)


def _estimator(degree: int) -> Any:
    from sklearn.linear_model import LinearRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer, MinMaxScaler

    # Beyond its examples a polynomial turns back, so an arm raised higher than in the lesson would count as lowered.
    within_examples = MinMaxScaler((-1, 1), clip=True)
    return make_pipeline(within_examples, FunctionTransformer(_powers, kw_args={"degree": degree}), LinearRegression())


def _export(pipeline: Any) -> Arrays:
    scaler, _, line = pipeline
    return {
        "gains": scaler.scale_,
        "offsets": scaler.min_,
        "weights": line.coef_[:, None],
        "bias": np.array([line.intercept_]),
    }


def _predictor(arrays: Arrays) -> Predictor:
    gains, offsets, weights, bias = (arrays[name] for name in ("gains", "offsets", "weights", "bias"))
    degree = len(weights) // len(gains)
    return lambda row: _powers((row * gains + offsets).clip(-1, 1), degree).dot(weights) + bias


LR = Model("continuous", Options, lambda _: _estimator(1), _export, _predictor)
PR = Model("continuous", PrOptions, lambda options: _estimator(options.degree), _export, _predictor)
