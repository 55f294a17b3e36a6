// The spectrum viewer, whose parts are in the macro `spectra` of parts.html.
import { draw, plain, widthOf } from "./chart.js";
import { listen } from "./gestures.js";
import { frequencyOf, indexAt, nextPeak, peakNear, tallest, topOf } from "./trace.js";

const BEARING = { bpfo: "outer race", bpfi: "inner race", bsf: "rolling element", ftf: "cage" };
const ALSO_IN = { "m/s²": [1 / 9.80665, "g"], "mm/s": [1 / 25.4, "in/s"], "µm": [1 / 25.4, "mil"] };
const SLIP = 0.015; // a bearing's line lies within this share of where its geometry puts it
const NARROWEST_HZ = 1, HARMONICS_LISTED = 8;

const element = (tag, textContent, more = {}) => Object.assign(document.createElement(tag), { textContent }, more);
const fixed = (value, digits) => value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

async function fetched(address, asked) {
  const query = new URLSearchParams(Object.entries(asked).filter(([, value]) => value));
  const response = await fetch(`${address}?${query}`).catch(() => null);
  if (!response) throw new Error("The server did not answer. Load the page again to see the spectra.");
  if (response.status === 401) throw new Error("You are signed out. Sign in again to see the spectra.");
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.detail);
  return reply;
}

function placeOf({ point, direction, channel }) {
  return [[point, direction].filter(Boolean).join(" "), channel && `channel ${channel}`].filter(Boolean).join(", ");
}

// The frequencies that one tap shows the harmonics of.
function marksOf({ rpm, orders, line_frequency: line }) {
  const marks = rpm ? [["1×", 1, "shaft speed"]] : [];
  for (const key of new Set([...Object.keys(BEARING), ...Object.keys(orders)])) {
    const order = orders[key];
    if (!rpm || !order) continue;
    marks.push([key in BEARING ? key.toUpperCase() : capital(key.replace(/^order_/, "").replaceAll("_", " ")), order, BEARING[key]]);
  }
  return [
    ...marks.map(([name, order, meaning]) => ({ name, hz: (order * rpm) / 60, title: [meaning, `${plain(order, 5)}×`].filter(Boolean).join(", ") })),
    ...(line ? [{ name: "Line", hz: line, title: `supply, ${line} Hz` }] : []),
  ];
}

class Viewer {
  log = false;
  at = null; // the point under the cursor
  mark = null; // whose harmonics are shown: one of marksOf, or "cursor"
  asked = 0;

  constructor(root) {
    this.root = root;
    this.canvas = root.querySelector("canvas");
    this.parts = Object.fromEntries([...root.querySelectorAll("[data-part]")].map((each) => [each.dataset.part, each]));
    this.parts.source.addEventListener("change", () => this.load(this.parts.source.value));
    this.parts.axis.addEventListener("change", () => this.update());
    root.addEventListener("click", ({ target }) => target.dataset.do && this.run(target.dataset.do));
    listen(this.canvas, this);
    new ResizeObserver(() => this.update()).observe(this.canvas);
  }

  async load(source) {
    const { root, parts } = this, turn = ++this.asked;
    root.setAttribute("aria-busy", "true");
    try {
      const found = await fetched(root.dataset.spectra, { source });
      const { point, direction } = found.sources[found.source - 1] ?? {};
      const other = root.dataset.under && found.source && await fetched(root.dataset.under, { point, direction }).catch(() => null);
      if (turn !== this.asked) return;
      root.hidden = !found.sources.length && !found.warnings.length;
      Object.assign(this, { found, other });
      this.offer();
      if (!found.spectra.length) throw new Error(found.warnings.join(" ") || "No spectrum can be drawn without the shaft speed.");
      const same = found.spectra.find((each) => each.name === this.trace?.name);
      this.choose(same ?? found.spectra[0], Boolean(same));
    } catch (error) {
      if (turn !== this.asked) return;
      this.trace = null;
      parts.reading.textContent = error.message;
    }
    for (const part of [this.canvas, parts.tools, parts.traces, parts.harmonics, parts.note]) part.hidden = !this.trace;
    root.removeAttribute("aria-busy");
  }

