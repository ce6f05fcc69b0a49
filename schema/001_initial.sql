-- Format 1. A released migration never changes; a later format adds a file beside this one.
--
-- A row with valid_from and valid_to belongs to every archive version from the first up to, but not
-- including, the second. A blank valid_to means that the row is current. The view current_NAME shows
-- the current rows of the table NAME. The triggers that guard each table are in triggers/.

-- History ---------------------------------------------------------------------------------------------

CREATE TABLE versions (
    -- One row for each write.
    version INTEGER PRIMARY KEY CHECK (version > 0),
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')),
    author TEXT NOT NULL,
    action TEXT NOT NULL,
    reason TEXT,
    revision INTEGER,                 -- of the algorithms that derived this version's rows
    state TEXT NOT NULL               -- pending: rows from another program await their derived rows
        CHECK (state IN ('pending', 'writing', 'finished'))
) STRICT;

CREATE TABLE version_sources (
    -- The files that a version imported.
    version INTEGER NOT NULL REFERENCES versions,
    file_name TEXT NOT NULL,
    sha256 TEXT NOT NULL
) STRICT;
CREATE INDEX version_sources_by_version ON version_sources (version);

CREATE TABLE version_writes (
    -- How many rows a version added to each table, and how many it superseded.
    version INTEGER NOT NULL REFERENCES versions,
    table_name TEXT NOT NULL,
    added INTEGER NOT NULL,
    superseded INTEGER NOT NULL
) STRICT;
CREATE INDEX version_writes_by_version ON version_writes (version);

