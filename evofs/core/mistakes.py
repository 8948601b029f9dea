"""Mistakes that show in a plugin's class before it runs. Each is worded with what to do."""

import dataclasses
import dis
import inspect
import random
from collections.abc import Iterator
from difflib import get_close_matches
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from pydantic.fields import FieldInfo

_MAIN_METHODS = {"optimizer": "run", "local search": "improve", "evaluator": None}


def mistakes(component: Any) -> list[str]:
    """What is wrong with how its class is written. It may run in spite of them."""
    return [*_in_parameters(type(component)), *_in_main_method(component)]


def _in_parameters(cls: Any) -> Iterator[str]:
    if cls._wrote_init:
        yield (
            f"{cls.__name__} has an `__init__`, which is never called. Delete it: write each "
            "setting in the class, as in `size: int = 10`, and keep what changes in local "
            "variables."
        )
    for key in cls._unannotated:
        yield needs_annotation(cls, key)


def unannotated(cls: type) -> tuple[str, ...]:
    """In a class that is no dataclass yet, the attributes that only look like parameters."""
    inherited = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
    parameters = {field.name for field in inherited}
    return tuple(
        key
        for key, value in vars(cls).items()
        if key not in cls.__annotations__ and (key in parameters or isinstance(value, FieldInfo))
    )


def needs_annotation(cls: type, key: str) -> str:
    value = getattr(cls, key)
    default = value.default if isinstance(value, FieldInfo) else value
    kind = type(default).__name__ if isinstance(default, int | float | str) else "TYPE"
    return (
        f"In {cls.__name__}, `{key}` has no annotation, so that line sets no parameter. "
        f"Begin it with `{key}: {kind} =`."
    )


def _in_main_method(component: Any) -> Iterator[str]:
    cls, name = type(component), _MAIN_METHODS.get(component.kind, "__call__")
    if name is None:
        return
    base = next(parent for parent in reversed(cls.__mro__) if "kind" in vars(parent))
    if not (declared := vars(base).get(name)):
        return
    arguments = list(inspect.signature(declared).parameters)
    head, method = f"`def {name}({', '.join(arguments)}):`", getattr(component, name)
    if getattr(cls, name) is declared:
        own = [key for key, member in vars(cls).items() if isinstance(member, FunctionType)]
        near = get_close_matches(name, own, n=1) or [key for key in own if key[0] != "_"]
        what_to_do = f"Rename `{near[0]}`:" if len(near) == 1 else "Indented in the class,"
        yield f"{cls.__name__} has no method `{name}`. {what_to_do} write {head}"
    elif not _takes(method, len(arguments) - 1):
        yield f"{cls.__name__}.{name} has the wrong arguments. Write {head}"
    elif inspect.isgeneratorfunction(method) or inspect.iscoroutinefunction(method):
        yield f"{cls.__name__}.{name} is never carried out. Remove its `yield` or `async`."


def _takes(function: Any, count: int) -> bool:
    try:
        inspect.signature(function, follow_wrapped=False).bind(*range(count))
    except (TypeError, ValueError):
        return False
    return True


def global_draws(cls: type) -> list[str]:
    """That a method's own class draws from a global generator, if it does."""
    methods = [member for member in vars(cls).values() if isinstance(member, FunctionType)]
    for method in methods if getattr(cls, "kind", None) in ("optimizer", "local search") else ():
        for written, value in _globals_used(method):
            if isinstance(getattr(value, "__self__", None), random.Random | np.random.RandomState):
                return [
                    f"{cls.__name__} calls {written}, so its runs cannot be repeated. Take every "
                    "random number from search.rng, such as search.rng.random(shape)."
                ]
    return []


def direct_calls(cls: type) -> list[str]:
    """That an optimizer's own class calls a local search's `improve`, if it does."""
    methods = [member for member in vars(cls).values() if isinstance(member, FunctionType)]
    names = {name for method in methods for name in method.__code__.co_names}
    if (
        getattr(cls, "kind", None) != "optimizer"
        or "improve" not in names
        or hasattr(cls, "improve")
    ):
        return []
    return [
        f"{cls.__name__} calls `improve`, but a local search goes on until the whole budget is "
        "spent. To give it a part, write search.part(evaluations=20).run(local_search, start)."
    ]


def _globals_used(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """Each global that it reads, and each member of a module, such as np.random.rand."""
    written, value = "", None
    for step in dis.get_instructions(function):
        if step.opname == "LOAD_GLOBAL":
            written, value = step.argval, function.__globals__.get(step.argval)
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD") and isinstance(value, ModuleType):
            written, value = f"{written}.{step.argval}", vars(value).get(step.argval)
        else:
            value = None
        if inspect.isroutine(value):
            yield written, value
