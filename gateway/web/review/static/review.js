// Comforts only: every view works without this file.
"use strict";

// Times are written in UTC. Pointing at one tells the reader's own.
for (const time of document.querySelectorAll("time[datetime]")) {
  time.title = `${new Date(time.dateTime).toLocaleString()}, your time`;
}

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.closest("input, select, textarea");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const target = document.querySelector(`[data-shortcut="${CSS.escape(event.key)}"]`);
  if (!target) return;
  event.preventDefault();
  if (target.matches("a")) target.click();
  else target.focus();
});

const trial = document.querySelector("form.trial");
if (trial) {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  document.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    trial.classList.add("is-target");
  });
  document.addEventListener("dragleave", () => trial.classList.remove("is-target"));
  document.addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    trial.elements.file.files = event.dataTransfer.files;
    trial.requestSubmit();
  });
  trial.elements.file.addEventListener("change", () => trial.requestSubmit());
  trial.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) trial.requestSubmit();
  });
}
