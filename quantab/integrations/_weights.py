"""A weight that other libraries see only where the model can use it.

They read a method's signature to learn whether it takes weights, and if not they resample, or leave the weights out.
"""

import functools
import inspect
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any, TypeVar, cast

_Method = TypeVar("_Method", bound=Callable[..., Any])


def weight_shown_if(shown: Callable[[Any, type], bool]) -> Callable[[_Method], _Method]:
    """Hide a method's last parameter unless `shown(instance or None, class)`. It is taken either way."""
    return lambda method: cast(Any, _TwoSignatures(method, shown))


class _TwoSignatures:
    def __init__(self, method: Callable[..., Any], shown: Callable[[Any, type], bool]) -> None:
        # A twin and not a wrapper, which would cost a call and misplace the method's warnings.
        twin = FunctionType(method.__code__, method.__globals__, None, method.__defaults__, method.__closure__)
        without_weight = functools.update_wrapper(twin, method)
        whole = inspect.signature(method)
        vars(without_weight)["__signature__"] = whole.replace(parameters=list(whole.parameters.values())[:-1])
        self._with_weight, self._without_weight, self._shown = method, without_weight, shown

    def __get__(self, instance: Any, owner: type) -> Callable[..., Any]:
        function = self._with_weight if self._shown(instance, owner) else self._without_weight
        return function if instance is None else MethodType(function, instance)
