// Mouse, fingers and keys on a spectrum, as calls to its viewer.
import { shareAt, widthOf } from "./chart.js";

const TAP = 6; // pixels that a pointer may slip before it drags
const REACH = { touch: 20, pen: 12, mouse: 10 }; // pixels within which a peak is meant
const KEYS = { ArrowLeft: "previous", ArrowRight: "next", "+": "in", "=": "in", "-": "out", 0: "reset", h: "harmonics", l: "log" };
const WITH_SHIFT = { ArrowLeft: "left", ArrowRight: "right" };

let scrolledAt = -Infinity;
addEventListener("scroll", (event) => (scrolledAt = event.timeStamp), { passive: true });

export function listen(canvas, viewer) {
  const down = new Map(); // where each pointer is
  let dragging = false;
  const grip = () => {
    const [one, other = one] = down.values();
    return { middle: shareAt(canvas, (one.x + other.x) / 2), spread: Math.hypot(one.x - other.x, one.y - other.y) };
  };

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    down.set(event.pointerId, { x: event.clientX, y: event.clientY });
    dragging = down.size > 1;
  });
  canvas.addEventListener("pointermove", (event) => {
    const last = down.get(event.pointerId);
    if (!last || !(dragging ||= Math.abs(event.clientX - last.x) > TAP)) return;
    const before = grip();
    down.set(event.pointerId, { x: event.clientX, y: event.clientY });
    const after = grip();
    viewer.zoom(before.spread && after.spread ? after.spread / before.spread : 1, before.middle, after.middle);
  });
  canvas.addEventListener("pointerup", (event) => {
    if (down.delete(event.pointerId) && !dragging) {
      viewer.pick(shareAt(canvas, event.clientX), (REACH[event.pointerType] ?? REACH.mouse) / widthOf(canvas));
    }
  });
  canvas.addEventListener("pointercancel", (event) => down.delete(event.pointerId));
  // Two fingers are a pinch, even if they also move up or down.
  canvas.addEventListener("touchmove", (event) => event.touches.length > 1 && event.cancelable && event.preventDefault(), { passive: false });

  // The wheel is the page's while that is scrolling past, and when there is no further to zoom.
  canvas.addEventListener("wheel", (event) => {
    if (event.timeStamp - scrolledAt < 250 && !event.ctrlKey) return;
    const at = shareAt(canvas, event.clientX), pixels = event.deltaMode ? 30 : 1;
    const moved = Math.abs(event.deltaX) > Math.abs(event.deltaY)
      ? viewer.zoom(1, at, at - (event.deltaX * pixels) / widthOf(canvas))
      : viewer.zoom(Math.exp((-event.deltaY * pixels) / (event.ctrlKey ? 100 : 300)), at);
    if (moved || event.ctrlKey) event.preventDefault();
  }, { passive: false });

  canvas.addEventListener("keydown", (event) => {
    const command = (event.shiftKey && WITH_SHIFT[event.key]) || KEYS[event.key] || KEYS[event.key.toLowerCase()];
    if (!command || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    viewer.run(command);
  });
}
