-- Measured Bo points that the latest saved comparison found suspect, or outside its leverage limit.
SELECT fluid_id, temperature_degF, pressure_psia, bo, method, predicted_bo, standardised_residual, leverage,
    verdict, valid_from AS version
FROM current_bo_outliers
