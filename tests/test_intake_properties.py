"""On random layouts: a value under foreign words is never the reservoir fluid's, and the advice of a refusal works."""

import random
import re
import shlex
from functools import partial

import pytest
from random_reports import Piece, Writer, contents, pasted, random_fluid, stacked

from pvtstore import read_files
from pvtstore.errors import InputError

FOREIGN = [
    "separator liquid", "formation water", "mud filtrate", "tuned EOS", "estimated", "analogue field", "superseded",
    "after gas injection", "with 20 mol% CO2 added", "decontaminated", "mezcla 2", "etter gassinjeksjon",
    "nach Verdünnung", "toluene washed", "dosed with inhibitor",
]  # fmt: skip
CONDITIONS = ["at ambient temperature", "at room temperature", "bottle validation"]
"""These bear on a saturation point or a test, and not on a composition or a gravity."""
OPTION = re.compile(r'--[a-z-]+(?: "[^"]*"| (?:psi|bar|kPa|MPa)[ag]| point| comma| tests| stages)?')


def written(seed, folder, edit):
    draw = random.Random(seed)
    fluid = random_fluid(draw, "W-1")
    writer = Writer(draw, edit)
    writer.suffix = ".csv" if seed % 8 else writer.suffix  # workbooks are slow to write, and are laid out alike
    return fluid, writer.write([fluid], folder / str(seed))


def results_in(seed, folder):
    """Name the results of a seed's layout. It has none if it is one of the few that are refused as they stand."""
    names = []
    try:
        read_files(written(seed, folder, lambda name, piece: names.append(name) or piece)[1])
    except InputError:
        return []
    return names


def with_heading(piece, words):
    return stacked([Piece([[words.capitalize()]]), piece], 0)


def with_remark(piece, words):
    """Add words after a fact's value, or to a table's title. A composition, which has none, is given one."""
    first = piece.rows[0]
    if len(piece.rows) == 1:
        return Piece([[*first, words] if len(first) > 1 else [f"{first[0]} ({words})"]])
    if len(first) > 1:
        return with_heading(piece, f"composition, {words}")
    return Piece([[f"{first[0]}, {words}"], *piece.rows[1:]], piece.merges)


def with_footnote(piece, words):
    """Mark a fact's label, or a table's title or first label."""
    label, colon, value = piece.rows[0][0].partition(":")
    marked = [f"{label} (3){colon}{value}", *piece.rows[0][1:]]
    return Piece([marked, *piece.rows[1:], [f"(3) {words.capitalize()}."]], piece.merges)


@pytest.mark.parametrize("seed", range(24))
def test_a_value_under_foreign_words_is_never_the_reservoir_fluids(seed, tmp_path):
    draw = random.Random(f"words {seed}")
    for target in results_in(seed, tmp_path):
        taint = draw.choice([with_heading, with_remark, with_footnote])
        words = draw.choice(FOREIGN + CONDITIONS * (target[0] == "saturation_points"))
        if target[0] == "samples" and words == "separator liquid":  # whose stock-tank oil is the reservoir fluid's
            continue
        edit = partial(
            lambda name, piece, own, how, words: how(piece, words) if name == own else piece,
            own=target,
            how=taint,
            words=words,
        )
        fluid, path = written(seed, tmp_path, edit)
        try:
            stored = contents(read_files(path).fluids)
        except InputError:
            continue
        table, temperature, field = (*target, None, None)[:3]
        for _, name, values in stored:
            is_target = name == table and temperature in (None, dict(values)["temperature_degF"])
            assert not (is_target and field in (None, *dict(values))), (target, taint.__name__, words)
        truth = {(name, item) for _, name, values in contents([fluid]) for item in values}
        assert {(name, item) for _, name, values in stored for item in values} <= truth


def is_settled(path, truth, words=(), settled=""):
    """Paste each option that the first problem offers. Each must settle it, and one must lead to the right values."""
    try:
        return contents(read_files(path, pasted(words)).fluids) == truth
    except InputError as refusal:
        problem = refusal.problems[0]
        assert problem != settled and not any(f"names {word!r}" in problem for word in words[-1:]), (words, problem)
    offered = [option for option in OPTION.findall(problem) if " " in option]
    assert offered or words, problem
    return len(words) < 12 and any([is_settled(path, truth, [*words, *shlex.split(one)], problem) for one in offered])  # noqa: C419


def replacing(pattern, words):
    def edit(piece):
        rows = [[re.sub(pattern, words, c) if isinstance(c, str) else c for c in row] for row in piece.rows]
        return Piece(rows, piece.merges)

    return edit


FAULTS = {
    "gauge or absolute": ("cce_points", replacing(r"\b(psi|bar)[ag]\b", r"\1")),
    "an unknown unit of pressure": ("cce_points", replacing(r"\b(psi[ag]|bara|kPa)\b", "lpc")),
    "an unknown unit of GOR": ("separator_tests", replacing("scf/stb", "pie3/bl")),
    "a misspelt component": ("components", replacing("^(Methane|C1)$", "Methan")),
    "an unknown heading over a table": ("cce_points", partial(with_heading, words='kjøring "B" = ny')),
    "an unknown heading over a fact": ("samples", partial(with_heading, words="oljedata")),
    "an unknown footnote": ("dl_points", partial(with_footnote, words="wiederholt")),
    "a remark that may be about it": (
        "viscosity_points",
        lambda piece: with_heading(piece, "Note: EOS tuned on these"),
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_every_option_that_is_offered_can_be_pasted_and_one_gives_the_right_values(fault, tmp_path):
    table, spoil = FAULTS[fault]
    refused = 0
    for seed in range(1, 13):
        target = next((name for name in results_in(seed, tmp_path) if name[0] == table), None)
        if not target:
            continue
        fluid, path = written(seed, tmp_path, lambda name, piece, own=target: spoil(piece) if name == own else piece)
        assert is_settled(path, contents([fluid])), seed
        try:
            read_files(path)
        except InputError:
            refused += 1
    assert refused >= 4
