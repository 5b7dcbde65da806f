-- A row for each library, metric, model, mode and pair. `position` is the row's place in its study.
CREATE VIEW studies AS
    SELECT s.study, l.name AS library, r.* EXCLUDE (entry), s.version, s.created
    FROM stored.studies_rows AS r
    JOIN stored.studies AS s ON s.key = r.entry
    JOIN stored.libraries AS l ON l.key = s.library
    ORDER BY s.created, s.study, r.position;
