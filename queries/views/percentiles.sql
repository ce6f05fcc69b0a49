-- The fingerprint as percentiles: the share of all pairs that are nearer than the middle of each bin.
SELECT
    population,
    bin,
    CAST((bin + 0.5) / ({BINS} - 0.5 - bin) AS REAL) AS distance,
    CAST(100.0 * (sum(sensitivity) OVER nearer - sensitivity / 2.0) / sum(bulk) OVER every AS REAL) AS sensitivity,
    CAST(100.0 * (sum(bulk) OVER nearer - bulk / 2.0) / sum(bulk) OVER every AS REAL) AS bulk,
    CAST(100.0 * (sum(lumped) OVER nearer - lumped / 2.0) / sum(bulk) OVER every AS REAL) AS lumped,
    CAST(100.0 * (sum(hellinger) OVER nearer - hellinger / 2.0) / sum(bulk) OVER every AS REAL) AS hellinger
FROM current_fingerprint
WINDOW
    nearer AS (PARTITION BY population ORDER BY bin ROWS UNBOUNDED PRECEDING),
    every AS (PARTITION BY population ORDER BY bin ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
