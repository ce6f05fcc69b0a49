-- When each QC flag was raised, accepted, rejected or cleared, or went with its retracted fluid; by whom and why.
WITH spans AS NOT MATERIALIZED (
    SELECT
        fluid_id, temperature_degF, check_code, subject, severity, state, pressure_psia, message, metric_message,
        valid_from, valid_to
    FROM qc_flags
    UNION ALL
    SELECT
        a.fluid_id, a.temperature_degF, 'duplicate_study', b.fluid_id || ' ' || b.temperature_degF, 'warn', 'open', NULL,
        'Its CCE or DL is also stored under ' || b.fluid_id || '.', NULL,
        max(a.valid_from, b.valid_from), coalesce(min(a.valid_to, b.valid_to), a.valid_to, b.valid_to)
    FROM studies AS a
    JOIN studies AS b ON b.cce_hash = a.cce_hash AND b.fluid_id <> a.fluid_id
    WHERE a.cce_hash IN (SELECT cce_hash FROM studies WHERE cce_hash IS NOT NULL GROUP BY cce_hash HAVING count(*) > 1)
        AND (a.valid_to IS NULL OR a.valid_to > b.valid_from) AND (b.valid_to IS NULL OR b.valid_to > a.valid_from)
),
    -- A row that is derived again as it was is no event.
linked AS NOT MATERIALIZED (
    SELECT
        *,
        (lag(valid_to) OVER flag, lag(state) OVER flag, lag(severity) OVER flag, lag(message) OVER flag)
            IS NOT (valid_from, state, severity, message) AS is_new,
        lead(valid_from) OVER flag IS NOT valid_to AS is_last
    FROM spans
    WINDOW flag AS (PARTITION BY fluid_id, temperature_degF, check_code, subject ORDER BY valid_from)
)
SELECT
    e.fluid_id,
    CAST(nullif(e.temperature_degF, {NO_TEMPERATURE}) AS REAL) AS temperature_degF,
    v.version,
    v.created_at,
    v.author,
    v.reason,
    CAST(CASE
        WHEN v.version = e.valid_from THEN iif(e.state = 'open', 'raised', e.state)
        WHEN v.version IN (SELECT valid_from FROM retractions AS r WHERE r.fluid_id = e.fluid_id) THEN 'fluid retracted'
        ELSE 'cleared'
    END AS TEXT) AS event,
    CAST(e.check_code AS TEXT) AS check_code,
    CAST(e.severity AS TEXT) AS severity,
    CAST(e.pressure_psia AS REAL) AS pressure_psia,
    CAST(e.message AS TEXT) AS message,
    CAST(e.metric_message AS TEXT) AS metric_message
FROM linked AS e
CROSS JOIN current_versions AS v ON v.version IN (iif(e.is_new, e.valid_from, NULL), iif(e.is_last, e.valid_to, NULL))
