-- Cross-validated mean absolute errors. `model` is null for the atomic fractions alone.
CREATE VIEW model_errors AS
    SELECT study, library, metric, unit, held_out, measured, method AS regressor, model, fingerprint, mode, options,
        error_abs AS error, chance_error_abs AS error_of_median, as_good_as_best, version, created
    FROM stored.study_trials WHERE trial = 'error'
    ORDER BY created, study, position;
