-- A paper's address is worked out only for the rows that a query keeps.
CREATE VIEW papers AS
    SELECT literature, paper, id, year, paper_url(id) AS url, title, abstract
    FROM stored.papers;
