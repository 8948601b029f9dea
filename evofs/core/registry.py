"""Finds plugin classes through pluggy."""

import copy
import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from importlib.metadata import entry_points
from types import ModuleType, SimpleNamespace
from typing import Any, ClassVar, NamedTuple, Protocol, TypeVar

import pluggy

from evofs.core import hookspecs
from evofs.core.errors import InputError, suggest
from evofs.core.hookspecs import KIND_OF_HOOK, hookimpl


class Named(Protocol):
    """A component, as far as the registry needs to know one."""

    name: ClassVar[str]
    kind: ClassVar[str]


class _Source(NamedTuple):
    """Where a plugin came from, as messages name it."""

    name: str
    is_installed: bool


C = TypeVar("C", bound=Named)
_active: ContextVar["Registry"] = ContextVar("registry")


class Registry:
    """The installed plugins, plus `plugins`: modules, objects with hooks, or component classes.

    A fault in one of `plugins` is an error. A fault in an installed plugin is only noted in
    `problems`, so that it stops nobody who does not need it. `added` lists the classes that
    only `plugins` offer.
    """

    def __init__(self, plugins: Iterable[Any] = ()) -> None:
        self.problems: list[str] = []
        self._offers: dict[tuple[str, str], dict[Any, str]] = {}
        self._sources: dict[Any, _Source] = {}  # of each class that a hook returned
        self._wrappers: dict[Any, _Source] = {}  # of the plugins that wrap a hook
        self._registered: list[Any] = []
        self._returned: dict[_Source, list[Any]] = {}  # by each plugin's hooks, in their order
        self._manager = pluggy.PluginManager("evofs")
        self._manager.add_hookspecs(hookspecs)
        for entry in entry_points(group="evofs"):
            self._add_installed(entry.load, entry.module, entry.dist.name if entry.dist else "")
        for plugin in (plugins := list(plugins)):
            with self._blaming(source := _source_of(plugin)):
                self._register(plugin, source)
        offered = [cls for hook in KIND_OF_HOOK for cls in self._call(hook)]
        wrapper = _Source("a hook wrapper", is_installed=not plugins)
        sources = {cls: self._sources.get(cls, wrapper) for cls in offered}
        for cls in sorted(sources, key=lambda cls: not sources[cls].is_installed):
            with self._blaming(sources[cls]):
                self._offer(cls, sources[cls].name)
        self.added = [cls for cls, source in sources.items() if not source.is_installed]
        self.added.sort(key=lambda cls: (cls.kind, cls.name))
        self._forgotten = [it for plugin in plugins for it in _defined(plugin) if it not in sources]

    @contextmanager
    def _blaming(self, source: _Source) -> Iterator[None]:
        """Whatever goes wrong within this block is that plugin's fault."""
        try:
            yield
        except (Exception, SystemExit) as error:
            problem = f"plugin {source.name}: {_cause(error)}"
            if not source.is_installed:
                raise InputError(problem) from error
            self.problems.append(problem)

    def _add_installed(self, load: Callable[[], Any], module: str, distribution: str) -> None:
        with self._blaming(source := _Source(f"{module} (from {distribution})", True)):
            plugin = load()
            if hasattr(plugin, "__path__") and not _hook_names(plugin):
                for found in pkgutil.iter_modules(plugin.__path__, f"{module}."):
                    if not found.name.startswith(f"{module}._"):
                        inner = partial(importlib.import_module, found.name)
                        self._add_installed(inner, found.name, distribution)
            else:
                self._register(plugin, source)

    def _register(self, plugin: Any, source: _Source) -> None:
        """Hand its hooks to pluggy, each in a guard, so that a fault has a source."""
        if any(plugin is known for known in self._registered):
            return
        self._registered.append(plugin)
        plugin, hooks = _offering(plugin) if _kind(plugin) else plugin, ModuleType(source.name)
        for name in dir(plugin):
            options = self._manager.parse_hookimpl_opts(plugin, name)
            if options is None:
                if _looks_like_hook(plugin, name):
                    _check_hook(name)
                    raise InputError(f"{name} needs the decorator @evofs.hookimpl above it.")
                continue
            _check_hook(hook := options.get("specname") or name)
            if options.get("wrapper") or options.get("hookwrapper"):
                self._wrappers[hooks] = source
                setattr(hooks, name, getattr(plugin, name))
            else:
                guarded = self._guarded(getattr(plugin, name), hook, source)
                setattr(hooks, name, hookimpl(**options)(guarded))
        self._manager.register(hooks, name=str(id(hooks)))

    def _guarded(self, function: Callable[[], Any], hook: str, source: _Source) -> Any:
        def classes() -> list[Any]:
            with self._blaming(source):
                found = _checked(_result(function, hook), hook)
                self._returned.setdefault(source, []).extend(found)
                for cls in found:
                    if source.is_installed or cls not in self._sources:
                        self._sources[cls] = source
                return found
            return []

        return classes

    def _call(self, hook: str) -> list[Any]:
        """The classes that pluggy's call of a hook gives, once its wrappers have had their say."""
        caller = getattr(self._manager.hook, hook)
        wrappers = [it.plugin for it in caller.get_hookimpls() if it.wrapper or it.hookwrapper]
        if not wrappers:
            return [cls for found in reversed(caller()) for cls in found]
        sources = [self._wrappers[wrapper] for wrapper in wrappers]
        names = " or ".join(source.name for source in sources)
        with self._blaming(_Source(names, all(source.is_installed for source in sources))):
            # As in all of pluggy, a wrapper gets and returns a list with each plugin's result.
            return [cls for found in reversed(caller()) for cls in _checked(_listed(found), hook)]
        return [
            cls for found in self._manager.subset_hook_caller(hook, wrappers)() for cls in found
        ]

    def _offer(self, cls: Any, source: str) -> None:
        offers = self._offers.setdefault((cls.kind, cls.name), {})
        offers.setdefault(cls, source)
        if len(offers) > 1:
            raise InputError(_clash(cls.name, offers))

    def offered_by(self, plugin: Any) -> list[Any]:
        """The classes that the hooks of one of `plugins` return, in the order that they give."""
        return list(dict.fromkeys(self._returned.get(_source_of(plugin), ())))

    def is_wrapper(self, plugin: Any) -> bool:
        """Whether one of `plugins` wraps a hook, and so may change what others offer."""
        return _source_of(plugin) in self._wrappers.values()

    def with_classes(self, classes: list[Any]) -> "Registry":
        """A copy that has these as `added`, each in place of any class of its name."""
        other = copy.copy(self)
        other._offers = self._offers | {(it.kind, it.name): {it: it.__module__} for it in classes}
        other.added = classes
        return other

    def classes(self, kind: type[C]) -> dict[str, type[C]]:
        """The classes of one kind, by name."""
        found = ((name, next(iter(offers))) for (_, name), offers in sorted(self._offers.items()))
        return {name: offered for name, offered in found if issubclass(offered, kind)}

    def find(self, name: str, *kinds: type[Named]) -> Any:
        """The one class of these kinds that has this name."""
        offers = {c: s for k in kinds for c, s in self._offers.get((k.kind, name), {}).items()}
        if len(offers) == 1:
            return next(iter(offers))
        if offers:
            raise InputError(_clash(name, offers))
        hint = suggest(name, [known for kind in kinds for known in self.classes(kind)])
        if not self.added:
            hint += " If it is your own, list its file under `plugins`."
        for other in (kind for kind, known in self._offers if known == name):
            hint = f"That is the name of a plugin of another kind: {other}."
        for cls in self._forgotten:
            if issubclass(cls, kinds) and name in (getattr(cls, "name", None), cls.__name__):
                hint = f"No hook offers {cls.__name__}. {_hook_needed(cls)}"
        failures = "".join(f"\nNot loaded: {problem}" for problem in self.problems)
        raise InputError(f"unknown {kinds[0].kind} {name!r}. {hint}{failures}")

    @contextmanager
    def active(self) -> Iterator["Registry"]:
        """Within this block, names in specs and parameters are looked up here."""
        token = _active.set(self)
        try:
            yield self
        finally:
            _active.reset(token)


