-- Every batch, with what was predicted and what was measured
SELECT created, rank, row, predicted, uncertainty, metric, value AS measured
FROM selections JOIN screens USING (screen, library) LEFT JOIN measurements USING (library, row)
WHERE library = $library
ORDER BY created, rank;
