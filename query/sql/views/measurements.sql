-- A metric's column is written anew with each step of the ledger. It holds the mean of a sample's current readings.
CREATE VIEW measurements AS
    SELECT library, row, name AS metric, number AS value, unit
    FROM stored.numbers JOIN stored.headers USING (entry, slot)
    WHERE role = 'metric';
