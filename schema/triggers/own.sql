-- For each table that only pvtstore writes: history, settings and derived rows.

CREATE TRIGGER {table}_guard_insert BEFORE INSERT ON {table}
WHEN NOT EXISTS (SELECT 1 FROM open_version WHERE state = 'writing')
BEGIN
    SELECT RAISE(ABORT, 'pvtstore: only pvtstore writes {table}');
END;

CREATE TRIGGER {table}_guard_update BEFORE UPDATE ON {table}
WHEN NOT EXISTS (SELECT 1 FROM open_version WHERE state = 'writing')
BEGIN
    SELECT RAISE(ABORT, 'pvtstore: rows of {table} are never changed');
END;

CREATE TRIGGER {table}_guard_delete BEFORE DELETE ON {table}
BEGIN
    SELECT RAISE(ABORT, 'pvtstore: rows of {table} are never deleted');
END;
