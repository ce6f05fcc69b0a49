-- The fingerprint as percentiles: the share of all pairs that are nearer than the middle of each bin.
SELECT
    bin,
    (bin + 0.5) / (199.5 - bin) AS distance,
    100.0 * (sum(sensitivity) OVER nearer - sensitivity / 2.0) / pairs AS sensitivity,
    100.0 * (sum(bulk) OVER nearer - bulk / 2.0) / pairs AS bulk,
    100.0 * (sum(lumped) OVER nearer - lumped / 2.0) / pairs AS lumped,
    100.0 * (sum(hellinger) OVER nearer - hellinger / 2.0) / pairs AS hellinger
FROM current_fingerprint, (SELECT sum(bulk) AS pairs FROM current_fingerprint)
WINDOW nearer AS (ORDER BY bin ROWS UNBOUNDED PRECEDING)
