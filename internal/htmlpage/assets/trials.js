
// The trials of a task. One that did not pass opens as a transcript.

function transcript(trial) {
  const tone = who => ({person: "", model: "", call: ".faint", ok: ".faint"})[who] ?? ".bad";
  return el("dl.transcript", trial.transcript.map(u => [
    el("dt" + tone(u.who), u.who), el(tone(u.who) ? "dd.prose.code" : "dd.prose", excerpt(u.text))]));
}

function trialsCard(task, keep) {
  if (!task) return null;
  const open = task.runs.filter(t => t.verdict !== "passed" && keep(t, t.verdict, t.reason, t.transcript?.map(u => u.text)));
  const list = el("");
  const more = some(list, open, 20, t => el("details.trial", t === open[0] && {open: ""},
    el("summary", el("b", `Trial ${t.trial} `), pill(t.verdict === "failed" ? "bad" : "warn", t.verdict), " ", t.reason),
    t.transcript && transcript(t)));
  const tally = `${commas(task.passed)} of ${commas(task.trials)} passed` + (task.inconclusive > 0 ? `, ${commas(task.inconclusive)} inconclusive` : "");
  const tokens = task.input_tokens > 0 && `${commas(task.input_tokens)} tokens in and ${commas(task.output_tokens)} out`;
  return card("Trials", tally, el("p.faint", [task.model, tokens, "the checks and calls shown are those of one typical trial"].filter(Boolean).join(" · ")), list, more);
}
