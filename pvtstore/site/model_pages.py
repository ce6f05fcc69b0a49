"""What rests on a regressed equation of state: a fluid's phase envelope, and a field's gradient.

Each takes a second or two. So each is a page of its own, which a panel of the main page fetches when it is opened.
"""

from pvtstore.archive import Archive
from pvtstore.errors import PredictionError
from pvtstore.report.envelope import envelope_chart, envelope_rows, landmark_rows
from pvtstore.report.gradient import contact_words, gradient_charts, gradient_rows, sample_rows
from pvtstore.site.pages import Context
from pvtstore.site.place import Place
from pvtstore.site.questions import PageQuestion


def envelope(archive: Archive, place: Place, question: PageQuestion) -> Context:
    """Draw and tabulate a fluid's phase envelope."""
    found = archive.envelope(question.fluid, **question.conditions)
    return {
        "heading": f"Phase envelope of {question.fluid_id}",
        "notes": found.notes,
        "charts": [envelope_chart(found, place.units)],
        "tables": {"Its main points": landmark_rows(found), "The whole curve": envelope_rows(found)},
    }


def gradient(archive: Archive, place: Place, field: str) -> Context:
    """Draw and tabulate a field's fluid against depth, with its samples beside it."""
    if not (found := archive.field_gradient(field)):
        raise PredictionError(
            f"No sample of the field {field!r} has a true vertical depth, a reservoir pressure and an estimate."
        )
    start = f"This is predicted, from fluid {found.fluid_id}."
    return {
        "heading": f"Gradient of the field {field}",
        "notes": [start, contact_words(found), *found.notes],
        "charts": gradient_charts(found, place.units, place.fluid),
        "tables": {"The other samples against it": sample_rows(found), "The fluid at each depth": gradient_rows(found)},
    }
