-- Every column of the user's file other than the elements, one row for each filled cell.
CREATE VIEW attributes AS
    WITH texts AS (
        UNPIVOT (SELECT entry, row, COLUMNS('^t\d+$') FROM stored.libraries_rows)
        ON COLUMNS(* EXCLUDE (entry, row)) INTO NAME slot VALUE text
    )
    SELECT library, row, name, CASE role WHEN 'formula' THEN 'other' ELSE role END AS role, unit, number,
        coalesce(text, regexp_replace(number::VARCHAR, '\.0$', '')) AS text
    FROM (FROM stored.numbers UNION ALL BY NAME FROM texts)
    JOIN stored.headers USING (entry, slot);
