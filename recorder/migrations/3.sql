-- This only adds, so an older recorder that has the file open can go on.

-- The sessions that a host started. A conversation has the id of its first
-- session, and a session that is not here is a conversation by itself.
CREATE TABLE member (
  session      INTEGER PRIMARY KEY,
  conversation INTEGER NOT NULL,
  host_run     TEXT NOT NULL,
  client       TEXT NOT NULL -- as the host names itself
);
CREATE INDEX member_conversation ON member (conversation);
CREATE INDEX member_host_run ON member (host_run);

DROP VIEW IF EXISTS sessions;
CREATE VIEW sessions AS
SELECT id, origin, name,
  strftime('%Y-%m-%dT%H:%M:%fZ', started / 1e9, 'unixepoch') AS started,
  duration / 1e6 AS duration_ms, simulated, nullif(incomplete, '') AS incomplete,
  redacted, summary, events, calls, failed, bytes,
  coalesce((SELECT conversation FROM member WHERE member.session = session.id), id) AS conversation
FROM session;

DROP VIEW IF EXISTS calls;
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
   FROM chunk WHERE session = c.session AND first = json_extract(places, '$[10]')) AS error,
  coalesce((SELECT conversation FROM member WHERE session = c.session), c.session) AS conversation
FROM call AS c JOIN session AS s ON s.id = c.session;
