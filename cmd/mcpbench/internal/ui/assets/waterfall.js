
// The calls of the chosen conversation, oldest first, under a timeline of those in view.

const MOST_KEPT = 20000, SCREENFUL = 50;

const isRunning = call => call.outcome === "running";
const elapsed = call => isRunning(call) ? Math.max(0, Date.now() - call.time_ms) : call.latency_ms;

// withoutIdleTime places calls on an axis on which the waits between them are
// short. An agent thinks for far longer than its calls take, and they would be specks.
function withoutIdleTime(calls) {
  const spells = [];
  for (const call of calls.toSorted((a, b) => a.start_ms - b.start_ms)) {
    if (!(call.start_ms <= spells.at(-1)?.to)) spells.push({from: call.start_ms, to: call.start_ms});
    spells.at(-1).to = Math.max(spells.at(-1).to, call.start_ms + elapsed(call));
  }
  const longestWait = total(spells, s => s.to - s.from) / Math.max(2 * spells.length, 16) || 1;
  let end = 0;
  spells.forEach((s, i) => {
    s.at = end + (i > 0 ? Math.min(s.from - spells[i - 1].to, longestWait) : 0);
    end = s.at + s.to - s.from;
  });
  return {
    end,
    place(call) {
      const s = spells.findLast(s => s.from <= call.start_ms) ?? {at: 0, from: call.start_ms};
      return {...call, start_ms: s.at + call.start_ms - s.from, latency_ms: elapsed(call)};
    },
    timeAt(at) {
      const s = spells.findLast(s => s.at <= at);
      return s.from + at - s.at;
    },
  };
}