  offer() {
    const { found, parts } = this, places = found.sources.map(placeOf);
    parts.source.replaceChildren(...found.sources.map((each, at) => {
      const isClear = places[at] && places.indexOf(places[at]) === places.lastIndexOf(places[at]);
      return new Option(isClear ? places[at] : [places[at], each.file].filter(Boolean).join(", "), each.number);
    }));
    Object.assign(parts.source, { value: found.source, hidden: found.sources.length < 2 });
    parts.traces.replaceChildren(...found.spectra.map((trace) =>
      element("button", capital(trace.name), { type: "button", onclick: () => this.choose(trace) })));
    this.marks = marksOf(found);
    if (this.mark?.name) this.mark = this.marks.find((each) => each.name === this.mark.name);
    parts.marks.replaceChildren(...this.marks.map((mark) =>
      element("button", mark.name, { type: "button", className: "chip", title: mark.title, onclick: () => this.showMark(mark) })));
    parts.axis.options[2].disabled = !found.rpm;
    if (!found.rpm && parts.axis.value === "orders") parts.axis.value = "Hz";
  }

  // From one point to the next the view stays, so that the same peak can be compared.
  choose(trace, keepView = false) {
    const { found, other } = this, was = this.cursor();
    const theirs = other?.spectra?.find((each) => each.name === trace.name && each.unit === trace.unit);
    const stretch = (found.rpm && other?.rpm && found.rpm / other.rpm) || 1;
    this.trace = trace;
    this.under = theirs && { ...theirs, frequencies: theirs.frequencies.map((hz) => hz * stretch) };
    this.at = was && was.hz <= topOf(trace) ? peakNear(trace, was.hz, 0.002 * was.hz) : null;
    const rescaled = Math.abs(stretch - 1) > 1e-3 ? ` (${plain(other.rpm, 4)} rpm, moved to this speed)` : "";
    this.parts.note.textContent = [
      found.rpm ? `Shaft speed ${plain(found.rpm, 5)} rpm${found.order_tracked ? ", order tracked" : ""}.` : "The shaft speed is not known, so there are no orders.",
      theirs && `In blue: case ${this.root.dataset.under.match(/\d+/)}${rescaled}.`,
      ...found.warnings,
    ].filter(Boolean).join(" ");
    if (keepView) this.look(this.low, this.high - this.low); else this.reset();
  }

  // At first, the band in which that kind of spectrum shows its faults.
  reset() {
    const { trace, found } = this, shaft = found.rpm / 60;
    const bearing = Math.max(6, ...Object.keys(BEARING).map((key) => found.orders[key] ?? 0));
    const usual = { velocity: (widthOf(this.canvas) < 400 ? 20 : 40) * shaft || 1000, displacement: 20 * shaft || 500, envelope: 3.5 * bearing * shaft || 500 };
    const strongest = trace.frequencies[tallest(trace, 0, Infinity)];
    this.look(0, Math.max(usual[trace.name] ?? Infinity, 1.2 * strongest));
  }

  // Gives whether the view moved.
  look(from, width) {
    const span = Math.min(Math.max(width, NARROWEST_HZ), topOf(this.trace)), low = clamp(from, 0, topOf(this.trace) - span);
    const moved = Math.abs(low - this.low) + Math.abs(low + span - this.high) > 1e-9;
    Object.assign(this, { low, high: low + span });
    this.update();
    return moved;
  }

  // What lay at the share `from` of the width comes to lie at `to`.
  zoom(factor, from, to = from) {
    if (!this.trace) return false;
    const span = this.high - this.low, next = Math.max(span / factor, NARROWEST_HZ);
    return this.look(this.low + from * span - to * next, next);
  }

  pick(share, reach) {
    if (!this.trace) return;
    const span = this.high - this.low;
    this.at = peakNear(this.trace, this.low + clamp(share, 0, 1) * span, reach * span);
    this.update();
  }

  showMark(mark) {
    this.mark = this.mark === mark ? null : mark;
    if (!this.mark) return this.update();
    this.at = mark.hz <= topOf(this.trace) ? tallest(this.trace, mark.hz * (1 - SLIP), mark.hz * (1 + SLIP)) : null;
    if (mark.hz < this.low || mark.hz > this.high) this.look(0, 4.5 * mark.hz); else this.update();
  }

  step(way) {
    const { trace, low, high } = this, span = high - low, top = tallest(trace, low, high);
    const inView = trace.amplitudes.slice(indexAt(trace, low), indexAt(trace, high) + 1).sort((a, b) => a - b);
    const least = Math.max(3 * inView[inView.length >> 1], trace.amplitudes[top] * (this.log ? 1e-3 : 0.03));
    this.at = this.shareOfCursor() === null ? top : nextPeak(trace, this.at, way, (6 * span) / widthOf(this.canvas), least);
    if (this.shareOfCursor() === null) this.look(this.cursor().hz - span / 2, span);
  }

