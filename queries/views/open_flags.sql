-- QC flags that no engineer has accepted or rejected.
SELECT
    fluid_id, temperature_degF, field, well, check_code, severity, message, pressure_psia, value, tolerance, unit,
    metric_message
FROM flags
WHERE state = 'open'