// waterfall returns the view of the calls that a query chooses. It lasts until the signal ends it.
function waterfall(query, signal) {
  const known = new Map(), servers = new Set();
  // earlier is the id before which the store has yet to be read, or 0 if it all has been.
  let calls = [], axis, earlier, reading = false, failure, unsorted = false;
  let revisions = 0, rereading = false;
  // While following, the newest call is kept in view. Scrolling away from it ends that.
  let following = true, scrollTop = 0;

  const timeline = el(".lanes");
  const list = rowList({row, open, drawing: drawTimeline});
  const nothing = el("p.nothing");
  const status = el("span.faint", {id: "count", role: "status"});
  const more = el("button", {onclick: () => (list.focus(), readEarlier())}, "Earlier calls");
  const latest = el("button", {onclick: () => (list.focus(), list.select(Infinity))}, "↓ Latest");
  const atEnd = () => list.scrollHeight - list.scrollTop - list.clientHeight < ROW_HEIGHT;

  function drawTimeline(first, last) {
    const inView = calls.slice(first, last);
    axis = withoutIdleTime(inView);
    if (inView.length === 0) return;
    reread(inView.filter(call => call.stale));
    const label = at => `${clock(axis.timeAt(at))}.${String(Math.floor(axis.timeAt(at) % 1000)).padStart(3, "0")}`;
    const drawn = lanes({marks: [], steps: [...servers].sort().map(server => ({server}))}, inView.map(axis.place), axis.end, label);
    fill(drawn.querySelector(".legend"), "Waits are shortened");
    timeline.replaceChildren(...drawn.children);
  }

  function row(i) {
    const call = axis.place(calls[i]);
    return [
      el("time.faint", {title: new Date(call.time_ms).toLocaleString()}, isToday(call.time_ms) ? clock(call.time_ms) : dayFormat.format(call.time_ms)),
      el(".name", el("span.code", {title: call.tool}, call.tool), badges(call), call.flawed && pill("bad", "flawed"), call.simulated && pill("faint", "simulated"),
        el(`span.code.gist.${call.reason ? "bad" : "faint"}`, call.reason || call.arguments)),
      outcomeCells(call, axis.end),
    ];
  }

  function open(i) {
    list.select(i);
    openCall(calls[list.current].id, by => open(list.current + by));
  }

  // add takes calls in any order. A call that has ended is never seen to run again.
  function add(batch) {
    for (const call of batch) {
      const before = known.get(call.id);
      if (!before || isRunning(before)) known.set(call.id, call);
      if (before && isRunning(before) && !isRunning(call)) callEnded(call.id);
      servers.add(call.server);
    }
    unsorted = true;
    later(draw);
  }

  // addNew lets go of the oldest calls, which can be read again, so that the page can stay open for days.
  function addNew(batch) {
    add(batch);
    if (known.size < 1.5 * MOST_KEPT) return;
    const ids = Float64Array.from(known.keys()).sort();
    for (const id of ids.subarray(0, -MOST_KEPT)) known.delete(id);
    earlier = ids.at(-MOST_KEPT);
  }

  // revise forgets what the rows say, which may be a secret. Each is read again once it is in view.
  function revise() {
    revisions++;
    for (const call of known.values()) Object.assign(call, {stale: true, arguments: "", reason: ""});
    later(draw);
  }

  // readPage asks again if the store was revised meanwhile.
  async function readPage(before) {
    const seen = revisions, page = await get("calls", {...query, before}, signal);
    return seen === revisions ? page : readPage(before);
  }

  // reread also drops the calls that are gone.
  async function reread(stale) {
    if (rereading || stale.length === 0) return;
    rereading = true;
    try {
      const before = Math.max(...stale.map(call => call.id)) + 1, page = await readPage(before);
      const kept = page.calls.filter(call => known.has(call.id));
      for (const [id, call] of known) if (call.stale && id >= page.earlier && id < before) known.delete(id);
      add(kept);
    } catch (error) {
      failure = error;
    }
    rereading = false;
  }

  function draw() {
    if (!list.isConnected) return;
    const onLast = list.current >= calls.length - 1 && !drawer.open;
    const top = calls[Math.floor(scrollTop / ROW_HEIGHT)], current = calls[list.current];
    const indexOf = call => calls.findIndex(c => c.id === call?.id), topWas = indexOf(top);
    // Each server has a recorder of its own, so ids are not quite in the order of time.
    if (unsorted) calls = [...known.values()].sort((a, b) => a.time_ms - b.time_ms || a.id - b.id);
    unsorted = false;

    timeline.hidden = list.hidden = calls.length === 0;
    nothing.hidden = calls.length > 0;
    more.hidden = !earlier || reading;
    const filtered = query.text || query.failed, searching = reading || earlier === undefined;
    fill(nothing, searching ? "Searching…" : filtered ? "No call matches." : "No calls yet. They appear here as they happen.");
    fill(status, failure ? el("span.bad", failure.message) : calls.length > 0 &&
      [earlier ? "The newest " : "", plural(calls.length, filtered ? "matching call" : "call"), reading && ", searching…"]);
    list.current = following && onLast ? Math.max(0, calls.length - 1) : Math.max(0, indexOf(current));
    scrollTop = following ? calls.length * ROW_HEIGHT : scrollTop + (indexOf(top) - topWas) * ROW_HEIGHT;
    list.show(calls.length, scrollTop);
    if (calls.length > 0 && document.activeElement === panel) list.focus(); // which waited there for them
    list.scrollTop = scrollTop; // a new server's lane may have shortened the list
    latest.hidden = following;
  }

  // readEarlier reads back until it has found a screenful. The server answers
  // soon even if it has found nothing, so a long search can be given up.
  async function readEarlier() {
    if (reading || earlier === 0) return;
    reading = true;
    try {
      for (let found = 0; found < SCREENFUL && earlier !== 0;) {
        const before = earlier, page = await readPage(before);
        if (earlier !== before) break; // a burst has taken the place of what this page follows
        earlier = page.earlier;
        found += page.calls.length;
        add(page.calls);
      }
    } catch (error) {
      failure = error;
    }
    reading = false;
    later(draw);
  }

  function scrolled() {
    [following, scrollTop] = [atEnd(), list.scrollTop];
    latest.hidden = following;
    if (scrollTop === 0 && !following) readEarlier();
  }
  for (const type of ["scroll", "keydown"]) list.addEventListener(type, scrolled);
  const ticker = setInterval(() => list.querySelector(".busy") && later(draw), 250);
  signal.addEventListener("abort", () => clearInterval(ticker));
  return {node: el(".card.waterfall", timeline, list, nothing, el("footer", status, more, latest)), list, addNew, revise, draw, readEarlier};
}
