-- Format 3: well tests, gases and swelling tests.

ALTER TABLE samples ADD COLUMN fluid_type TEXT;  -- the lab's word for it
ALTER TABLE samples ADD COLUMN gor_basis TEXT;  -- flash, if the GOR and gravities are known to be a single flash's
ALTER TABLE samples ADD COLUMN co2_mol_pct REAL CHECK (co2_mol_pct BETWEEN 0 AND 100);  -- of the produced gas
ALTER TABLE samples ADD COLUMN h2s_mol_pct REAL CHECK (h2s_mol_pct BETWEEN 0 AND 100);  -- of the produced gas
ALTER TABLE samples ADD COLUMN n2_mol_pct REAL CHECK (n2_mol_pct BETWEEN 0 AND 100);  -- of the produced gas

ALTER TABLE separator_tests ADD COLUMN first_stage_gor_scf_stb REAL
    CHECK (first_stage_gor_scf_stb BETWEEN 0 AND 1e9);  -- the first stage's gas alone, per stock-tank barrel

ALTER TABLE cvd_points ADD COLUMN produced_c7_plus_mol_pct REAL
    CHECK (produced_c7_plus_mol_pct BETWEEN 0 AND 100);  -- of the gas taken out at this stage

ALTER TABLE qc_flags ADD COLUMN metric_message TEXT;  -- the message in metric units, if it has any to convert
ALTER TABLE qc_flags ADD COLUMN unit TEXT;  -- of the value and the tolerance

CREATE TABLE cvd_components (
    -- The composition of the gas that each stage of a CVD produced.
    id INTEGER PRIMARY KEY CHECK (id > 0),
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL CHECK (abs(temperature_degF) <= 1e9),  -- blank: the reservoir temperature
    pressure_psia REAL NOT NULL CHECK (pressure_psia BETWEEN 1e-6 AND 1e9),
    component TEXT NOT NULL,
    mol_pct REAL NOT NULL CHECK (mol_pct BETWEEN 0 AND 1e9),
    mw REAL CHECK (mw BETWEEN 1e-6 AND 1e9),
    sg REAL CHECK (sg BETWEEN 1e-6 AND 1e9),
    source TEXT,                      -- file, sheet and row
    as_reported TEXT,                 -- JSON: the lab's own labels, units and values
    valid_from INTEGER REFERENCES versions,
    valid_to INTEGER REFERENCES versions
) STRICT;
CREATE INDEX cvd_components_by_fluid ON cvd_components (fluid_id);

CREATE TABLE swelling_steps (
    -- Mixtures of the reservoir fluid and its injection gas, each at its own saturation pressure.
    id INTEGER PRIMARY KEY CHECK (id > 0),
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL CHECK (abs(temperature_degF) <= 1e9),  -- blank: the reservoir temperature
    gas_mol_pct_of_mixture REAL NOT NULL CHECK (gas_mol_pct_of_mixture BETWEEN 0 AND 100),
    psat_psia REAL CHECK (psat_psia BETWEEN 1e-6 AND 1e9),
    swelling_factor REAL CHECK (swelling_factor BETWEEN 1e-6 AND 1e9),  -- saturated volume over the original's
    rho_sat_g_cm3 REAL CHECK (rho_sat_g_cm3 BETWEEN 1e-6 AND 1e9),
    viscosity_sat_cp REAL CHECK (viscosity_sat_cp BETWEEN 1e-6 AND 1e9),
    source TEXT,                      -- file, sheet and row
    as_reported TEXT,                 -- JSON: the lab's own labels, units and values
    valid_from INTEGER REFERENCES versions,
    valid_to INTEGER REFERENCES versions
) STRICT;
CREATE INDEX swelling_steps_by_fluid ON swelling_steps (fluid_id);

CREATE TABLE injection_gas_components (
    -- The composition of the gas in a fluid's swelling test.
    id INTEGER PRIMARY KEY CHECK (id > 0),
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL CHECK (abs(temperature_degF) <= 1e9),  -- of the test; blank: the reservoir temperature
    component TEXT NOT NULL,
    mol_pct REAL NOT NULL CHECK (mol_pct BETWEEN 0 AND 1e9),
    mw REAL CHECK (mw BETWEEN 1e-6 AND 1e9),
    sg REAL CHECK (sg BETWEEN 1e-6 AND 1e9),
    source TEXT,                      -- file, sheet and row
    as_reported TEXT,                 -- JSON: the lab's own labels, units and values
    valid_from INTEGER REFERENCES versions,
    valid_to INTEGER REFERENCES versions
) STRICT;
CREATE INDEX injection_gas_components_by_fluid ON injection_gas_components (fluid_id);

