"""The server works out each version's tiers once."""

import sqlite3
from contextlib import closing
from time import monotonic, sleep

import pytest

from pvtstore.site.pools import PoolWithTiers
from pvtstore.site.served import Served
from pvtstore.store import audit


def rows(pool, version, view):
    with pool.connection(lambda new: None) as connection:
        connection.version = version
        return connection.execute(f"SELECT * FROM {view}").fetchall()


def with_tiers(served, version):
    deadline = monotonic() + 60
    while not isinstance(pool := served.pool(version, wants_tiers=True), PoolWithTiers):
        assert monotonic() < deadline
        sleep(0.01)
    return pool


def test_the_copy_of_a_version_has_the_rows_of_its_views_in_their_order_and_follows_the_file(small, oils, monkeypatch):
    monkeypatch.setattr(audit, "_STUDIES_A_READ", 8)
    with closing(Served(small.path)) as served, closing(small.sql_browser().connect()) as plain:
        before = with_tiers(served, 1)
        small.add(oils[40:43])
        assert served.archive_state(None).latest == 2
        assert not before.is_open
        for plain.version in (1, 2):
            pool = with_tiers(served, plain.version)
            assert rows(pool, plain.version, "fluids") == plain.execute("SELECT * FROM fluids").fetchall()
            assert sorted(rows(pool, plain.version, "tiers")) == sorted(plain.execute("SELECT * FROM tiers"))
        with pool.connection(lambda new: None) as connection:
            assert "pair" not in str(connection.execute("EXPLAIN QUERY PLAN SELECT tier FROM fluids").fetchall())
            assert connection.execute("SELECT 1 FROM fluids WHERE has_cce = '1' AND tier > '0'").fetchall()
            with pytest.raises(sqlite3.OperationalError, match="readonly"):
                connection.execute("DELETE FROM copied.studies_listed")
