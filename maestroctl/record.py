"""Records: classes whose fields each declare a shape, a default and a line of help, once.

From that one declaration come the typed model, the JSON form (here), the shape checks with positions
(`core.workflow.read`), the JSON Schemas (`frontends.schema`) and a verb's flags and help (`frontends.cli`).
Dataclasses would cost every call 20 ms.

Defaults and copies share their lists and mappings, so a field's value is replaced, never changed in place.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from functools import cached_property
    from typing import Any, Callable, ClassVar, Generic, Iterator, Mapping, TypeVar

    from typing_extensions import Self, dataclass_transform

    Json = Any
    R = TypeVar("R", bound="Record")
else:  # Importing `typing`, `functools` and `collections` would cost every call 7 ms.
    from _collections_abc import Mapping

    Json = object
    R = None
    Generic = {R: object}

    def dataclass_transform(**_):
        return lambda cls: cls

    class cached_property:
        def __init__(self, compute):
            self.compute = compute

        def __get__(self, instance, owner):
            return vars(instance).setdefault(self.compute.__name__, self.compute(instance))


__all__ = ["Generic", "Json", "R", "cached_property"]

REQUIRED = object()


class UnknownField(TypeError):
    """A record was given a value under a name that it does not declare."""

    def __init__(self, record: type[Record], given: dict[str, Any]) -> None:
        self.name = min(given.keys() - record._NAMES)
        super().__init__(f"{record.__name__} has no field {self.name!r}")


class Shape:
    """What a field may hold, and how it turns into JSON and back."""

    holds_records = False

    def load(self, data: Json) -> Any:
        return data

    def dump(self, value: Any) -> Json:
        return value


class Text(Shape):
    """Text. `language` says how it is read further: as a `template`, a `condition` or a `target`."""

    def __init__(self, language: str = "", *, pattern: str = "", expected: str = "", nullable: bool = False) -> None:
        self.language = language
        self.pattern = pattern
        self.expected = expected
        self.nullable = nullable


class Choice(Shape):
    def __init__(self, *words: str, nullable: bool = False) -> None:
        self.words = words
        self.nullable = nullable


class Number(Shape):
    def __init__(self, *, whole: bool = True, least: float | None = None, most: float | None = None) -> None:
        self.whole = whole
        self.least = least
        self.most = most


class Flag(Shape):
    """True or false."""


class Value(Shape):
    """Any JSON value. `language` applies to all the text inside it."""

    def __init__(self, language: str = "") -> None:
        self.language = language


class TextOrList(Shape):
    """One text or a list of them, where the two mean different things."""

    def __init__(self, item: Text) -> None:
        self.item = item


class FlagOr(Shape):
    """True for all, false for none, or texts that say which."""

    def __init__(self, item: Text) -> None:
        self.item = item


class ListOf(Shape):
    """A list. With `single`, a file may give one item without the brackets."""

    def __init__(self, item: Shape, *, single: bool = False, filled: bool = False) -> None:
        self.item = item
        self.single = single
        self.filled = filled
        self.holds_records = item.holds_records

    def load(self, data: Json) -> Any:
        return [self.item.load(item) for item in data]

    def dump(self, value: Any) -> Json:
        return [self.item.dump(item) for item in value]


class MapOf(Shape):
    """A mapping from names. With `listable`, a file may give only the names, as a list."""

    def __init__(self, item: Shape, *, key: Text | None = None, listable: bool = False) -> None:
        self.item = item
        self.key = key or Text()
        self.listable = listable
        self.holds_records = item.holds_records

    def load(self, data: Json) -> Any:
        return {name: self.item.load(item) for name, item in data.items()}

    def dump(self, value: Any) -> Json:
        return {name: self.item.dump(item) for name, item in value.items()}


class Nested(Shape):
    """A record of one class."""

    holds_records = True

    def __init__(self, record: type[Record]) -> None:
        self.record = record

    def load(self, data: Json) -> Any:
        return self.record.load(data)

    def dump(self, value: Any) -> Json:
        return value.dump()


class Variant(Shape):
    """A record of one of several classes, told apart by the word under `key`."""

    holds_records = True

    def __init__(self, name: str, key: str, default: str | None = None) -> None:
        self.name = name
        self.key = key
        self.default = default
        self.records: dict[str, type[Record]] = {}

    def case(self, word: str) -> Callable[[type[R]], type[R]]:
        """Decorate the class that `word` stands for."""

        def register(record: type[R]) -> type[R]:
            self.records[word] = record
            setattr(record, self.key, word)
            record._NAMES |= {self.key}
            return record

        return register

    def load(self, data: Json) -> Any:
        return self.records[data[self.key]].load(data)

    def dump(self, value: Any) -> Json:
        return {self.key: getattr(value, self.key), **value.dump()}


class Keyed(MapOf):
    """Records with an `id` each: a list in a file, and a mapping by id everywhere else."""

    def load(self, data: Json) -> Any:
        return LoadedOnUse(data, self.item.load)


class LoadedOnUse(Mapping):  # type: ignore[type-arg]
    """A call touches a few nodes of thousands, so only those become records."""

    def __init__(self, data: dict[str, Json], load: Callable[[Json], Record]) -> None:
        self._data = dict(data)
        self._load = load

    def __getitem__(self, key: str) -> Any:
        item = self._data[key]
        if not isinstance(item, Record):
            item = self._data[key] = self._load(item)
        return item

    def __contains__(self, key: object) -> bool:
        return key in self._data

    def __iter__(self) -> Iterator[str]:
        return iter(self._data)

    def __len__(self) -> int:
        return len(self._data)


class Field:
    def __init__(self, shape: Shape, help: str, default: Any, derived: bool) -> None:
        self.shape = shape
        self.help = help
        self.default = default
        self.derived = derived
        self.required = default is REQUIRED

    @property
    def is_vital(self) -> bool:
        """Whether a file may not leave it empty: a forgotten `next` must not mean `end`, nor `writes` mean all."""
        steers = getattr(self.shape, "language", "") in ("target", "condition") or isinstance(self.shape, FlagOr)
        return self.required or steers


def field(shape: Shape, help: str, *, default: Any = REQUIRED, derived: bool = False) -> Any:
    """Declare a field. A `derived` one is worked out by the compiler, and no file may set it."""
    return Field(shape, help, default, derived)


@dataclass_transform(kw_only_default=True, field_specifiers=(field,))
class Record:
    FIELDS: ClassVar[dict[str, Field]] = {}
    SHORTHAND: ClassVar[str | None] = None  # the field that a file sets by writing one word for the whole record
    _NAMES: ClassVar[frozenset[str]] = frozenset()  # of the fields, and a variant's key
    _NESTED: ClassVar[list[str]] = []

    def __init_subclass__(cls) -> None:
        fields: dict[str, Field] = {}
        for base in cls.__bases__:
            fields.update(getattr(base, "FIELDS", ()))
        for name, declared in vars(cls).copy().items():
            if type(declared) is Field:
                fields[name] = declared
                setattr(cls, name, None if declared.default is REQUIRED else declared.default)
        cls.FIELDS, cls._NAMES = fields, cls._NAMES.union(fields)
        cls._NESTED = [name for name, declared in fields.items() if declared.shape.holds_records]

    def __init__(self, **values: Any) -> None:
        if not self._NAMES.issuperset(values):
            raise UnknownField(type(self), values)
        self.__dict__ = values

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.dump()})"

    @classmethod
    def load(cls, data: dict[str, Json]) -> Self:
        """The record that `dump` gave this data for. Raises UnknownField, but checks no value."""
        if not cls._NAMES.issuperset(data):
            raise UnknownField(cls, data)
        record = object.__new__(cls)
        record.__dict__ = data.copy()
        for name in cls._NESTED:
            if name in data:
                setattr(record, name, cls.FIELDS[name].shape.load(data[name]))
        return record

    def dump(self) -> dict[str, Json]:
        """The fields as JSON, less those at their default: so a field added later changes no stored text."""
        values, fields = self.__dict__, self.FIELDS
        given = filter(values.__contains__, fields)
        data = {name: value for name in given if (value := values[name]) != fields[name].default}
        for name in self._NESTED:
            if name in data:
                data[name] = fields[name].shape.dump(data[name])
        return data

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__.copy()
        return twin


TEXT = Text()
FLAG = Flag()
WHOLE = Number()
VALUE = Value()
TEXTS = ListOf(TEXT)
OBJECT = MapOf(VALUE)
