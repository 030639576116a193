"""A queryset that notes its calls instead of building a query, for as long as they are of the usual kinds."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, ClassVar, Self, TypeVar, cast

from django.core.exceptions import EmptyResultSet, FieldDoesNotExist
from django.db import connection, models, transaction
from django.db.models import Count, QuerySet, Value, sql
from django.db.models.expressions import RawSQL
from django.db.models.sql.constants import ROW_COUNT

from common.reused_sql import arguments, shapes
from common.reused_sql.arguments import Unusual, fixed, plain
from common.reused_sql.shapes import Call, Shape

Row = TypeVar("Row", bound=models.Model)
_ONE, _COUNT = fixed(Value(1)), fixed(Count("*"))


def _noted(method: str) -> Callable[..., Any]:
    def call(self: "ReusingQuerySet[Any]", *given: Any, **options: Any) -> Any:
        if self._is_noting:
            values: list[Any] = []
            with suppress(Unusual):
                forms = tuple(plain(argument, values) for argument in given)
                named = tuple((name, plain(value, values)) for name, value in options.items())
                return self._then(Call(method, forms, named), values)
        return getattr(self._ordinary(), method)(*given, **options)

    return call


def _noted_filter(method: str) -> Callable[..., Any]:
    def call(self: "ReusingQuerySet[Any]", *given: Any, **lookups: Any) -> Any:
        if self._is_noting:
            values: list[Any] = []
            with suppress(Unusual):
                forms = arguments.conditions(self.model, [*given, *sorted(lookups.items())], values)
                return self._then(Call(method, forms), values)
        return getattr(self._ordinary(), method)(*given, **lookups)

    return call


def _is_range(key: object) -> bool:
    if not isinstance(key, slice) or key.step is not None:
        return False
    return all(bound is None or type(bound) is int for bound in (key.start, key.stop))


class ReusingQuerySet(QuerySet[Row]):
    """Whatever reads `query` may change it. So from then on this is an ordinary queryset."""

    _query: sql.Query
    _result_cache: Any
    _db: str | None
    _sticky_filter: bool
    _prefetch_related_lookups: tuple[Any, ...]
    _iterable_class: Any

    def __init__(
        self, model: Any = None, query: sql.Query | None = None, using: str | None = None, hints: Any = None
    ) -> None:
        super().__init__(model, query, using, hints)
        self._shape: Shape | None = shapes.table(model) if model and query is None else None
        self._calls: tuple[Call, ...] = ()
        self._parameters: tuple[Any, ...] = ()
        self._built: sql.Query | None = None

    @property
    def query(self) -> sql.Query:
        if self._shape:
            self._query, self._shape = self._built_query().chain(), None
        query: sql.Query = vars(QuerySet)["query"].fget(self)
        return query

    @query.setter
    def query(self, value: sql.Query) -> None:
        self._shape = None
        vars(QuerySet)["query"].fset(self, value)

    @property
    def ordered(self) -> bool:
        return self._shape.template.ordered if self._shape else super().ordered

    filter, exclude = _noted_filter("filter"), _noted_filter("exclude")
    all, order_by, select_for_update = _noted("all"), _noted("order_by"), _noted("select_for_update")
    defer, only, select_related = _noted("defer"), _noted("only"), _noted("select_related")
    values, values_list = _noted("values"), _noted("values_list")
    alias, annotate = _noted("alias"), _noted("annotate")

    def __getitem__(self, key: Any) -> Any:
        if self._is_noting and self._result_cache is None and _is_range(key):
            return self._then(Call("__getitem__", (key.start, key.stop)))
        return super().__getitem__(key)

    def first(self) -> Row | None:
        if not (self._shape and self._shape.template.query.group_by is None):
            return super().first()
        return next(iter((self if self.ordered else self.order_by("pk"))[:1]), None)

    def get(self, *given: Any, **lookups: Any) -> Row:
        if self._is_plain_rows:
            found: list[Row] = list(self.filter(*given, **lookups).order_by()[:2])
            if len(found) == 1:
                return found[0]
            if not found:
                model: Any = self.model
                raise model.DoesNotExist(f"{model._meta.object_name} matching query does not exist.")
        return self._ordinary().get(*given, **lookups)

    def exists(self) -> bool:
        if self._result_cache is None and self._is_plain_rows:
            return bool(self.order_by().values_list(_ONE)[:1])
        return super().exists()

    def count(self) -> int:
        if self._result_cache is None and self._is_plain_rows:
            return int(self.aggregate(_count=_COUNT)["_count"])
        return super().count()

    def aggregate(self, *given: Any, **named: Any) -> dict[str, Any]:
        if self._is_plain_rows and named and not given and all(map(arguments.is_fixed, named.values())):
            # Grouping by a constant is no grouping at all. There is no row if no query had to be made.
            for row in self.order_by().values(_all=_ONE).annotate(**named).values(*named):
                return dict(row)
        return self._ordinary().aggregate(*given, **named)

    def update(self, **changes: Any) -> int:
        try:
            statement, values = self._update_statement(changes)
        except (Unusual, FieldDoesNotExist):
            return super().update(**changes)
        self._result_cache = None
        if not statement.sql:
            return 0
        with transaction.mark_for_rollback_on_error():
            return int(statement.compiler(values).execute_sql(ROW_COUNT))

    def _update_statement(self, changes: dict[str, Any]) -> tuple[shapes.Statement, list[Any]]:
        if not (self._shape and self._is_plain_rows):
            raise Unusual
        prepared, expressions = {}, []
        for name, value in changes.items():
            field = self.model._meta.get_field(name)
            if arguments.is_fixed(value):
                expressions.append((name, plain(value, [])))
            elif hasattr(value, "resolve_expression") or isinstance(value, models.Model):
                raise Unusual
            elif isinstance(field, models.Field) and not hasattr(field, "get_placeholder"):
                prepared[name] = field.get_db_prep_save(value, connection)
            else:
                raise Unusual
        statement = shapes.update(self._shape, tuple(prepared), tuple(expressions))
        return statement, [*self._parameters, *prepared.values()]

    def _fetch_all(self) -> None:
        shape = self._shape if self._is_noting and self._result_cache is None else None
        # Django refuses a lock outside a transaction, and does so while it compiles.
        if shape and not (shape.template.query.select_for_update and connection.get_autocommit()):
            reader = self._copy(QuerySet, _query=shape.select.query(self._parameters))
            self._result_cache = list(self._iterable_class(reader)) if shape.select.sql else []
        super()._fetch_all()

    def _clone(self) -> Any:
        return QuerySet._clone(self._ordinary())  # type: ignore[attr-defined]

    def resolve_expression(self, *given: Any, **options: Any) -> Any:
        return QuerySet.resolve_expression(self._ordinary(), *given, **options)

    resolve_expression.queryset_only = True  # type: ignore[attr-defined]

    def __getstate__(self) -> Any:
        return self._ordinary().__getstate__()

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return self._ordinary().__deepcopy__(memo)

    @property
    def _is_noting(self) -> bool:
        return self._shape is not None and not (self._sticky_filter or self._db)

    @property
    def _is_plain_rows(self) -> bool:
        return self._shape is not None and self._is_noting and self._shape.is_plain_rows

    def _then(self, call: Call, values: Sequence[Any] = ()) -> Any:
        assert self._shape
        shape = shapes.after(self._shape, call)
        template = vars(shape.template)
        return self._copy(
            type(self),
            _shape=shape,
            _calls=(*self._calls, call),
            _parameters=(*self._parameters, *values),
            _built=None,
            _result_cache=None,
            _prefetch_done=False,
            _defer_next_filter=False,
            **{name: template[name] for name in ("_iterable_class", "_fields", "_for_write")},
        )

    def _ordinary(self) -> QuerySet[Row]:
        """The same as one of Django's own class. This one can go on noting."""
        query = self._built_query() if self._shape else self.query
        return cast("QuerySet[Row]", self._copy(QuerySet, _query=query, _shape=None))

    def _built_query(self) -> sql.Query:
        if self._built is None:
            queryset: QuerySet[Any] = QuerySet(self.model)
            values = iter(self._parameters)
            for call in self._calls:
                queryset = call.on(queryset, values.__next__)
            self._built = queryset.query
        return self._built

    def _copy(self, kind: type, **changes: Any) -> Any:
        copy: Any = object.__new__(kind)
        vars(copy).update(vars(self), **changes)
        return copy


def sql_of(queryset: QuerySet[Any, Any]) -> tuple[str, Sequence[Any]]:
    """A queryset's SQL and parameters, for a statement written by hand to select from.

    Raises EmptyResultSet if it can have no rows.
    """
    if not (isinstance(queryset, ReusingQuerySet) and queryset._shape):
        return queryset.query.sql_with_params()
    statement = queryset._shape.select
    if not statement.sql:
        raise EmptyResultSet
    return statement.sql, statement.parameters(queryset._parameters)


def subquery(queryset: QuerySet[Any, Any]) -> RawSQL | list[Any]:
    """One column's values for an `in` lookup, in a form that lets both queries be reused."""
    try:
        return RawSQL(*sql_of(queryset))
    except EmptyResultSet:
        return []


class Manager(models.Manager[Row]):
    _queryset_class = ReusingQuerySet


class Model(models.Model):
    objects: ClassVar[Manager[Self]] = Manager()
    # For a table in which users hold such different numbers of rows that no one plan suits them all.
    plans_each_query: ClassVar[bool] = False

    class Meta:
        abstract = True
