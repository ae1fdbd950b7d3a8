
// The live page: the conversations, the chosen one's views, and the stream that keeps them fresh.

const VIEWS = {
  calls: {label: "Calls"},
  tokens: {label: "Tokens", source: "tokens", draw: tokensPanel},
  stderr: {label: "Stderr", source: "logs", draw: stderrPanel},
  findings: {label: "Findings", source: "logs", draw: findingsPanel},
};

// later draws soon, and leaves the browser most of its time however fast calls come.
// It waits while a button is down, since a click on what is redrawn would be lost.
const due = new Set();
let pressed = false, notBefore = 0;
function later(draw) {
  if (due.size === 0) setTimeout(drawDue, notBefore - performance.now());
  due.add(draw);
}
function drawDue() {
  if (pressed) return setTimeout(drawDue, 50);
  const start = performance.now(), draws = [...due];
  due.clear();
  for (const draw of draws) draw();
  notBefore = performance.now() + Math.max(30, 4 * (performance.now() - start));
}
for (const type of ["pointerdown", "pointerup", "pointercancel", "contextmenu", "blur"]) addEventListener(type, event => {
  if (type !== "blur" || event.target === window) pressed = type === "pointerdown";
});

function route() {
  const [conversation, view] = location.hash.slice(1).split("/");
  return {conversation: Number(conversation) || 0, view: Object.hasOwn(VIEWS, view) ? view : "calls"};
}
const href = change => (to => `#${to.conversation}/${to.view}`)({...route(), ...change});

const search = el("input", {
  id: "filter", type: "search", placeholder: "Filter by name or payload", "aria-label": "Filter",
  oninput: () => (clearTimeout(search.timer), search.timer = setTimeout(watch, 150)),
  onkeydown: event => ["Enter", "ArrowDown"].includes(event.key) && !event.isComposing && (event.preventDefault(), focusPanel()),
});
const onlyFailed = el("input", {id: "failed", type: "checkbox", onchange: () => watch()});
const tabs = el(".tabs", {role: "tablist", onkeydown: moveAmong('[role="tab"]')}, Object.keys(VIEWS).map(view =>
  VIEWS[view].tab = el("button", {id: `tab-${view}`, role: "tab", onclick: () => location.hash = href({view})})));
const nav = el("nav", {"aria-label": "Conversations", onkeydown: moveAmong("a")});
const heading = el("header"), panel = el(".panel", {role: "tabpanel"});
const state = el("span", {id: "state", role: "status"}), storePath = el("span.name"), trouble = el("pre.problem", {hidden: ""});
const split = el(".split", {hidden: ""}, nav, el("main", heading, el(".tools", tabs, search, el("label", onlyFailed, "Failures only")), panel));
const start = startPanel();

// moveAmong gives a group one stop for Tab, and the arrow keys to choose within it.
function moveAmong(selector) {
  return event => {
    const by = {ArrowDown: 1, ArrowRight: 1, j: 1, ArrowUp: -1, ArrowLeft: -1, k: -1}[event.key];
    const items = [...event.currentTarget.querySelectorAll(selector)], next = items[items.indexOf(event.target) + by];
    if (!next || event.altKey || event.metaKey) return;
    event.preventDefault();
    next.focus();
    next.click();
  };
}

const focusPanel = () => (panel.querySelector(".calls:not([hidden])") ?? panel).focus();

let conversations = [];
const links = new Map(), labels = [el("h4", "Conversations"), el("h4", "Simulated runs")];
const failedCount = c => c.failed > 0 && el("span.bad", `${commas(c.failed)} failed`);

