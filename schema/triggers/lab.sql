-- For each table of lab data: any client may insert, and each insert is versioned and queued.

CREATE TRIGGER {table}_guard_insert BEFORE INSERT ON {table}
WHEN NOT EXISTS (SELECT 1 FROM open_version WHERE state = 'writing')
    AND (NEW.valid_from IS NOT NULL OR NEW.valid_to IS NOT NULL OR NEW.id IN (SELECT id FROM {table}))
BEGIN
    SELECT RAISE(ABORT, 'pvtstore: {table} takes only new rows; leave id, valid_from and valid_to blank');
END;

CREATE TRIGGER {table}_inserted AFTER INSERT ON {table}
BEGIN
    INSERT INTO versions (author, action, state)
    SELECT 'another SQLite client', 'outside insert', 'pending' WHERE NOT EXISTS (SELECT 1 FROM open_version);
    UPDATE {table} SET valid_from = (SELECT version FROM open_version) WHERE NEW.valid_from IS NULL AND id = NEW.id;
    INSERT INTO refresh_queue SELECT NEW.fluid_id WHERE NEW.fluid_id NOT IN (SELECT fluid_id FROM refresh_queue);
END;

-- The only updates are the stamp above, and pvtstore marking a row as superseded.
CREATE TRIGGER {table}_guard_update BEFORE UPDATE ON {table}
WHEN OLD.valid_from IS NOT NULL AND NOT EXISTS (
    SELECT 1 FROM open_version WHERE state = 'writing' AND OLD.valid_to IS NULL AND NEW.valid_to = version
)
BEGIN
    SELECT RAISE(ABORT, 'pvtstore: lab data is never changed; correct it with pvtstore import --replace');
END;

CREATE TRIGGER {table}_superseded AFTER UPDATE OF valid_to ON {table}
BEGIN
    INSERT INTO refresh_queue SELECT NEW.fluid_id WHERE NEW.fluid_id NOT IN (SELECT fluid_id FROM refresh_queue);
END;

CREATE TRIGGER {table}_guard_delete BEFORE DELETE ON {table}
BEGIN
    SELECT RAISE(ABORT, 'pvtstore: lab data is never deleted; withdraw a fluid with pvtstore retract');
END;
