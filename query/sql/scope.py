"""Which views and which libraries a query can read, so that only those are opened.

One use of a view is *narrowed* if a WHERE clause fixes its `library` or `screen`, or if it is joined by one of those
to a narrowed view. Other libraries' rows cannot reach the result through it. If every use is narrowed, the other
libraries can be left out. Whatever is not understood here widens the scope, which costs time and changes no result.
"""

from collections.abc import Collection
from dataclasses import dataclass, field

from .syntax import Node, Parameters, allowed_texts, column_path, conjuncts, nodes
from .views import CACHE_VIEWS, POOLED_VECTOR, VIEWS

_MACROS = ("dual_front", "label_fronts")
"""Their first argument names a table."""
_FUNCTIONS_WITHOUT_VIEWS = ("range", "generate_series", "unnest", "read_csv", "read_parquet", "read_json")
_JOIN_TYPES = ("INNER", "LEFT", "SEMI", "ANTI")


@dataclass(frozen=True)
class Owners:
    """The libraries with these names, and those that these screens were made of."""

    libraries: frozenset[str]
    screens: frozenset[str]


@dataclass(frozen=True)
class Scope:
    views: frozenset[str]
    owners: Owners | None
    """None for all libraries."""


EVERYTHING = Scope(frozenset(VIEWS), None)


def scope_of(select: Node, parameters: Parameters, own_tables: Collection[str] = ()) -> Scope:
    """What a SELECT can read. `own_tables` are the names of the tables that come with it."""
    tree = list(nodes(select))
    common_tables = [entry["key"] for node in tree for entry in node.get("cte_map", {}).get("map", [])]
    local_names = {name.lower() for name in (*own_tables, *common_tables)}
    narrowing = _Narrowing(parameters, local_names)
    views, all_narrowed = set(), True
    for node in tree:  # a SELECT comes before its tables
        if node.get("type") == "SELECT_NODE":
            narrowing.read_select(node)
        if node.get("function_name", "").lower() == POOLED_VECTOR:
            views.add("composition_vectors")
        name = _table_named(node)
        if name in VIEWS:
            views.add(name)
            all_narrowed &= name in CACHE_VIEWS or narrowing.is_narrowed(node)
        elif name is not None and name not in local_names:
            return EVERYTHING  # such as SHOW TABLES, or a misspelling for which DuckDB will suggest a view
    owners = Owners(frozenset(narrowing.texts["library"]), frozenset(narrowing.texts["screen"]))
    return Scope(frozenset(views), owners if all_narrowed else None)


def _table_named(node: Node) -> str | None:
    """The table that a node reads. It is "" if that could be any, and None if there is none."""
    if node.get("type") == "BASE_TABLE":
        return ".".join(node["qualified_name"]["path"]).lower()
    if node.get("type") == "SHOW_REF" and "query" not in node:
        return ""
    if node.get("type") != "TABLE_FUNCTION":
        return None
    function = node["function"]
    if function.get("function_name") in _FUNCTIONS_WITHOUT_VIEWS:
        return None
    if function.get("function_name") in _MACROS and function.get("arguments"):
        first = function["arguments"][0]
        return "" if "name" in first else ".".join(column_path(first["expression"]))
    return ""


@dataclass
class _Narrowing:
    """Collects the narrowed uses of views, and the texts that they are narrowed to."""

    parameters: Parameters
    local_names: set[str]
    texts: dict[str, set[str]] = field(default_factory=lambda: {"library": set(), "screen": set()})
    _narrowed: set[int] = field(default_factory=set)

    def is_narrowed(self, table: Node | None) -> bool:
        return id(table) in self._narrowed

    def read_select(self, select: Node) -> None:
        if "sample" in select:  # a sample is drawn before WHERE applies
            return
        for condition in conjuncts(select.get("where_clause")):
            column, texts = allowed_texts(condition, self.parameters) or ([], set())
            table = self._view_with(column, select["from_table"])
            if table is not None:
                self._narrowed.add(id(table))
                self.texts[column[-1]] |= texts
        self._follow_joins(select["from_table"])

    def _follow_joins(self, join: Node) -> None:
        """Pass the narrowing across a join, and then across the joins within its two sides."""
        if not _is_plain_join(join):
            return
        left, right = join["left"], join["right"]
        pairs = [(self._view_with(a, left), self._view_with(b, right)) for a, b in _equal_columns(join)]
        linked = [pair for pair in pairs if None not in pair and any(map(self.is_narrowed, pair))]
        self._narrowed |= {id(table) for pair in linked for table in pair}
        self._follow_joins(left)
        self._follow_joins(right)

    def _view_with(self, column: list[str], source: Node) -> Node | None:
        """The view in a FROM clause that a `library` or `screen` column belongs to.

        Of several it is the first: DuckDB takes that one's column if USING merged them, and otherwise refuses.
        """
        if _is_plain_join(source):
            first = self._view_with(column, source["left"])
            hides_right = source["join_type"] in ("SEMI", "ANTI")
            return first if first or hides_right else self._view_with(column, source["right"])
        if not column or source["type"] != "BASE_TABLE" or "column_name_alias" in source or "sample" in source:
            return None
        name = _table_named(source) or ""
        if name in self.local_names or column[-1] not in VIEWS.get(name, ()):
            return None
        return source if column[:-1] in ([], [source.get("alias", name).lower()]) else None


def _is_plain_join(node: Node) -> bool:
    """Whether it is a join that matches rows by its condition alone, and whose tables keep their names."""
    is_join = node["type"] == "JOIN" and "alias" not in node and "sample" not in node
    return is_join and node["join_type"] in _JOIN_TYPES and node["ref_type"] in ("REGULAR", "CROSS")


def _equal_columns(join: Node) -> list[tuple[list[str], list[str]]]:
    """The pairs of equally named columns that a join requires to be equal, either way round."""
    pairs = [([name.lower()], [name.lower()]) for name in join.get("using_columns", [])]
    for condition in conjuncts(join.get("condition")):
        if condition["type"] == "COMPARE_EQUAL":
            a, b = column_path(condition["left"]), column_path(condition["right"])
            if len(a) == len(b) == 2 and a[1] == b[1]:
                pairs += [(a, b), (b, a)]
    return pairs
