"""Parting a queryset call into its form, which decides the SQL, and its values, which never do."""

from collections.abc import Callable, Hashable, Iterable, KeysView
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar
from uuid import UUID

from django.core.exceptions import FieldError
from django.db import models
from django.db.models import Q, sql
from django.db.models.expressions import RawSQL

Expression = TypeVar("Expression")
_LOOKUPS = ("exact", "lt", "lte", "gt", "gte", "in")
_RAW_FIELDS = (models.Field, models.BooleanField, models.BinaryField, models.IntegerField)
_fixed: dict[int, Any] = {}


class Unusual(Exception):
    """The call could change the SQL in a way that its form does not show."""


def fixed(expression: Expression) -> Expression:
    """Mark a module's constant as always giving the same SQL, so that queries that use it can be reused."""
    _fixed[id(expression)] = expression
    return expression


def is_fixed(expression: object) -> bool:
    return id(expression) in _fixed


class Slot(models.Expression):
    """Stands among the parameters of compiled SQL, for the value with this index."""

    def __init__(self, index: int) -> None:
        super().__init__(output_field=models.Field())
        self.index = index

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        return "%s", [self]


@models.ForeignObject.register_lookup
@models.Field.register_lookup
class _AnyOf(models.Lookup):
    """`in`, with the same SQL for any number of values."""

    lookup_name = "any_of"

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        left, own = self.process_lhs(compiler, connection)
        right, more = self.process_rhs(compiler, connection)
        return f"{left} = ANY({right})", [*own, *more]


@dataclass(frozen=True)
class _Fixed:
    key: int


class _Raw(NamedTuple):
    sql: str
    parameters: int
    field: type


class _Condition(NamedTuple):
    name: str
    # One of these marks, or a value that is part of the form.
    value: Hashable


class _Group(NamedTuple):
    connector: str
    negated: bool
    children: tuple[Hashable, ...]


_VALUE, _EMPTY = object(), object()


def plain(argument: object, values: list[Any]) -> Hashable:
    """The form of a field's name, an option, a fixed expression, or raw SQL. It may add to `values`."""
    if argument is None or type(argument) in (str, bool):
        return argument
    if is_fixed(argument):
        return _Fixed(id(argument))
    if type(argument) is RawSQL and type(argument.output_field) in _RAW_FIELDS:
        values += argument.params
        return _Raw(argument.sql, len(argument.params), type(argument.output_field))
    raise Unusual


def conditions(model: type[models.Model], given: Iterable[Any], values: list[Any]) -> tuple[Hashable, ...]:
    """The form of a filter's arguments. Their values are added to `values`."""
    forms: list[Hashable] = []
    for one in given:
        if is_fixed(one):
            forms.append(plain(one, values))
        elif type(one) is Q:
            forms.append(_Group(one.connector, one.negated, conditions(model, one.children, values)))
        elif type(one) is not tuple:
            forms.append(plain(one, values) if hasattr(one, "resolve_expression") else _refuse())
        elif one[0].startswith("_"):
            raise Unusual
        elif isinstance(one[1], models.TextChoices):
            # In the SQL itself, so that a kept plan can use an index on that value.
            forms.append(_Condition(one[0], one[1].value))
        elif one[1] is None or type(one[1]) is bool or isinstance(one[1], models.Expression):
            forms.append(_Condition(one[0], plain(one[1], values)))
        elif (type(one[1]) is list and not one[1]) or (value := _reader(model, one[0])(one[1])) == []:
            forms.append(_Condition(one[0], _EMPTY))
        else:
            forms.append(_Condition(one[0], _VALUE))
            values.append(value)
    return tuple(forms)


def rebuilt(form: Hashable, next_value: Callable[[], Any]) -> Any:
    """The argument that has this form, filled with values or with slots."""
    if isinstance(form, _Fixed):
        return _fixed[form.key]
    if isinstance(form, _Raw):
        return RawSQL(form.sql, [next_value() for _ in range(form.parameters)], form.field())
    if isinstance(form, _Group):
        children = [rebuilt(child, next_value) for child in form.children]
        return Q(*children, _connector=form.connector, _negated=form.negated)
    if not isinstance(form, _Condition):
        return form
    if form.value is not _VALUE:
        return form.name, [] if form.value is _EMPTY else rebuilt(form.value, next_value)
    value = next_value()
    if isinstance(value, Slot) and form.name.endswith("__in"):
        return form.name.removesuffix("in") + _AnyOf.lookup_name, value
    return form.name, value


def _refuse(_value: object = None) -> Any:
    raise Unusual


@lru_cache(maxsize=2048)
def _reader(model: type[models.Model], name: str) -> Callable[[Any], Any]:
    """What turns the value of a lookup into a parameter. Only plain comparisons of plain columns have one."""
    try:
        _path, last, (field, *others), rest = sql.Query(model).names_to_path(name.split("__"), model._meta)
    except FieldError:
        return _refuse
    if others or len(rest) > 1 or (rest and rest[0] not in _LOOKUPS):
        return _refuse
    column = field
    while column.is_relation:
        column = column.target_field
    convert = _CONVERTERS.get(type(column), _refuse)

    def one(value: Any) -> Any:
        if isinstance(value, models.Model):
            if not (last.is_relation and isinstance(value, last.related_model)):
                raise Unusual
            value = getattr(value, field.attname)
        return convert(value)

    def many(given: Any) -> list[Any]:
        if not isinstance(given, list | tuple | set | frozenset | KeysView):
            raise Unusual
        return [one(value) for value in given]

    return many if rest and rest[0] == "in" else one


def _uuid(value: object) -> UUID:
    try:
        return value if isinstance(value, UUID) else UUID(value) if type(value) is str else _refuse()
    except ValueError:
        raise Unusual from None


def _integer(value: object) -> int:
    return value if type(value) is int and abs(value) < 2**63 else _refuse()


def _text(value: object) -> str:
    return str(value) if type(value) is str or isinstance(value, models.TextChoices) else _refuse()


def _moment(value: object) -> datetime:
    return value if isinstance(value, datetime) and value.tzinfo else _refuse()


_CONVERTERS: dict[type, Callable[[object], Any]] = {
    models.UUIDField: _uuid,
    models.DateTimeField: _moment,
    **dict.fromkeys((models.CharField, models.TextField, models.SlugField), _text),
    **dict.fromkeys((models.AutoField, models.BigAutoField, models.PositiveIntegerField), _integer),
}