CREATE TABLE version_fluids (
    -- The fluids whose own rows a version derived again.
    version INTEGER NOT NULL REFERENCES versions,
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    PRIMARY KEY (version, fluid_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE fluid_ids (
    -- Every fluid id that has been used. Triggers fill it.
    fluid_id TEXT PRIMARY KEY CHECK (fluid_id = trim(fluid_id) AND fluid_id <> ''),
    first_version INTEGER NOT NULL REFERENCES versions
) STRICT, WITHOUT ROWID;

CREATE TABLE refresh_queue (
    -- Fluids whose derived rows are stale. Triggers fill it, and pvtstore drains it before it answers.
    fluid_id TEXT PRIMARY KEY
) STRICT, WITHOUT ROWID;

CREATE TABLE settings (
    -- QC tolerances, and the settings of the method lim-paper.
    name TEXT NOT NULL,
    value REAL NOT NULL,
    valid_from INTEGER NOT NULL REFERENCES versions,
    valid_to INTEGER REFERENCES versions,
    PRIMARY KEY (name, valid_from)
) STRICT, WITHOUT ROWID;

CREATE TABLE predictions (
    -- Predictions as they were issued.
    fluid_id TEXT NOT NULL,
    temperature_degF REAL NOT NULL,
    method TEXT NOT NULL,
    archive_version INTEGER NOT NULL REFERENCES versions,  -- the version that was read
    settings TEXT NOT NULL,           -- JSON: the method's settings, and the measurements it honoured
    tier INTEGER NOT NULL,
    psat_psia REAL NOT NULL,
    rho_sat_g_cm3 REAL NOT NULL,
    co_sat_per_psi REAL NOT NULL,
    p2_psia REAL NOT NULL,
    p2_low_psia REAL NOT NULL,
    p2_high_psia REAL NOT NULL,
    tait_c REAL NOT NULL,
    tait_d_psi REAL NOT NULL,
    y0 REAL NOT NULL,
    y1 REAL NOT NULL,
    y2 REAL NOT NULL,
    revision INTEGER NOT NULL,
    valid_from INTEGER NOT NULL REFERENCES versions,
    valid_to INTEGER REFERENCES versions,
    PRIMARY KEY (fluid_id, temperature_degF, valid_from)
) STRICT, WITHOUT ROWID;

CREATE TABLE bo_scores (
    -- The scores of each Bo method in the latest saved comparison.
    method TEXT NOT NULL,
    split TEXT NOT NULL,              -- fluid; or point, which puts each oil on both sides and so flatters
    settings TEXT NOT NULL,           -- JSON
    points INTEGER NOT NULL,
    apre_pct REAL NOT NULL,
    aapre_pct REAL NOT NULL,
    rmse REAL NOT NULL,
    r2 REAL,
    sd REAL NOT NULL,
    fit_seconds REAL NOT NULL,
    peak_mb REAL NOT NULL,
    revision INTEGER NOT NULL,
    valid_from INTEGER NOT NULL REFERENCES versions,
    valid_to INTEGER REFERENCES versions,
    PRIMARY KEY (method, split, valid_from)
) STRICT, WITHOUT ROWID;

CREATE TABLE bo_outliers (
    -- The points outside the valid zone of the Williams plot, in the latest saved comparison.
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL NOT NULL,
    step INTEGER NOT NULL,
    pressure_psia REAL NOT NULL,
    bo REAL NOT NULL,
    method TEXT NOT NULL,
    predicted_bo REAL NOT NULL,
    standardised_residual REAL NOT NULL,
    leverage REAL NOT NULL,
    verdict TEXT NOT NULL,            -- suspect; good high leverage; bad high leverage
    revision INTEGER NOT NULL,
    valid_from INTEGER NOT NULL REFERENCES versions,
    valid_to INTEGER REFERENCES versions,
    PRIMARY KEY (fluid_id, temperature_degF, step, valid_from)
) STRICT, WITHOUT ROWID;

-- Lab data. Any SQLite client may insert here, leaving id, valid_from and valid_to blank. ---------------

CREATE TABLE samples (
    -- A sample, and its single flash to 14.696 psia and 60 F.
    id INTEGER PRIMARY KEY CHECK (id > 0),
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    well TEXT,
    field TEXT,
    sampled_on TEXT,                  -- YYYY-MM-DD
    temperature_degF REAL CHECK (abs(temperature_degF) <= 1e9),  -- of the reservoir
    gor_scf_stb REAL CHECK (abs(gor_scf_stb) <= 1e9),
    api REAL CHECK (abs(api) <= 1e9),
    gas_gravity REAL CHECK (abs(gas_gravity) <= 1e9),  -- air is 1
    sto_mw REAL CHECK (abs(sto_mw) <= 1e9),  -- molar mass of the stock-tank oil
    synthetic INTEGER,                -- 1 if no lab measured this fluid
    source TEXT,                      -- file, sheet and row
    as_reported TEXT,                 -- JSON: the lab's own labels, units and values
    valid_from INTEGER REFERENCES versions,
    valid_to INTEGER REFERENCES versions
) STRICT;
CREATE INDEX samples_by_fluid ON samples (fluid_id);

CREATE TABLE components (
    -- The reservoir fluid's composition.
    id INTEGER PRIMARY KEY CHECK (id > 0),
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    component TEXT NOT NULL,          -- such as N2, C1, iC4, C7, benzene or C12+
    mol_pct REAL NOT NULL CHECK (mol_pct BETWEEN 0 AND 1e9),
    mw REAL CHECK (mw BETWEEN 1e-6 AND 1e9),
    sg REAL CHECK (sg BETWEEN 1e-6 AND 1e9),
    source TEXT,                      -- file, sheet and row
    as_reported TEXT,                 -- JSON: the lab's own labels, units and values
    valid_from INTEGER REFERENCES versions,
    valid_to INTEGER REFERENCES versions
) STRICT;
CREATE INDEX components_by_fluid ON components (fluid_id);

CREATE TABLE saturation_points (
    -- The saturation point that a report states.
    id INTEGER PRIMARY KEY CHECK (id > 0),
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL CHECK (abs(temperature_degF) <= 1e9),  -- blank: the reservoir temperature
    psat_psia REAL CHECK (psat_psia BETWEEN 1e-6 AND 1e9),
    rho_sat_g_cm3 REAL CHECK (rho_sat_g_cm3 BETWEEN 1e-6 AND 1e9),
    dew_point INTEGER,                -- 1 if the report calls it a dew point
    source TEXT,                      -- file, sheet and row
    as_reported TEXT,                 -- JSON: the lab's own labels, units and values
    valid_from INTEGER REFERENCES versions,
    valid_to INTEGER REFERENCES versions
) STRICT;
CREATE INDEX saturation_points_by_fluid ON saturation_points (fluid_id);

CREATE TABLE cce_points (
    -- Steps of constant composition expansions.
    id INTEGER PRIMARY KEY CHECK (id > 0),
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL CHECK (abs(temperature_degF) <= 1e9),  -- blank: the reservoir temperature
    pressure_psia REAL NOT NULL CHECK (pressure_psia BETWEEN 1e-6 AND 1e9),
    relative_volume REAL CHECK (relative_volume BETWEEN 1e-6 AND 1e9),
    density_g_cm3 REAL CHECK (density_g_cm3 BETWEEN 1e-6 AND 1e9),
    source TEXT,                      -- file, sheet and row
    as_reported TEXT,                 -- JSON: the lab's own labels, units and values
    valid_from INTEGER REFERENCES versions,
    valid_to INTEGER REFERENCES versions
) STRICT;
CREATE INDEX cce_points_by_fluid ON cce_points (fluid_id);

CREATE TABLE dl_points (
    -- Stages of differential liberations, per barrel of residual oil.
    id INTEGER PRIMARY KEY CHECK (id > 0),
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL CHECK (abs(temperature_degF) <= 1e9),  -- blank: the reservoir temperature
    pressure_psia REAL NOT NULL CHECK (pressure_psia BETWEEN 1e-6 AND 1e9),
    bod REAL CHECK (bod BETWEEN 1e-6 AND 1e9),
    rsd_scf_stb REAL CHECK (rsd_scf_stb BETWEEN 0 AND 1e9),
    oil_density_g_cm3 REAL CHECK (oil_density_g_cm3 BETWEEN 1e-6 AND 1e9),
    gas_gravity REAL CHECK (gas_gravity BETWEEN 1e-6 AND 1e9),
    gas_z REAL CHECK (gas_z BETWEEN 1e-6 AND 1e9),
    source TEXT,                      -- file, sheet and row
    as_reported TEXT,                 -- JSON: the lab's own labels, units and values
    valid_from INTEGER REFERENCES versions,
    valid_to INTEGER REFERENCES versions
) STRICT;
CREATE INDEX dl_points_by_fluid ON dl_points (fluid_id);

CREATE TABLE separator_tests (
    -- Saturated oil flashed through up to four stages and the stock tank, per stock-tank barrel.
    id INTEGER PRIMARY KEY CHECK (id > 0),
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL CHECK (abs(temperature_degF) <= 1e9),  -- blank: the reservoir temperature
    separator_pressure_psia REAL CHECK (separator_pressure_psia BETWEEN 1e-6 AND 1e9),
    separator_temperature_degF REAL CHECK (abs(separator_temperature_degF) <= 1e9),
    separator2_pressure_psia REAL CHECK (separator2_pressure_psia BETWEEN 1e-6 AND 1e9),
    separator2_temperature_degF REAL CHECK (abs(separator2_temperature_degF) <= 1e9),
    separator3_pressure_psia REAL CHECK (separator3_pressure_psia BETWEEN 1e-6 AND 1e9),
    separator3_temperature_degF REAL CHECK (abs(separator3_temperature_degF) <= 1e9),
    separator4_pressure_psia REAL CHECK (separator4_pressure_psia BETWEEN 1e-6 AND 1e9),
    separator4_temperature_degF REAL CHECK (abs(separator4_temperature_degF) <= 1e9),
    bo_sat REAL CHECK (bo_sat BETWEEN 1e-6 AND 1e9),
    gor_scf_stb REAL CHECK (gor_scf_stb BETWEEN 0 AND 1e9),  -- all stages together
    api REAL CHECK (api BETWEEN -100 AND 1e9),
    gas_gravity REAL CHECK (gas_gravity BETWEEN 1e-6 AND 1e9),
    rho_sat_g_cm3 REAL CHECK (rho_sat_g_cm3 BETWEEN 1e-6 AND 1e9),
    stock_tank_bo REAL CHECK (stock_tank_bo BETWEEN 1e-6 AND 1e9),
    source TEXT,                      -- file, sheet and row
    as_reported TEXT,                 -- JSON: the lab's own labels, units and values
    valid_from INTEGER REFERENCES versions,
    valid_to INTEGER REFERENCES versions
) STRICT;
CREATE INDEX separator_tests_by_fluid ON separator_tests (fluid_id);

CREATE TABLE bo_points (
    -- Bo and Rs that were reported per stock-tank barrel.
    id INTEGER PRIMARY KEY CHECK (id > 0),
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL CHECK (abs(temperature_degF) <= 1e9),  -- blank: the reservoir temperature
    pressure_psia REAL NOT NULL CHECK (pressure_psia BETWEEN 1e-6 AND 1e9),
    bo REAL NOT NULL CHECK (bo BETWEEN 1e-6 AND 1e9),
    rs_scf_stb REAL CHECK (rs_scf_stb BETWEEN 0 AND 1e9),
    source TEXT,                      -- file, sheet and row
    as_reported TEXT,                 -- JSON: the lab's own labels, units and values
    valid_from INTEGER REFERENCES versions,
    valid_to INTEGER REFERENCES versions
) STRICT;
CREATE INDEX bo_points_by_fluid ON bo_points (fluid_id);

CREATE TABLE viscosity_points (
    -- Measured oil viscosities.
    id INTEGER PRIMARY KEY CHECK (id > 0),
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL CHECK (abs(temperature_degF) <= 1e9),  -- blank: the reservoir temperature
    pressure_psia REAL NOT NULL CHECK (pressure_psia BETWEEN 1e-6 AND 1e9),
    viscosity_cp REAL NOT NULL CHECK (viscosity_cp BETWEEN 1e-6 AND 1e9),
    source TEXT,                      -- file, sheet and row
    as_reported TEXT,                 -- JSON: the lab's own labels, units and values
    valid_from INTEGER REFERENCES versions,
    valid_to INTEGER REFERENCES versions
) STRICT;
CREATE INDEX viscosity_points_by_fluid ON viscosity_points (fluid_id);

CREATE TABLE overrides (
    -- An engineer's decision on a CCE point, on one check, or with neither on a whole study.
    id INTEGER PRIMARY KEY CHECK (id > 0),
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL CHECK (abs(temperature_degF) <= 1e9),  -- blank: the reservoir temperature
    pressure_psia REAL CHECK (abs(pressure_psia) <= 1e9),
    check_code TEXT,
    decision TEXT NOT NULL CHECK (decision IN ('accept', 'reject')),
    reason TEXT NOT NULL,
    source TEXT,                      -- file, sheet and row
    as_reported TEXT,                 -- JSON: the lab's own labels, units and values
    valid_from INTEGER REFERENCES versions,
    valid_to INTEGER REFERENCES versions
) STRICT;
CREATE INDEX overrides_by_fluid ON overrides (fluid_id);

CREATE TABLE retractions (
    -- A fluid is withdrawn while it has a current row here. Its lab rows stay.
    id INTEGER PRIMARY KEY CHECK (id > 0),
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    reason TEXT NOT NULL,
    valid_from INTEGER REFERENCES versions,
    valid_to INTEGER REFERENCES versions
) STRICT;
CREATE INDEX retractions_by_fluid ON retractions (fluid_id);

CREATE VIRTUAL TABLE samples_fts USING fts5 (fluid_id, well, field, content = 'samples', content_rowid = 'id');

-- Derived rows. A study is one fluid at one temperature, and its rows depend on that fluid alone. -------
-- Until a fluid has a temperature, its flags stand at -459.67 F.

CREATE TABLE studies (
    -- What each study is, and what it may be used for.
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL NOT NULL,
    is_primary INTEGER NOT NULL,      -- 1 at the reservoir temperature
    field TEXT,
    kind TEXT NOT NULL,               -- heavy, black or volatile oil; gas; gas condensate; unknown
    qc_state TEXT NOT NULL,           -- pass; warn; fail, if a flag keeps more than single points out
    has_cce INTEGER NOT NULL,         -- 1 if it may be a neighbour for CCE curves
    has_bo INTEGER NOT NULL,          -- 1 if it may be a neighbour for Bo
    cce_hash TEXT,                    -- equal for two studies with the same CCE table
    psat_psia REAL,                   -- measured, and passed by QC
    rho_sat_g_cm3 REAL,               -- measured, and passed by QC
    separator TEXT NOT NULL,          -- psia:degF of each stage that its Bo is based on
    not_checked TEXT NOT NULL,        -- the checks that lacked their inputs
    revision INTEGER NOT NULL,
    valid_from INTEGER NOT NULL REFERENCES versions,
    valid_to INTEGER REFERENCES versions,
    PRIMARY KEY (fluid_id, temperature_degF, valid_from)
) STRICT, WITHOUT ROWID;
CREATE INDEX studies_by_cce ON studies (cce_hash) WHERE cce_hash IS NOT NULL;

CREATE TABLE qc_flags (
    -- Raised flags. One that fails and is open, or is rejected, keeps its data out of predictions.
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL NOT NULL,
    check_code TEXT NOT NULL,
    subject TEXT NOT NULL,            -- tells apart the flags of one check
    pressure_psia REAL,               -- if the flag is about one CCE point
    severity TEXT NOT NULL,           -- warn or fail
    value REAL,
    tolerance REAL,
    state TEXT NOT NULL,              -- open, or by an override accepted or rejected
    message TEXT NOT NULL,
    revision INTEGER NOT NULL,
    valid_from INTEGER NOT NULL REFERENCES versions,
    valid_to INTEGER REFERENCES versions,
    PRIMARY KEY (fluid_id, temperature_degF, check_code, subject, valid_from)
) STRICT, WITHOUT ROWID;

CREATE TABLE screened_points (
    -- CCE points in order of falling pressure, and whether each informs predictions.
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL NOT NULL,
    step INTEGER NOT NULL,
    pressure_psia REAL NOT NULL,
    relative_volume REAL NOT NULL,
    used INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    valid_from INTEGER NOT NULL REFERENCES versions,
    valid_to INTEGER REFERENCES versions,
    PRIMARY KEY (fluid_id, temperature_degF, step, valid_from)
) STRICT, WITHOUT ROWID;

CREATE TABLE cce_fits (
    -- Above Psat, Vr = 1 - C ln((P + D) / (Psat + D)). Below it, Y = y0 + y1 u + y2 u^2 with u = 1 - P / Psat.
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL NOT NULL,
    psat_psia REAL NOT NULL,
    tait_c REAL,
    tait_d_psi REAL,
    co_sat_per_psi REAL,
    y0 REAL,
    y1 REAL,
    y2 REAL,
    p2_psia REAL,                     -- where Vr is 2
    ceiling_psia REAL NOT NULL,       -- the top of the normalised single-phase curves
    revision INTEGER NOT NULL,
    valid_from INTEGER NOT NULL REFERENCES versions,
    valid_to INTEGER REFERENCES versions,
    PRIMARY KEY (fluid_id, temperature_degF, valid_from)
) STRICT, WITHOUT ROWID;

CREATE TABLE normalised_curves (
    -- The shape of each fit, at 11 even points.
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL NOT NULL,
    point INTEGER NOT NULL,
    vr1 REAL,                         -- 1 at Psat, 0 at the ceiling
    density REAL,                     -- 0 at Psat, 1 at the ceiling
    vr2_pressure REAL,                -- (Psat - P) / (Psat - P2), from Vr = 1 to Vr = 2
    revision INTEGER NOT NULL,
    valid_from INTEGER NOT NULL REFERENCES versions,
    valid_to INTEGER REFERENCES versions,
    PRIMARY KEY (fluid_id, temperature_degF, point, valid_from)
) STRICT, WITHOUT ROWID;

CREATE TABLE bo_curves (
    -- Measured Bo and Rs in order of falling pressure.
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL NOT NULL,
    step INTEGER NOT NULL,
    pressure_psia REAL NOT NULL,
    bo REAL NOT NULL,
    rs_scf_stb REAL,
    oil_density_g_cm3 REAL,
    basis TEXT NOT NULL,              -- separator or reported: per stock-tank oil; differential: per residual oil
    revision INTEGER NOT NULL,
    valid_from INTEGER NOT NULL REFERENCES versions,
    valid_to INTEGER REFERENCES versions,
    PRIMARY KEY (fluid_id, temperature_degF, step, valid_from)
) STRICT, WITHOUT ROWID;

CREATE TABLE slates (
    -- The composition on the common slate of 17 components.
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL NOT NULL,
    component TEXT NOT NULL,
    mole_fraction REAL NOT NULL,
    mw REAL NOT NULL,
    sg REAL NOT NULL,
    revision INTEGER NOT NULL,
    valid_from INTEGER NOT NULL REFERENCES versions,
    valid_to INTEGER REFERENCES versions,
    PRIMARY KEY (fluid_id, temperature_degF, component, valid_from)
) STRICT, WITHOUT ROWID;

CREATE TABLE descriptors (
    -- Each study's place in fluid space: lumped mole fractions, their pull on ln(Psat) and ln(P2), and
    -- bulk properties, which are simulated where they were not measured.
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL NOT NULL,
    n2 REAL NOT NULL,
    co2 REAL NOT NULL,
    h2s REAL NOT NULL,
    c1 REAL NOT NULL,
    c2 REAL NOT NULL,
    c3 REAL NOT NULL,
    c4_c5 REAL NOT NULL,
    c6 REAL NOT NULL,
    c7_c11 REAL NOT NULL,
    c12_plus REAL NOT NULL,
    weight_n2 REAL NOT NULL,
    weight_co2 REAL NOT NULL,
    weight_h2s REAL NOT NULL,
    weight_c1 REAL NOT NULL,
    weight_c2 REAL NOT NULL,
    weight_c3 REAL NOT NULL,
    weight_c4_c5 REAL NOT NULL,
    weight_c6 REAL NOT NULL,
    weight_c7_c11 REAL NOT NULL,
    weight_c12_plus REAL NOT NULL,
    weight_temperature REAL NOT NULL,
    mw REAL NOT NULL,
    plus_mw REAL NOT NULL,
    plus_sg REAL NOT NULL,
    psat_psia REAL NOT NULL,
    gor_scf_stb REAL NOT NULL,
    api REAL NOT NULL,
    sto_mw REAL NOT NULL,
    revision INTEGER NOT NULL,
    valid_from INTEGER NOT NULL REFERENCES versions,
    valid_to INTEGER REFERENCES versions,
    PRIMARY KEY (fluid_id, temperature_degF, valid_from)
) STRICT, WITHOUT ROWID;

CREATE TABLE sensitivities (
    -- Derivatives of the logarithm of each endpoint: along z + h (e_i - z), or per degree F.
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL NOT NULL,
    variable TEXT NOT NULL,
    psat REAL NOT NULL,
    p2 REAL NOT NULL,
    rho_sat REAL NOT NULL,
    compression REAL NOT NULL,
    revision INTEGER NOT NULL,
    valid_from INTEGER NOT NULL REFERENCES versions,
    valid_to INTEGER REFERENCES versions,
    PRIMARY KEY (fluid_id, temperature_degF, variable, valid_from)
) STRICT, WITHOUT ROWID;

CREATE TABLE baselines (
    -- What the equation of state gives, untuned and matched to a measured Psat.
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL NOT NULL,
    matched INTEGER NOT NULL,
    form TEXT NOT NULL,               -- pr3: Peng-Robinson of 1978, with volume shift
    matched_at_degF REAL,
    kij_offset REAL NOT NULL,         -- added to the interaction of methane with C7 and heavier
    psat_psia REAL NOT NULL,
    rho_sat_g_cm3 REAL NOT NULL,
    tait_c REAL NOT NULL,
    compression REAL NOT NULL,        -- 1 - Vr at 1,000 psi above Psat
    p2_psia REAL NOT NULL,
    y_near REAL NOT NULL,             -- Y at 0.2, 0.6 and all of the way from Psat to P2
    y_mid REAL NOT NULL,
    y_far REAL NOT NULL,
    gor_scf_stb REAL NOT NULL,        -- this and the next three: single flash
    sto_sg REAL NOT NULL,
    gas_gravity REAL NOT NULL,
    sto_mw REAL NOT NULL,
    bo_sat REAL NOT NULL,             -- this and the next: through the study's separator
    rs_sat_scf_stb REAL NOT NULL,
    revision INTEGER NOT NULL,
    valid_from INTEGER NOT NULL REFERENCES versions,
    valid_to INTEGER REFERENCES versions,
    PRIMARY KEY (fluid_id, temperature_degF, matched, valid_from)
) STRICT, WITHOUT ROWID;

CREATE TABLE baseline_stages (
    -- The simulated differential liberation of each baseline.
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL NOT NULL,
    matched INTEGER NOT NULL,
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
    PRIMARY KEY (fluid_id, temperature_degF, matched, stage, valid_from)
) STRICT, WITHOUT ROWID;

CREATE TABLE residuals (
    -- ln(lab / simulated) against each baseline: what a study lends to its neighbours.
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL NOT NULL,
    matched INTEGER NOT NULL,
    kij_offset REAL NOT NULL,
    tait_c_error REAL,                -- standard error of the fitted ln(C)
    psat REAL,
    rho_sat REAL,
    tait_c REAL,                      -- against the handbook 0.0894
    compression REAL,
    y_near REAL,
    y_mid REAL,
    y_far REAL,
    gor REAL,
    sto_sg REAL,
    gas_gravity REAL,
    sto_mw REAL,
    swelling REAL,                    -- of Bo - 1 at Psat
    rs_sat REAL,
    shrinkage_high REAL,              -- of 1 - Bo / Bo(Psat), at 0.7 and 0.15 of the way up to Psat
    shrinkage_low REAL,
    rs_decline REAL,                  -- of Rs / Rs(Psat), extended to atmospheric pressure
    revision INTEGER NOT NULL,
    valid_from INTEGER NOT NULL REFERENCES versions,
    valid_to INTEGER REFERENCES versions,
    PRIMARY KEY (fluid_id, temperature_degF, matched, valid_from)
) STRICT, WITHOUT ROWID;

-- Derived rows that relate studies. A pair's distances depend on those two fluids alone. ----------------

CREATE TABLE pair_distances (
    -- Each study's nearest 100 usable neighbours under each of four metrics.
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL NOT NULL,
    neighbour_id TEXT NOT NULL REFERENCES fluid_ids,
    neighbour_temperature_degF REAL NOT NULL,
    sensitivity REAL NOT NULL,
    bulk REAL NOT NULL,
    lumped REAL NOT NULL,
    hellinger REAL NOT NULL,
    contender INTEGER NOT NULL,       -- 1 if fewer than five others are nearer under every metric
    revision INTEGER NOT NULL,
    valid_from INTEGER NOT NULL REFERENCES versions,
    valid_to INTEGER REFERENCES versions,
    PRIMARY KEY (fluid_id, temperature_degF, neighbour_id, neighbour_temperature_degF, valid_from)
) STRICT, WITHOUT ROWID;
CREATE INDEX pair_distances_of_contenders
ON pair_distances (fluid_id, temperature_degF, sensitivity, bulk, lumped, hellinger, contender, valid_to)
WHERE contender = 1;

CREATE TABLE reaches (
    -- The distance of each study's 100th neighbour under each metric; blank while there are fewer.
    fluid_id TEXT NOT NULL REFERENCES fluid_ids,
    temperature_degF REAL NOT NULL,
    sensitivity REAL,
    bulk REAL,
    lumped REAL,
    hellinger REAL,
    revision INTEGER NOT NULL,
    valid_from INTEGER NOT NULL REFERENCES versions,
    valid_to INTEGER REFERENCES versions,
    PRIMARY KEY (fluid_id, temperature_degF, valid_from)
) STRICT, WITHOUT ROWID;

CREATE TABLE fingerprint (
    -- How many pairs of usable studies lie at each distance. Bin k holds k <= 200 d / (1 + d) < k + 1.
    bin INTEGER NOT NULL,
    sensitivity INTEGER NOT NULL,
    bulk INTEGER NOT NULL,
    lumped INTEGER NOT NULL,
    hellinger INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    valid_from INTEGER NOT NULL REFERENCES versions,
    valid_to INTEGER REFERENCES versions,
    PRIMARY KEY (bin, valid_from)
) STRICT, WITHOUT ROWID;
CREATE INDEX fingerprint_by_end ON fingerprint (valid_to);