// drawConversations keeps each link's element, and so the focus.
function drawConversations() {
  const chosen = route().conversation, current = conversations.find(c => c.id === chosen);
  const link = (id, ...content) => {
    if (!links.has(id)) links.set(id, el("a"));
    const a = links.get(id);
    Object.assign(a, {href: href({conversation: id}), ariaCurrent: id === chosen ? "page" : null, tabIndex: id === (current?.id ?? 0) ? 0 : -1});
    fill(a, content);
    return a;
  };
  const group = (label, simulated) => {
    const members = conversations.filter(c => c.simulated === simulated).map(c => link(c.id,
      el("b.name", {title: c.title}, c.live && el("span.dot.good", {role: "img", "aria-label": "live"}), c.title), el("small.faint", dayAndClock(c.started_ms)),
      el("small.faint.name", plural(c.calls, "call"), " · ", c.about), el("small", failedCount(c))));
    label.hidden = members.length === 0;
    return [label, ...members];
  };
  const items = [link(0, el("b", "All calls")), ...group(labels[0], false), ...group(labels[1], true)];
  for (const [id, a] of links) {
    if (items.includes(a)) continue;
    a.remove();
    links.delete(id);
  }
  items.forEach((item, i) => nav.children[i] === item || nav.insertBefore(item, nav.children[i] ?? null));

  fill(heading, el("h2.name", current?.title ?? (chosen ? "An earlier conversation" : "All calls"), " ", current?.live && pill("good", "live")),
    el("p.faint.name", {title: current?.about ?? ""}, current ? [current.name, " · ", dayAndClock(current.started_ms), " · ",
      plural(current.calls, "call"), current.failed > 0 && " · ", failedCount(current), " · ", current.about] : !chosen && "of every conversation, as they happen"));
  split.hidden = conversations.length === 0;
  start.hidden = !split.hidden || !trouble.hidden;
}

function drawView() {
  const shown = route().view, view = VIEWS[shown], logs = watching.data.logs;
  const counts = {findings: logs?.findings?.length, stderr: logs?.servers?.filter(isDown).length};
  for (const [name, {tab, label}] of Object.entries(VIEWS)) {
    Object.assign(tab, {ariaSelected: name === shown, tabIndex: name === shown ? 0 : -1});
    fill(tab, label, counts[name] > 0 && (name === "findings" ? pill("warn", counts[name]) : pill("bad", `${counts[name]} down`)));
  }
  panel.setAttribute("aria-labelledby", view.tab.id);
  panel.tabIndex = view.source ? 0 : -1;
  const data = view.source ? watching.data[view.source] : watching.calls, same = panel.view === view && panel.watching === watching;
  // What is selected is left as it is, so that it can be copied.
  if (same && (panel.data === data || panel.contains(getSelection().anchorNode) && !getSelection().isCollapsed)) return;
  Object.assign(panel, {view, watching, data});
  if (!view.source) {
    const focused = panel.contains(document.activeElement);
    fill(panel, data.node);
    data.draw();
    if (focused) focusPanel();
    return;
  }
  const stops = () => [...panel.querySelectorAll(".log, button")], focused = stops().indexOf(document.activeElement);
  const places = [...panel.querySelectorAll(".log")].map(log => same && log.scrollHeight - log.scrollTop - log.clientHeight > 4 ? log.scrollTop : null);
  fill(panel, !data ? el("p.nothing", "Reading…") : data instanceof Error ? problem(data) : view.draw(data, watching.query));
  panel.querySelectorAll(".log").forEach((log, i) => log.scrollTop = places[i] ?? log.scrollHeight);
  if (focused >= 0) (stops()[focused] ?? panel).focus({preventScroll: true});
}

// refresher returns a function that reads a source again if the store has changed.
// It rests between two readings, for longer the longer they take.
function refresher(mine, source) {
  let seen, text, reading = false;
  return async function refresh() {
    if (reading || seen === mine.changes || mine.signal.aborted) return;
    [reading, seen] = [true, mine.changes];
    const began = performance.now();
    try {
      const fresh = await (await request(source, mine.query, {signal: mine.signal})).text();
      if (fresh !== text) [mine.data[source], text] = [JSON.parse(fresh), fresh];
    } catch (error) {
      if (!mine.signal.aborted) [mine.data[source], text] = [error, ""];
    }
    later(drawView);
    await pause(Math.max(500, 5 * (performance.now() - began)));
    reading = false;
    mine.refresh();
  };
}

