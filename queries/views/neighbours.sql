-- Each study's five best-ranked neighbours, and the best tier that each would allow. A study's tier is
-- that of its fifth neighbour, or 6 if it has none.
SELECT
    fluid_id,
    temperature_degF,
    rank,
    neighbour_id,
    neighbour_temperature_degF,
    percentile,
    distance,
    sensitivity,
    bulk,
    lumped,
    hellinger,
    (
        SELECT min(t.tier) FROM tier_limits AS t
        WHERE t.distance IS NULL OR (ranked.distance <= t.distance AND ifnull(ranked.percentile, 0) <= t.percentile)
    ) AS tier
FROM (
    SELECT *, row_number() OVER (
        PARTITION BY fluid_id, temperature_degF
        ORDER BY percentile, distance, neighbour_id, neighbour_temperature_degF
    ) AS rank
    FROM pair_scores
) AS ranked
WHERE rank <= 5
