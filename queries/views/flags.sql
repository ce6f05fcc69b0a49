-- Every raised QC flag, whether open or overridden, and every CCE that is stored under two ids.
SELECT fluid_id, temperature_degF, check_code, severity, state, pressure_psia, value, tolerance, message
FROM current_qc_flags
UNION ALL
SELECT
    a.fluid_id, a.temperature_degF, 'duplicate_study', 'warn', 'open', NULL, NULL, NULL,
    'Its CCE is also stored under ' || b.fluid_id || '. The two are never neighbours; retract the copy.'
FROM current_studies AS a
JOIN current_studies AS b ON b.cce_hash = a.cce_hash AND b.fluid_id <> a.fluid_id
