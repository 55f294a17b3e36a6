// The charts of a stream's readings.
const PATIENCE_MS = 10000;
const LEFT = 52, BOTTOM = 17, TOP = 3;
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
    for (const [from, to] of trend.episodes) band("episode", from, to ?? last);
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

function draw(panel, trend) {
  const [scores, traces, empty, choice] = [".scores", ".traces", "[data-empty]", "select"].map((name) => panel.querySelector(name));
  scores.replaceChildren();
  traces.replaceChildren();
  empty.textContent = trend ? "No readings are kept for this stretch." : "The readings could not be loaded.";
  empty.hidden = trend?.rows.length > 0;
  if (!empty.hidden) return;
  const charts = [];
  const score = (values, details) => {
    const rows = trend.rows.filter((_, at) => values[at] !== null);
    if (rows.length) charts.push(chart(scores, trend, { rows, values: values.filter((value) => value !== null), ...details }));
  };
  score(trend.probability, { title: "Fault probability", range: [0, 1], format: (value) => `${Math.round(100 * value)}%` });
  score(trend.departure, { title: "Departure from healthy running (limit 1)", range: [0, 4], limit: 1, format: (value) => short(+value.toFixed(1)) });
  for (const trace of trend.traces) charts.push(chart(traces, trend, { title: trace.sensor, ...trace }));
  for (const paint of charts) paint();
  offer(choice, trend.sensors.length > trend.traces.length ? trend.sensors : []);
}

function offer(choice, sensors) {
  if (choice.dataset.sensors === String(sensors)) return;
  choice.dataset.sensors = sensors;
  choice.parentElement.hidden = !sensors.length;
  choice.replaceChildren(...["", ...sensors].map((name) => new Option(name || "those that departed", name)));
  choice.value = new URL(location).searchParams.get("sensor") ?? "";
  choice.onchange = () => {
    const address = new URL(location);
    address.searchParams.set("sensor", choice.value);
    location.assign(address);
  };
}

// A refusal's status is the error's cause.
export async function fetched(address) {
  const response = await fetch(address, { headers: { "X-Inline": "1" }, cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!response.ok) throw new Error(response.statusText, { cause: response.status });
  return response;
}

let isDrawing = false;

export async function drawTrend() {
  const source = document.querySelector("[data-trend]"), panel = document.getElementById("readings");
  if (!source || isDrawing) return;
  isDrawing = true;
  const trend = await fetched(source.dataset.trend).then((response) => response.json()).catch(() => null);
  isDrawing = false;
  draw(panel, trend);
}
