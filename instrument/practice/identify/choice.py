"""The models, by name."""

from collections.abc import Sequence

from instrument.errors import FlexorError
from instrument.practice.identify.model import Model

DEFAULT, NETWORKS = "light", ("mlp", "lstm", "gru", "cnn")


def choose_model(name: str, sources: Sequence[str], epochs: int) -> Model:
    kinds = name.lower().split("+")
    if kinds == [DEFAULT]:
        from instrument.practice.identify.light import Light

        return Light()
    if len(kinds) > 2 or not set(kinds) <= set(NETWORKS):
        raise FlexorError(
            f"There is no model {name!r}. Choose from {DEFAULT}, {', '.join(NETWORKS)}, "
            "or a network each for audio and IMU, as in lstm+cnn."
        )
    if len(kinds) > len(sources):
        raise FlexorError(f"{name} needs both audio and IMU, and has only {sources[0]}. Choose one network.")
    from instrument.practice.identify.networks import Network

    return Network(kinds if len(kinds) == len(sources) else kinds * 2, epochs)
