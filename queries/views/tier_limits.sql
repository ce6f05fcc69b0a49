-- What each tier needs of the fifth-ranked neighbour: a percentile among all pairs, and a mean distance.
-- Within distance_alone the percentile does not matter: in an archive of one field, every pair may be close.
SELECT
    CAST(column1 AS INTEGER) AS tier,
    CAST(column2 AS REAL) AS percentile,
    CAST(column3 AS REAL) AS distance,
    CAST(column4 AS TEXT) AS meaning,
    CAST(column5 AS REAL) AS distance_alone
FROM (VALUES
    (1, 5, 0.8, 'five very close neighbours', NULL),
    (2, 10, 1.1, 'five close neighbours', NULL),
    (3, 20, 1.5, 'five similar fluids', 1.1),
    (4, 35, 2.0, 'fewer than five similar fluids', NULL),
    (5, 50, 3.0, 'few similar fluids; consider a lab test', NULL),
    (6, NULL, NULL, 'fewer than five comparable fluids; a lab test is advised', NULL)
)
