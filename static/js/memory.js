// Facts on any page: editing in place, and following changes wherever they were made.
import "./memory-list.js";
import { controlsOf, keepingFocus, now, patch } from "./memory-patch.js";

const PULSE_MS = 4000;
// Keeps the address well under what proxies accept.
const ROWS_PER_REQUEST = 80;
const nav = document.getElementById("memory-nav").dataset;

// Null when the server is away or the session has ended. The user's next action will say which.
async function read(url) {
  const response = await fetch(url, { redirect: "manual" }).catch(() => null);
  return response?.ok ? response.text() : null;
}

// Rows inside a part that fetches itself are that part's business.
const looseRows = () => [...document.querySelectorAll("[data-fact]")].filter((row) => !row.closest("[hx-ext=patch]"));

async function syncRows() {
  const ids = [...new Set(looseRows().map((row) => row.dataset.fact))];
  while (ids.length) {
    const batch = ids.splice(0, ROWS_PER_REQUEST);
    const asked = now();
    const html = await read(`${nav.rowsUrl}?${new URLSearchParams(batch.map((id) => ["id", id]))}`);
    if (html === null) return;
    const { content } = Object.assign(document.createElement("template"), { innerHTML: html });
    keepingFocus(() => {
      for (const row of looseRows().filter((each) => batch.includes(each.dataset.fact))) {
        const fresh = content.querySelector(`[data-fact="${row.dataset.fact}"]`);
        if (fresh) {
          patch(row, document.importNode(fresh, true), asked);
          htmx.process(row);
        } else {
          row.remove();
        }
      }
    });
  }
}

let syncing = Promise.resolve();
document.addEventListener("memory-changed", () => {
  syncing = syncing.finally(syncRows);
});

// Never while a fact is being edited: its row could leave the list, and the typed text with it.
async function takePulse() {
  if (document.hidden || document.querySelector(".fact-editor")) return;
  const pulse = await read(nav.pulseUrl);
  if (!pulse || pulse === nav.pulse) return;
  // Only here, before the parts fetch themselves: none of them can then be older than the pulse.
  nav.pulse = pulse;
  htmx.trigger(document.body, "memory-changed");
}

setInterval(takePulse, PULSE_MS);
document.addEventListener("visibilitychange", takePulse);

function closeEditor(editor) {
  const row = editor.closest(".fact");
  editor.remove();
  row.querySelector("[data-key=edit]")?.focus({ preventScroll: true });
}

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-cancel-edit]")) closeEditor(target.closest(".fact-editor"));
});

// Capturing, so that Escape closes the editor and not the panel that holds it.
document.addEventListener("keydown", (event) => {
  const editor = event.target.closest?.(".fact-editor");
  if (!editor || event.isComposing) return;
  if (event.key === "Escape") closeEditor(editor);
  else if (event.key === "Enter" && !event.shiftKey && event.target.matches("textarea")) editor.requestSubmit();
  else return;
  event.preventDefault();
  event.stopPropagation();
}, true);

document.addEventListener("htmx:load", ({ target }) => {
  if (!target.matches(".fact-editor")) return;
  const { text } = target.elements;
  text.setSelectionRange(text.value.length, text.value.length);
});

// Put controls back to what the server last said.
function reset(source, selector) {
  for (const control of controlsOf(source, selector)) {
    for (const option of control.options ?? []) option.selected = option.defaultSelected;
    control.checked = control.defaultChecked;
  }
}

document.addEventListener("htmx:validation:halted", ({ target }) => {
  reset(target, "[data-follow]");
  target.reportValidity?.();
});

document.addEventListener("htmx:afterRequest", ({ target, detail }) => {
  if (detail.xhr?.status !== 204) return reset(target, "[data-follow]");
  if (target.matches(".fact-editor")) closeEditor(target);
  if (target.matches("form")) target.querySelector("[data-error]")?.replaceChildren();
  // Choices made for one fact must not apply to the next.
  reset(target, "[data-once]");
  // Not if the next fact is already being typed.
  const sent = detail.requestConfig.parameters.text;
  if (target.matches("[data-clear-text]") && target.elements.text.value === sent) target.elements.text.value = "";
});