  run(command) {
    if (!this.trace) return;
    const share = this.shareOfCursor(), pivot = share ?? (this.low ? 0.5 : 0);
    ({
      previous: () => this.step(-1),
      next: () => this.step(1),
      in: () => this.zoom(2, pivot, share === null ? pivot : 0.5),
      out: () => this.zoom(0.5, pivot),
      left: () => this.zoom(1, 0, 0.25),
      right: () => this.zoom(1, 0.25, 0),
      reset: () => this.reset(),
      log: () => (this.log = !this.log),
      harmonics: () => {
        this.mark = this.mark === "cursor" ? null : "cursor";
        this.at ??= tallest(this.trace, this.low, this.high);
      },
    })[command]();
    this.update();
  }

  cursor() {
    return this.trace && this.at !== null ? { hz: frequencyOf(this.trace, this.at), amplitude: this.trace.amplitudes[this.at] } : null;
  }

  // Null unless it is in view.
  shareOfCursor() {
    const share = (this.cursor()?.hz - this.low) / (this.high - this.low);
    return share >= 0 && share <= 1 ? share : null;
  }

  update() {
    if (!this.trace) return;
    const { trace, under, low, high, found, parts, root } = this, cursor = this.cursor(), inDecibels = trace.unit === "dB";
    const comb = this.mark === "cursor" ? cursor?.hz : this.mark?.hz, log = this.log && !inDecibels;
    const amplitudeName = inDecibels ? "dB over noise" : `${trace.unit ?? "amplitude"} RMS`;
    const axis = { name: parts.axis.value, perHz: { Hz: 1, CPM: 60, orders: 60 / found.rpm }[parts.axis.value] };
    const isQuery = Boolean(root.dataset.under) || root.dataset.spectra.includes("/queries/");
    draw(this.canvas, { trace, under, low, high, log, axis, cursor, comb, amplitudeName, isQuery });
    Object.assign(this.canvas.dataset, { low, high });

    const button = (name) => root.querySelector(`[data-do=${name}]`);
    Object.assign(button("log"), { ariaPressed: log, disabled: inDecibels });
    button("harmonics").ariaPressed = this.mark === "cursor";
    found.spectra.forEach((each, at) => (parts.traces.children[at].ariaPressed = each === trace));
    this.marks.forEach((each, at) => (parts.marks.children[at].ariaPressed = each === this.mark));
    // A screen reader says it again each time that it is written.
    const reading = this.reading(cursor, amplitudeName);
    if (parts.reading.textContent !== reading.map((each) => each.textContent).join("")) parts.reading.replaceChildren(...reading);
    parts.harmonics.replaceChildren(...this.harmonics(comb));
  }

  reading(cursor, amplitudeName) {
    if (!cursor) {
      const byTouch = matchMedia("(pointer: coarse)").matches;
      return [element("small", byTouch ? "Tap a peak to read it. Pinch to zoom, and drag sideways to pan." : "Click a peak to read it. Turn the wheel to zoom, and drag to pan.")];
    }
    const { trace, under, found } = this, { hz, amplitude } = cursor, [factor, unit] = ALSO_IN[trace.unit] ?? [];
    const theirs = under && hz <= topOf(under) && under.amplitudes[tallest(under, 0.995 * hz, 1.005 * hz)];
    return [
      element("b", `${fixed(hz, 2)} Hz `),
      element("span", `${fixed(60 * hz, 0)} CPM `),
      found.rpm && element("span", `${fixed((60 * hz) / found.rpm, 3)}× `),
      element("b", `${plain(amplitude)} ${amplitudeName} `),
      unit && !under && element("span", `${plain(factor * amplitude)} ${unit} `),
      theirs && element("span", `case: ${plain(theirs)}`),
    ].filter(Boolean);
  }

  // The tallest point at each: close by for a measured peak, within the slip for a bearing's order.
  harmonics(comb) {
    const { trace, mark } = this, slack = mark?.name?.toLowerCase() in BEARING ? SLIP : 0.002;
    const count = comb ? Math.min(HARMONICS_LISTED, Math.floor(topOf(trace) / comb)) : 0;
    return Array.from({ length: count }, (_, at) => {
      const hz = (at + 1) * comb, amplitude = trace.amplitudes[tallest(trace, hz * (1 - slack), hz * (1 + slack))];
      const item = element("li", `${at + 1}: ${fixed(hz, 2)} Hz `);
      item.append(element("b", `${plain(amplitude)} ${trace.unit ?? ""}`));
      return item;
    });
  }
}

const started = new WeakSet();
// One that is folded away asks for nothing until it is opened.
const nearing = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((each) => each.isIntersecting)) {
    nearing.unobserve(target);
    new Viewer(target).load();
  }
}, { rootMargin: "3000px" });

export function start() {
  for (const root of document.querySelectorAll("[data-spectra]")) {
    if (started.has(root)) continue;
    started.add(root);
    root.hidden = false;
    nearing.observe(root);
  }
}
