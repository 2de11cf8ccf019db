// Says that a slow form is being worked on, and keeps it from being sent twice meanwhile.
"use strict";

for (const form of document.querySelectorAll("form[data-busy]")) {
  const status = form.querySelector("[role=status]");
  const idle = status?.textContent;
  form.addEventListener("submit", (event) => {
    if (form.hasAttribute("aria-busy")) return event.preventDefault();
    form.setAttribute("aria-busy", "true");
    if (!event.submitter?.hasAttribute("data-quick")) status.textContent = form.dataset.busy;
  });
  // The back button brings the page as it was left.
  window.addEventListener("pageshow", () => {
    form.removeAttribute("aria-busy");
    if (status) status.textContent = idle;
  });
}
