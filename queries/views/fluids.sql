-- Every study, with its tier and QC state. The state is that of its worst open flag, and fail if it was rejected.
SELECT
    s.fluid_id,
    CAST(nullif(s.temperature_degF, {NO_TEMPERATURE}) AS REAL) AS temperature_degF,
    sample.well,
    -- Of a field's spellings, the first stands for all.
    CAST(ifnull((SELECT min(field) FROM current_studies WHERE field_key = s.field_key), s.field) AS TEXT) AS field,
    sample.sampled_on,
    sample.depth_ft,
    sample.reservoir_pressure_psia,
    sample.mud_wt_pct,
    s.kind,
    CAST((
        SELECT tier FROM tiers AS t WHERE t.fluid_id = s.fluid_id AND t.temperature_degF = s.temperature_degF
    ) AS INTEGER) AS tier,
    CAST(CASE
        WHEN s.qc_state = 'fail' OR (s.fluid_id, s.temperature_degF) IN (
            SELECT fluid_id, temperature_degF FROM current_qc_flags WHERE severity = 'fail' AND state = 'open'
        ) THEN 'fail'
        WHEN (s.fluid_id, s.temperature_degF) IN (
            SELECT fluid_id, temperature_degF FROM flags WHERE check_code = 'duplicate_study'
        ) THEN 'warn'
        ELSE s.qc_state
    END AS TEXT) AS qc_state,
    s.has_cce,
    s.has_bo,
    s.psat_psia,
    s.rho_sat_g_cm3,
    sample.gor_scf_stb,
    sample.api,
    CAST(ifnull(sample.synthetic, 0) AS INTEGER) AS synthetic,
    CAST(s.fluid_id IN (SELECT fluid_id FROM refresh_queue) AS INTEGER) AS stale,
    sample.id AS sample_id
FROM current_studies AS s
LEFT JOIN current_samples AS sample
    ON sample.id = (SELECT min(id) FROM current_samples WHERE fluid_id = s.fluid_id)
