CREATE VIEW selections AS
    SELECT s.screen, s.library, r.row, s.model, s.mode, s.method, r.* EXCLUDE (entry, row)
    FROM stored.screens_rows AS r JOIN stored.named_screens AS s ON s.screen = r.entry;
