
// The views beside the calls: tokens by tool, what the servers logged, and protocol findings.

const contains = (query, ...fields) => fields.join(" ").toLowerCase().includes(query.text.toLowerCase());

function tokensPanel(data, query) {
  const tools = data.tools.toSorted((a, b) => b.result_tokens - a.result_tokens);
  const calls = total(tools, t => t.calls), uncounted = total(tools, t => t.uncounted_results);
  const definitions = tokensCard("Definitions", data.definitions.filter(d => contains(query, d.name)));
  return [
    tools.length === 0 && !definitions && el("p.card.nothing", "There is nothing to count."),
    data.partial && el("p.note", `Only the newest ${plural(calls, "call")} are counted here. mcpbench trace calls --summary counts them all.`),
    tokensCard("Results by tool", tools.map(t => ({name: t.tool, tokens: t.result_tokens}))),
    definitions,
    tools.length > 0 && card("Calls by tool", plural(calls, "call"),
      table(["Tool", "Calls>", "Failed>", "p50>", "p95>"], tools, t => el("tr",
        el("td.code", t.tool), el("td.number", commas(t.calls)), el(`td.number.${t.failures ? "bad" : "faint"}`, commas(t.failures)),
        el("td.number", duration(t.p50_ms)), el("td.number", duration(t.p95_ms))))),
    el("p.faint", `Tokens are counted in ${data.vocabulary}, after redaction.`,
      uncounted > 0 && ` The text of ${plural(uncounted, "result")} was not captured, and is not counted.`),
  ];
}

const partialNote = data => data.partial && el("p.faint", "Only the newest events are read here. mcpbench trace show --all reads a whole session.");

const isDown = server => server.tone === "bad";
const withoutColours = text => text.replace(/\x1b\[[\d;]*m/g, "");

function stderrPanel(data, query) {
  const down = data.servers.filter(isDown);
  const cards = [...down, ...data.servers.filter(server => !query.failed && !isDown(server))].map(server => {
    const lines = server.stderr.filter(line => contains(query, server.name, line.text));
    const title = el("span", server.name, " ", el("span.faint", server.version));
    return (lines.length > 0 || contains(query, server.name)) && card(title, pill(server.tone, server.status),
      el("p.faint.code", server.address),
      lines.length === 0 ? el("p.faint", "Nothing on stderr.") : el("pre.log", {tabindex: 0, "aria-label": `Stderr of ${server.name}`},
        lines.map(line => [el("span.faint", clock(line.time_ms)), el("span", withoutColours(line.text))])));
  }).filter(Boolean);
  return [cards.length > 0 ? cards : el("p.card.nothing", "No server matches."), partialNote(data)];
}

const findingNote = f => el("p.note", el("b", `The ${f.side} is at fault`), el("span.faint", " · ", f.server, " · ", dayAndClock(f.time_ms),
  f.count > 1 && ` · ${plural(f.count, "time")}`, f.fault && ` · by the injected fault ${f.fault}`), el("br"), f.message);

function findingsPanel(data, query) {
  const findings = data.findings.filter(f => contains(query, f.server, f.side, f.message));
  const none = data.findings.length > 0 ? "No finding matches." : "Neither side broke the protocol in what was read.";
  return [findings.length > 0 ? findings.map(findingNote) : el("p.card.nothing", none), partialNote(data)];
}

const startPanel = () => el("section.card.start",
  el("h2", "Nothing is recorded yet"),
  el("ol",
    el("li", "Put the recorder in front of this project's MCP servers.", command("mcpbench wrap")),
    el("li", "Restart your agent, and use it as you always do."),
    el("li", "Leave this page open. Each call appears as it happens, with its secrets redacted.")),
  el("p.faint", "mcpbench unwrap takes the recorder out again."));
