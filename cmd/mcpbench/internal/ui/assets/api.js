
// Talking to the command that serves the page.

const token = new URLSearchParams(location.search).get("token");

// request asks the server, and throws its words if it refuses.
async function request(path, query, options) {
  const given = Object.entries(query).filter(([, value]) => value);
  const response = await fetch(`/api/${path}?${new URLSearchParams(given)}`, {...options, headers: {Authorization: `Bearer ${token}`}});
  if (!response.ok) throw Object.assign(new Error((await response.text()).trim()), {status: response.status});
  return response;
}

const get = async (path, query = {}, signal) => (await request(path, query, {signal})).json();
const post = async (path, body) => (await request(path, {}, {method: "POST", body: JSON.stringify(body)})).json();

// eachLine gives each line of a response, which is JSON, to take.
async function eachLine(response, take) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", part; !(part = await reader.read()).done;) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    for (const line of lines) take(JSON.parse(line));
  }
}

const pause = ms => new Promise(resolve => setTimeout(resolve, ms));

const clockFormat = new Intl.DateTimeFormat("en-GB", {timeStyle: "medium"});
const dayFormat = new Intl.DateTimeFormat("en", {month: "short", day: "numeric"});
const clock = ms => clockFormat.format(ms);
const isToday = ms => new Date(ms).toDateString() === new Date().toDateString();
const dayAndClock = ms => isToday(ms) ? clock(ms) : `${dayFormat.format(ms)}, ${clock(ms)}`;

const problem = error => el("pre.problem", error.message);
