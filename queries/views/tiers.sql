-- Each study's tier: the best whose limits its fifth-ranked neighbour meets, or 6 if it has no fifth.
SELECT
    s.fluid_id,
    s.temperature_degF,
    ifnull((
        SELECT min(t.tier)
        FROM (
            SELECT percentile, distance FROM pair_scores AS p
            WHERE p.fluid_id = s.fluid_id AND p.temperature_degF = s.temperature_degF
            ORDER BY percentile, distance LIMIT 1 OFFSET 4
        ) AS fifth
        JOIN tier_limits AS t ON fifth.distance <= t.distance AND ifnull(fifth.percentile, 0) <= t.percentile
    ), 6) AS tier
FROM current_studies AS s
