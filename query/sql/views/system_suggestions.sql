-- The systems that each `suggest --systems` chose. Without a metric, `expected_best` is a literature score.
CREATE VIEW system_suggestions AS
    SELECT b.key AS batch, l.name AS library, r.rank, r.system, string_split(r.system, '-') AS elements,
        r.expected_best, r.aim, r.region, r.reason, b.phrase, b.metric, b.goal, b.unit, b.created
    FROM stored.system_batches_rows AS r
    JOIN stored.system_batches AS b ON b.key = r.entry
    JOIN stored.libraries AS l ON l.key = b.library;
