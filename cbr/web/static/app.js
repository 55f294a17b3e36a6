// Comforts only: every page works without this file.
"use strict";

// The box that a refusal is about, unless several go by that name.
function boxOf(form, field) {
  const boxes = [...form.elements].filter((each) => each.labels?.length && each.name.replace(/^(number|category|field):/, "") === field);
  return boxes.length === 1 ? boxes[0] : null;
}

function showProblem(form, message, field) {
  const notice = Object.assign(document.createElement("p"), { className: "notice bad", tabIndex: -1 });
  notice.setAttribute("role", "alert");
  notice.textContent = message;
  const buttons = form.querySelector(":scope > .actions");
  const box = field && boxOf(form, field);
  if (box) {
    box.ariaInvalid = "true";
    for (const fold of form.querySelectorAll("details")) fold.open ||= fold.contains(box);
  }
  const row = box?.closest(".fields, .pair");
  if (row && form.contains(row)) row.after(notice);
  else if (buttons) buttons.before(notice);
  else form.append(notice);
  notice.focus();
}

function showLocalTimes(page = document) {
  for (const time of page.querySelectorAll("time[datetime]")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
}

// Runs for each <main>: the page's own, and any that takes its place.
function prepare() {
  showLocalTimes();
  // Leaving the page cuts a download short, which is no error.
  if (document.querySelector("[data-spectra]")) import("/static/spectra/viewer.js").then((viewer) => viewer.start(), console.warn);
  if (document.querySelector("[data-trend]")) import("/static/monitor/charts.js").then((charts) => charts.drawTrend(), console.warn);
}

function show({ title, main }) {
  document.dispatchEvent(new Event("leaving")); // for drafts.js
  document.title = title;
  document.querySelector("main").replaceWith(main);
  prepare();
}

function parsed(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  for (const fallback of page.querySelectorAll("noscript")) fallback.remove(); // parsed so, its refresh would work
  return { title: page.title, main: page.querySelector("main") };
}

// A page that came in reply to a form has no address, but Back must still lead to that form.
const steps = new Map();
let step = Math.random();

function showReply(html) {
  steps.set(step, { title: document.title, main: document.querySelector("main") });
  history.replaceState({ ...history.state, step }, "");
  history.pushState({ ...history.state, step: (step = Math.random()) }, "");
  show(parsed(html));
  document.querySelector("main").focus();
  scrollTo(0, 0);
  follow();
}

addEventListener("popstate", ({ state }) => {
  if (!state?.step || state.step === step) return;
  if (!steps.has(state.step)) return location.reload();
  steps.set(step, { title: document.title, main: document.querySelector("main") });
  show(steps.get((step = state.step)));
});

// A form is sent in the background, so that a refusal loses neither typing nor chosen files.
async function send(form, button) {
  const body = new FormData(form, button);
  const isLive = document.body.dataset.watch && form.closest("[data-live]");
  const bytes = [...body.values()].reduce((sum, value) => sum + (value.size || 0), 0);
  const most = document.body.dataset.mostMegabytes;
  if (bytes > most * 1e6) {
    return showProblem(form, `These files have ${Math.ceil(bytes / 1e6)} MB, and the server takes ${most} MB at once.`);
  }
  const address = button?.getAttribute("formaction") ?? form.getAttribute("action") ?? location.href;
  const response = await fetch(address, { method: "POST", body, headers: { "X-Inline": "1" } });
  if (response.headers.get("Content-Type").startsWith("text/html")) {
    return showReply(await response.text());
  }
  const reply = await response.json();
  if (reply.go) {
    if (isLive) return document.dispatchEvent(new Event("outdated")); // for live.js
    form.toggleAttribute("data-sent", true);
    return location.assign(reply.go);
  }
  const signedOut = response.status === 401 && location.pathname !== "/sign-in";
  showProblem(form, signedOut ? "You are signed out. Sign in again in another tab, then send this once more." : reply.detail, reply.field);
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  event.preventDefault();
  const question = event.submitter?.dataset.ask;
  if (form.hasAttribute("aria-busy") || (question && !confirm(question))) return;
  form.querySelector("[role=alert]")?.remove();
  for (const box of form.querySelectorAll("[aria-invalid]")) box.ariaInvalid = null;
  form.setAttribute("aria-busy", "true");
  try {
    await send(form, event.submitter);
  } catch {
    showProblem(form, "The server did not answer. What you entered is still here: try again.");
  } finally {
    form.removeAttribute("aria-busy");
  }
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-print]")) loadPictures().then(() => print());
  if (target.matches("[data-back]")) history.back();
  if (target.matches("[data-fill]")) {
    const input = target.form.elements[target.dataset.fill];
    input.value = target.value;
    input.dispatchEvent(new Event("input", { bubbles: true }));
    input.focus();
  }
  if (target.matches("[data-another]")) {
    const row = target.parentElement.previousElementSibling, copy = row.cloneNode(true);
    for (const input of copy.querySelectorAll("input")) input.value = "";
    row.after(copy);
    copy.querySelector("input").focus();
  }
});

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault(); // or a near miss would open the file in place of the form
    const zone = event.target.closest(".drop");
    zone?.classList.toggle("over", type === "dragover");
    if (zone && type === "drop") zone.querySelector("input").files = event.dataTransfer.files;
  });
}

// A page that shows progress asks for itself until the work is done.
async function follow() {
  while (document.querySelector("[data-working]")) {
    await new Promise((resume) => setTimeout(resume, 700));
    const response = await fetch(location.href).catch(() => null);
    const page = response && parsed(await response.text());
    if (page?.main && document.querySelector("[data-working]")) show(page);
  }
}

function loadPictures() {
  const pictures = [...document.images].filter((each) => !each.closest(".screen-only"));
  for (const picture of pictures) picture.loading = "eager";
  return Promise.allSettled(pictures.map((each) => each.decode()));
}

// Nothing can be unfolded on paper. The style sheet does the same, in browsers that let it.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open])");
  for (const each of closed) each.open = true;
  addEventListener("afterprint", () => closed.forEach((each) => (each.open = false)), { once: true });
});

// A phone's number keyboard may have no minus, and only a comma, with which 3,585 can be read in two ways.
const isKeypad = (box) => box.inputMode === "decimal" && matchMedia("(pointer: coarse)").matches;

document.addEventListener("focusin", ({ target: box }) => {
  if (!isKeypad(box) || !box.parentElement.matches("label")) return;
  const key = Object.assign(document.createElement("span"), { className: "sign", ariaHidden: "true" });
  key.addEventListener("mousedown", (event) => event.preventDefault()); // the keyboard stays up
  key.addEventListener("click", () => {
    box.value = box.value.startsWith("-") ? box.value.slice(1) : `-${box.value}`;
    box.dispatchEvent(new Event("input", { bubbles: true }));
  });
  box.after(key);
  box.addEventListener("blur", () => key.remove(), { once: true });
});

document.addEventListener("beforeinput", (event) => {
  const box = event.target;
  if (event.data !== "," || !isKeypad(box) || !(0.5).toLocaleString().includes(",") || box.value.includes(".")) return;
  event.preventDefault();
  box.setRangeText(".", box.selectionStart, box.selectionEnd, "end");
});

prepare();
follow();
