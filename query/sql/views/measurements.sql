-- A sample's value is the mean of a metric's own column and its columns of repeats.
-- Grouping takes three times as long, so the metrics that were measured only once do without it.
CREATE VIEW measurements AS
    SELECT library, row, name AS metric, number AS value, unit
    FROM stored.numbers JOIN stored.headers USING (entry, slot)
    WHERE role = 'metric' AND NOT repeated
    UNION ALL
    SELECT library, row, metric, avg(number), unit
    FROM stored.numbers JOIN stored.repeats USING (entry, slot)
    GROUP BY ALL;
