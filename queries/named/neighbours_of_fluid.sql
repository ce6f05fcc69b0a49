-- The five best-ranked neighbours of a fluid, at any version (blank: the latest).
SELECT * FROM neighbours WHERE fluid_id = :fluid ORDER BY temperature_degF, rank
