"""Any order of writes gives the state of one fresh import, and every earlier version replays."""

from unittest.mock import patch

from helpers import assert_same, changed, fresh, misread, untested
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from pvtstore import Archive, synthetic_fluids
from pvtstore.lab import CcePoint, Component, Override

OILS = {fluid.fluid_id: fluid for fluid in synthetic_fluids(16, seed=5)}
IDS = st.sampled_from(sorted(OILS))
CORRECTIONS = [
    lambda oil: misread(oil, 2, 1.004)[0],
    lambda oil: changed(oil, Component, lambda r: {"mw": r.mw * 1.05} if r.mw else {}),
    lambda oil: changed(oil, Component, lambda r: {"mol_pct": r.mol_pct * 0.9}),
]


def state(archive):
    ranks = [
        (archive.neighbours(p.fluid_id).ranking, p.tier, p.neighbours, p.notes, p.estimate.mean.tolist(), p.endpoints)
        for p in archive.predict_many()
    ]
    return ranks, archive.qc(), archive.status().with_cce


class Lifecycle(RuleBasedStateMachine):
    """Keeps what should survive in plain dictionaries, beside the archive."""

    def __init__(self):
        super().__init__()
        # Short lists, so that sixteen oils are enough for neighbours to push one another off them.
        self.short_lists = patch("pvtstore.model.neighbours.distances.KEPT_PER_METRIC", 6)
        self.short_lists.start()
        self.archive, self.fluids, self.decisions, self.retracted, self.past = Archive(":memory:"), {}, {}, set(), {}

    def remember(self):
        self.past.setdefault(self.archive.status().archive_version, state(self.archive))

    def live(self):
        return sorted(self.fluids.keys() - self.retracted)

    @initialize()
    def start(self):
        self.append(sorted(OILS)[:9], tested=True)

    @rule(ids=st.lists(IDS, min_size=1, max_size=3, unique=True), tested=st.booleans())
    def append(self, ids, tested):
        new = {
            i: OILS[i] if tested else untested(OILS[i])
            for i in ids
            if self.fluids.get(i, untested(OILS[i])) == untested(OILS[i])
        }
        self.archive.add(list(new.values()))
        self.fluids |= new
        self.remember()

    @precondition(live)
    @rule(data=st.data(), correct=st.sampled_from(CORRECTIONS))
    def correct(self, data, correct):
        fluid_id = data.draw(st.sampled_from(self.live()))
        self.fluids[fluid_id] = correct(OILS[fluid_id])
        if self.archive.add([self.fluids[fluid_id]], replace=True, reason="corrected").corrections:
            self.decisions = {
                key: d for key, d in self.decisions.items() if key[0] != fluid_id or d.decision == "reject"
            }
        self.remember()

    @rule(data=st.data())
    def retract_or_restore(self, data):
        fluid_id = data.draw(st.sampled_from(sorted(self.fluids)))
        (self.archive.restore if fluid_id in self.retracted else self.archive.retract)(fluid_id, "why")
        self.retracted ^= {fluid_id}
        self.remember()

    @precondition(live)
    @rule(data=st.data(), decision=st.sampled_from(["accept", "reject"]), on_point=st.booleans())
    def override(self, data, decision, on_point):
        fluid_id = data.draw(st.sampled_from(self.live()))
        points = self.fluids[fluid_id].all(CcePoint)
        pressure = points[2].pressure_psia if on_point and points else None
        self.archive.override(fluid_id, decision, "why", pressure_psia=pressure)
        self.decisions[fluid_id, pressure] = Override(decision=decision, reason="why", pressure_psia=pressure)
        self.remember()

    def teardown(self):
        try:
            survivors = [
                self.fluids[i].adding(*(d for (owner, _), d in self.decisions.items() if owner == i))
                for i in reversed(self.live())
            ]
            assert_same(state(self.archive), state(fresh(survivors)))
            assert self.archive.verify() == []
            for version, expected in self.past.items():
                self.archive.as_of = version
                assert state(self.archive) == expected
        finally:
            self.short_lists.stop()


TestLifecycle = Lifecycle.TestCase
TestLifecycle.settings = settings(max_examples=10, stateful_step_count=12, phases=[Phase.generate])
