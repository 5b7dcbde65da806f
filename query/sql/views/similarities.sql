CREATE VIEW similarities AS
    SELECT l.name AS library, r.row, s.model, s.fingerprint, s.mode, s.options, s.concept, r.similarity
    FROM stored.scores_rows AS r
    JOIN stored.scores AS s ON s.key = r.entry
    JOIN stored.libraries AS l ON l.key = s.library;
