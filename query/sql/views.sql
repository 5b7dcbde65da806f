-- The public views. The schema `stored` mirrors the workspace: a table for each section of the manifest, and a view
-- `*_rows` over that section's Parquet files, whose `entry` column holds the key.

CREATE VIEW libraries AS
    SELECT name AS library, samples, elements,
        [c.name FOR c IN columns IF c.role = 'metric'] AS metrics,
        100 / divisions AS step, rows AS stored_samples, digest, source, created
    FROM stored.libraries ORDER BY created, name;

CREATE VIEW compositions AS
    SELECT l.name AS library, r.row, r.element, r.fraction
    FROM (
        UNPIVOT (SELECT entry, row, COLUMNS('^[A-Z][a-z]?$') FROM stored.libraries_rows)
        ON COLUMNS(* EXCLUDE (entry, row)) INTO NAME element VALUE fraction
    ) AS r JOIN stored.libraries AS l ON l.key = r.entry;

CREATE VIEW stored.numbers AS
    UNPIVOT (SELECT entry, row, COLUMNS('^n\d+$') FROM stored.libraries_rows)
    ON COLUMNS(* EXCLUDE (entry, row)) INTO NAME slot VALUE number;

CREATE VIEW stored.headers AS SELECT key AS entry, name AS library, unnest(columns) AS header FROM stored.libraries;

-- Every column of the user's file other than the elements, one row for each filled cell.
CREATE VIEW attributes AS
    WITH texts AS (
        UNPIVOT (SELECT entry, row, COLUMNS('^t\d+$') FROM stored.libraries_rows)
        ON COLUMNS(* EXCLUDE (entry, row)) INTO NAME slot VALUE text
    )
    SELECT library, row, header.name, header.role, header.unit, number,
        coalesce(text, regexp_replace(number::VARCHAR, '\.0$', '')) AS text
    FROM (FROM stored.numbers UNION ALL BY NAME FROM texts) AS r
    JOIN stored.headers ON headers.entry = r.entry AND header.slot = r.slot;

-- repeats.sql replaces this where something was measured again.
CREATE VIEW measurements AS
    SELECT library, row, name AS metric, number AS value, unit FROM attributes WHERE role = 'metric';

CREATE VIEW samples AS
    SELECT library, row, formula, id, x, y
    FROM (
        SELECT library, row, array_to_string(list_sort(list(printf('%s%.4g', element, fraction))), '') AS formula
        FROM compositions WHERE fraction > 0 GROUP BY ALL
    ) LEFT JOIN (
        SELECT library, row, any_value(text) FILTER (role = 'id') AS id,
            any_value(number) FILTER (role = 'x') AS x, any_value(number) FILTER (role = 'y') AS y
        FROM attributes WHERE role IN ('id', 'x', 'y') GROUP BY ALL
    ) USING (library, row);

CREATE VIEW prompts AS
    SELECT l.name AS library, r.row, p.model, p.options, r.text
    FROM stored.prompts_rows AS r
    JOIN stored.prompts AS p ON p.key = r.entry
    JOIN stored.libraries AS l ON l.key = p.library;

CREATE VIEW similarities AS
    SELECT l.name AS library, r.row, s.model, s.fingerprint, s.mode, s.options, s.concept, r.similarity
    FROM stored.scores_rows AS r
    JOIN stored.scores AS s ON s.key = r.entry
    JOIN stored.libraries AS l ON l.key = s.library;

CREATE VIEW screens AS
    SELECT s.key AS screen, l.name AS library, s.model, s.fingerprint, s.mode, s.options, s.concepts,
        s.method, s.parameters, s.candidates, s.rows AS selected, s.version, s.created
    FROM stored.screens AS s JOIN stored.libraries AS l ON l.key = s.library
    ORDER BY s.created, s.key;

CREATE VIEW selections AS
    SELECT s.screen, s.library, r.row, s.model, s.mode, s.method, r.* EXCLUDE (entry, row)
    FROM stored.screens_rows AS r JOIN screens AS s ON s.screen = r.entry;

CREATE VIEW evaluations AS
    SELECT s.screen, s.library, s.model, s.mode, s.method, e.* EXCLUDE (key, screen)
    FROM stored.evaluations AS e JOIN screens AS s USING (screen);

-- For a screen of many systems at once, each system's own fronts. `selections` holds the fronts over all of them.
CREATE VIEW system_selections AS
    SELECT s.screen, s.library, r.system, r.row, s.model, s.mode, r.front
    FROM stored.systems_rows AS r JOIN screens AS s ON s.screen = r.entry;
