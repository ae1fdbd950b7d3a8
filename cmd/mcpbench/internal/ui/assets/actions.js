
// One call in the drawer, and what can be done with it.

let opened;

async function openCall(id, move) {
  const mine = opened = {id, move}, wasOpen = drawer.open;
  let call;
  try {
    call = await get(`calls/${id}`);
  } catch (error) {
    call = {tool: "", outcome: "not read", reason: error.message, start_ms: 0, latency_ms: 0};
  }
  if (opened !== mine || wasOpen && !drawer.open) return;
  Object.assign(mine, {running: isRunning(call), texts: storedTexts(call)});
  showCall({...call, number: `c${id}`}, move, call.id && {
    facts: {
      Server: `${call.server} ${call.version}`, Started: new Date(call.time_ms).toLocaleString("sv"),
      [call.remote ? "URL" : "Command"]: call.address, Session: call.session,
    },
    above: [actions(call), call.note && el("p.note", call.note), call.findings.map(findingNote)],
    below: call.stderr && payload("Stderr around the call", withoutColours(call.stderr)),
  });
}

// callEnded shows the answer of a call that was opened while it ran.
function callEnded(id) {
  if (drawer.open && opened.id === id && opened.running) openCall(id, opened.move);
}

const storedTexts = call => JSON.stringify([call.arguments, call.result, call.reason, call.stderr, call.address, call.findings]);

// reviseCall shows the open call anew only if it has changed, so that what has been typed stays.
async function reviseCall() {
  if (!drawer.open) return;
  const mine = opened, call = await get(`calls/${mine.id}`).catch(() => ({}));
  if (drawer.open && opened === mine && storedTexts(call) !== mine.texts) openCall(mine.id, mine.move);
}

function actions(call) {
  const forms = call.resendable ? [["Edit and retry", retryForm(call)], ["Keep as a test", keepForm(call)]] : [];
  const buttons = forms.map(([label, form]) => el("button", {onclick: () => reveal(form.hidden && form)}, label));
  function reveal(chosen) {
    forms.forEach(([, form], i) => {
      form.hidden = form !== chosen;
      buttons[i].ariaExpanded = form === chosen;
    });
    if (chosen) chosen.querySelector("textarea, input").focus();
  }
  reveal(null);
  const json = async () => (await request(`calls/${call.id}/json`, {})).text();
  return [el(".actions", buttons, copyButton("as JSON", json, "Copy as JSON")), forms.map(([, form]) => form)];
}

// actionForm runs one action at a time, and shows what it returns or throws. Act
// gets the function with which to run another in its place.
function actionForm(id, fields, label, waiting, act) {
  let busy = false;
  const outcome = el("", {role: "status"}), submit = el("button.primary", {type: "submit"}, label);
  async function run(action) {
    if (busy) return;
    submit.ariaDisabled = busy = true;
    if (outcome.contains(document.activeElement)) submit.focus();
    fill(outcome, el("p.faint", waiting));
    fill(outcome, await action(run).catch(problem));
    submit.ariaDisabled = busy = false;
    outcome.querySelector("[autofocus]")?.focus();
  }
  const form = el("form.action", {
    id,
    onsubmit: event => (event.preventDefault(), run(act)),
    onkeydown(event) {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
      if (event.key !== "Escape") event.stopPropagation(); // the drawer's keys would move to another call
    },
  }, fields.main, el(".actions", submit, fields.beside), outcome);
  return form;
}

function retryForm(call) {
  const original = indent(call.arguments || "{}");
  const editor = el("textarea", {spellcheck: false, rows: Math.min(original.split("\n").length + 1, 14)});
  const history = el("input", {type: "checkbox"});
  editor.value = original;

  const send = body => async run => {
    let retry;
    try {
      retry = await post(`calls/${call.id}/retry`, body);
    } catch (error) {
      return [problem(error), el("p.faint", "In a terminal you can name another server:"), command(`mcpbench retry c${call.id} -- COMMAND`)];
    }
    const write = retry.skipped.find(gap => gap.write);
    if (!write) return retryOutcome(call, retry);
    // The answer is to this question, whatever has been typed since.
    return el(".note", {role: "alert"},
      el("p", el("b", "This is not read-only, and was not sent.")), el("p.code", write.subject),
      body.history && el("p", "A yes covers every write among the earlier calls."),
      el(".actions",
        el("button", {type: "button", autofocus: "", onclick: () => run(async () => el("p.faint", "Nothing was changed."))}, "Cancel"),
        el("button.bad", {type: "button", onclick: () => run(send({...body, allow_writes: true}))}, "Send it to the live server")));
  };
  return actionForm("retry", {
    main: call.editable && el("label.field", el("span.faint", "Arguments, as JSON"), editor),
    beside: el("label", history, "Send its earlier calls first"),
  }, "Retry", "Starting the server, and sending the call…", async run => {
    const edited = editor.value !== original;
    // The text itself is sent, so numbers keep their digits.
    if (edited && Object.getPrototypeOf(JSON.parse(editor.value) ?? 0) !== Object.prototype) throw new Error("The arguments must be a JSON object.");
    return send({arguments: edited ? editor.value : "", history: history.checked})(run);
  });
}

function retryOutcome(call, retry) {
  const now = retry.after;
  return [
    el("p", pill(retry.passed ? "good" : "bad", retry.verdict), now && el("span.faint", ` ${now.outcome} after ${duration(now.latency_ms)}`),
      retry.resent > 0 && el("span.faint", `, following ${plural(retry.resent, "earlier call")}`)),
    retry.warning && el("p.note.prose", retry.warning.trim()),
    retry.skipped.map(gap => el("p.note", gap.subject, ": ", gap.reason)),
    now?.reason && !retry.answer.includes(now.reason) && el("p.bad", now.reason),
    retry.answer && el("pre", {tabindex: 0}, texts(retry.answer).join("\n\n") || indent(retry.answer)),
    retry.stored && el("p", el("button", {type: "button", onclick: () => openCall(retry.stored, opened.move)}, `Open it as c${retry.stored}`),
      el("span.faint", " to keep this answer as a test.")),
  ];
}

function keepForm(call) {
  const file = el("input", {type: "text", required: "", spellcheck: false, value: call.scenario});
  const history = el("input", {type: "checkbox"});
  return actionForm("keep", {
    main: el("label.field", el("span.faint", "The scenario's file. What it needs goes beside it."), file),
    beside: el("label", history, "Include its earlier calls"),
  }, "Write the test", "Writing…", async () => {
    const kept = await post(`calls/${call.id}/keep`, {file: file.value, history: history.checked});
    return [
      kept.files.map(f => el("p", pill("good", "wrote"), " ", el("span.code", f.path))),
      kept.warnings.map(text => el("p.note.prose", text.trim())),
      call.outcome === "ok" && !call.flawed ? [el("p", kept.live ? "Run it, against your server:" : "Run it offline:"), command(kept.run)] : [
        el("p", "The test expects the call to work, so it fails as the call did:"), command(kept.run),
        el("p", "Once the cause is mended, record the fix:"), command(kept.update)],
    ];
  });
}
