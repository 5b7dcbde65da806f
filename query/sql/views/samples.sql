-- `formula` is normalised, with its elements in alphabetical order. `written` is the user's own spelling.
CREATE VIEW samples AS
    WITH slots AS (
        SELECT l.key AS entry, l.name AS library,
            any_value(slot) FILTER (role = 'id') AS id_slot, any_value(slot) FILTER (role = 'formula') AS written_slot,
            any_value(slot) FILTER (role = 'x') AS x_slot, any_value(slot) FILTER (role = 'y') AS y_slot
        FROM stored.libraries AS l LEFT JOIN stored.headers AS h ON h.entry = l.key
        GROUP BY ALL
    ), cells AS (
        -- An expression with COLUMNS is repeated for each column, and UNPACK hands all of the results to one function.
        SELECT library, row,
            concat(UNPACK(
                CASE WHEN COLUMNS('^[A-Z][a-z]?$') > 0
                THEN alias(COLUMNS('^[A-Z][a-z]?$')) || printf('%.4g', COLUMNS('^[A-Z][a-z]?$')) END
            )) AS formula,
            coalesce(UNPACK(CASE id_slot WHEN alias(COLUMNS('^t\d+$')) THEN COLUMNS('^t\d+$') END)) AS id_text,
            coalesce(UNPACK(CASE id_slot WHEN alias(COLUMNS('^n\d+$')) THEN COLUMNS('^n\d+$') END)) AS id_number,
            coalesce(UNPACK(CASE x_slot WHEN alias(COLUMNS('^n\d+$')) THEN COLUMNS('^n\d+$') END)) AS x,
            coalesce(UNPACK(CASE y_slot WHEN alias(COLUMNS('^n\d+$')) THEN COLUMNS('^n\d+$') END)) AS y,
            coalesce(UNPACK(CASE written_slot WHEN alias(COLUMNS('^t\d+$')) THEN COLUMNS('^t\d+$') END)) AS written
        FROM stored.libraries_rows JOIN slots USING (entry)
    )
    SELECT library, row, formula, coalesce(id_text, regexp_replace(id_number::VARCHAR, '\.0$', '')) AS id, x, y, written
    FROM cells;
