-- Each study's five best-ranked neighbours.
SELECT
    s.fluid_id,
    s.temperature_degF,
    five.key + 1 AS rank,
    json_extract(five.value, '$[0]') AS neighbour_id,
    json_extract(five.value, '$[1]') AS neighbour_temperature_degF,
    json_extract(five.value, '$[2]') AS percentile,
    json_extract(five.value, '$[3]') AS distance,
    json_extract(five.value, '$[4]') AS sensitivity,
    json_extract(five.value, '$[5]') AS bulk,
    json_extract(five.value, '$[6]') AS lumped,
    json_extract(five.value, '$[7]') AS hellinger
FROM current_studies AS s, json_each((
    SELECT json_group_array(json_array(
        neighbour_id, neighbour_temperature_degF, percentile, distance, sensitivity, bulk, lumped, hellinger
    ))
    FROM (
        SELECT * FROM pair_scores AS p
        WHERE p.fluid_id = s.fluid_id AND p.temperature_degF = s.temperature_degF
        ORDER BY percentile, distance, neighbour_id, neighbour_temperature_degF LIMIT 5
    )
)) AS five
