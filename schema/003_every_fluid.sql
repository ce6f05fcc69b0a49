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

ALTER TABLE residuals ADD COLUMN stiffness REAL;  -- how far curvature is below a black oil's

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
