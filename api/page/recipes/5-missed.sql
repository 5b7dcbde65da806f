-- The best measured sample that each screen missed
SELECT screen, arg_min(formula, value) AS formula, min(value) AS value
FROM screens JOIN measurements USING (library) JOIN samples USING (library, row)
ANTI JOIN selections USING (screen, row)
WHERE metric LIKE 'Current%'
GROUP BY screen;
