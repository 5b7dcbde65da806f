-- A row for each filled cell in the libraries' numeric columns n0, n1, …, which `stored.headers` describes.
CREATE VIEW stored.numbers AS
    UNPIVOT (SELECT entry, row, COLUMNS('^n\d+$') FROM stored.libraries_rows)
    ON COLUMNS(* EXCLUDE (entry, row)) INTO NAME slot VALUE number;
