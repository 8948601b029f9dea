"""What every plugin class shares: a name, and frozen parameters that are checked when set."""

import dataclasses
import logging
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform
from weakref import WeakSet

import pydantic
from pydantic import ConfigDict, Field, GetCoreSchemaHandler, GetJsonSchemaHandler, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import CoreSchema, core_schema

from evofs.core.errors import InputError, explain
from evofs.core.mistakes import direct_calls, global_draws, mistakes, needs_annotation, unannotated
from evofs.core.registry import registry

C = TypeVar("C", bound="Component")
_CONFIG = ConfigDict(
    extra="forbid", arbitrary_types_allowed=True, allow_inf_nan=False, defer_build=True
)
_inspected: WeakSet[type] = WeakSet()  # so that a class is warned of once


class OneOf:
    """Marks a parameter as a component of any of these kinds, given as in a spec."""

    def __init__(self, *kinds: type["Component"]) -> None:
        self.kinds = kinds

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(
            lambda value: build(value, *self.kinds),
            serialization=core_schema.plain_serializer_function_ser_schema(_plain),
            metadata={"pydantic_js_functions": [self._json_schema]},
        )

    def _json_schema(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        return {"x-evofs-kinds": [kind.kind for kind in self.kinds]}


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(Field,))
class Component:
    """A subclass's annotated attributes are its parameters; `name` is what a spec calls it."""

    name: ClassVar[str]
    kind: ClassVar[str]
    title: ClassVar[str] = ""  # what prose calls it, such as "binary particle swarm optimization"
    citation: ClassVar[str] = ""
    equations: ClassVar[tuple[str, ...]] = ()  # LaTeX, with no dollar signs
    departures: ClassVar[str] = ""  # how it differs from the cited source
    __dataclass_fields__: ClassVar[dict[str, Any]]
    # Two mistakes that no longer show once the class is a dataclass.
    _wrote_init: ClassVar[bool] = False
    _unannotated: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        if Component not in cls.__bases__:
            cls.__annotations__.pop("name", None)  # never a parameter
            if hasattr(cls, "name") and "name" not in vars(cls):
                cls.name = cls.__name__  # a variant must not pass for its parent in results
            if isinstance(cls.equations, str):  # one formula, in brackets with no comma
                cls.equations = (cls.equations,)
            cls._wrote_init, cls._unannotated = "__init__" in vars(cls), unannotated(cls)
            _build_plain_defaults(cls)
            pydantic.dataclasses.dataclass(cls, frozen=True, kw_only=True, config=_CONFIG)
            cls.__setattr__ = _refuse_setting  # type: ignore[method-assign, assignment]

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        if Component in cls.__bases__:
            return OneOf(cls).__get_pydantic_core_schema__(source, handler)
        return handler(source)

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        """What a spec's value means for this kind, where it is no name, dict or class."""
        return value

    def formulas(self) -> dict[str, str]:
        """By label, the LaTeX of what these parameters really apply, where they decide it.

        An optimizer with a transfer returns `{"transfer": self.transfer.rule("velocity")}`, or
        "position" or "step". `ContinuousSwarm` does so already.
        """
        return {}

    def parameters(self) -> dict[str, Any]:
        """Each parameter's value."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def spec(self) -> dict[str, Any]:
        """This component as a spec writes it, with every default filled in."""
        name = getattr(self, "name", type(self).__name__)
        return {"name": name} | {key: _plain(value) for key, value in self.parameters().items()}

    def replace(self, **changes: Any) -> Self:
        """A copy with some parameters changed."""
        return construct(type(self), self.parameters() | changes)


def _refuse_setting(component: Component, key: str, value: Any) -> None:
    raise dataclasses.FrozenInstanceError(
        f"self.{key} cannot be set, since a plugin keeps nothing between runs. Use a local "
        f"variable: write `{key} = ...`, and pass it to the methods that need it."
    )


def _build_plain_defaults(cls: type) -> None:
    """Let `ranking: Ranking = "anova"` hold the component, as `use("anova")` would."""
    for key, kind in cls.__annotations__.items():
        default = vars(cls).get(key)
        if Component in getattr(kind, "__bases__", ()):
            if isinstance(default, str):
                setattr(cls, key, use(default))
            elif isinstance(default, FieldInfo) and isinstance(default.default, str):
                setattr(cls, key, use(default.default, default.description))


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.spec() if isinstance(value, Component) else value


def use(name: str, description: str | None = None, /, **parameters: Any) -> Any:
    """The default of a parameter that is itself a component: `transfer: Transfer = use("s2")`."""
    default = {"name": name, **parameters} if parameters else name
    return Field(default=default, validate_default=True, description=description)


def construct(cls: type[C], parameters: dict[str, Any]) -> C:
    """`cls(**parameters)`, with a bad parameter explained, and a warning of any mistake."""
    name = getattr(cls, "name", cls.__name__)
    try:
        made = cls(**parameters)
    except ValidationError as error:
        keys = [field.name for field in dataclasses.fields(cls)]
        if "tune" in parameters and "tune" not in keys:
            raise InputError(
                f"{name}: `tune` works only on a method that is listed in a study's spec."
            ) from None
        for key in parameters:
            if key not in keys and _is_own_constant(cls, key):
                raise InputError(
                    f"{name}: unknown key {key!r}. {needs_annotation(cls, key)}"
                ) from None
        raise InputError(f"{name}: {explain(error, keys)}") from None
    for key, value in parameters.items():
        if isinstance(value, bool) and not isinstance(getattr(made, key), bool):
            raise InputError(f"{name}: {key} cannot be {value}: it should be a number.")
    if cls not in _inspected:
        _inspected.add(cls)
        for mistake in (*mistakes(made), *global_draws(cls), *direct_calls(cls)):
            logging.getLogger("evofs").warning(mistake)
    return made


def _is_own_constant(cls: type, key: str) -> bool:
    """Whether this class brings in a plain attribute of that name, which is no base's setting."""
    is_new = key in vars(cls) and not any(hasattr(base, key) for base in cls.__bases__)
    is_value = isinstance(vars(cls).get(key), int | float | str | tuple | list | FieldInfo)
    return is_new and is_value and key not in cls.__annotations__


def build(value: Any, *kinds: type[Component]) -> Any:
    """A component of one of these kinds, from a name, a dict as in a spec, a class or itself."""
    value = kinds[0].from_shorthand(value)
    if isinstance(value, kinds):
        return value
    parameters = dict(value) if isinstance(value, dict) else {"name": value}
    chosen = parameters.pop("name", None)
    if isinstance(chosen, str):
        chosen = registry().find(chosen, *kinds)
    if not (isinstance(chosen, type) and issubclass(chosen, kinds)):
        raise InputError(f'{value!r} names no {kinds[0].kind}: give a name or {{"name": ...}}.')
    return construct(chosen, parameters)
