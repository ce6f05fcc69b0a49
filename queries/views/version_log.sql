-- Each version: who, when and why, the files it read, and the rows it added to each table.
SELECT
    version,
    created_at,
    author,
    action,
    reason,
    (SELECT count(*) FROM version_fluids AS f WHERE f.version = v.version) AS fluids,
    (SELECT group_concat(file_name || ' ' || sha256, ', ') FROM version_sources AS s WHERE s.version = v.version)
        AS sources,
    (SELECT ifnull(sum(added), 0) FROM version_writes AS w WHERE w.version = v.version) AS rows_added,
    (
        SELECT group_concat(table_name || ' ' || added, ', ') FROM version_writes AS w
        WHERE w.version = v.version AND added > 0
    ) AS rows_by_table,
    state
FROM versions AS v
ORDER BY version DESC
