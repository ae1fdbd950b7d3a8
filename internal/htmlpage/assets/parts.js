"use strict";

// The parts that every page is made of. Data reaches the page only through
// el, as text nodes and attribute values.

const DIMENSIONS = ["budget", "latency", "isolation", "policy"];

// visible spells out the characters that would hide or reorder text.
function visible(text) {
  return String(text).replace(/(?![\n\t\u200c\u200d])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
    c => "\\u" + c.codePointAt(0).toString(16).padStart(4, "0"));
}

// el makes an element from "tag.class.class", optional properties, and children.
function el(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = ["svg", "path"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag || "div");
  node.classList.add(...classes.filter(Boolean));
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) node.append(child);
    else if (child?.constructor === Object) assign(node, child);
    else if (child || child === 0) node.append(visible(child));
  }
  return node;
}

function assign(node, properties) {
  for (const [name, value] of Object.entries(properties)) {
    if (name === "style") Object.assign(node.style, value);
    else if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, visible(value));
  }
}

const fill = (node, ...children) => node.replaceChildren(...el("", children).childNodes);
const numbers = new Intl.NumberFormat("en");
const commas = n => numbers.format(n);
const plural = (n, noun) => `${commas(n)} ${noun}${n === 1 ? "" : "s"}`;
const percent = (part, whole) => `${100 * part / (whole || 1)}%`;
const total = (items, value) => items.reduce((sum, item) => sum + value(item), 0);

function duration(ms) {
  const figure = n => String(Number(n.toPrecision(3)));
  if (ms === 0) return "0 ms";
  if (ms < 1) return figure(ms * 1000) + " µs";
  if (ms < 1000) return figure(ms) + " ms";
  if (ms < 120e3) return figure(ms / 1000) + " s";
  return inUnits(Math.round(ms / 1000));
}

function inUnits(seconds) {
  const parts = [[Math.floor(seconds / 3600), "h"], [Math.floor(seconds / 60) % 60, "min"], [Number((seconds % 60).toFixed(3)), "s"]];
  return parts.filter(([n]) => n > 0).map(part => part.join(" ")).join(" ");
}

// moment is a time into a session. It keeps its milliseconds, so that near events read apart.
const moment = ms => ms < 1000 ? duration(ms) : inUnits(Math.round(ms) / 1000);

// copyButton takes a text, or a function that fetches one.
function copyButton(what, text, label = "Copy") {
  const copy = async () => navigator.clipboard.writeText(text instanceof Function ? await text() : text);
  const button = el("button.copy", {type: "button", "aria-label": `Copy ${what}`, async onclick() {
    button.textContent = await copy().then(() => "Copied", () => "Not copied");
    setTimeout(() => button.textContent = label, 1500);
  }}, label);
  return button;
}

const command = text => el(".command", el("pre", text), copyButton("the command", text));

function switchTheme() {
  const style = document.documentElement.style;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
}

const themeButton = () => el("button", {onclick: switchTheme, "aria-label": "Switch between light and dark"}, "◐");

// excerpt keeps a long text from pushing all else out of view.
function excerpt(text = "") {
  const SHOWN = 400;
  return text.length <= 2 * SHOWN ? text : el("details.excerpt", el("summary", el("span", text.slice(0, SHOWN).toWellFormed(), "… "), el("u")), text);
}

const held = ok => el(`span.held.${ok ? "good" : "bad"}`, {role: "img", "aria-label": ok ? "held" : "failed"}, ok ? "✓" : "✗");
const pill = (tone, text) => el(`span.pill.${tone}`, text);
const verdictPill = verdict => verdict && pill(verdict === "passed" ? "good" : "bad", verdict);
const score = n => n == null ? el("span.faint", "–") : el(`b.${n === 100 ? "good" : "bad"}`, n);
const isFailed = step => step.step ? Boolean(step.failure) : step.outcome !== "ok";
const card = (title, aside, ...body) => el("section.card", el("h3", title, aside && el("small", aside)), body);

