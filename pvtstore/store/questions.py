"""The queries behind the audit commands and pages. `Snapshot.query` runs each as of a version."""

from pvtstore.store.tables import LAB_TABLES

STATUS = """SELECT
    count(DISTINCT fluid_id) AS fluids,
    count(*) AS studies,
    count(*) FILTER (WHERE has_cce) AS with_cce,
    count(*) FILTER (WHERE has_bo) AS with_bo,
    count(*) FILTER (WHERE qc_state = 'fail') AS failing_qc,
    (SELECT count(DISTINCT fluid_id) FROM current_retractions) AS retracted,
    (SELECT count(*) FROM open_flags) AS open_flags
FROM current_studies"""

FLAGS = """SELECT * FROM flags WHERE :ids IS NULL OR fluid_id IN (SELECT value FROM json_each(:ids))
ORDER BY fluid_id, temperature_degF, check_code, pressure_psia DESC"""
FLAG_COUNTS = "SELECT check_code, severity, count(*) AS flags FROM open_flags GROUP BY 1, 2 ORDER BY flags DESC, 1"

TIERS = "SELECT * FROM tiers"
NEIGHBOURS = """SELECT fluid_id, temperature_degF, neighbour_id, neighbour_temperature_degF, rank FROM neighbours
WHERE fluid_id IN (SELECT value FROM json_each(:ids))"""
CONTENDERS_CHANGED = (
    "SELECT DISTINCT fluid_id FROM pair_distances WHERE contender = 1 AND :version IN (valid_from, valid_to)"
)
FLUID_MAP = """SELECT f.fluid_id, f.temperature_degF, f.field, f.tier, d.psat_psia, d.api
FROM fluids AS f LEFT JOIN current_descriptors AS d USING (fluid_id, temperature_degF)"""
SOME_CURVES = """SELECT * FROM current_cce_fits WHERE fluid_id IN (
    SELECT fluid_id FROM (SELECT fluid_id, row_number() OVER () AS n, count(*) OVER () AS total FROM current_cce_fits)
    WHERE n % (total / :count + 1) = 0
)"""
FINGERPRINT = "SELECT bin, sensitivity FROM current_fingerprint ORDER BY bin"
SEARCH = """SELECT DISTINCT s.fluid_id, s.well, s.field, s.temperature_degF FROM current_samples AS s
WHERE s.id IN (SELECT rowid FROM samples_fts WHERE samples_fts MATCH :words)
    AND s.fluid_id NOT IN (SELECT fluid_id FROM current_retractions)
ORDER BY s.fluid_id LIMIT :count"""

VERSIONS = "SELECT * FROM version_log WHERE version <= :version ORDER BY version DESC LIMIT :count"
WRITES = "SELECT table_name, added, superseded FROM version_writes WHERE version = :version ORDER BY table_name"
FLUIDS_WRITTEN = "SELECT fluid_id FROM version_fluids WHERE version = :version ORDER BY fluid_id"

QC_HISTORY = """SELECT version, created_at, author, reason, event, temperature_degF, check_code, severity, message
FROM qc_history WHERE fluid_id = :fluid AND version <= :version ORDER BY version, check_code"""
OUTCOMES = "SELECT * FROM prediction_outcomes WHERE fluid_id = :fluid ORDER BY version"
LAB_CHANGES = """SELECT v.version, v.created_at, v.author, v.action, v.reason, e.table_name,
    count(*) FILTER (WHERE e.valid_from = v.version) AS added,
    count(*) FILTER (WHERE e.valid_to = v.version) AS superseded
FROM ({}) AS e JOIN versions AS v ON v.version IN (e.valid_from, e.valid_to)
WHERE v.version <= :version GROUP BY v.version, e.table_name ORDER BY v.version, e.table_name""".format(
    " UNION ALL ".join(
        f"SELECT '{table}' AS table_name, valid_from, valid_to FROM {table} WHERE fluid_id = :fluid"
        for table in LAB_TABLES
    )
)
