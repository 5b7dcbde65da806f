-- Every row of every study. `trial` is null for the papers' fronts, and otherwise says which view a row is for.
CREATE VIEW stored.study_trials AS
    SELECT s.study, l.name AS library, r.* EXCLUDE (entry), s.version, s.created
    FROM stored.studies_rows AS r
    JOIN stored.studies AS s ON s.key = r.entry
    JOIN stored.libraries AS l ON l.key = s.library;
