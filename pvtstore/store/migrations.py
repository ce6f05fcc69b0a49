"""Bringing a file to the current format. The caller holds the transaction."""

from sqlite_utils import Database, Migrations

from pvtstore.files import APPLICATION_ID
from pvtstore.store import as_of, database, schema, sql
from pvtstore.store.tables import LAB_TABLES

_BOOKKEEPING = ("versions", "refresh_queue", "fluid_ids", "highest_id")


def migrate(db: Database, connection: as_of.VersionedConnection) -> None:
    """Apply the scripts that the file lacks.

    Triggers and views are taken off first and put back after, so no script can lose one or be stopped by one.
    """
    migrations = Migrations("pvtstore")
    for name, script in sql.files("schema").items():
        migrations(name=name)(lambda db, script=script: _run(db, script))
    db.execute("PRAGMA defer_foreign_keys = ON")
    as_of.drop_temporary_views(connection)
    remove_guards(db)
    users_views = {view.name: view.schema for view in db.views}
    for name in users_views:
        db.view(name).drop()
    migrations.apply(db)
    install_guards(db)
    for name, definition in users_views.items():
        if name not in db.view_names():
            db.execute(definition)
    as_of.create_temporary_views(connection)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {database.FORMAT_VERSION}")


def _run(db: Database, script: str) -> None:
    """Run each statement of a script. sqlite-utils would look for a statement's end at every letter, which is slow."""
    for statement in sql.statements(script):
        db.execute(statement.text)


def own_tables(db: Database) -> dict[str, list[str]]:
    """Return the columns of each table that pvtstore's schema declares, leaving out any that a user added."""
    declared = schema.declared_tables()
    return {table.name: list(table.columns_dict) for table in db.tables if table.name in declared}


def install_guards(db: Database) -> None:
    """Create the triggers and views."""
    triggers = sql.files("schema/triggers")
    _run(db, triggers["bookkeeping"])
    for table in own_tables(db):
        if table not in _BOOKKEEPING:
            _run(db, triggers["lab" if table in LAB_TABLES else "own"].replace("{table}", table))
    for name, select in as_of.stored_views().items():
        db.execute(f"CREATE VIEW main.{name} AS\n{select}")


def guards(db: Database) -> dict[tuple[str, str], str]:
    """Return the SQL of pvtstore's triggers and views, as the file has them, by type and name."""
    tables = schema.table_names_ever()
    views = {"open_version", *sql.views(), *(f"current_{table}" for table in tables)}
    objects = db.execute("SELECT type, name, tbl_name, sql FROM sqlite_schema WHERE type IN ('trigger', 'view')")
    return {(kind, name): text for kind, name, table, text in objects if name in views or table in tables}


def remove_guards(db: Database) -> None:
    """Drop the triggers and views."""
    for kind, name in guards(db):
        db.execute(f'DROP {kind} main."{name}"')
