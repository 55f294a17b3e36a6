// Comforts only: every page works without this file.
"use strict";

function showProblem(form, message) {
  const notice = Object.assign(document.createElement("p"), { className: "notice bad", tabIndex: -1 });
  notice.setAttribute("role", "alert");
  notice.textContent = message;
  const buttons = form.querySelector(":scope > .actions");
  if (buttons) buttons.before(notice); else form.append(notice);
  notice.focus();
}

function showLocalTimes() {
  for (const time of document.querySelectorAll("time[datetime]")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
}

function showPage(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  document.title = page.title;
  document.querySelector("main").replaceWith(page.querySelector("main"));
  showLocalTimes();
}

// A form is sent in the background, so that a refusal loses neither typing nor chosen files.
async function send(form, button) {
  const body = new FormData(form, button);
  const bytes = [...body.values()].reduce((sum, value) => sum + (value.size || 0), 0);
  const most = document.body.dataset.mostMegabytes;
  if (bytes > most * 1e6) {
    return showProblem(form, `These files have ${Math.ceil(bytes / 1e6)} MB, and the server takes ${most} MB at once.`);
  }
  const address = button?.getAttribute("formaction") ?? form.getAttribute("action") ?? location.href;
  const response = await fetch(address, { method: "POST", body, headers: { "X-Inline": "1" } });
  if (response.headers.get("Content-Type").startsWith("text/html")) {
    showPage(await response.text());
    document.querySelector("main").focus();
    return scrollTo(0, 0);
  }
  const reply = await response.json();
  if (reply.go) return location.assign(reply.go);
  const signedOut = response.status === 401 && location.pathname !== "/sign-in";
  showProblem(form, signedOut ? "You are signed out. Sign in again in another tab, then send this once more." : reply.detail);
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  event.preventDefault();
  const question = event.submitter?.dataset.ask;
  if (form.hasAttribute("aria-busy") || (question && !confirm(question))) return;
  form.querySelector("[role=alert]")?.remove();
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
  if (target.matches("[data-print]")) print();
  if (target.matches("[data-back]")) history.back();
  if (target.matches("[data-fill]")) {
    const input = target.form.elements[target.dataset.fill];
    input.value = target.value;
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
    if (response) showPage(await response.text());
  }
}

showLocalTimes();
follow();
