"""A shape: a queryset with slots in place of its values, and the SQL that Django makes of it."""

import itertools
import re
from collections.abc import Callable, Hashable, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import QuerySet, sql
from psycopg.sql import quote

from common.reused_sql.arguments import Slot, rebuilt

# The code has a few hundred. Paging adds one for each offset.
_MOST_SHAPES = 3000
_PLACEHOLDER = re.compile("%[%s]")


class Call(NamedTuple):
    """A method of QuerySet with the forms of its arguments."""

    method: str
    arguments: tuple[Hashable, ...]
    options: tuple[tuple[str, Hashable], ...] = ()

    def on(self, queryset: QuerySet[Any, Any], next_value: Callable[[], Any]) -> Any:
        if self.method == "__getitem__":
            return queryset[slice(*self.arguments)]
        arguments = [rebuilt(form, next_value) for form in self.arguments]
        options = {name: rebuilt(form, next_value) for name, form in self.options}
        return getattr(queryset, self.method)(*arguments, **options)


class _Binding:
    """This thread's connection, with cursors that leave it to the server to fill in values."""

    def __init__(self, *, may_prepare: bool) -> None:
        self._connection: Any = connections[DEFAULT_DB_ALIAS]
        self._may_prepare = may_prepare

    def __getattr__(self, name: str) -> Any:
        return getattr(self._connection, name)

    def cursor(self) -> Any:
        return self._connection.binding_cursor(may_prepare=self._may_prepare)


def _with_constants(text: str, parameters: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    """Write the shape's own constants into its SQL, where the planner sees them. No slot is one."""
    rest, kept = iter(parameters), []

    def written(placeholder: re.Match[str]) -> str:
        if placeholder[0] == "%s":
            if type(value := next(rest)) in (str, int, bool):
                return quote(value).replace("%", "%%")
            kept.append(value)
        return placeholder[0]

    return _PLACEHOLDER.sub(written, text), kept


class Statement:
    """Compiled SQL. It holds no one's values, so threads and users share it."""

    def __init__(self, query: sql.Query) -> None:
        self._query = query
        self._compiler = compiler = query.get_compiler(DEFAULT_DB_ALIAS)
        try:
            self.sql, self._parameters = _with_constants(*compiler.as_sql())
        except EmptyResultSet:
            self.sql, self._parameters = "", ()
        columns = [column[0] for column in (compiler.select or [])[: getattr(compiler, "col_count", 0)]]
        converters = compiler.get_converters(columns)
        vars(compiler).update(get_converters=lambda _columns: converters)

    def parameters(self, values: Sequence[Any]) -> list[Any]:
        return [values[one.index] if type(one) is Slot else one for one in self._parameters]

    def compiler(self, values: Sequence[Any]) -> Any:
        """Django's own, for this thread's connection, with the compiling already done."""
        compiler, parameters = object.__new__(type(self._compiler)), self.parameters(values)
        vars(compiler).update(
            vars(self._compiler),
            connection=_Binding(may_prepare=not getattr(self._query.model, "plans_each_query", False)),
            as_sql=lambda: (self.sql, parameters),
        )
        return compiler

    def query(self, values: Sequence[Any]) -> sql.Query:
        """Fit only for reading rows."""
        query = object.__new__(sql.Query)
        vars(query).update(vars(self._query), get_compiler=lambda using: self.compiler(values))
        return query


class Shape:
    def __init__(self, template: QuerySet[Any, Any], slots: int) -> None:
        self.template, self.slots = template, slots

    @cached_property
    def select(self) -> Statement:
        return Statement(self.template.query.chain())

    @cached_property
    def is_plain_rows(self) -> bool:
        """Whether it only filters and orders a table, so that counting or updating needs no subquery."""
        query = self.template.query
        return not (
            query.is_sliced
            or query.annotations
            or query.select_for_update
            or any("__" in name for name in query.values_select)
        )


@cache
def table(model: type[models.Model]) -> Shape:
    return Shape(QuerySet(model), 0)


@lru_cache(maxsize=_MOST_SHAPES)
def after(shape: Shape, call: Call) -> Shape:
    indexes = itertools.count(shape.slots)
    template = call.on(shape.template, lambda: Slot(next(indexes)))
    return Shape(template, next(indexes))


@lru_cache(maxsize=_MOST_SHAPES)
def update(shape: Shape, names: tuple[str, ...], expressions: tuple[tuple[str, Hashable], ...]) -> Statement:
    """The values of the named fields come after the shape's own."""
    query = shape.template.order_by().query.chain(sql.UpdateQuery)
    assert isinstance(query, sql.UpdateQuery)
    slots = {name: Slot(index) for index, name in enumerate(names, shape.slots)}
    query.add_update_values(slots | {name: rebuilt(form, list) for name, form in expressions})
    query.clear_select_clause()
    return Statement(query)
