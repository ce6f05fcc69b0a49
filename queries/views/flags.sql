-- Every raised QC flag, whether open or overridden, and every CCE or DL that is stored under two ids.
SELECT
    f.fluid_id,
    CAST(nullif(f.temperature_degF, {NO_TEMPERATURE}) AS REAL) AS temperature_degF,
    -- Of a field's spellings, the first stands for all.
    CAST((
        SELECT ifnull((SELECT min(field) FROM current_studies WHERE field_key = s.field_key), s.field)
        FROM current_studies AS s WHERE s.fluid_id = f.fluid_id
    ) AS TEXT) AS field,
    CAST((SELECT min(well) FROM current_samples AS s WHERE s.fluid_id = f.fluid_id) AS TEXT) AS well,
    CAST(check_code AS TEXT) AS check_code,
    CAST(severity AS TEXT) AS severity,
    CAST(state AS TEXT) AS state,
    CAST(pressure_psia AS REAL) AS pressure_psia,
    CAST(value AS REAL) AS value,
    CAST(tolerance AS REAL) AS tolerance,
    CAST(unit AS TEXT) AS unit,
    CAST(message AS TEXT) AS message,
    CAST(metric_message AS TEXT) AS metric_message
FROM (
    SELECT
        fluid_id, temperature_degF, check_code, severity, state, pressure_psia, value, tolerance, unit,
        message, metric_message
    FROM current_qc_flags
    UNION ALL
    SELECT
        a.fluid_id, a.temperature_degF, 'duplicate_study', 'warn', 'open', NULL, NULL, NULL, NULL,
        'Its CCE or DL is also stored under ' || b.fluid_id || '. The two are never neighbours; retract the copy.', NULL
    FROM current_studies AS a
    JOIN current_studies AS b ON b.cce_hash = a.cce_hash AND b.fluid_id <> a.fluid_id
    -- One pass of the index finds the few repeats, which spares a search for each study.
    WHERE a.cce_hash IN (SELECT cce_hash FROM studies WHERE cce_hash IS NOT NULL GROUP BY cce_hash HAVING count(*) > 1)
) AS f
