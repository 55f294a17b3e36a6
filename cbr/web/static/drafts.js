// What was typed into a form is there again after Back or a reload, until its author signs out.
//
// A form is kept whole, with its address and hidden fields. Old typing in a fresh form would carry
// the newest revision, and overwrite unseen what someone else has saved meanwhile.
"use strict";

const DRAFT = "draft ";
const signedIn = document.querySelector(".who span")?.textContent;
const hasAccounts = document.querySelector("form[action='/sign-out']") !== null;

function randomToken() {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// Storage can be switched off, or full. Then there are no drafts, and all else works.
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

function postForms() {
  return [...document.querySelectorAll("main form[method=post]")].filter((form) => !form.querySelector("[type=password]"));
}

function addressOf(form) {
  const address = new URL(form.getAttribute("action") ?? location.href, location.href);
  address.searchParams.delete("revision");
  return address.pathname + address.search;
}

// The forms of a list may share an address. Their hidden fields then say which row each is for.
function keyOf(form) {
  const address = addressOf(form), shared = postForms().filter((each) => addressOf(each) === address).length > 1;
  const hidden = shared ? [...form.querySelectorAll("[type=hidden]:not([data-once])")].map((each) => each.value) : [];
  return DRAFT + JSON.stringify([history.state?.visit, address, hidden]);
}

function htmlOf(form) {
  const copy = form.cloneNode(true), boxes = "input:not([type=file]), textarea, option";
  const copies = copy.querySelectorAll(boxes);
  form.querySelectorAll(boxes).forEach((box, at) => {
    if (box.matches("option")) copies[at].defaultSelected = box.selected;
    else if (box.matches("[type=checkbox], [type=radio]")) copies[at].defaultChecked = box.checked;
    else copies[at].defaultValue = box.value;
  });
  copy.removeAttribute("aria-busy");
  for (const box of copy.querySelectorAll("[aria-invalid]")) box.ariaInvalid = null;
  for (const passing of copy.querySelectorAll("[role=alert], [data-restored], .sign")) passing.remove();
  return copy.outerHTML;
}

function keepDrafts() {
  for (const form of postForms().filter((each) => each.hasAttribute("data-typed"))) {
    const files = [...form.querySelectorAll("[type=file]")].flatMap((box) => [...box.files]).length;
    const draft = JSON.stringify({ html: htmlOf(form), files, sent: form.hasAttribute("data-sent") });
    const keep = (storage) => storage.setItem(keyOf(form), draft) ?? true;
    if (!withStorage(keep)) {
      forgetDrafts(); // older ones make room
      withStorage(keep);
    }
  }
}

function forgetDrafts() {
  withStorage((storage) => Object.keys(storage).filter((key) => key.startsWith(DRAFT)).forEach((key) => storage.removeItem(key)));
}

function restore(form, draft, key) {
  const kept = new DOMParser().parseFromString(draft.html, "text/html").forms[0];
  const notice = Object.assign(document.createElement("p"), { className: "notice", role: "status" });
  notice.toggleAttribute("data-restored");
  notice.textContent = draft.sent ? "This is the form as you sent it." : "What you typed is still here.";
  if (draft.files) notice.append(` Choose the ${draft.files > 1 ? "files" : "file"} again.`);
  const afresh = Object.assign(document.createElement("button"), { type: "button", textContent: "Start afresh" });
  afresh.addEventListener("click", () => {
    withStorage((storage) => storage.removeItem(key));
    kept.removeAttribute("data-typed");
    location.reload();
  });
  notice.append(" ", afresh);
  kept.prepend(notice);
  form.replaceWith(kept);
}

function restoreDrafts() {
  if (withStorage((storage) => storage.getItem("author")) !== signedIn) forgetDrafts();
  withStorage((storage) => (signedIn ? storage.setItem("author", signedIn) : storage.removeItem("author")));
  const arrival = performance.getEntriesByType("navigation")[0]?.type;
  if (!history.state?.visit || arrival === "navigate") return history.replaceState({ visit: randomToken() }, "");
  for (const [form, key] of postForms().map((each) => [each, keyOf(each)])) {
    const draft = JSON.parse(withStorage((storage) => storage.getItem(key)));
    if (draft && (!draft.sent || arrival === "back_forward")) restore(form, draft, key);
  }
}

document.addEventListener("input", ({ target: { form } }) => {
  if (!postForms().includes(form)) return;
  // Or the browser would put the typing into the fresh form too.
  if (!form.hasAttribute("data-typed")) {
    for (const box of form.querySelectorAll("input:not([type=file]), textarea, select")) box.autocomplete = "off";
  }
  form.toggleAttribute("data-typed", true);
  // What is typed after a form was accepted is new, and must not be taken for the same form sent twice.
  if (form.hasAttribute("data-sent")) for (const token of form.querySelectorAll("[data-once]")) token.value = randomToken();
  form.removeAttribute("data-sent");
});

addEventListener("pagehide", ({ persisted }) => {
  keepDrafts();
  // A browser may keep the living page for Back, which must then ask who is signed in before it shows.
  if (persisted && hasAccounts) document.body.hidden = true;
});
addEventListener("pageshow", ({ persisted }) => persisted && hasAccounts && location.reload());
document.addEventListener("leaving", keepDrafts);
document.addEventListener("visibilitychange", () => document.hidden && keepDrafts()); // a phone may drop the tab

restoreDrafts();
