-- A function fetches each vector, so a query reads only those of the rows that it keeps, and none if it needs none.
CREATE VIEW vectors AS
    SELECT model, fingerprint, kind, text, cached_vector(fingerprint, text) AS vector FROM stored.cached_texts;
