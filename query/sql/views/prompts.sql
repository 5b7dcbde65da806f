CREATE VIEW prompts AS
    SELECT l.name AS library, r.row, p.model, p.options, r.text
    FROM stored.prompts_rows AS r
    JOIN stored.prompts AS p ON p.key = r.entry
    JOIN stored.libraries AS l ON l.key = p.library;
