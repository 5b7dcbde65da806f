"""The Python door: a function of a request becomes a method with a keyword for each option."""

import difflib
import inspect
from collections.abc import Callable, Iterable
from dataclasses import fields
from functools import wraps
from typing import Any, TypeVar

from compsieve.store.errors import InputError

from .option import Request, option_of

Result = TypeVar("Result")


def taking(request_type: type[Request]) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Decorates a function whose parameter `request` is made from the caller's further keywords.

    The signature and the docstring list the options, so `help` and a notebook's completion know them.
    """
    declared = {one.name: one for one in fields(request_type)}

    def decorate(function: Callable[..., Result]) -> Callable[..., Result]:
        signature = inspect.signature(function)
        own = [parameter for name, parameter in signature.parameters.items() if name != "request"]
        own_names = [parameter.name for parameter in own]

        @wraps(function)
        def method(*arguments: Any, **keywords: Any) -> Result:
            options = {name: keywords.pop(name) for name in declared.keys() & keywords.keys()}
            if unknown := keywords.keys() - set(own_names):
                raise InputError(_no_such_option(min(unknown), [*own_names[1:], *declared]))  # less the stores
            return function(*arguments, request=request_type(**options), **keywords)

        options = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=one.default)
            for name, one in declared.items()
        ]
        method.__signature__ = signature.replace(parameters=own + options)  # type: ignore[attr-defined]
        lines = [f"{name}: {option_of(one).help}" for name, one in declared.items()]
        method.__doc__ = "\n".join([inspect.getdoc(function) or "", "", *lines])
        return method

    return decorate


def _no_such_option(name: str, known: Iterable[str]) -> str:
    near = difflib.get_close_matches(name, list(known), n=2, cutoff=0.7)
    return f"there is no option {name}=" + (f" (did you mean {'= or '.join(near)}=?)" if near else "")