def how_to_offer(plugin: Any) -> str:
    """What to write in a module that offers no class."""
    if defined := _defined(plugin):
        return _hook_needed(defined[-1])  # a base class comes before those that use it
    return f"It needs a class such as `class Mine(evofs.Optimizer):`. {_hook_needed(None)}"


def _hook_needed(cls: Any) -> str:
    hook, name = (_hook_for(cls), cls.__name__) if cls else ("evofs_optimizers", "Mine")
    return (
        "End its file with this hook, outside any class:\n"
        f"    @evofs.hookimpl\n    def {hook}():\n        return [{name}]"
    )


def _source_of(plugin: Any) -> _Source:
    name = getattr(plugin, "__file__", None) or getattr(plugin, "__name__", repr(plugin))
    return _Source(name, is_installed=False)


def _defined(plugin: Any) -> list[Any]:
    """The component classes that a module itself defines."""
    members = vars(plugin).values() if isinstance(plugin, ModuleType) else ()
    return [it for it in members if _kind(it) and it.__module__ == plugin.__name__]


def _hook_for(cls: type) -> str:
    return next(hook for hook, kind in KIND_OF_HOOK.items() if kind == _kind(cls))


def _hook_names(plugin: Any) -> list[str]:
    return [name for name in dir(plugin) if _looks_like_hook(plugin, name)]


