-- For a suggestion with several objectives or with limits: its picks, the measured samples and the predicted front.
-- `role` says which, and a sample's rows in one role share a `point`. `value` is measured or else predicted.
CREATE VIEW trade_offs AS
    SELECT s.screen, s.library, r.* EXCLUDE (entry)
    FROM stored.trade_offs_rows AS r JOIN stored.named_screens AS s ON s.screen = r.entry;
