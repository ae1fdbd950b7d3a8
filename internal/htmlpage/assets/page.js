
// The page: a header, a list of sections, and the chosen section or an overview.

const page = JSON.parse(document.getElementById("data").textContent);
const sections = page.sections ?? [];
const judged = sections.some(s => s.verdict);
sections.forEach((s, i) => {
  for (const part of ["steps", "checks", "marks", "definitions", "probes", "sweep", "notes", "tables"]) s[part] ??= [];
  s.steps.forEach((step, n) => step.number = n + 1);
  s.href = `#${i + 1}`;
});

const search = el("input", {id: "filter", type: "search", placeholder: "Filter by name, check, outcome or payload", "aria-label": "Filter", oninput: draw});
const onlyFailed = el("input", {id: "failed", type: "checkbox", onchange: draw});
const nav = el("nav", {"aria-label": `${page.noun}s`, onkeydown: moveInNav});
const main = el("main");

// matcher tests that an item's text has every word of the filter.
function matcher() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  return (item, ...fields) => {
    if (words.length > 0) item.text_ ??= fields.join(" ").toLowerCase();
    return words.every(word => item.text_.includes(word));
  };
}

// narrow returns the parts of a section that pass the filter. All do if its name does.
function narrow(s, matches) {
  const named = matches(s, s.name, s.facts, s.error), keep = (item, ...fields) => named || matches(item, ...fields);
  const view = {
    steps: s.steps.filter(c => (!onlyFailed.checked || isFailed(c)) && keep(c, c.tool, c.outcome, c.fault, c.reason, c.failure, c.arguments, c.result)),
    checks: s.checks.filter(c => (!onlyFailed.checked || !c.passed) && keep(c, c.dimension, c.name, c.expected, c.actual, c.hint, c.source)),
    definitions: s.definitions.filter(d => keep(d, d.name)),
    probes: s.probes.filter(p => keep(p, p.tool)),
    keep,
  };
  view.listed = (named || view.checks.length + view.steps.length + view.definitions.length + view.probes.length > 0) &&
    (!onlyFailed.checked || (s.verdict ? s.verdict !== "passed" : view.steps.length > 0));
  return view;
}

const pageTables = () => page.tables?.map(t => tableCard(t, matcher()));

function sectionView(s, view) {
  const changes = sections.length === 1 ? page.changes : page.changes?.filter(c => c.scenario === s.name && (!c.file || c.file === s.file));
  return [
    el("header", el("h2", {tabindex: -1}, s.name, " ", verdictPill(s.verdict)), el("p.faint", s.facts)),
    s.error && el("pre.problem", s.error),
    s.notes.map(note => el("p.note.prose", note)),
    sections.length === 1 && pageTables(), trialsCard(s.task, view.keep), checksCard(s, view.checks, n => openCallOf(s, n)), changes && (changes.length > 0 || sections.length === 1) && changesCard(changes, sections.length === 1),
    sweepCard(s.sweep), callsCard(s, view.steps), probesCard(view.probes),
    tokensCard("Definitions", view.definitions), tokensCard("Results by tool", resultCosts(view.steps)),
    s.tables.map(t => tableCard(t, view.keep)),
  ];
}

