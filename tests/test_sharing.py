"""Long jobs on every core."""

import pytest
from helpers import assert_same

from pvtstore import sharing
from pvtstore.lab import Fluid, Sample


def test_a_shared_job_gives_the_answers_of_one_process_in_their_order(small, run, monkeypatch):
    small.add([Fluid("10003b", (Sample(temperature_degF=200, api=35),))])
    asked = [word for fluid_id in small.fluid_ids()[:9] for word in ("--fluid", fluid_id)]

    def answers():
        lines = small.validate(["eos"], tests=["viscosity"]).lines()
        return (
            run("summary", *asked, "--format", "json"),
            run("predict", *asked, "--format", "json"),
            [line.statistics.mean for line in lines],
        )

    alone = answers()
    monkeypatch.setattr(sharing, "_FEWEST_SHARED", 5)
    monkeypatch.setattr(sharing, "_IN_A_PART", 5)
    monkeypatch.setattr(sharing, "_cores", lambda: 2)
    shared = answers()
    assert len(shared[0]) == 8
    assert_same(shared[:2], alone[:2])
    assert shared[2] == pytest.approx(alone[2])
    assert (
        len(
            list(
                small.in_parallel(
                    small.fluid_ids()[:6], lambda own, some: (e.cce.fluid_id for e in own.iter_summaries(some))
                )
            )
        )
        == 5
    )
    assert list(small.unanswered) == ["10003b"]
