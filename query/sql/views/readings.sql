-- Each entry of the ledger. A library that has only plain values in its own file needs none: those are its entries.
CREATE VIEW readings AS
    SELECT l.name AS library, r.row, r.metric, r.value,
        CASE r.kind WHEN 'below' THEN '<' WHEN 'above' THEN '>' END AS bound,
        r.error, nullif(r.unit, '') AS unit, nullif(r.conditions, '') AS conditions, r.kind = 'failed' AS failed,
        r.status, r.action, r.number + 1 AS entry, r.reading + 1 AS reading,
        nullif(r.file, '') AS file, r.time::TIMESTAMP AS time
    FROM stored.ledgers_rows AS r JOIN stored.libraries AS l ON l.key = r.entry
    WHERE r.kind != 'note'
    UNION ALL
    SELECT h.library, n.row, h.name, n.number, NULL, NULL, h.unit, NULL, false, 'current', 'measured',
        row_number() OVER in_order, row_number() OVER in_order, l.source, l.created
    FROM stored.numbers AS n
    JOIN stored.headers AS h USING (entry, slot)
    JOIN stored.libraries AS l ON l.key = n.entry
    WHERE h.role = 'metric' AND l.revision IS NULL
    WINDOW in_order AS (PARTITION BY h.library ORDER BY n.slot[2:]::INTEGER, n.row);
