-- When each QC flag was raised, accepted, rejected or cleared, by whom and why.
SELECT e.fluid_id, e.temperature_degF, v.version, v.created_at, v.author, v.reason, e.event, e.check_code,
    e.severity, e.pressure_psia, e.message
FROM (
    SELECT *, valid_from AS version, CASE state WHEN 'open' THEN 'raised' ELSE state END AS event FROM qc_flags
    UNION ALL
    SELECT *, valid_to, 'cleared' FROM qc_flags AS old
    WHERE valid_to IS NOT NULL AND NOT EXISTS (
        SELECT 1 FROM qc_flags
        WHERE (fluid_id, temperature_degF, check_code, subject, valid_from)
            = (old.fluid_id, old.temperature_degF, old.check_code, old.subject, old.valid_to)
    )
) AS e
JOIN versions AS v ON v.version = e.version
