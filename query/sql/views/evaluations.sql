CREATE VIEW evaluations AS
    SELECT s.screen, s.library, s.model, s.mode, s.method, e.* EXCLUDE (key, screen)
    FROM stored.evaluations AS e JOIN stored.named_screens AS s USING (screen);
