-- The measured samples, the highest value first
SELECT row, id, formula, metric, value, unit
FROM measurements JOIN samples USING (library, row)
WHERE library = $library
ORDER BY metric, value DESC;
