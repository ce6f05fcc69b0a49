"""Files of other formats, and new algorithm revisions."""

import gzip
import sqlite3

import pytest
import sqlite_utils
from helpers import DATA, answers, assert_same

from pvtstore import Archive
from pvtstore.errors import ArchiveError
from pvtstore.store import database, schema, snapshot, sql, transaction, writer

HISTORY = (
    *("samples", "components", "saturation_points", "cce_points", "dl_points", "separator_tests", "bo_points"),
    *("viscosity_points", "overrides", "retractions", "settings", "predictions", "fluid_ids"),
    *("versions", "version_sources", "version_writes", "version_fluids"),
)


@pytest.fixture
def next_format(monkeypatch):
    """Add a script to the current format, whose number stays the same."""

    def install(script):
        monkeypatch.setitem(sql.files("schema"), "999_next", script)

    return install


def test_a_migration_that_rebuilds_a_table_keeps_its_triggers(small, next_format):
    before = answers(small)
    next_format(
        "CREATE TABLE copy AS SELECT * FROM cce_points; DROP TABLE cce_points; ALTER TABLE copy RENAME TO cce_points;"
    )
    assert answers(Archive(small.path)) == before
    with pytest.raises(sqlite3.IntegrityError, match="never deleted"):
        sqlite3.connect(small.path).execute("DELETE FROM cce_points")


def test_comments_and_guards_follow_a_table_through_its_changes(small, next_format):
    sqlite_utils.Database(small.path).create_view("mine", "SELECT fluid_id FROM current_samples")
    next_format(
        "ALTER TABLE bo_scores RENAME TO scores;\n"
        "ALTER TABLE scores ADD COLUMN bias REAL\n    CHECK (bias > 0);  -- in percent\n"
        "ALTER TABLE scores RENAME COLUMN settings TO choices;\n"
        "ALTER TABLE scores DROP COLUMN sd;\n"
    )
    assert Archive(small.path).status().fluids == 40
    db, declared = sqlite_utils.Database(small.path), schema.declared_tables()
    assert {name: set(table.columns) for name, table in declared.items()} == {
        table.name: set(table.columns_dict) for table in db.tables if not table.name.startswith(("_", "samples_fts"))
    }
    assert declared["scores"].comment.startswith("The scores")
    assert (declared["scores"].columns["bias"], declared["scores"].columns["choices"]) == ("in percent", "JSON")
    assert {trigger.name.split("_guard")[0] for trigger in db["scores"].triggers} == {"scores"}
    assert "current_bo_scores" not in db.view_names()
    assert db["mine"].count == 40


def test_a_migration_that_fails_changes_nothing(small, next_format):
    before = small.path.read_bytes()
    next_format("DROP TABLE cce_points; SELECT * FROM nowhere;")
    with pytest.raises(sqlite3.OperationalError, match="nowhere"):
        Archive(small.path).status()
    assert small.path.read_bytes() == before


def test_a_new_algorithm_revision_derives_again_as_a_new_version(small, monkeypatch):
    before, before_revision = answers(small), small.snapshot.revision
    for module in (database, snapshot, transaction, writer):
        monkeypatch.setattr(module, "ALGORITHM_REVISION", 99)
    assert_same(answers(small), before)
    assert small.versions()[0].action == "derive again"
    assert (small.snapshot.revision, Archive(small.path, as_of=1).snapshot.revision) == (99, before_revision)
    db = sqlite_utils.Database(small.path)
    assert db.execute("SELECT DISTINCT revision, valid_from FROM current_cce_fits").fetchall() == [(99, 2)]
    assert answers(Archive(small.path, as_of=1)) == before


def released(number, folder):
    path = folder / "old.db"
    path.write_bytes(gzip.decompress((DATA / f"format-{number}.db.gz").read_bytes()))
    return path


@pytest.mark.parametrize("number", range(1, database.FORMAT_VERSION + 1))
def test_an_archive_of_any_format_keeps_every_row_of_its_lab_data_and_history(number, tmp_path):
    old_file = released(number, tmp_path)
    with sqlite_utils.Database(old_file) as db:
        before = {name: list(db[name].rows) for name in HISTORY}
        last = db.execute("SELECT max(version) FROM versions").fetchone()[0]
    assert all(before[name] for name in ("cce_points", "overrides", "retractions", "predictions", "version_writes"))
    with Archive(old_file) as archive:
        gases = ["11001", "11002"] if number >= 3 else []
        assert archive.fluid_ids() == ["10001", "10002", "10003", "10004", "10005", "10006", *gases]
        assert archive.verify() == []
    with sqlite_utils.Database(old_file) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (database.FORMAT_VERSION,)
        for name, rows in before.items():
            old = [row for row in db[name].rows if row.get("valid_from", row.get("version", 0)) <= last]
            assert len(old) == len(rows), name
            for now, then in zip(old, rows, strict=True):
                assert {column: now[column] for column in then} == then


def test_a_format_1_archive_still_answers_at_its_old_versions(tmp_path):
    with Archive(released(1, tmp_path)) as archive:
        (saved,) = archive.history("10001").predictions
        archive.as_of = saved.archive_version
        assert archive.snapshot.revision == 1
        again = archive.predict("10001")
        assert again.p2_psia == pytest.approx(saved.p2_psia, rel=0.01)
        assert any(note.startswith("A newer method") for note in again.notes)
        archive.as_of = 1
        assert (archive.status().fluids, archive.status().retracted) == (7, 0)


@pytest.mark.parametrize("number", [1, 2])
def test_a_read_only_archive_of_an_older_format_is_backed_up_as_it_is(number, tmp_path):
    old_file, copy = released(number, tmp_path), tmp_path / "copy.db"
    before = old_file.read_bytes()
    with Archive(old_file, read_only=True) as archive:
        archive.backup(copy)
        with pytest.raises(ArchiveError, match="needs migrating"):
            archive.status()
    assert old_file.read_bytes() == before
    with sqlite_utils.Database(copy) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (number,)
    with Archive(copy) as archive:
        assert len(archive.fluid_ids()) == 6
