-- This only adds, so a recorder of format 1 that has the file open can go on.

-- The sessions that may be deleted unasked: the simulated ones of a run. Those
-- of one run have the same number, which says nothing of their order.
CREATE TABLE expiring (session INTEGER PRIMARY KEY, run INTEGER NOT NULL);

-- In any format, the places of a call that a harness noted as it began end with
-- two more numbers: that note's event, and its serial.
-- A call's failure is 'ok' if its result breaks the protocol or its schema.
