"""A public function's signature, as `?` shows it in a notebook."""

import inspect


class _Name(str):
    """An annotation that prints without quotes."""

    __repr__ = str.__str__


def plain(signature: inspect.Signature) -> inspect.Signature:
    """Names, defaults and the result's class. The parameters' types are aliases that a reader cannot look up."""
    parameters = [parameter.replace(annotation=parameter.empty) for parameter in signature.parameters.values()]
    result = signature.return_annotation
    return inspect.Signature(parameters, return_annotation=_Name(getattr(result, "__name__", result)))
