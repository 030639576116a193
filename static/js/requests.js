// What every htmx request needs: the CSRF token, failures that show, and focus that survives the swap.
(() => {
  const FOCUSABLE = "a[href], button:not(:disabled), input:not([type=hidden], :disabled), select, textarea, summary";
  const strings = document.getElementById("toasts").dataset;

  // The cookie comes first: signing in again in another tab replaces the token.
  Souvenir.csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1] ?? document.body.dataset.csrf;

  document.addEventListener("htmx:configRequest", ({ detail }) => {
    detail.headers["X-CSRFToken"] = Souvenir.csrfToken();
  });

  // A choice made before htmx had loaded would show without being sent. Only the focused control is looked at,
  // since the browser may have restored others from an earlier visit.
  document.addEventListener("DOMContentLoaded", () => {
    const control = document.activeElement;
    const picked = [...(control.selectedOptions ?? [])];
    if (control.checked !== control.defaultChecked || picked.some((option) => !option.defaultSelected)) {
      control.dispatchEvent(new Event("change", { bubbles: true }));
    }
  });

  for (const name of ["htmx:sendError", "htmx:timeout"]) {
    document.addEventListener(name, () => Souvenir.toast({ message: strings.offline, level: "error" }));
  }

  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    const { xhr } = detail;
    if (xhr?.responseURL && new URL(xhr.responseURL).pathname === document.body.dataset.signInUrl) {
      detail.shouldSwap = false;
      location.assign(`${document.body.dataset.signInUrl}?next=${encodeURIComponent(location.pathname + location.search)}`);
      return;
    }
    if (xhr?.status >= 400) showFailure(detail);
    if (detail.shouldSwap) keepFocusNear(detail.target);
  });

  function showFailure(detail) {
    const { xhr } = detail;
    const isFragment = xhr.getResponseHeader("Content-Type")?.startsWith("text/html")
      && /^\s*<(?!!doctype|html)/i.test(xhr.responseText);
    const explained = xhr.getResponseHeader("HX-Trigger")?.includes('"toast"');
    detail.shouldSwap = xhr.status < 500 && Boolean(isFragment);
    // htmx logs an error for each failure; one that the page explains is not a fault.
    if (detail.shouldSwap || explained) {
      detail.isError = false;
      return;
    }
    const known = { 404: strings.gone, 413: strings.tooLarge }[xhr.status];
    Souvenir.toast({ message: known ?? (xhr.status < 500 ? strings.refused : strings.failed), level: "error" });
  }

  // htmx refocuses an element that keeps its id. This covers one that is replaced or removed.
  function keepFocusNear(target) {
    const focused = document.activeElement;
    if (focused === document.body) return;
    const neighbours = [target.nextElementSibling, target.previousElementSibling, target.parentElement];
    setTimeout(() => {
      if (focused.isConnected || document.activeElement !== document.body) return;
      const replacement = target.isConnected ? target : document.getElementById(target.id);
      const next = [replacement, ...neighbours]
        .filter((place) => place?.isConnected)
        .flatMap((place) => (place.matches(FOCUSABLE) ? [place] : [...place.querySelectorAll(FOCUSABLE)]))
        .find((candidate) => candidate.checkVisibility());
      (next ?? document.getElementById("main"))?.focus({ preventScroll: true });
    }, 20);
  }
})();
