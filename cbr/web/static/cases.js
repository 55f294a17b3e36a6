// The form that shows a clash comes from the server, which cannot fill a file box. This does.
"use strict";

document.addEventListener("leaving", () => {
  const chosen = [...document.querySelectorAll("main [type=file]")].filter((box) => box.files.length);
  queueMicrotask(() => {
    const reminder = document.querySelector("[data-lost-files]");
    if (!reminder || !chosen.length) return;
    for (const { name, files } of chosen) {
      const box = reminder.closest("form").elements[name];
      box.files = files;
      box.closest("details").open = true;
    }
    reminder.hidden = true;
  });
});
