"""What the overview, fluid, version and search pages show. Each function returns a template's context."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlencode

import numpy as np
from datasette.utils import tilde_encode

from pvtstore.api.picturing import among_neighbours
from pvtstore.archive import Archive
from pvtstore.errors import ArchiveError, PredictionError
from pvtstore.lab import CcePoint, Component, same_temperature
from pvtstore.report import records
from pvtstore.report.chart import GREY, PALETTE, Chart, Series, thinned
from pvtstore.report.fluid_charts import bo_charts, cce_charts, fingerprint_chart, qc_charts
from pvtstore.report.output import Rows
from pvtstore.report.words import title
from pvtstore.store import questions
from pvtstore.units import System, shown

Context = dict[str, Any]
MOST_LISTED = 200
_MOST_ON_THE_MAP = 5000


@dataclass(frozen=True)
class Place:
    """Which archive a page is of, and the units and version that its links keep."""

    database: str
    units: System = "field"
    version: int | None = None

    def url(self, path: str = "", **parameters: object) -> str:
        """Return the address of one of the archive's pages."""
        kept = {"units": None if self.units == "field" else self.units, "version": self.version} | parameters
        query = urlencode({name: value for name, value in kept.items() if value is not None})
        return f"/{self.database}/-/{path or 'overview'}{'?' * bool(query)}{query}"

    def fluid(self, fluid_id: str, download: str = "", **parameters: object) -> str:
        """Return the address of a fluid's page, or of a download of it."""
        return self.url(f"fluid/{tilde_encode(fluid_id)}{'/' * bool(download)}{download}", **parameters)

    def link(self, column: str, value: object) -> str | None:
        """Return the page that a cell leads to, if any."""
        if column in ("fluid_id", "neighbour_id") and isinstance(value, str):
            return self.fluid(value)
        if column == "tier" and self.version is None:
            return f"/{self.database}/fluids?tier={value}" if isinstance(value, int) else None
        if column in ("version", "archive_version", "first_version", "valid_from", "valid_to") and isinstance(
            value, int
        ):
            return replace(self, version=None).url(f"version/{value}")
        return None


def overview(archive: Archive, place: Place, colour: str) -> Context:
    """Count the archive, and map its fluids."""
    snapshot = archive.snapshot
    studies = snapshot.query(questions.FLUID_MAP)
    tiers = Counter(row["tier"] for row in studies)
    return {
        "status": archive.status(),
        "tiers": [
            {"tier": tier, "meaning": meaning, "studies": tiers[tier]}
            for tier, meaning in snapshot.tier_meanings.items()
        ],
        "flags": snapshot.query(questions.FLAG_COUNTS),
        "versions": archive.versions(8),
        "colour": colour,
        "charts": [
            _map([row for row in studies if row["api"] is not None], place, colour),
            fingerprint_chart(snapshot.query(questions.FINGERPRINT)),
        ],
    }


def _map(studies: Rows, place: Place, colour: str) -> Chart:
    shown_studies = studies[thinned(len(studies), _MOST_ON_THE_MAP)]
    heading = f"Fluid space, by {colour}" + f" ({len(shown_studies):,} of {len(studies):,})" * (
        len(shown_studies) < len(studies)
    )
    commonest = [name for name, _ in Counter(row["field"] for row in studies if row["field"]).most_common(len(PALETTE))]
    colours = dict(zip(range(1, 7) if colour == "tier" else commonest, PALETTE, strict=False))
    chart = Chart(heading, title("psat_psia", place.units), "API gravity")
    for group, ink in {None: GREY, **colours}.items():
        rows = [row for row in shown_studies if (row[colour] if row[colour] in colours else None) == group]
        x, y = np.array([(row["psat_psia"], row["api"]) for row in rows]).reshape(-1, 2).T
        links = tuple(
            (place.fluid(row["fluid_id"]), f"{row['fluid_id']}, {row['field'] or 'no field'}, tier {row['tier']}")
            for row in rows
        )
        label = "Other" if group is None else f"Tier {group}" if colour == "tier" else str(group)
        chart.series.append(Series("points", x * shown("_psia", place.units).scale, y, ink, label, links))
    return chart


def fluid(archive: Archive, place: Place, fluid_id: str, temperature_degF: float | None) -> Context:
    """Follow one fluid from its prediction back to its lab rows and the versions that brought them."""
    lab, history = archive.fluid(fluid_id), archive.history(fluid_id)
    context: Context = {
        "fluid_id": fluid_id,
        "sample": lab.sample,
        "temperatures": lab.temperatures,
        "temperature": temperature_degF,
        "history": history,
        "composition": [row.values() for row in lab.all(Component)],
        "lab_points": [
            row.values() | {"source": row.source, "as_reported": row.as_reported} for row in lab.all(CcePoint)
        ],
        "flags": [],
        "charts": [],
    }
    try:
        studies = archive.studies([fluid_id])
        study = next(
            (
                s
                for s in studies
                if temperature_degF is not None and same_temperature(s.key.temperature_degF, temperature_degF)
            ),
            studies[0],
        )
        context |= {
            "flags": [flag._asdict() for flag in archive.qc([fluid_id])],
            "summary": study.summary,
            "charts": qc_charts(study, place.units) * bool(study.screened_points),
        }
        prediction = archive.predict(fluid_id, temperature_degF=temperature_degF)
    except (ArchiveError, PredictionError) as why:
        return context | {"why_not": str(why)}
    bo = archive.bo(fluid_id, temperature_degF=temperature_degF)
    return context | {
        "prediction": prediction,
        "bo": bo,
        "neighbours": [neighbour._asdict() for neighbour in prediction.neighbours],
        "cce": records.cce_rows(prediction),
        "cce_charts": cce_charts(prediction, place.units),
        "context_charts": among_neighbours(archive.snapshot, prediction),
        "bo_charts": bo_charts(bo, place.units),
    }


def version(archive: Archive) -> Context:
    """Say who made the version that the archive is at, when and why, and what it changed."""
    return {"changes": archive.changes(), "most": MOST_LISTED}


def search(archive: Archive, words: str) -> Context:
    """Find fluids by id, well or field. The words are only ever text to look for."""
    terms = " ".join(f'"{word}"*' for word in re.findall(r"[^\W_]+", words))
    found = archive.snapshot.query(questions.SEARCH, words=terms, count=MOST_LISTED) if terms else []
    return {"words": words, "found": found, "most": MOST_LISTED}