-- Derived rows. Those of earlier versions keep their values.

ALTER TABLE studies ADD COLUMN population TEXT NOT NULL DEFAULT '';  -- the fluids that may be its neighbours, such as real oil
UPDATE studies SET population = iif(synthetic, 'synthetic', 'real') || iif(kind LIKE 'gas%', ' gas', ' oil');

CREATE TABLE new_fingerprint (
    -- How many pairs of usable studies lie at each distance. Bin k holds k <= 200 d / (1 + d) < k + 1.
    population TEXT NOT NULL,         -- each is counted apart
    bin INTEGER NOT NULL,
    sensitivity INTEGER NOT NULL,
    bulk INTEGER NOT NULL,
    lumped INTEGER NOT NULL,
    hellinger INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    valid_from INTEGER NOT NULL REFERENCES versions,
    valid_to INTEGER REFERENCES versions,
    PRIMARY KEY (population, bin, valid_from)
) STRICT, WITHOUT ROWID;
INSERT INTO new_fingerprint
SELECT iif(synthetic, 'synthetic oil', 'real oil'), bin, sensitivity, bulk, lumped, hellinger, revision, valid_from, valid_to
FROM fingerprint;
DROP TABLE fingerprint;
ALTER TABLE new_fingerprint RENAME TO fingerprint;
CREATE INDEX fingerprint_by_end ON fingerprint (valid_to);

CREATE TABLE new_baselines (
    -- What the equation of state gives: untuned and matched to Psat, with the measured composition and an inferred one.
    -- What a fluid does not have, or what could not be solved, is blank.
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL NOT NULL,
    inferred INTEGER NOT NULL,        -- 1 for a typical fluid that has this one's GOR and gravities
    matched INTEGER NOT NULL,
    form TEXT NOT NULL,               -- pr3: Peng-Robinson of 1978, with volume shift
    matched_at_degF REAL,
    kij_offset REAL NOT NULL,         -- added to the interaction of methane with C7 and heavier
    psat_psia REAL,                   -- the bubble point or dew point
    rho_sat_g_cm3 REAL,
    tait_c REAL,
    compression REAL,                 -- 1 - Vr at 1,000 psi above Psat
    p2_psia REAL,
    y_near REAL,                      -- Y at 0.2, 0.6 and all of the way from Psat to P2
    y_mid REAL,
    y_far REAL,
    gor_scf_stb REAL,                 -- this and the next three: single flash; 1e8 for a dry gas
    sto_sg REAL,
    gas_gravity REAL,
    sto_mw REAL,
    rs_sat_scf_stb REAL,              -- this and the next four: through the study's separator
    separator_sto_sg REAL,
    separator_gas_gravity REAL,
    first_stage_gor_scf_stb REAL,
    first_stage_gas_gravity REAL,
    revision INTEGER NOT NULL,
    valid_from INTEGER NOT NULL REFERENCES versions,
    valid_to INTEGER REFERENCES versions,
    PRIMARY KEY (fluid_id, temperature_degF, inferred, matched, valid_from)
) STRICT, WITHOUT ROWID;
INSERT INTO new_baselines
SELECT fluid_id, temperature_degF, inferred, matched, form, matched_at_degF, kij_offset, psat_psia, rho_sat_g_cm3, tait_c,
    compression, p2_psia, y_near, y_mid, y_far, gor_scf_stb, sto_sg, gas_gravity, sto_mw, rs_sat_scf_stb, separator_sto_sg,
    separator_gas_gravity, NULL, NULL, revision, valid_from, valid_to
FROM baselines;
DROP TABLE baselines;
ALTER TABLE new_baselines RENAME TO baselines;

CREATE TABLE new_baseline_stages (
    -- The simulated differential liberation that an oil's predictions start from.
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL NOT NULL,
    stage INTEGER NOT NULL,
    pressure_psia REAL NOT NULL,
    bod REAL NOT NULL,
    rsd_scf_stb REAL NOT NULL,
    oil_density_g_cm3 REAL NOT NULL,
    gas_z REAL NOT NULL,
    gas_gravity REAL NOT NULL,
    revision INTEGER NOT NULL,
    valid_from INTEGER NOT NULL REFERENCES versions,
    valid_to INTEGER REFERENCES versions,
    PRIMARY KEY (fluid_id, temperature_degF, stage, valid_from)
) STRICT, WITHOUT ROWID;
-- Format 1 also kept the untuned liberation of an oil that was matched.
INSERT INTO new_baseline_stages
SELECT fluid_id, temperature_degF, stage, pressure_psia, bod, rsd_scf_stb, oil_density_g_cm3, gas_z, gas_gravity, revision,
    valid_from, valid_to
