CREATE VIEW screens AS
    FROM stored.named_screens;