function overview(listed) {
  const link = s => el("a", {href: s.href}, s.name);
  const failures = listed.flatMap(s => s.error ? [[s, {name: "could not run", actual: s.error}]] : narrow(s, matcher()).checks.filter(c => !c.passed).map(c => [s, c]));
  const stepsHeld = s => {
    const steps = s.checks.filter(c => c.dimension === "steps"), passed = steps.filter(c => c.passed).length;
    return steps.length > 0 ? el(passed === steps.length ? "b.good" : "b.bad", `${commas(passed)} of ${commas(steps.length)}`) : score(null);
  };
  const costs = listed.map(s => ({
    name: s.profile && s.profile !== "default" && !s.name.includes(s.profile) ? `${s.profile} · ${s.name}` : s.name,
    href: s.href, tokens: total(s.definitions, d => d.tokens),
  })).filter(c => c.tokens > 0).sort((a, b) => b.tokens - a.tokens);
  return [
    listed.length === 0 && el("p.faint", `No ${page.noun} matches.`),
    failures.length > 0 && card("What failed", commas(failures.length), el(".stack", table(["", "Scenario", "Check", "Measured", "Limit"], failures, ([s, c]) => el("tr",
      el("td.icon", held(false)), el("td.lead", link(s)), el("td", c.dimension && el("span.faint", c.dimension, " "), c.name,
        c.call && el("button.open", {onclick: () => openCallOf(s, c.call)}, "Open the call")),
      el("td.prose.bad", excerpt(c.actual)), el("td.prose.faint", excerpt(c.expected))), 10))),
    page.changes && changesCard(page.changes, true),
    judged && listed.length > 0 && card("Scorecard", plural(listed.length, page.noun),
      el(".figures", table(["", "Scenario", "Budget>", "Latency>", "Isolation>", "Policy>", "Steps>", "Calls>"], listed, s => el("tr",
        el("td.icon", held(s.passed)), el("td.lead", link(s)), DIMENSIONS.map(d => el(s.scores?.[d] == null ? "td.number.empty" : "td.number", score(s.scores?.[d]))),
        el("td.number", stepsHeld(s)), el("td.number.faint", commas(s.steps.length)))))),
    costs.length > 0 && card("Definition tokens", `by ${page.noun}`, bars(costs)),
    pageTables(),
  ];
}

const chosen = () => sections.length === 1 ? sections[0] : sections.find(s => s.href === location.hash);

function draw() {
  const matches = matcher(), listed = sections.filter(s => narrow(s, matches).listed).sort((a, b) => a.passed - b.passed);
  fill(nav, el("a", {href: "#"}, el("b", "Overview")),
    listed.map(s => el("a", {href: s.href, title: s.name}, s.verdict && held(s.passed), el("span", s.name))));
  drawChosen();
}

function drawChosen() {
  const matches = matcher(), s = chosen();
  for (const a of nav.children) a.ariaCurrent = a.getAttribute("href") === (s?.href ?? "#") ? "page" : null;
  // The list is one stop for Tab, and the arrow keys move within it.
  const stop = nav.querySelector("[aria-current]") ?? nav.firstChild;
  for (const a of nav.children) a.tabIndex = a === stop ? 0 : -1;
  fill(main, s ? sectionView(s, narrow(s, matches)) : overview(sections.filter(s => narrow(s, matches).listed)));
}

function moveInNav(event) {
  const way = {ArrowDown: "next", j: "next", ArrowUp: "previous", k: "previous"}[event.key];
  const next = way && event.target[way + "ElementSibling"];
  if (!next) return;
  event.preventDefault();
  next.focus();
  next.click();
}

// revealChosen brings into view what was opened, and its place in the list.
function revealChosen() {
  const current = nav.querySelector("[aria-current]");
  if (current) nav.scrollTop = Math.min(Math.max(nav.scrollTop, current.offsetTop + current.offsetHeight - nav.clientHeight), current.offsetTop);
  const top = main.getBoundingClientRect().top;
  if (top < tools.offsetHeight || top > innerHeight / 2) scrollBy(0, top - tools.offsetHeight);
  if (!nav.contains(document.activeElement)) main.querySelector("h2")?.focus({preventScroll: true});
}

addEventListener("hashchange", () => {
  drawChosen();
  revealChosen();
});
addEventListener("keydown", event => {
  if (event.key !== "/" || event.target === search || drawer.open) return;
  event.preventDefault();
  search.select();
  search.focus();
});

nav.hidden = sections.length < 2;
const tools = el(".tools", search, (judged || sections.some(s => s.steps.length > 0)) && el("label", onlyFailed, "Failures only"),
  el("span.keys.faint", el("kbd", "/"), " filter ", el("kbd", "↑"), el("kbd", "↓"), " move ", el("kbd", "Enter"), " open ", el("kbd", "Esc"), " close"));
document.body.append(
  el("header.top",
    el(".brand", "mcpbench", themeButton()),
    el("h1", page.title, " ", verdictPill(page.verdict)), el("p.faint", page.note), tiles(page.tiles ?? [])),
  tools, el(".split", nav, main), drawer);
draw();
if (location.hash) revealChosen();
