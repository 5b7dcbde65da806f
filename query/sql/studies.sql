-- The results of studies. The manifest has an entry for each library of a study.

CREATE TABLE stored.studies AS FROM stored.section('studies', '{
    "study": "VARCHAR", "library": "VARCHAR", "version": "VARCHAR", "created": "TIMESTAMP"}');

CREATE TABLE stored.studies_results (
    metric VARCHAR, goal VARCHAR, unit VARCHAR, model VARCHAR, fingerprint VARCHAR, mode VARCHAR, options VARCHAR,
    origin VARCHAR, chosen_for VARCHAR, seed BIGINT, concept_a VARCHAR, concept_b VARCHAR,
    candidates BIGINT, selected BIGINT, retained_pct DOUBLE, measured BIGINT, measured_selected BIGINT,
    best DOUBLE, best_selected DOUBLE, best_selected_rank BIGINT, error_abs DOUBLE, error_pct DOUBLE,
    chance_error_abs DOUBLE, chance_error_pct DOUBLE, chance_probability DOUBLE, iqr_narrowing_pct DOUBLE,
    position BIGINT
);

-- A row for each library, metric, model, mode and pair. `position` is the row's place in its study.
CREATE VIEW studies AS
    SELECT s.study, l.name AS library, r.* EXCLUDE (entry), s.version, s.created
    FROM (FROM stored.studies_results UNION ALL BY NAME FROM stored.studies_rows) AS r
    JOIN stored.studies AS s ON s.key = r.entry
    JOIN stored.libraries AS l ON l.key = s.library
    ORDER BY s.created, s.study, r.position;

-- A row for each model, mode and choice of descriptors. A named pair's figures are taken over its results on the
-- libraries. The random pairs share one row: each seed's results are averaged, and the figures are taken over the seeds.
CREATE VIEW study_summaries AS
    WITH trials AS (
        SELECT study, model, mode, origin, chosen_for,
            CASE origin WHEN 'random' THEN 'random pairs' ELSE concept_a || ' + ' || concept_b END AS descriptors,
            coalesce(seed, position) AS trial, min(position) AS first_position,
            avg(retained_pct) AS retained, avg(error_pct) AS error, avg(chance_error_pct) AS chance,
            avg(iqr_narrowing_pct) AS narrowing
        FROM studies GROUP BY ALL
    )
    SELECT study, model, mode, origin, chosen_for, descriptors, count(*) AS trials,
        avg(retained) AS retained_pct, stddev_pop(retained) AS retained_sd,
        avg(error) AS error_pct, stddev_pop(error) AS error_sd,
        min(error) AS best_error_pct, max(error) AS worst_error_pct,
        avg(chance) AS chance_error_pct, avg(narrowing) AS iqr_narrowing_pct
    FROM trials GROUP BY ALL ORDER BY study, min(first_position);
