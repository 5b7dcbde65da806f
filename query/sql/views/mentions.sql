-- Each kind is a table of its own, so that a query on elements does not read the millions of words.
CREATE VIEW mentions AS
    SELECT literature, paper, 'element' AS kind, name, count FROM stored.element_mentions
    UNION ALL
    SELECT literature, paper, 'formula' AS kind, name, count FROM stored.formula_mentions
    UNION ALL
    SELECT literature, paper, 'word' AS kind, name, count FROM stored.word_mentions;
