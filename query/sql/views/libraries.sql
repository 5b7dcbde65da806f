CREATE VIEW libraries AS
    SELECT name AS library, samples, elements, metrics, 100 / divisions AS step, rows AS stored_samples,
        digest, source, created
    FROM stored.libraries ORDER BY created, name;
