-- Where screens agree, across models or concepts
SELECT library, row, formula, count(*) AS screens, list(DISTINCT model) AS models
FROM selections JOIN samples USING (library, row)
GROUP BY ALL HAVING count(*) > 1
ORDER BY screens DESC, row;