FROM baseline_stages AS own
WHERE matched OR NOT EXISTS (
    SELECT 1 FROM baseline_stages
    WHERE fluid_id = own.fluid_id AND temperature_degF = own.temperature_degF AND matched AND stage = own.stage
        AND ifnull(valid_from < own.valid_to, 1) AND ifnull(own.valid_from < valid_to, 1)
);
DROP TABLE baseline_stages;
ALTER TABLE new_baseline_stages RENAME TO baseline_stages;

CREATE TABLE new_residuals (
    -- What a study tells its neighbours: mostly ln(lab / simulated), against each of its baselines.
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL NOT NULL,
    quantity TEXT NOT NULL,           -- such as psat, rho_sat or rsd_sat; the manual defines each
    untuned REAL,                     -- with the measured composition
    matched REAL,                     -- the same, once the equation of state is matched to Psat
    inferred_untuned REAL,            -- with a typical fluid that has this one's GOR and gravities
    inferred_matched REAL,
    error REAL,                       -- its standard error, where the lab's points leave it loose
    revision INTEGER NOT NULL,
    valid_from INTEGER NOT NULL REFERENCES versions,
    valid_to INTEGER REFERENCES versions,
    PRIMARY KEY (fluid_id, temperature_degF, quantity, valid_from)
) STRICT, WITHOUT ROWID;
-- Each column becomes rows. A study's baselines changed at different versions, so its history is cut at all of them.
INSERT INTO new_residuals
WITH edges AS (
    SELECT fluid_id, temperature_degF, valid_from AS version FROM residuals
    UNION SELECT fluid_id, temperature_degF, valid_to FROM residuals WHERE valid_to IS NOT NULL
), spans AS (
    SELECT *, lead(version) OVER (PARTITION BY fluid_id, temperature_degF ORDER BY version) AS next_version FROM edges
)
SELECT s.fluid_id, s.temperature_degF, cell.key,
    max(cell.value) FILTER (WHERE NOT inferred AND NOT matched),
    max(cell.value) FILTER (WHERE NOT inferred AND matched),
    max(cell.value) FILTER (WHERE inferred AND NOT matched),
    max(cell.value) FILTER (WHERE inferred AND matched),
    ifnull(max(tait_c_error) FILTER (WHERE cell.key = 'tait_c'), (
        SELECT error FROM inference_errors AS e
        WHERE e.fluid_id = s.fluid_id AND e.temperature_degF = s.temperature_degF AND e.quantity = cell.key
            AND e.valid_from <= s.version AND ifnull(e.valid_to > s.version, 1)
    )),
    max(revision), s.version, s.next_version
FROM spans AS s
JOIN residuals AS r ON r.fluid_id = s.fluid_id AND r.temperature_degF = s.temperature_degF
    AND r.valid_from <= s.version AND ifnull(r.valid_to > s.version, 1)
JOIN json_each(json_object(
        'gor', gor, 'sto_sg', sto_sg, 'gas_gravity', gas_gravity, 'sto_mw', sto_mw, 'psat_tuning', psat_tuning,
        'curvature', curvature, 'correlation_psat', correlation_psat,
        'correlation_viscosity', correlation_viscosity, 'psat', psat, 'rho_sat', rho_sat, 'tait_c', tait_c,
        'compression', compression, 'y_near', y_near, 'y_mid', y_mid, 'y_far', y_far, 'bod_sat', bod_sat,
        'rsd_sat', rsd_sat, 'shrinkage_high', shrinkage_high, 'shrinkage_low', shrinkage_low,
        'rs_decline', rs_decline, 'dl_density', dl_density, 'dl_gravity_high', dl_gravity_high,
        'dl_gravity_low', dl_gravity_low, 'gas_z_high', gas_z_high, 'gas_z_middle', gas_z_middle,
        'gas_z_low', gas_z_low, 'residual_oil_density', residual_oil_density,
        'residual_oil_volume', residual_oil_volume, 'bo_sat', bo_sat, 'rs_sat', rs_sat,
        'separator_sto_sg', separator_sto_sg, 'separator_gas_gravity', separator_gas_gravity,
        'viscosity_sat', viscosity_sat, 'viscosity_dead', viscosity_dead, 'viscosity_bow', viscosity_bow,
        'viscosity_slope', viscosity_slope, 'correlation_bo', correlation_bo
)) AS cell ON cell.value IS NOT NULL
GROUP BY s.fluid_id, s.temperature_degF, s.version, cell.key;
DROP TABLE residuals;
DROP TABLE inference_errors;
ALTER TABLE new_residuals RENAME TO residuals;

