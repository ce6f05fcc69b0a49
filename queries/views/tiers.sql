-- Each study's tier: the best whose limits its last ranked neighbour meets, or the worst if it has too few.
-- A study with no place in fluid space, such as one that lacks a temperature, has no tier.
SELECT
    s.fluid_id,
    s.temperature_degF,
    CAST(ifnull((
        SELECT min(t.tier)
        FROM (
            SELECT percentile, distance FROM pair_scores AS p
            WHERE p.fluid_id = s.fluid_id AND p.temperature_degF = s.temperature_degF
            ORDER BY percentile, distance LIMIT 1 OFFSET {NEIGHBOURS} - 1
        ) AS last_ranked
        JOIN tier_limits AS t
            ON last_ranked.distance <= t.distance AND ifnull(last_ranked.percentile, 0) <= t.percentile
            OR last_ranked.distance <= t.distance_alone
    ), (SELECT max(tier) FROM tier_limits)) AS INTEGER) AS tier
FROM current_descriptors AS s
