-- The manifest as tables. The variable `manifest` holds its JSON.

CREATE SCHEMA stored;

CREATE MACRO stored.section(name, structure) AS TABLE
    SELECT key, unnest(from_json(value, structure)) FROM json_each(getvariable('manifest'), '$.' || name);

CREATE TABLE stored.libraries AS FROM stored.section('libraries', '{
    "name": "VARCHAR", "samples": "BIGINT", "rows": "BIGINT", "elements": ["VARCHAR"], "divisions": "INTEGER",
    "columns": [{"name": "VARCHAR", "slot": "VARCHAR", "role": "VARCHAR", "unit": "VARCHAR"}],
    "digest": "VARCHAR", "source": "VARCHAR", "created": "TIMESTAMP"}');

CREATE TABLE stored.scores AS FROM stored.section('scores', '{
    "library": "VARCHAR", "model": "VARCHAR", "fingerprint": "VARCHAR", "mode": "VARCHAR", "options": "VARCHAR",
    "concept": "VARCHAR"}');

CREATE TABLE stored.prompts AS FROM stored.section('prompts', '{
    "library": "VARCHAR", "model": "VARCHAR", "options": "VARCHAR"}');

CREATE TABLE stored.screens AS FROM stored.section('screens', '{
    "library": "VARCHAR", "model": "VARCHAR", "fingerprint": "VARCHAR", "mode": "VARCHAR", "options": "VARCHAR",
    "concepts": ["VARCHAR"], "method": "VARCHAR", "parameters": "VARCHAR", "candidates": "BIGINT", "rows": "BIGINT",
    "version": "VARCHAR", "created": "TIMESTAMP"}');

CREATE TABLE stored.evaluations AS FROM stored.section('evaluations', '{
    "screen": "VARCHAR", "metric": "VARCHAR", "goal": "VARCHAR", "unit": "VARCHAR", "measured": "BIGINT",
    "measured_selected": "BIGINT", "retained_pct": "DOUBLE", "best": "DOUBLE", "best_selected": "DOUBLE",
    "best_selected_rank": "BIGINT", "error_abs": "DOUBLE", "error_pct": "DOUBLE", "chance_error_abs": "DOUBLE",
    "chance_error_pct": "DOUBLE", "chance_probability": "DOUBLE", "iqr_narrowing_pct": "DOUBLE"}');

-- The columns that each `*_rows` view has even when there is no file.
CREATE TABLE stored.libraries_columns (entry VARCHAR, row BIGINT, H DOUBLE, n0 DOUBLE, t0 VARCHAR);
CREATE TABLE stored.scores_columns (entry VARCHAR, row BIGINT, similarity DOUBLE);
CREATE TABLE stored.prompts_columns (entry VARCHAR, row BIGINT, text VARCHAR);
CREATE TABLE stored.screens_columns (
    entry VARCHAR, row BIGINT, front VARCHAR, similarity_a DOUBLE, similarity_b DOUBLE,
    rank BIGINT, reason VARCHAR, confidence DOUBLE, predicted DOUBLE, uncertainty DOUBLE
);
CREATE TABLE stored.systems_columns (entry VARCHAR, system VARCHAR, row BIGINT, front VARCHAR);
CREATE TABLE stored.studies_columns (entry VARCHAR);
