-- The QC flags of a fluid, at any version (blank: the latest).
SELECT * FROM flags WHERE fluid_id = :fluid ORDER BY temperature_degF, check_code, pressure_psia DESC