function showState(tone, text, why) {
  fill(state, el(`span.pill.${tone}`, el("span.dot"), text));
  fill(trouble, why);
  trouble.hidden = !why;
}

// watch starts afresh on the chosen conversation and filter. What is shown stays
// until the server answers, so a page whose command has ended can still be read.
let watching, stream;
async function watch() {
  stream?.abort();
  const {signal} = stream = new AbortController();
  const query = stream.query = {conversation: route().conversation, text: search.value.trim(), failed: onlyFailed.checked};
  const mine = {query, signal, calls: waterfall(query, signal), data: {}, changes: 0};
  const logs = refresher(mine, "logs"), tokens = refresher(mine, "tokens");
  let firstPage;
  // The logs give the tabs their counts, so they are read in any view, once the first calls are.
  mine.refresh = async () => {
    if (document.hidden) return;
    if (route().view === "tokens") tokens();
    if (route().view === "calls") await firstPage;
    logs();
  };
  function begin() {
    watching = mine;
    showState("good", "watching");
    later(drawView);
    // The stream has begun, so no call can fall between it and the earlier ones.
    firstPage = Promise.race([mine.calls.readEarlier(), pause(1000)]).then(() => pause(100));
  }
  try {
    await eachLine(await request("changes", query, {signal}), change => {
      if (change.error) throw new Error(change.error);
      if (change.paused) return pauseWatch();
      if (watching !== mine) fill(storePath, storePath.title = change.store);
      conversations = change.conversations ?? conversations;
      later(drawConversations);
      if (watching !== mine) begin();
      if (change.calls) mine.calls.addNew(change.calls);
      if (change.revised) {
        mine.calls.revise();
        reviseCall();
      }
      mine.changes++;
      mine.refresh();
    });
    throw new TypeError();
  } catch (error) {
    if (signal.aborted) return;
    const ended = error instanceof TypeError || error.status === 401;
    showState("bad", "stopped", ended ? "mcpbench ui has ended. Start it again, and open the address that it prints." : error.message);
    if (error.status !== 401) pause(1000).then(() => signal.aborted || watch());
  }
}

// pauseWatch leaves the connection to newer tabs, until this one is used again.
function pauseWatch() {
  stream.abort();
  stream.paused = true;
  showState("warn", "paused", "Other tabs are watching. Click or press a key to go on here.");
}
for (const type of ["focus", "click", "keydown"]) addEventListener(type, () => stream.paused && watch());

addEventListener("hashchange", () => {
  drawConversations();
  if (route().conversation !== stream.query.conversation) watch();
  else if (watching) drawView();
  watching?.refresh();
});
document.addEventListener("visibilitychange", () => watching?.refresh());
document.addEventListener("selectionchange", () => watching && later(drawView));
addEventListener("keydown", event => {
  if (event.target === search || drawer.open || event.altKey || event.metaKey || event.ctrlKey) return;
  const view = Object.values(VIEWS)[event.key - 1];
  const target = view?.tab ?? {f: onlyFailed, "/": search}[event.key];
  if (!target) return;
  event.preventDefault();
  if (target !== onlyFailed) target.focus();
  if (target === search) search.select();
  else target.click();
});
addEventListener("resize", () => watching && later(watching.calls.draw));

start.hidden = true;
document.body.append(
  el("header.brand", el("h1", "mcpbench"), state, storePath,
    el("span.keys", el("kbd", "/"), " filter ", el("kbd", "f"), " failures ", el("kbd", "1"), "–", el("kbd", "4"), " views ",
      el("kbd", "↑"), el("kbd", "↓"), " move ", el("kbd", "Enter"), " open"), themeButton()),
  trouble, start, split, drawer);
watch();
