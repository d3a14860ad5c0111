"""How a result shows itself in Jupyter, without results depending on views."""

from importlib import import_module


class Displayed:
    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, object], dict[str, object]]:
        bundle: tuple[dict[str, object], dict[str, object]] = import_module("promptlab.view").bundle(self)
        return bundle
