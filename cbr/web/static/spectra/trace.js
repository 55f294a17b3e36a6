// Finding and reading the peaks of a trace: { frequencies, amplitudes, unit }, ascending in Hz.

export const topOf = (trace) => trace.frequencies.at(-1);

// The first point at or above this frequency, or else the last.
export function indexAt({ frequencies }, hz) {
  let low = 0, high = frequencies.length - 1;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (frequencies[middle] < hz) low = middle + 1; else high = middle;
  }
  return low;
}

// Of the points in this band; the nearest if it holds none.
export function tallest(trace, low, high) {
  const { frequencies, amplitudes } = trace;
  let best = indexAt(trace, low);
  if (best && frequencies[best] > high && low - frequencies[best - 1] < frequencies[best] - high) return best - 1;
  for (let at = best; frequencies[at] <= high; at++) if (amplitudes[at] > amplitudes[best]) best = at;
  return best;
}

export function peakNear(trace, hz, reach) {
  const { amplitudes } = trace;
  let at = tallest(trace, hz - reach, hz + reach);
  for (const way of [1, -1]) while (amplitudes[at + way] > amplitudes[at]) at += way;
  return at;
}

// The next peak that way which is the tallest within `reach` of itself, and above `least`.
export function nextPeak(trace, from, way, reach, least) {
  const { frequencies, amplitudes } = trace;
  for (let at = from + way; at > 0 && at < frequencies.length - 1; at += way) {
    if (amplitudes[at] > least && peakNear(trace, frequencies[at], reach) === at) return at;
  }
  return from;
}

// A tone lies between two points. Its tenth harmonic would be missed by ten times that error.
export function frequencyOf({ frequencies, amplitudes }, at) {
  const step = frequencies[at + 1] - frequencies[at];
  const [before, here, after] = [at - 1, at, at + 1].map((each) => Math.log(amplitudes[each]));
  const shift = (before - after) / (2 * (before - 2 * here + after));
  const isEven = Math.abs(frequencies[at] - frequencies[at - 1] - step) < 0.01 * step;
  return frequencies[at] + (isEven && Math.abs(shift) <= 0.5 ? shift * step : 0);
}
