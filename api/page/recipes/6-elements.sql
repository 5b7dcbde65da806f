-- The elements nearest to a concept
SELECT e.text AS element, list_cosine_similarity(e.vector::DOUBLE[], c.vector::DOUBLE[]) AS similarity
FROM vectors AS e JOIN vectors AS c USING (fingerprint)
WHERE e.model = 'w2v' AND e.kind = 'element' AND c.text = 'dielectric'
ORDER BY similarity DESC LIMIT 5;
