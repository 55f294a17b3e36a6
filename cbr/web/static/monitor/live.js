// Keeps the parts marked data-live up to date, and says so whenever it cannot.
import { drawTrend, fetched } from "./charts.js";
import { alarmSound } from "./sound.js";

const button = document.getElementById("sound"); // only the dashboard has it
const EVERY_MS = button ? 1500 : 3000, LATE_MS = EVERY_MS + 5000;
const beep = button && alarmSound(button);
const address = document.getElementById("lost").dataset.from || location.href;
const parts = (page) => [...page.querySelectorAll("[data-live]")];
const shown = new Map(parts(document).map((part) => [part.id, part.outerHTML]));
let title = document.title, isAsking = false, askedAt = Date.now(), trueAt = askedAt, failure = null;

// The wall clock goes on while a computer sleeps, but may also be set back.
const since = (moment) => Math.abs(Date.now() - moment);

// Only the parts that changed are replaced, so that focus stays and nothing is announced twice.
function take(page) {
  if (!parts(page).length) throw new Error("not this server's page");
  if (parts(page).some((part) => !shown.has(part.id))) return location.reload(); // after an upgrade
  title = page.title || title;
  showLocalTimes(page);
  for (const part of parts(page)) {
    if (shown.get(part.id) === part.outerHTML) continue;
    shown.set(part.id, part.outerHTML);
    const old = document.getElementById(part.id);
    for (const fold of part.querySelectorAll("details[id]")) fold.open = document.getElementById(fold.id)?.open;
    Object.assign(old, { hidden: part.hidden }).replaceChildren(...part.childNodes);
  }
}

function showWhetherLost() {
  const why = failure ?? (since(trueAt) > LATE_MS ? "silent" : null), lost = document.getElementById("lost");
  const wanted = why ? `⚠ Not updating · ${title}` : title;
  if (document.title !== wanted) document.title = wanted;
  if (document.body.dataset.watch === (why ?? "live")) return;
  document.body.dataset.watch = why ?? "live";
  lost.querySelector("[data-since]").textContent = new Date(trueAt).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
  for (const reason of lost.querySelectorAll("[data-why]")) reason.hidden = reason.dataset.why !== why;
  lost.hidden = !why;
}

async function update() {
  if (isAsking) return;
  isAsking = true;
  const began = (askedAt = Date.now());
  try {
    take(new DOMParser().parseFromString(await (await fetched(address)).text(), "text/html"));
    [trueAt, failure] = [began, null];
    if (!document.hidden) drawTrend();
  } catch ({ cause }) {
    failure = cause === 401 ? "signed-out" : cause ? "failing" : "silent";
  }
  isAsking = false;
  showWhetherLost();
}

function tick() {
  showWhetherLost();
  if (since(askedAt) >= EVERY_MS) update();
  if (document.querySelector("[data-ringing]")) beep?.();
}

// A form in a live part was accepted. Loading the page anew could cost it the right to sound.
document.addEventListener("outdated", () => {
  askedAt = 0;
  tick();
});

// Nothing runs in a frozen tab, so it must look out of date before it freezes.
document.addEventListener("freeze", () => {
  failure = "silent";
  showWhetherLost();
});
document.addEventListener("visibilitychange", tick);
new Worker("/static/monitor/ticker.js").onmessage = tick;
setInterval(tick, 1000); // should the worker not load
tick();
