"""What the page of a new well shows: a form, and the best estimate from what was typed in it. Nothing is stored."""

from collections.abc import Sequence

from pvtstore.archive import Archive
from pvtstore.errors import InputError, PredictionError
from pvtstore.site import questions
from pvtstore.site.estimates import shown_estimate
from pvtstore.site.forms import Form
from pvtstore.site.pages import Context
from pvtstore.site.place import Place


def new_well(archive: Archive, place: Place, parameters: Sequence[tuple[str, str]]) -> Context:
    """Answer the form, if anything is in it."""
    form = Form(questions.NEW_WELL, parameters)
    context: Context = {
        "form": form,
        "download": lambda file_format, **more: place.url(f"well/{file_format}", **form.typed, **more),
    }
    if not form.typed:
        return context
    try:
        estimate = questions.of_new_well(form, archive).estimate(archive)
        return context | shown_estimate(estimate, estimate.tests.values(), place)
    except (InputError, PredictionError) as why:
        return context | {"why_not": why, "status_code": 422}
