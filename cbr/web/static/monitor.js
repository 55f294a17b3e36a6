// Live charts, and the alarm's sound.
const EVERY_MS = 1500;
const LEFT = 52, BOTTOM = 17, TOP = 3;
const panel = document.querySelector("[data-trend]");
const choice = panel.querySelector("select");
const short = (value) => value.toLocaleString([], { maximumSignificantDigits: 4 });

function add(parent, name, attributes = {}, text = "") {
  const space = name === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  const element = parent.appendChild(document.createElementNS(space, name));
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return element;
}

// Charts are drawn once they all have their place, since that sets their width.
function chart(parent, trend, { title, rows, values, departed, range, limit, format = short }) {
  const known = values.filter((value) => value !== null);
  const figure = add(parent, "figure", { class: departed ? "chart departed" : "chart" });
  const caption = add(figure, "figcaption");
  add(caption, "span", {}, title);
  add(caption, "b", {}, values.at(-1) == null ? "no reading" : format(values.at(-1)));
  const svg = add(figure, "svg", { role: "img", "aria-label": title });
  const [low, high] = range ?? (known.length ? [Math.min(...known), Math.max(...known)] : [0, 1]);
  return () => {
    const { width, height } = svg.getBoundingClientRect();
    const first = trend.rows[0], last = trend.rows.at(-1), tall = height - BOTTOM - TOP;
    const within = (share) => Math.min(1, Math.max(0, share));
    const x = (row) => LEFT + (width - LEFT - 1) * within((row - first) / (last - first || 1));
    const y = (value) => TOP + tall * (high > low ? within((high - value) / (high - low)) : 0.5);
    const band = (kind, from, to) => add(svg, "rect", { class: kind, x: x(from), y: TOP, width: x(to) - x(from), height: tall });
    band("frame", first, last);
    for (const { dataset } of panel.querySelectorAll("#marks i")) band("episode", +dataset.from, +dataset.to || last);
    if (limit) add(svg, "line", { class: "limit", x1: LEFT, x2: width, y1: y(limit), y2: y(limit) });
    const steps = values.map((value, at) =>
      value === null || rows[at] < first ? "" : `${values[at - 1] == null || rows[at - 1] < first ? "M" : "L"}${x(rows[at])} ${y(value)}h0`);
    add(svg, "path", { class: "line", d: steps.join("") });
    const label = (text, left, top, anchor) => add(svg, "text", { x: left, y: top, "text-anchor": anchor }, text);
    const moment = (at) => new Date(1000 * trend.times.at(at)).toLocaleTimeString()
      + (width > 380 ? `, row ${trend.rows.at(at).toLocaleString()}` : ""); // or the two would overlap
    label(format(high), LEFT - 5, TOP + 9, "end");
    label(format(low), LEFT - 5, TOP + tall, "end");
    label(moment(0), LEFT, height - 3, "start");
    label(moment(-1), width, height - 3, "end");
  };
}

function draw(trend) {
  const [scores, traces] = [".scores", ".traces"].map((name) => panel.querySelector(name));
  scores.replaceChildren();
  traces.replaceChildren();
  panel.querySelector("[data-empty]").hidden = trend.rows.length > 0;
  if (!trend.rows.length) return;
  const charts = [];
  const score = (values, details) => {
    const rows = trend.rows.filter((_, at) => values[at] !== null);
    if (rows.length) charts.push(chart(scores, trend, { rows, values: values.filter((value) => value !== null), ...details }));
  };
  score(trend.probability, { title: "Fault probability", range: [0, 1], format: (value) => `${Math.round(100 * value)}%` });
  score(trend.departure, { title: "Departure from healthy running (limit 1)", range: [0, 4], limit: 1, format: (value) => short(+value.toFixed(1)) });
  for (const trace of trend.traces) charts.push(chart(traces, trend, { title: trace.sensor, ...trace }));
  for (const paint of charts) paint();
  if (trend.sensors.length > trend.traces.length && !choice.length) {
    for (const name of ["", ...trend.sensors]) choice.add(new Option(name || "those that departed", name));
    choice.value = new URL(location).searchParams.get("sensor") ?? "";
    choice.parentElement.hidden = false;
  }
}

async function fetched(address) {
  const response = await fetch(address, { signal: AbortSignal.timeout(15000) });
  if (!response.ok || response.redirected) throw new Error(response.statusText);
  return response;
}

const drawTrend = async () => draw(await (await fetched(panel.dataset.trend)).json());

// Only the parts that changed are replaced, so that focus stays and nothing is announced twice.
const shown = new Map();
async function updatePage() {
  const page = new DOMParser().parseFromString(await (await fetched(location.href)).text(), "text/html");
  document.title = page.title;
  for (const part of page.querySelectorAll("[data-live]")) {
    if (shown.get(part.id) === part.outerHTML) continue;
    shown.set(part.id, part.outerHTML);
    Object.assign(document.getElementById(part.id), { hidden: part.hidden }).replaceChildren(...part.childNodes);
  }
  showLocalTimes();
}

function alarmSound(button) {
  const audio = new AudioContext();
  let muted = false;
  const on = () => !muted && audio.state === "running";
  const label = () => { button.textContent = on() ? "Sound is on: mute" : "Sound is off: turn on"; };
  // Browsers play nothing until the page has been touched.
  document.addEventListener("click", ({ target }) => {
    if (target === button) muted = on();
    audio.resume().then(label);
  });
  audio.addEventListener("statechange", label);
  button.hidden = false;
  label();
  return () => {
    for (const [start, frequency] of on() ? [[0, 880], [0.3, 660]] : []) {
      const tone = new OscillatorNode(audio, { type: "square", frequency });
      tone.connect(new GainNode(audio, { gain: 0.15 })).connect(audio.destination);
      tone.start(audio.currentTime + start);
      tone.stop(audio.currentTime + start + 0.25);
    }
  };
}

async function keepLive() {
  const beep = alarmSound(document.getElementById("sound")), lost = document.getElementById("lost");
  for (;;) {
    lost.hidden = await updatePage().then(drawTrend).then(() => true, () => false);
    if (document.querySelector("[data-ringing]")) beep();
    await new Promise((resume) => setTimeout(resume, EVERY_MS));
  }
}

choice.addEventListener("change", () => {
  const address = new URL(location);
  address.searchParams.set("sensor", choice.value);
  location.assign(address);
});
if (document.querySelector("[data-dashboard]")) keepLive(); else drawTrend();
