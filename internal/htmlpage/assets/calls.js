
// The waterfall: a lane for each server, a row for each call, and a call's payloads.

const ROW_HEIGHT = 30, ROWS_IN_VIEW = 14;
const MARKS = {injected: ["fault", "◆"], down: ["bad", "✗"], start_failed: ["bad", "✗"], aborted: ["bad", "✗"], ready: ["faint", "▸"]};

function outcomeTone(outcome) {
  if (outcome === "ok") return "good";
  if (outcome === "running") return "busy";
  return ["denied", "refused", "limited"].includes(outcome) ? "warn" : "bad";
}

function decisionText(d) {
  if (d.action === "ask") return d.approved ? "asked: yes" : "asked: no";
  return d.action;
}

const outcomePill = step => pill(step.failure && step.outcome === "ok" ? "faint" : outcomeTone(step.outcome), step.outcome);
const stepTone = step => step.failure ? "bad" : outcomeTone(step.outcome);
const stepLabel = step => step.step ? step.step + (step.round ? `·${step.round}` : "") : step.number;
const badges = step => [
  step.failure && pill("bad", "✗ failed"),
  step.fault && pill("fault", "◆ " + step.fault),
  step.decision && step.decision.action !== "auto" && pill("warn", decisionText(step.decision)),
];

function callsCard(s, steps) {
  if (s.steps.length + s.marks.length === 0) return null;
  const end = [...s.steps.map(c => c.start_ms + c.latency_ms), ...s.marks.map(m => m.at_ms)].reduce((a, b) => Math.max(a, b), 0);
  const count = steps.length === s.steps.length ? plural(steps.length, "call") : `${commas(steps.length)} of ${plural(s.steps.length, "call")}`;
  const events = table(["At>", "Server", "Event", ""], s.marks, m => el("tr",
    el("td.number", moment(m.at_ms)), el("td", m.server), el("td.whole", m.kind.replaceAll("_", " ")), el("td.prose", m.text)));
  return card("Calls", el("span", {id: "count"}, count), lanes(s, steps, end), steps.length > 0 && callList(steps, end),
    s.marks.length > 0 && el("details", el("summary", plural(s.marks.length, "event")), events));
}

// lanes draws one path for each server and tone, however many calls there are. Label names a place on the axis.
function lanes(s, steps, end, label = duration) {
  const WIDTH = 1000, x = ms => WIDTH * ms / (end || 1);
  const calls = Map.groupBy(steps, c => c.server), marks = Map.groupBy(s.marks.filter(m => Object.hasOwn(MARKS, m.kind)), m => m.server);
  const box = c => {
    const width = Math.max(x(c.latency_ms) - 1, 4).toFixed(1);
    return `M${Math.min(x(c.start_ms), WIDTH - 4).toFixed(1)} 0h${width}v1h-${width}z`;
  };
  const lane = server => {
    const paths = ["busy", "good", "warn", "bad"].map(tone => el(`path.${tone}`,
      {d: (calls.get(server) ?? []).filter(c => stepTone(c) === tone).map(box).join("")}));
    const apart = new Map((marks.get(server) ?? []).map(m => [MARKS[m.kind][0] + Math.round(x(m.at_ms) / 5), m]));
    return el(".lane", el(".name", {title: server}, server), el(".track",
      el("svg", {viewBox: `0 0 ${WIDTH} 1`, preserveAspectRatio: "none", "aria-hidden": true}, paths),
      [...apart.values()].map(m => el(`span.mark.${MARKS[m.kind][0]}`,
        {title: `${m.kind} at ${moment(m.at_ms)} ${m.text ?? ""}`, style: {left: percent(m.at_ms, end)}}, MARKS[m.kind][1]))));
  };
  const servers = new Set([...s.marks, ...s.steps].map(item => item.server).filter(Boolean));
  return el(".lanes", [...servers].map(lane), el(".lane",
    el(".legend.faint", "▸ ready ", el("span.fault", "◆"), " fault ", el("span.bad", "✗"), " down"),
    el(".axis", [0, 1, 2, 3, 4].map(i => el("span", label(end * i / 4))))));
}

