-- A row for each library, metric, model, mode and pair. `position` is the row's place in its study.
CREATE VIEW studies AS
    SELECT * EXCLUDE (trial, method, held_out, as_good_as_best, least_error_abs, most_error_abs)
    FROM stored.study_trials WHERE trial IS NULL
    ORDER BY created, study, position;
