-- The fronts of a filtered subset
WITH plane AS (
    SELECT row,
        max(similarity) FILTER (concept = 'conductivity') AS a,
        max(similarity) FILTER (concept = 'dielectric') AS b
    FROM similarities JOIN compositions USING (library, row)
    WHERE library = $library AND model = 'w2v' AND element = 'Pt' AND fraction < 0.25
    GROUP BY row
)
FROM dual_front(plane, a, b) ORDER BY a;
