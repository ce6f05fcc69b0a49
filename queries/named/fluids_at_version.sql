-- Every study with its tier and QC state, at any version (blank: the latest).
SELECT * FROM fluids ORDER BY fluid_id, temperature_degF
