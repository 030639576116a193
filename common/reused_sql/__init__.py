"""Querysets that build their SQL once for each shape of query, and then only fill in the values.

A simple query takes longer to build and plan than to answer, and a turn makes a hundred. No rows are cached.
A call that is not known to be safe to reuse takes Django's own path.
"""

from common.reused_sql.arguments import fixed
from common.reused_sql.queryset import Manager, Model, ReusingQuerySet, sql_of, subquery

__all__ = ["Manager", "Model", "ReusingQuerySet", "fixed", "sql_of", "subquery"]
