// Draws a view of a spectrum on a canvas. The colours are those of the other plots.
import { indexAt, tallest } from "./trace.js";

const LEFT = 46, RIGHT = 8, TOP = 22, BOTTOM = 36;
const ORANGE = "#d9730d", BLUE = "#1f5fa8", GREEN = "#2e7d4f", INK = "#17222f", MUTED = "#566474", GRID = "#e9edf2";
const DECADES = 4;

export const plain = (value, digits = 3) => value.toLocaleString("en", { maximumSignificantDigits: digits });
export const widthOf = (canvas) => canvas.clientWidth - LEFT - RIGHT;
// How far across the plot a pointer is, from 0 to 1.
export const shareAt = (canvas, clientX) => (clientX - canvas.getBoundingClientRect().left - LEFT) / widthOf(canvas);

function ticks(low, high, most) {
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = power * [1, 2, 5, 10].find((each) => (high - low) / (power * each) <= most);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => (first + at) * step + 0);
}

// The height of an amplitude from 0 to 1, fitted to what is in view, and the amplitudes to label.
function scaleOf(traces, { low, high, log }) {
  const most = Math.max(...traces.map((each) => each.amplitudes[tallest(each, low, high)])) || 1;
  if (!log) return { share: (value) => value / (1.08 * most), labelled: ticks(0, 1.08 * most, 6) };
  const top = Math.log10(most) + 0.2;
  return {
    share: (value) => Math.max(1 + (Math.log10(value) - top) / DECADES, 0),
    labelled: Array.from({ length: DECADES }, (_, at) => 10 ** (Math.floor(top) - at)),
  };
}

export function draw(canvas, view) {
  const { trace, under, low, high, axis, cursor, comb } = view;
  const width = widthOf(canvas), bottom = canvas.clientHeight - BOTTOM;
  if (width <= 0) return;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `12px ${getComputedStyle(canvas).fontFamily}`;
  pen.lineJoin = "round";

  const scale = scaleOf(under ? [trace, under] : [trace], view);
  const x = (hz) => LEFT + (width * (hz - low)) / (high - low);
  const y = (value) => bottom - (bottom - TOP) * scale.share(value);
  const line = (colour, points, dashes = []) => {
    pen.beginPath();
    for (const point of points) pen.lineTo(...point);
    pen.setLineDash(dashes);
    pen.strokeStyle = colour;
    pen.stroke();
  };
  const write = (text, across, down, textAlign, fillStyle = MUTED) => {
    Object.assign(pen, { textAlign, fillStyle }).fillText(text, across, down);
  };

  for (const value of scale.labelled) {
    line(GRID, [[LEFT, y(value)], [LEFT + width, y(value)]]);
    write(value && (value < 1e-3 || value >= 1e5) ? value.toExponential(1).replace(".0", "") : plain(value), LEFT - 5, y(value) + 4, "right");
  }
  for (const value of ticks(low * axis.perHz, high * axis.perHz, Math.max(width / 60, 3))) {
    const across = x(value / axis.perHz), text = plain(value, 8);
    line(GRID, [[across, TOP], [across, bottom + 4]]);
    write(text, Math.min(across, canvas.clientWidth - pen.measureText(text).width / 2), bottom + 17, "center");
  }
  line(MUTED, [[LEFT, TOP], [LEFT, bottom], [LEFT + width, bottom]]);
  write(axis.name, LEFT + width / 2, bottom + 33, "center");
  write(view.amplitudeName, 0, 11, "left");

  pen.beginPath();
  pen.rect(LEFT, TOP - 6, width + RIGHT, bottom - TOP + 6);
  pen.clip();
  // Harmonics that are too close to tell apart would hide the spectrum, so only the first are drawn.
  const apart = comb ? (width * comb) / (high - low) : 0;
  for (let n = Math.max(Math.ceil(low / comb), 1); comb && n * comb <= high && (apart > 11 || n <= 10); n++) {
    line(GREEN, [[x(n * comb), TOP + 8], [x(n * comb), bottom]], [3, 3]);
    if (n % Math.ceil(22 / apart) === 0) write(n, x(n * comb), TOP + 5, "center", GREEN);
  }
  for (const [each, colour] of [[under, `${BLUE}99`], [trace, view.isQuery ? ORANGE : BLUE]]) {
    if (!each) continue;
    const first = Math.max(indexAt(each, low) - 1, 0), shown = each.frequencies.slice(first, indexAt(each, high) + 1);
    line(colour, shown.map((hz, at) => [x(hz), y(each.amplitudes[first + at])]));
  }
  if (cursor) {
    line(INK, [[x(cursor.hz), y(cursor.amplitude) + 4], [x(cursor.hz), bottom]], [1, 2]);
    pen.beginPath();
    pen.setLineDash([]);
    pen.lineWidth = 1.5;
    pen.arc(x(cursor.hz), y(cursor.amplitude), 4, 0, 2 * Math.PI);
    pen.stroke();
  }
}
