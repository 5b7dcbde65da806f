CREATE VIEW vectors AS FROM stored.vectors;
