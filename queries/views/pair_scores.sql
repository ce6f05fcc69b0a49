-- The pairs that can rank among a study's first five. The percentile is the mean over the four metrics
-- with the worst dropped, and the distance is the mean over all four.
WITH bins AS MATERIALIZED (SELECT * FROM percentiles)
SELECT
    p.fluid_id,
    p.temperature_degF,
    p.neighbour_id,
    p.neighbour_temperature_degF,
    CAST(
        (s.sensitivity + b.bulk + l.lumped + h.hellinger - max(s.sensitivity, b.bulk, l.lumped, h.hellinger)) / 3
        AS REAL
    ) AS percentile,
    CAST((p.sensitivity + p.bulk + p.lumped + p.hellinger) / 4 AS REAL) AS distance,
    p.sensitivity,
    p.bulk,
    p.lumped,
    p.hellinger
FROM current_pair_distances AS p
LEFT JOIN current_studies AS own ON own.fluid_id = p.fluid_id AND own.temperature_degF = p.temperature_degF
LEFT JOIN bins AS s ON s.population = own.population
    AND s.bin = CAST({BINS} * p.sensitivity / (1 + p.sensitivity) AS INTEGER)
LEFT JOIN bins AS b ON b.population = own.population
    AND b.bin = CAST({BINS} * p.bulk / (1 + p.bulk) AS INTEGER)
LEFT JOIN bins AS l ON l.population = own.population
    AND l.bin = CAST({BINS} * p.lumped / (1 + p.lumped) AS INTEGER)
LEFT JOIN bins AS h ON h.population = own.population
    AND h.bin = CAST({BINS} * p.hellinger / (1 + p.hellinger) AS INTEGER)
WHERE p.shortlisted = 1
