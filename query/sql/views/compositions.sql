CREATE VIEW compositions AS
    SELECT l.name AS library, r.row, r.element, r.fraction
    FROM (
        UNPIVOT (SELECT entry, row, COLUMNS('^[A-Z][a-z]?$') FROM stored.libraries_rows)
        ON COLUMNS(* EXCLUDE (entry, row)) INTO NAME element VALUE fraction
    ) AS r JOIN stored.libraries AS l ON l.key = r.entry;
