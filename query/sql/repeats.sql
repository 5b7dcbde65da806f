-- For a workspace in which something was measured again. Grouping takes three times as long, so others do without.
-- A value is the mean of the metric's own column and of those called `… repeat N`.

CREATE OR REPLACE VIEW measurements AS
    WITH slots AS (
        SELECT m.entry, m.library, own.header.slot, m.header.name AS metric, m.header.unit
        FROM stored.headers AS m JOIN stored.headers AS own ON own.entry = m.entry
            AND m.header.name IN (own.header.name, regexp_replace(own.header.name, ' repeat [1-9]\d*$', ''))
        WHERE m.header.role = 'metric'
    )
    SELECT library, row, metric, avg(number) AS value, unit
    FROM stored.numbers JOIN slots USING (entry, slot) GROUP BY ALL;
