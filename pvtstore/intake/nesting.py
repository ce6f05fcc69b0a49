"""Nested JSON as flat tables."""

from collections import defaultdict
from itertools import zip_longest
from typing import Any

from pvtstore.intake.labels import meaning

Row = dict[str, Any]


def flatten(document: object) -> dict[str, list[Row]]:
    """Make a table of the objects under each key. Rows inherit the fluid's id, and a study's temperature.

    >>> flatten({"id": "A", "cce": {"pressure_psia": [900, 800], "vr": [0.99, 1]}})["cce"][0]
    {'id': 'A', 'pressure_psia': 900, 'vr': 0.99}
    """
    tables: dict[str, list[Row]] = defaultdict(list)

    def visit(node: object, name: str, inherited: Row) -> None:
        if isinstance(node, list):
            for item in node:
                visit(item, name, inherited)
        elif isinstance(node, dict):
            own = {key: value for key, value in node.items() if not isinstance(value, dict | list)}
            columns = {key: value for key, value in node.items() if _is_column(value)}
            nested = {key: value for key, value in node.items() if key not in own and key not in columns}
            steps = [dict(zip(columns, values, strict=True)) for values in zip_longest(*columns.values())]
            if steps or any(map(meaning, own)):
                tables[name] += [inherited | own | step for step in steps or [{}]]
            is_study = bool(inherited) and not any(_is(key, "fluid_id") for key in own)
            handed_down = ("temperature", "test_temperature") if is_study else ("fluid_id",)
            passed = inherited | {key: value for key, value in own.items() if _is(key, *handed_down)}
            for key, value in nested.items():
                visit(value, f"{name}.{key}" if is_study else key, passed)

    visit(document, "", {})
    return tables


def _is_column(value: object) -> bool:
    return isinstance(value, list) and bool(value) and not isinstance(value[0], dict | list)


def _is(label: str, *quantities: str) -> bool:
    return (found := meaning(label)) is not None and found.quantity in quantities