// some draws the first items into a holder, and more of them on request.
function some(holder, items, first, draw) {
  let shown = 0;
  const more = el("button.more", {onclick: () => add(500)});
  function add(count) {
    holder.append(...items.slice(shown, shown + count).flatMap(draw).filter(Boolean));
    shown += count;
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${commas(items.length - shown)} left)`;
  }
  add(first);
  return more;
}

// table takes headings, of which one that ends in ">" is set to the right.
// In a ".stack", a narrow screen gives each cell a line, after its heading.
function table(headings, items, draw, first = 50) {
  const body = el("tbody");
  const more = some(body, items, first, item => {
    const rows = [draw(item)].flat();
    [...rows[0].cells].forEach((cell, i) => cell.dataset.heading = headings[i].replace(/>$/, ""));
    return rows;
  });
  const head = headings.map(h => h.endsWith(">") ? el("th.number", h.slice(0, -1)) : el("th", h));
  return [el(".scroll", el("table", el("thead", el("tr", head)), body)), more];
}

function tiles(list) {
  return el(".tiles", list.map(t => el(t.value === "–" ? ".tile.empty" : ".tile",
    el(".label", t.label), el(".value", t.value),
    t.share != null && el(".gauge", el("i", {style: {width: `${t.share}%`}})),
    el(".faint", t.note))));
}

function diagnostic(check, openCall) {
  return el(".diagnostic",
    check.file && el(".faint.code", check.file, check.line > 0 && `:${check.line}`),
    check.source && el("pre", el("span.faint", `${check.line} │ `), excerpt(check.source.trim())),
    check.diff && el("pre.diff", check.diff.trimEnd().split("\n").map(line => el({"-": "span.bad", "+": "span.good", "@": "span.faint"}[line[0]] ?? "span", line + "\n"))),
    check.hint && el(".prose", el("b", "Hint "), excerpt(check.hint)),
    check.call && el("button.open", {onclick: () => openCall(check.call)}, "Open the call"));
}

function checksCard(s, shown, openCall) {
  const order = [...DIMENSIONS, "steps"];
  const quiet = shown.filter(c => c.dimension === "steps" && c.passed).length;
  const checks = shown.filter(c => c.dimension !== "steps" || !c.passed)
    .sort((a, b) => a.passed - b.passed || order.indexOf(a.dimension) - order.indexOf(b.dimension));
  const scores = DIMENSIONS.map(d => el("span.score", d, " ", score(s.scores?.[d])));
  return shown.length > 0 && card("Checks", scores,
    checks.length > 0 && el(".stack", table(["", "Check", "Measured", "Limit"], checks, c => [
      el(c.passed ? "tr" : "tr.failed", el("td.icon", held(c.passed)), el("td.lead", el("span.faint", c.dimension, " "), c.name),
        el(c.passed ? "td.prose" : "td.prose.bad", excerpt(c.actual)), el("td.prose.faint", excerpt(c.expected))),
      !c.passed && (c.file || c.hint || c.call) && el("tr.failed.detail", el("td"), el("td", {colspan: 3}, diagnostic(c, openCall))),
    ])),
    quiet > 0 && el("p.faint", held(true), ` ${plural(quiet, "step check")} held.`));
}

// bars draws {name, tokens, href} items against the largest, which is first.
function bars(items) {
  const holder = el(".bars");
  return [holder, some(holder, items, 15, item => [
    el(".name", {title: item.name}, item.href ? el("a", {href: item.href}, item.name) : item.name),
    el(".track", el("i", {style: {width: percent(item.tokens, items[0].tokens)}})),
    el(".number", commas(item.tokens)),
  ])];
}

function tokensCard(title, items) {
  const sorted = items.filter(item => item.tokens > 0).sort((a, b) => b.tokens - a.tokens);
  return sorted.length > 0 && card(title, plural(total(sorted, item => item.tokens), "token"), bars(sorted));
}

function resultCosts(steps) {
  const byTool = new Map();
  for (const step of steps) byTool.set(step.tool, (byTool.get(step.tool) ?? 0) + (step.result_tokens ?? 0));
  return [...byTool].map(([name, tokens]) => ({name, tokens}));
}

function probesCard(probes) {
  const answer = (yes, tone = "") => el("td", yes ? pill(tone, "yes") : el("span.faint", "no"));
  return probes.length > 0 && card("Policy probes", "tried against stand-ins",
    table(["Tool", "Hidden", "Attempted", "Asked", "Blocked", "Executed"], probes, p => el("tr",
      el("td.code", p.tool), answer(p.hidden), answer(p.attempted), answer(p.asked), answer(p.blocked), answer(p.executed, "warn"))));
}

function sweepCard(cells) {
  const servers = [...new Set(cells.map(c => c.server))], faults = [...new Set(cells.map(c => c.fault))];
  const byPlace = new Map(cells.map(c => [JSON.stringify([c.server, c.fault]), c]));
  const failed = cells.filter(c => !c.passed);
  function cell(c) {
    if (!c) return el("td");
    if (!c.fired && c.passed) return el("td.faint", "not fired");
    const surfaced = c.surfaced_ms != null ? duration(c.surfaced_ms) : c.passed ? "no call failed" : "see below";
    const recovered = c.recovered_ms != null ? duration(c.recovered_ms) : c.surfaced_ms != null && "never";
    return el(c.passed ? "td.contained" : "td.spread", {title: c.reason ?? ""},
      held(c.passed), c.lost > 0 && el("b.bad", ` ${c.lost} lost,`), " ", surfaced, recovered && el("span.faint", " ↻ ", recovered));
  }
  return cells.length > 0 && card("Fault sweep", `${commas(cells.length - failed.length)} of ${plural(cells.length, "fault")} contained`,
    el(".matrix", table(["Fault", ...servers.map(s => s + " ")], faults, fault => el("tr",
      el("th.code", {scope: "row"}, fault), servers.map(s => cell(byPlace.get(JSON.stringify([s, fault]))))))),
    el("p.faint", "Each cell gives the calls lost on other servers, the time until the failure surfaced, and ↻ the time to recover."),
    failed.length > 0 && el(".stack", table(["", "Fault", "Server", "Why"], failed, c => el("tr",
      el("td.icon", held(false)), el("td.code.whole.lead", c.fault), el("td", c.server),
      el("td.prose", excerpt(c.reason), c.command && command(c.command))), 10)));
}

function changesCard(changes, withScenario) {
  const worse = changes.filter(c => c.worse).length;
  return card("Against the baseline", changes.length ? `${commas(worse)} worse, ${commas(changes.length - worse)} better` : "no change",
    changes.length > 0 && el(".stack", table(["", ...withScenario ? ["Scenario"] : [], "What", "Before", "After"], changes, c => el("tr",
      el("td.icon", c.worse ? pill("bad", "worse") : pill("good", "better")), withScenario && el("td", c.scenario, el(".faint.code", c.file)),
      el("td", c.dimension && el("span.faint", c.dimension, " "), c.name), el("td.prose.faint", excerpt(c.before)), el("td.prose", excerpt(c.after))), 15)));
}

function tableCard(t, matches) {
  const rows = t.rows.filter(row => matches(row, ...row));
  return rows.length > 0 && card(t.title, commas(rows.length), el(".figures", table(t.headings, rows,
    row => el("tr", row.map((text, i) => el(t.headings[i].endsWith(">") ? "td.number" : "td.prose", excerpt(text)))), 15)));
}
