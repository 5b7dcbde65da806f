-- A function computes each vector, so a query pays only for the rows that it keeps. Its last argument is the pooling.
CREATE VIEW composition_vectors AS
    SELECT l.name AS library, r.row, m.model, m.fingerprint, pooled_vector(l.name, r.row, m.model, '') AS vector
    FROM stored.libraries_rows AS r
    JOIN stored.libraries AS l ON l.key = r.entry
    CROSS JOIN stored.element_models AS m;