def _looks_like_hook(plugin: Any, name: str) -> bool:
    return name.startswith("evofs_") and callable(getattr(plugin, name, None))


def _check_hook(hook: str) -> None:
    if hook not in KIND_OF_HOOK:
        raise InputError(f"unknown hook {hook!r}. {suggest(hook, KIND_OF_HOOK)}")


def _offering(cls: type) -> Any:
    """A plugin whose one hook offers this class."""
    return SimpleNamespace(**{_hook_for(cls): hookimpl(lambda: [cls])})


def _result(function: Callable[[], Any], hook: str) -> Any:
    try:
        inspect.signature(function, follow_wrapped=False).bind()
    except TypeError:
        raise InputError(f"a hook takes no arguments. Write `def {hook}():`.") from None
    return function()


def _listed(found: Any) -> Any:
    return [found] if isinstance(found, type) else found


def _checked(found: Any, hook: str) -> list[Any]:
    kind = KIND_OF_HOOK[hook]
    if not isinstance(found, list | tuple) or any(_kind(cls) != kind for cls in found):
        base = kind.title().replace(" ", "")
        mend = _how_to_return(found, kind, base)
        raise InputError(f"{hook} must return a list of {base} classes, not {found!r}. {mend}")
    for cls in found:
        if not isinstance(getattr(cls, "name", None), str):
            raise InputError(f'{cls.__name__} needs a name. In the class, write name = "mine".')
    return list(found)


def _how_to_return(found: Any, kind: str, base: str) -> str:
    items = found if isinstance(found, list | tuple) else [found]
    item = next((it for it in items if _kind(it) != kind), found)
    cls = item if isinstance(item, type) else type(item)
    if _kind(cls) == kind:
        remark = "in square brackets" if item is cls else "with no () after the name"
        return f"Write `return [{cls.__name__}]`, {remark}."
    if _kind(cls):
        return f"Offer {cls.__name__} from a hook named {_hook_for(cls)}."
    if item is cls:
        return f"Write `class {cls.__name__}(evofs.{base}):`."
    return "End it with a line such as `return [Mine]`, where Mine is your class."


def _kind(offered: Any) -> str | None:
    kind = getattr(offered, "kind", None) if isinstance(offered, type) else None
    return kind if kind in KIND_OF_HOOK.values() else None


def _cause(error: BaseException) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


def _clash(name: str, offers: dict[Any, str]) -> str:
    return f"the name {name!r} is a duplicate, in {' and '.join(offers.values())}. Rename one."


@cache
def _installed() -> Registry:
    return Registry()


def registry() -> Registry:
    """The active registry; by default, that of the installed plugins."""
    return _active.get(None) or _installed()
