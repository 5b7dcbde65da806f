-- The latest `predict` for each library and metric. `outdated` says that its readings have changed since.
CREATE VIEW predictions AS
    SELECT l.name AS library, r.row, p.metric, r.predicted, r.uncertainty, r.low, r.high, r.measured, r.extrapolates,
        p.unit, p.outdated, p.model, p.phrase, p.created
    FROM stored.predictions_rows AS r
    JOIN stored.predictions AS p ON p.key = r.entry
    JOIN stored.libraries AS l ON l.key = p.library;
