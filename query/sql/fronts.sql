-- The only definition of dominance. Python calls these macros too.

-- A coordinate of row `source`: an expression, or a column's name in quotes.
CREATE MACRO front_coordinate(source, value) AS
    CASE WHEN typeof(value) = 'VARCHAR' THEN (to_json(source) ->> value::VARCHAR)::DOUBLE ELSE value::DOUBLE END;

-- Every row of `tbl`, with the front that it lies on among the rows of its `part`:
-- 'a' (max a, min b), 'b' (min a, max b), 'both', or NULL.
--
-- Sorted by a descending and then b ascending, a point can be dominated on front 'a' only by an earlier point and
-- on front 'b' only by a later one. GROUPS frames skip equal points, which are therefore all kept.
CREATE MACRO label_fronts(tbl, a, b, part) AS TABLE
    WITH _points AS (
        SELECT *, front_coordinate(_source, a) AS _a, front_coordinate(_source, b) AS _b, part AS _part
        FROM query_table(tbl) AS _source
        WHERE CASE WHEN isfinite(_a) AND isfinite(_b) THEN true
                   ELSE error('a Pareto front needs finite numbers, but a score is missing, NaN or infinite') END
    ), _judged AS (
        SELECT *,
            _b < coalesce(min(_b) OVER (_sorted GROUPS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 'inf') AS _on_a,
            _b > coalesce(max(_b) OVER (_sorted GROUPS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING), '-inf') AS _on_b
        FROM _points
        WINDOW _sorted AS (PARTITION BY _part ORDER BY _a DESC, _b)
    )
    SELECT * EXCLUDE (_a, _b, _part, _on_a, _on_b),
        CASE WHEN _on_a AND _on_b THEN 'both' WHEN _on_a THEN 'a' WHEN _on_b THEN 'b' END AS on_front
    FROM _judged;

-- The rows of `tbl` on either front.
CREATE MACRO dual_front(tbl, a, b) AS TABLE
    SELECT * EXCLUDE (on_front) FROM label_fronts(tbl, a, b, 0) WHERE on_front IS NOT NULL;
