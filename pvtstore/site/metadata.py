"""Datasette's metadata for one archive: descriptions, facets, search and named queries."""

from typing import Any

from pvtstore.site.served import Served

_FACETS_UP_TO_FLUIDS = 10_000
_EXTRAS: dict[str, dict[str, Any]] = {
    "fluids": {"facets": ["field", "kind", "qc_state"]},
    "open_flags": {"facets": ["field", "well", "check_code", "severity"]},
    "flags": {"facets": ["field", "well", "check_code", "state"]},
    "qc_history": {"facets": ["event", "check_code"], "sort_desc": "version"},
    "version_log": {"facets": ["action", "author"]},
    "prediction_outcomes": {"facets": ["method"]},
    "endpoint_outcomes": {"facets": ["test", "quantity", "method"]},
    "suspect_bo_points": {"facets": ["verdict"]},
    "current_residuals": {"facets": ["quantity"]},
    "samples": {"facets": ["field"]},
}


def metadata(name: str, served: Served) -> dict[str, Any]:
    """Describe the archive that is served as `name`, from the comments in its SQL."""
    tables: dict[str, dict[str, Any]] = {"_sqlite_migrations": {"hidden": True}}
    browser = served.browser
    for table, declared in browser.tables.items():
        description = declared.comment
        columns = {column: words for column, words in declared.columns.items() if words}
        tables[table] = {"description": description, "columns": columns}
        tables[f"current_{table}"] = {"description": f"The current rows of {table}. {description}", "columns": columns}
    for view, query in browser.views.items():
        tables[view] = {"description": query.description}
    tables["highest_id"]["hidden"] = tables["name_words"]["hidden"] = True
    # A facet or sort reads every row, so in a large archive it waits until a reader asks for it.
    large = served.archive_state(None).fluids > _FACETS_UP_TO_FLUIDS
    for table, extras in _EXTRAS.items():
        tables[table] |= {key: value for key, value in extras.items() if not (large and key in ("facets", "sort_desc"))}
    queries = {
        query_name: {
            "title": query_name,
            "description": query.description,
            "sql": query.sql,
            "hide_sql": True,
        }
        for query_name, query in browser.named_queries.items()
    }
    return {"title": "pvtstore", "allow": {"id": "*"}, "databases": {name: {"tables": tables, "queries": queries}}}
