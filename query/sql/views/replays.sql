-- How far the best pick fell short of the best sample, over the repeats of a replay.
CREATE VIEW replays AS
    SELECT study, library, metric, goal, unit, method, selected AS budget, model, fingerprint, mode, options,
        error_abs, least_error_abs, most_error_abs, chance_error_abs, error_pct, chance_error_pct, version, created
    FROM stored.study_trials WHERE trial = 'replay'
    ORDER BY created, study, position;
