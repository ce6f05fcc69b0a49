-- Every study, with its tier and QC state.
SELECT
    s.fluid_id,
    s.temperature_degF,
    sample.well,
    s.field,
    sample.sampled_on,
    s.kind,
    CAST((
        SELECT tier FROM tiers AS t WHERE t.fluid_id = s.fluid_id AND t.temperature_degF = s.temperature_degF
    ) AS INTEGER) AS tier,
    s.qc_state,
    s.has_cce,
    s.has_bo,
    s.psat_psia,
    s.rho_sat_g_cm3,
    sample.gor_scf_stb,
    sample.api,
    ifnull(sample.synthetic, 0) AS synthetic,
    s.fluid_id IN (SELECT fluid_id FROM refresh_queue) AS stale,
    sample.id AS sample_id
FROM current_studies AS s
LEFT JOIN current_samples AS sample
    ON sample.id = (SELECT min(id) FROM current_samples WHERE fluid_id = s.fluid_id)
