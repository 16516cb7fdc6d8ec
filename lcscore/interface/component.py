"""What learners and problems share: a name, parameters, and things of their own to record."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, Literal, cast, get_args, get_origin

from lcscore.compiler import Function, Kernel, Struct, is_users
from lcscore.interface.columns import Column
from lcscore.interface.parameters import Derived, Parameter, Settings
from lcscore.plugins.guards import number_guard

CLASSIC = ("beta", "epsilon0", "alpha", "theta", "mu", "nu", "population_size")  # listed first


class Recording(Kernel):
    """A method whose result is stored, under its name, in one table of the results."""

    def __init__(self, function: Callable[..., Any], table: str) -> None:
        super().__init__(function, inline=False)
        self.table = table
        self.column = Column(float, (function.__doc__ or function.__name__).strip())


def curve(method: Function) -> Function:
    """Record the number that this method returns in each row of `curves`."""
    return cast(Function, Recording(method, "curves"))


def column(method: Function) -> Function:
    """Record the number that this method returns, at the end of a run, in `runs`."""
    return cast(Function, Recording(method, "runs"))


class Component(Struct):
    """In a subclass, `rate: float = parameter(...)` declares a parameter, and the field that holds
    it. `beta = 0.1` gives an inherited parameter another default."""

    name: ClassVar[str]  # in a study; a class without one of its own is only a base
    version: ClassVar[int] = 1  # of a built-in: raise it whenever its results change
    version_offset: ClassVar[int] = 0  # for the kinds of plugins whose results a release changed
    summary: ClassVar[str]  # the first line of its docstring
    parameters: ClassVar[tuple[Parameter, ...]] = ()
    own_defaults: ClassVar[dict[str, Any]] = {}  # set by a plugin; they override a problem's
    derived: ClassVar[dict[str, Derived]] = {}
    recordings: ClassVar[dict[str, Recording]] = {}
    defined_at: ClassVar[tuple[str, int]]
    _declared: ClassVar[dict[str, Any]] = {}

    def __init_subclass__(cls) -> None:
        frame = inspect.currentframe()
        while frame and frame.f_code.co_name == "__init_subclass__":
            frame = frame.f_back
        cls.defined_at = (frame.f_code.co_filename, frame.f_lineno) if frame else ("", 0)
        cls.summary = (cls.__doc__ or cls.__name__).strip().partition("\n")[0].removesuffix(".")
        _collect_parameters(cls)
        members = {name: inspect.getattr_static(cls, name) for name in dir(cls)}
        cls.recordings = {name: m for name, m in members.items() if isinstance(m, Recording)}

    @classmethod
    def size_of(cls, name: str, settings: Settings) -> int:
        """A number that may be derived, a parameter, or set in the class. Zero if it is none."""
        if name in cls.derived:
            return cls.derived[name].value(settings)
        value = settings.get(name, cls.starting_values.get(name, getattr(cls, name)))
        return value if isinstance(value, int) else 0

    @classmethod
    def guard_for(cls, field: str, caller: type) -> Any:
        return number_guard(field, is_finite=False) if cls.stock_hint(field) is float else None

    def configure(self, settings: Settings) -> None:
        """Give the fields their starting values, and each parameter its setting."""
        for name, value in self.starting_values.items():
            setattr(self, name, value)
        for parameter in self.parameters:
            if not parameter.file and (value := settings[parameter.name]) is not None:
                setattr(self, parameter.name, value)
        for name, rule in self.derived.items():
            setattr(self, name, rule.value(settings))

    def set_up(self) -> None:
        """Runs once, as Python, when the parameters are set: the place to `allocate` arrays."""


def _collect_parameters(cls: Any) -> None:
    inherited = {name for base in cls.__mro__[1:] for name in vars(base).get("_declared", ())}
    own = {
        name: value
        for name, value in vars(cls).items()
        if isinstance(value, Parameter | Derived) or name in inherited
    }
    for name, value in own.items():
        if inspect.isfunction(value) or isinstance(value, Kernel):
            raise TypeError(f"{name} is a parameter, so a method cannot have that name")
        delattr(cls, name)  # it would hide the field
        if isinstance(value, Derived):
            cls.__annotations__[name] = int
    named = {n: _named(cls, n, v) if isinstance(v, Parameter) else v for n, v in own.items()}
    cls._declared = {getattr(value, "name", name): value for name, value in named.items()}
    found: dict[str, Parameter] = {}
    cls.own_defaults, cls.derived = {}, {}
    for owner in reversed(cls.__mro__):
        for name, value in vars(owner).get("_declared", {}).items():
            if name in cls.derived and not isinstance(value, Parameter | Derived):
                raise TypeError(f"{name} is derived, as in {name} = derived(lambda: {value})")
            if isinstance(value, Derived):
                cls.derived[name] = value
                found.pop(name, None)
                continue
            if not isinstance(value, Parameter):
                value = replace(found[name], default=found[name].parse(value))
            found[name] = value
            cls.derived.pop(name, None)
            if is_users(owner):
                cls.own_defaults[name] = value.default
    for name, rule in cls.derived.items():
        for decider in rule.deciders:
            if decider not in found:
                raise TypeError(
                    f"{name} follows from {decider}, which is no parameter of this class"
                )
            found[decider] = replace(found[decider], structural=True)
    if is_users(cls):  # a variant may give an effect to what has none in the class that it extends
        declared = (vars(c).get("_declared", {}) for c in filter(is_users, cls.__mro__))
        own_names = {n for d in declared for n, v in d.items() if isinstance(v, Parameter)}
        found = {n: p if n in own_names else replace(p, matters=None) for n, p in found.items()}
    cls.parameters = tuple(
        found[name] for name in dict.fromkeys([*CLASSIC, *found]) if name in found
    )


def _named(cls: Any, name: str, declared: Parameter) -> Parameter:
    """A parameter takes its name (unless it has one), its type and its choices from the class."""
    guess = Literal[declared.choices] if declared.choices else declared.type
    hint: Any = cls.__annotations__.setdefault(name, guess)
    if isinstance(hint, str):
        hint = inspect.get_annotations(cls, eval_str=True)[name]
    if get_origin(hint) is Literal:
        declared = replace(declared, type=str, choices=get_args(hint))
    else:
        declared = replace(declared, type=next(iter(get_args(hint)), hint))
    if declared.type not in (int, float, bool, str):
        raise TypeError(
            f"the parameter {name} must be an int, a float, a bool or a Literal of words"
        )
    declared = replace(declared, name=declared.name or name)
    return replace(declared, default=declared.parse(declared.default))