ALTER TABLE separator_results ADD COLUMN first_stage_gor_scf_stb REAL;  -- without a total GOR, the gas gravity is this gas's

CREATE TABLE composition_slopes (
    -- For an inferred composition: how the logarithm of each simulated quantity moves with what it was inferred from.
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL NOT NULL,
    quantity TEXT NOT NULL,
    gor REAL,                         -- this and the next two: with the logarithm of the single flash's, if it was not measured
    sto_sg REAL,
    gas_gravity REAL,
    co2 REAL,                         -- this and the next two: with the mole fraction, if it was stated
    h2s REAL,
    n2 REAL,
    separator_basis REAL,             -- the change if a GOR of unstated conditions is a usual separator's
    revision INTEGER NOT NULL,
    valid_from INTEGER NOT NULL REFERENCES versions,
    valid_to INTEGER REFERENCES versions,
    PRIMARY KEY (fluid_id, temperature_degF, quantity, valid_from)
) STRICT, WITHOUT ROWID;

CREATE TABLE baseline_dropout (
    -- The simulated CCE below Psat, of a gas or of an oil whose liquid volumes were measured.
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL NOT NULL,
    stage INTEGER NOT NULL,
    pressure_psia REAL NOT NULL,
    relative_volume REAL NOT NULL,
    liquid_volume REAL NOT NULL,      -- a share of the volume at Psat
    revision INTEGER NOT NULL,
    valid_from INTEGER NOT NULL REFERENCES versions,
    valid_to INTEGER REFERENCES versions,
    PRIMARY KEY (fluid_id, temperature_degF, stage, valid_from)
) STRICT, WITHOUT ROWID;

CREATE TABLE baseline_cvd (
    -- The simulated constant volume depletion of the same fluids.
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL NOT NULL,
    stage INTEGER NOT NULL,
    pressure_psia REAL NOT NULL,
    liquid_volume REAL NOT NULL,      -- a share of the volume at Psat
    liquid_molar_density REAL NOT NULL,  -- over the fluid's at Psat
    gas_z REAL NOT NULL,
    gas_gravity REAL NOT NULL,
    gas_c7_plus REAL NOT NULL,        -- a mole fraction
    revision INTEGER NOT NULL,
    valid_from INTEGER NOT NULL REFERENCES versions,
    valid_to INTEGER REFERENCES versions,
    PRIMARY KEY (fluid_id, temperature_degF, stage, valid_from)
) STRICT, WITHOUT ROWID;

CREATE TABLE gas_cce_curves (
    -- The steps of a gas's CCE that passed QC, and the liquid volumes of an oil's.
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL NOT NULL,
    step INTEGER NOT NULL,
    pressure_psia REAL NOT NULL,
    gas_z REAL,                       -- of the single phase
    relative_volume REAL,
    liquid_pct_of_vsat REAL,
    revision INTEGER NOT NULL,
    valid_from INTEGER NOT NULL REFERENCES versions,
    valid_to INTEGER REFERENCES versions,
    PRIMARY KEY (fluid_id, temperature_degF, step, valid_from)
) STRICT, WITHOUT ROWID;

CREATE TABLE cvd_curves (
    -- The stages of a CVD that passed QC, from Psat down.
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL NOT NULL,
    step INTEGER NOT NULL,
    pressure_psia REAL NOT NULL,
    liquid_pct_of_vsat REAL,
    produced_mol_pct REAL,
    gas_z REAL,
    two_phase_z REAL,
    produced_c7_plus_mol_pct REAL,
    revision INTEGER NOT NULL,
    valid_from INTEGER NOT NULL REFERENCES versions,
    valid_to INTEGER REFERENCES versions,
    PRIMARY KEY (fluid_id, temperature_degF, step, valid_from)
) STRICT, WITHOUT ROWID;
