-- The rows that a version added to each table, and superseded (blank: the latest).
SELECT * FROM version_writes WHERE version = :version ORDER BY table_name
