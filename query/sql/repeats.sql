-- For a workspace in which something was measured again. Grouping takes three times as long, so others do without.
-- `stored.repeats` lists the columns of repeats. A value is the mean of those and of the metric's own.

CREATE OR REPLACE VIEW measurements AS
    WITH own AS (
        SELECT entry, library, header.slot, header.name AS metric, header.unit
        FROM stored.headers WHERE header.role = 'metric'
    ), slots AS (
        FROM own
        UNION ALL SELECT entry, library, r.slot, metric, unit FROM own JOIN stored.repeats AS r USING (entry, metric)
    )
    SELECT library, row, metric, avg(number) AS value, unit
    FROM stored.numbers JOIN slots USING (entry, slot) GROUP BY ALL;
