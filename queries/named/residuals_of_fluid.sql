-- What a fluid tells its neighbours: mostly ln(lab / simulated). So 0.02 is a lab's value 2% above the simulated one.
SELECT fluid_id, temperature_degF, quantity, untuned, matched, inferred_untuned, inferred_matched, error
FROM current_residuals
WHERE fluid_id = :fluid
ORDER BY temperature_degF, quantity
