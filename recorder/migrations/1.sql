-- The views are for people and stay stable. The tables are ours, and may change.
-- Times are nanoseconds: since 1970 for a session, since its start for the rest.

-- The highest ids that were pruned, so that no id is used twice.
CREATE TABLE pruned (session INTEGER NOT NULL, call INTEGER NOT NULL);
INSERT INTO pruned VALUES (0, 0);

CREATE TABLE session (
  id         INTEGER PRIMARY KEY,
  origin     TEXT NOT NULL,
  name       TEXT NOT NULL,
  started    INTEGER NOT NULL,
  duration   INTEGER NOT NULL,
  simulated  INTEGER NOT NULL,
  open       INTEGER NOT NULL, -- still being written, or its writer died
  incomplete TEXT NOT NULL,
  redacted   INTEGER NOT NULL,
  summary    INTEGER NOT NULL,
  events     INTEGER NOT NULL,
  calls      INTEGER NOT NULL,
  failed     INTEGER NOT NULL, -- with those in flight, which fail if the writer dies
  in_flight  INTEGER NOT NULL,
  bytes      INTEGER NOT NULL
);

CREATE TABLE connection (
  session INTEGER NOT NULL,
  conn    INTEGER NOT NULL,
  server  TEXT NOT NULL,
  version TEXT NOT NULL,
  info    TEXT NOT NULL,
  exit    TEXT NOT NULL,
  seal    TEXT NOT NULL,
  PRIMARY KEY (session, conn)
) WITHOUT ROWID;

-- A run of events, named by the number of its first. heads is a JSON array with
-- one array for each event:
--   [at, conn, kind, sender, side, partial, exchange, chunk, offset, size, details]
-- where chunk, offset and size find the event's bytes in some chunk's data.
CREATE TABLE chunk (
  session INTEGER NOT NULL,
  first   INTEGER NOT NULL,
  heads   TEXT NOT NULL,
  data    BLOB NOT NULL
);
CREATE UNIQUE INDEX chunk_first ON chunk (session, first);

-- An index of the calls in the events. places is a JSON array:
--   [conn, request event, reply event, last event or -1 while in flight,
--    then chunk, offset and size of the params, of the result and of the error]
CREATE TABLE call (
  id          INTEGER PRIMARY KEY,
  session     INTEGER NOT NULL,
  server      TEXT NOT NULL,
  version     TEXT,
  method      TEXT, -- null for tools/call
  target      TEXT NOT NULL,
  request_id  TEXT,
  start       INTEGER NOT NULL,
  latency     INTEGER, -- null while in flight
  failure     TEXT, -- the outcome, or null for ok
  reason      TEXT,
  result_size INTEGER NOT NULL,
  places      TEXT NOT NULL,
  details     TEXT
);
CREATE INDEX call_session ON call (session);
CREATE INDEX call_failed ON call (id) WHERE failure IS NOT NULL;

CREATE VIEW sessions AS
SELECT id, origin, name,
  strftime('%Y-%m-%dT%H:%M:%fZ', started / 1e9, 'unixepoch') AS started,
  duration / 1e6 AS duration_ms, simulated, nullif(incomplete, '') AS incomplete,
  redacted, summary, events, calls, failed, bytes
FROM session;

CREATE VIEW connections AS
SELECT session, conn, server, version AS server_version,
  json_extract(info, '$.backend') AS backend, json_extract(info, '$.transport') AS transport,
  json_extract(info, '$.command') AS command, json_extract(info, '$.dir') AS dir,
  json_extract(info, '$.url') AS url,
  json_extract(nullif(exit, ''), '$.code') AS exit_code,
  json_extract(nullif(exit, ''), '$.signal') AS exit_signal
FROM connection;

CREATE VIEW calls AS
SELECT c.id, c.session, json_extract(places, '$[0]') AS conn, server, version AS server_version,
  coalesce(method, 'tools/call') AS method, target AS tool,
  strftime('%Y-%m-%dT%H:%M:%fZ', (s.started + start * (NOT s.simulated)) / 1e9, 'unixepoch') AS started,
  latency / 1e6 AS latency_ms, coalesce(failure, 'ok') AS outcome, reason,
  json_extract(details, '$.decision') AS decision, json_extract(details, '$.fault') AS fault,
  result_size AS result_bytes,
  (SELECT json_extract(nullif(CAST(substr(data, json_extract(places, '$[5]') + 1, json_extract(places, '$[6]')) AS TEXT), ''), '$.arguments')
   FROM chunk WHERE session = c.session AND first = json_extract(places, '$[4]')) AS arguments,
  (SELECT nullif(CAST(substr(data, json_extract(places, '$[8]') + 1, json_extract(places, '$[9]')) AS TEXT), '')
   FROM chunk WHERE session = c.session AND first = json_extract(places, '$[7]')) AS result,
  (SELECT nullif(CAST(substr(data, json_extract(places, '$[11]') + 1, json_extract(places, '$[12]')) AS TEXT), '')
   FROM chunk WHERE session = c.session AND first = json_extract(places, '$[10]')) AS error
FROM call AS c JOIN session AS s ON s.id = c.session;

CREATE VIEW events AS
SELECT c.session, c.first + h.key AS event, json_extract(h.value, '$[0]') / 1e6 AS at_ms,
  json_extract(h.value, '$[1]') AS conn,
  CASE json_extract(h.value, '$[2]')
    WHEN 0 THEN 'data' WHEN 1 THEN 'stderr' WHEN 2 THEN 'head' WHEN 3 THEN 'aside' WHEN 4 THEN 'done'
    WHEN 5 THEN 'end' WHEN -1 THEN 'open' WHEN -2 THEN 'call' WHEN -3 THEN 'note' END AS kind,
  CASE WHEN json_extract(h.value, '$[2]') < 0 THEN NULL
    WHEN json_extract(h.value, '$[3]') THEN 'server' ELSE 'client' END AS sender,
  CASE json_extract(h.value, '$[4]') WHEN 1 THEN 'client' WHEN 2 THEN 'server' WHEN 3 THEN 'both' END AS side,
  (SELECT nullif(CAST(substr(data, json_extract(h.value, '$[8]') + 1, json_extract(h.value, '$[9]')) AS TEXT), '')
   FROM chunk WHERE session = c.session AND first = json_extract(h.value, '$[7]')) AS data,
  json_extract(h.value, '$[10]') AS details
FROM chunk AS c, json_each(c.heads) AS h;
