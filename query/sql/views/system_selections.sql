-- For a screen of many systems at once, each system's own fronts. `selections` holds the fronts over all of them.
CREATE VIEW system_selections AS
    SELECT s.screen, s.library, r.system, r.row, s.model, s.mode, r.front
    FROM stored.systems_rows AS r JOIN stored.named_screens AS s ON s.screen = r.entry;
