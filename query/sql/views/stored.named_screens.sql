-- Other views join this, since a table that comes with a query may take the name of any public view.
CREATE VIEW stored.named_screens AS
    SELECT s.key AS screen, l.name AS library, s.model, s.fingerprint, s.mode, s.options, s.concepts,
        s.method, s.parameters, s.candidates, s.rows AS selected, s.version, s.created
    FROM stored.screens AS s JOIN stored.libraries AS l ON l.key = s.library
    ORDER BY s.created, s.key;
