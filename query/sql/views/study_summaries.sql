-- A row for each model, mode and choice of descriptors. A named pair's figures are taken over its results on the
-- libraries. The random pairs share one row: each seed's results are averaged, and the figures are taken over the seeds.
CREATE VIEW study_summaries AS
    WITH trials AS (
        SELECT study, model, mode, origin, chosen_for,
            CASE origin WHEN 'random' THEN 'random pairs' ELSE concept_a || ' + ' || concept_b END AS descriptors,
            coalesce(seed, position) AS trial, min(position) AS first_position,
            avg(retained_pct) AS retained, avg(error_pct) AS error, avg(chance_error_pct) AS chance,
            avg(iqr_narrowing_pct) AS narrowing
        FROM stored.study_trials AS t WHERE t.trial IS NULL GROUP BY ALL
    )
    SELECT study, model, mode, origin, chosen_for, descriptors, count(*) AS trials,
        avg(retained) AS retained_pct, stddev_pop(retained) AS retained_sd,
        avg(error) AS error_pct, stddev_pop(error) AS error_sd,
        min(error) AS best_error_pct, max(error) AS worst_error_pct,
        avg(chance) AS chance_error_pct, avg(narrowing) AS iqr_narrowing_pct
    FROM trials GROUP BY ALL ORDER BY study, min(first_position);
