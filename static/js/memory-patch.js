// Brings part of a page up to date without replacing it, so focus, scroll, ticks and typed text all stay.
//
//   id, data-key   tell siblings apart
//   data-keep      the element and its content belong to the browser
//   data-follow    a control that shows the server's value, unless the user's choice is newer
const FOCUSABLE = "a[href], button:not(:disabled), input:not([type=hidden], :disabled), select, textarea";
const SET_IN_THE_BROWSER = new Set(["aria-expanded", "open"]);

const keyOf = (node) => `${node.nodeName} ${node.dataset?.key ?? ""} ${node.getAttribute?.("id") ?? ""}`;
const usable = (element) => element?.isConnected && !element.disabled && element.checkVisibility();

// Requests and their answers are numbered in the order they happen, to tell which is newer: a choice or a refresh.
let moments = 0;
export const now = () => ++moments;
const refreshAsked = new WeakMap();
const choiceSaved = new WeakMap();

export const controlsOf = (source, selector) =>
  [source, ...(source.elements ?? [])].filter((each) => each.matches(selector));

document.addEventListener("htmx:beforeSend", ({ target, detail }) => {
  refreshAsked.set(detail.target, now());
  for (const control of controlsOf(target, "[data-follow]")) choiceSaved.set(control, Infinity);
});

// The first comes before the refresh that an answer sets off. The second also comes when there is no answer.
for (const name of ["htmx:beforeOnLoad", "htmx:afterRequest"]) {
  document.addEventListener(name, ({ target }) => {
    for (const control of controlsOf(target, "[data-follow]")) {
      if (choiceSaved.get(control) === Infinity) choiceSaved.set(control, now());
    }
  });
}

// `asked` is the moment at which `next` was asked for.
export function patch(current, next, asked) {
  if (current.nodeType !== Node.ELEMENT_NODE) {
    if (current.nodeValue !== next.nodeValue) current.nodeValue = next.nodeValue;
    return;
  }
  if (current.hasAttribute("data-keep")) return;
  const { checked, value } = next;
  for (const name of new Set([...current.getAttributeNames(), ...next.getAttributeNames()])) {
    const wanted = next.getAttribute(name);
    if (SET_IN_THE_BROWSER.has(name) || wanted === current.getAttribute(name)) continue;
    if (wanted === null) current.removeAttribute(name);
    else current.setAttribute(name, wanted);
  }
  // Changing a list's options can move its selection.
  const follows = current.hasAttribute("data-follow") && (choiceSaved.get(current) ?? 0) < asked;
  const chosen = follows ? value : current.value;
  patchChildren(current, next, asked);
  if (current.matches("select") && current.value !== chosen) current.value = chosen;
  if (current.matches("input") && follows) current.checked = checked;
}

function patchChildren(parent, source, asked) {
  const spare = Map.groupBy(parent.childNodes, keyOf);
  const wanted = [...source.childNodes].map((next) => {
    const current = spare.get(keyOf(next))?.shift();
    if (current) patch(current, next, asked);
    return current ?? next;
  });
  for (const node of [...spare.values()].flat()) node.remove();

  // Moving an element would blur it, so the one that holds the focus stays and the others go round it.
  const fixed = wanted.find((node) => node.contains(document.activeElement));
  let following = null;
  for (const node of wanted.reverse()) {
    if (node !== fixed && (node.parentNode !== parent || node.nextSibling !== following)) {
      parent.insertBefore(node, following);
    }
    following = node;
  }
}

// If the change takes away the focused control, its twin in the next row gets the focus, or what held it.
export function keepingFocus(change) {
  const focused = document.activeElement;
  const row = focused.closest("li");
  const siblings = row ? [...row.parentElement.children] : [];
  const at = siblings.indexOf(row);
  const rows = [...siblings.slice(at), ...siblings.slice(0, at).reverse()];
  const holders = [];
  for (let node = focused.parentElement; node; node = node.parentElement) {
    if (node.matches("[tabindex], details")) holders.push(node.matches("details") ? node.querySelector("summary") : node);
  }

  change();
  if (focused === document.body || usable(focused)) return;
  const twin = `[data-key="${focused.dataset.key}"]`;
  const nearby = rows.flatMap((each) => [each.querySelector(twin), ...each.querySelectorAll(FOCUSABLE)]);
  [...nearby, ...holders].find(usable)?.focus({ preventScroll: true });
}

htmx.defineExtension("patch", {
  handleSwap(style, target, fragment) {
    if (style !== "patch") return false;
    keepingFocus(() => patchChildren(target, fragment, refreshAsked.get(target)));
    // Not the target itself: htmx would set it up afresh, and lose the requests queued on it.
    for (const child of target.children) htmx.process(child);
    target.dispatchEvent(new Event("patched", { bubbles: true }));
    return true;
  },
});
