-- How the QC flags of a fluid changed, up to a version (blank: the latest).
SELECT * FROM qc_history WHERE fluid_id = :fluid AND version <= :version ORDER BY version, check_code
