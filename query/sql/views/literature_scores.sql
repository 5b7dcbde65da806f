CREATE VIEW literature_scores AS
    SELECT l.name AS library, r.row, s.phrase, s.literature, s.fingerprint,
        r.literature_score AS score, r.literature_papers AS papers
    FROM stored.literature_scores_rows AS r
    JOIN stored.literature_scores AS s ON s.key = r.entry
    JOIN stored.libraries AS l ON l.key = s.library;
