// Shows a bearing's orders while its part number is typed.
"use strict";

let typing;

async function showOrders(box) {
  const part = box.value;
  const response = await fetch(`/machines/bearing?${new URLSearchParams({ part })}`).catch(() => null);
  const page = new DOMParser().parseFromString(response?.ok ? await response.text() : "", "text/html");
  if (box.value !== part) return; // a later reply will follow
  box.form.querySelector("[data-orders]").replaceChildren(...(page.querySelector("[data-orders]")?.children ?? []));
}

document.addEventListener("input", ({ target }) => {
  if (target.name !== "bearing") return;
  clearTimeout(typing);
  typing = setTimeout(showOrders, 400, target);
});