// rowList keeps only the rows in view on the page. Row gives the cells of one, and
// drawing, if set, is first told which are in view.
function rowList({row, open, drawing}) {
  let count = 0;
  const rows = el(".rows");
  const list = el(".calls", {role: "listbox", tabindex: 0, "aria-label": "Calls", onscroll: draw, onkeydown: key}, rows);
  const height = () => list.clientHeight || ROWS_IN_VIEW * ROW_HEIGHT;

  function draw() {
    const first = Math.floor(list.scrollTop / ROW_HEIGHT), last = Math.ceil((list.scrollTop + height()) / ROW_HEIGHT);
    drawing?.(first, last);
    const from = Math.max(0, first - ROWS_IN_VIEW), to = Math.min(count, last + ROWS_IN_VIEW);
    fill(rows, Array.from({length: to - from}, (_, n) => from + n).map(i => el(".call", {
      id: `call-${i}`, role: "option", "aria-selected": i === list.current, "aria-posinset": i + 1, "aria-setsize": count,
      style: {top: `${i * ROW_HEIGHT}px`, height: `${ROW_HEIGHT}px`}, onclick: () => open(i),
    }, row(i))));
    list.setAttribute("aria-activedescendant", `call-${list.current}`);
  }
  function show(rowCount, scrollTop) {
    count = rowCount;
    rows.style.height = `${count * ROW_HEIGHT}px`;
    list.scrollTop = scrollTop;
    draw();
  }
  function select(i) {
    const current = list.current = Math.max(0, Math.min(i, count - 1));
    show(count, Math.min(Math.max(list.scrollTop, (current + 1) * ROW_HEIGHT - height()), current * ROW_HEIGHT));
  }
  function key(event) {
    const page = Math.floor(height() / ROW_HEIGHT);
    const by = {ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity}[event.key];
    if (by) select(list.current + by);
    else if (event.key === "Enter" || event.key === " ") open(list.current);
    else return;
    event.preventDefault();
  }
  return Object.assign(list, {current: 0, show, select});
}

const outcomeCells = (step, end) => [
  el("", outcomePill(step)), el(".number", duration(step.latency_ms)),
  el(".track", el(`i.${stepTone(step)}`, {
    style: {left: `min(${percent(step.start_ms, end)}, 100% - 3px)`, width: percent(step.latency_ms, end)},
  })),
];

function callList(steps, end) {
  const row = step => [
    el(".name", el("span.faint.index", stepLabel(step)), el("span.code", {title: step.tool}, step.tool), badges(step)), outcomeCells(step, end)];
  const list = rowList({row: i => row(steps[i]), open});
  function open(i) {
    list.select(i);
    showCall(steps[list.current], by => open(list.current + by));
  }
  list.style.maxHeight = `${ROWS_IN_VIEW * ROW_HEIGHT}px`;
  list.show(steps.length, 0);
  return list;
}

// indent lays out JSON without parsing it, so numbers keep their digits.
function indent(json) {
  let depth = 0;
  const line = () => "\n" + "  ".repeat(Math.max(0, Math.min(depth, 40)));
  return json.replace(/("[^"\\]*(?:\\.[^"\\]*)*"?[^,:{}[\]]*|\n\[cut from .*$)|\{\s*\}|\[\s*\]|([{[,:])\s*|\s*([}\]])/gs, (all, text, before, close) => {
    if (close) return depth--, line() + close;
    if (before === ":") return ": ";
    if (before && before !== ",") depth++;
    return before ? before + line() : all;
  });
}

// texts returns the text blocks of a result, which read better unescaped.
function texts(json) {
  try {
    return JSON.parse(json).content.filter(block => typeof block.text === "string").map(block => block.text);
  } catch {
    return [];
  }
}

// openCallOf shows a section's nth call, whatever the filter.
function openCallOf(s, n) {
  if (s.steps[n - 1]) showCall(s.steps[n - 1], by => openCallOf(s, n + by));
}

let moveCall;
const drawer = el("dialog", {
  "aria-label": "Call",
  onclick: event => event.target === drawer && drawer.close(),
  onkeydown(event) {
    const by = {ArrowRight: 1, j: 1, ArrowLeft: -1, k: -1}[event.key];
    if (by && !event.altKey && !event.metaKey && !event.ctrlKey) moveCall(by);
  },
});

const payload = (title, text) => text && [el("h4", title, copyButton(title.toLowerCase(), text)), el("pre", text)];

// showCall opens the drawer. More may hold other facts, and what goes above and below the payloads.
function showCall(step, move, more = {}) {
  moveCall = move;
  const d = step.decision;
  const facts = Object.entries({
    Step: step.step && `${step.step}${step.round ? ` in round ${step.round}` : ""}`, Server: step.server, Started: moment(step.start_ms), Latency: duration(step.latency_ms), Reason: step.reason, Fault: step.fault,
    Decision: d && [decisionText(d), d.class && `class ${d.class}`, d.rule, d.pos?.file && `${d.pos.file}:${d.pos.line ?? ""}`].filter(Boolean).join(" · "),
    "Result tokens": step.result_tokens && commas(step.result_tokens), ...more.facts,
  });
  const body = el(".drawer", {tabindex: -1},
    el("header", el("h3.code", el("span.faint", stepLabel(step), " "), step.tool), outcomePill(step),
      el("button", {"aria-label": "Previous call", onclick: () => move(-1)}, "←"),
      el("button", {"aria-label": "Next call", onclick: () => move(1)}, "→"),
      el("button", {onclick: () => drawer.close()}, "Close")),
    step.failure && el(".problem.prose", el("b.bad", "✗ The step failed "), excerpt(step.failure)),
    el("dl", facts.map(([name, value]) => value && [el("dt", name), el("dd.prose", excerpt(String(value)))])),
    more.above,
    payload("Arguments", indent(step.arguments ?? "")),
    payload("Result text", texts(step.result).join("\n\n")),
    payload("Result", indent(step.result ?? "")),
    more.below);
  fill(drawer, body);
  if (!drawer.open) drawer.showModal();
  body.focus();
}
