// Writing, sending and stopping, and the page's part in an incognito chat.
(() => {
  const CARRIED = "souvenir-carried";
  const form = document.getElementById("composer");
  const text = document.getElementById("composer-text");
  const error = document.getElementById("composer-error");
  const [send, stop] = ["send", "stop"].map((id) => document.getElementById(id));
  const fields = () => document.getElementById("composer-fields").dataset;
  const openReply = () => document.querySelector("#thread [data-stop-url]");
  // A touch keyboard has no Shift+Enter, so there Enter breaks the line and the button sends.
  const hasKeyboard = !matchMedia("(pointer: coarse)").matches;
  const isEmpty = () => !text.value.trim() && !Souvenir.attachments?.any();
  let sent = {};

  function fit(area) {
    area.style.height = "auto";
    area.style.height = `${area.scrollHeight}px`;
  }

  function update() {
    const hadFocus = [send, stop].includes(document.activeElement);
    stop.hidden = !openReply();
    send.hidden = !stop.hidden;
    send.setAttribute("aria-disabled", isEmpty());
    if (hadFocus) (hasKeyboard ? text : stop.hidden ? send : stop).focus();
    fit(text);
  }

  const keepDraft = () => Souvenir.drafts.write(fields().draft, text.value);

  function write(value) {
    text.value = value;
    keepDraft();
    text.focus();
    update();
  }

  document.addEventListener("keydown", (event) => {
    const area = event.target.closest("#composer-text, .editor textarea");
    // Safari ends a composition before the Enter that confirms it, and marks that key with 229.
    if (!area || event.isComposing || event.keyCode === 229) return;
    if (event.key === "Escape") area.form.querySelector("[data-cancel]")?.click();
    if (event.key !== "Enter" || event.shiftKey || !(hasKeyboard || event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    area.form.requestSubmit();
  });

  document.addEventListener("input", ({ target }) => {
    if (target === text) {
      keepDraft();
      update();
    } else if (target.matches(".editor textarea")) {
      Souvenir.drafts.write(target.form.dataset.draft, target.value);
      fit(target);
    }
  });

  document.addEventListener("htmx:load", ({ target }) => {
    if (target.id === "chat-title" || target.id === "chat-header") {
      document.title = `${document.getElementById("chat-title").textContent} · Souvenir`;
    }
  });

  document.addEventListener("htmx:afterSwap", ({ target }) => {
    const area = target.querySelector(":scope > .editor textarea");
    if (!area) return;
    area.value = Souvenir.drafts.read(area.form.dataset.draft) ?? area.value;
    fit(area);
    area.focus();
    area.setSelectionRange(area.value.length, area.value.length);
  });

  form.addEventListener("htmx:configRequest", (event) => {
    if (isEmpty() || openReply()) return event.preventDefault();
    const files = Souvenir.attachments ? Souvenir.attachments.take() : [];
    if (!files) return event.preventDefault();
    for (const id of files) event.detail.formData.append("attachment", id);
    // The first message turns the new chat into a conversation with its own address.
    event.detail.path = fields().sendUrl ?? event.detail.path;
    sent = { text: text.value, draft: fields().draft, files };
  });

  // The text leaves the composer only once the server has it.
  form.addEventListener("htmx:afterRequest", ({ detail }) => {
    if (detail.xhr.status !== 200 || !fields().conversation || !detail.xhr.responseURL.includes(detail.pathInfo.finalRequestPath)) return;
    if (text.value.startsWith(sent.text)) text.value = text.value.slice(sent.text.length);
    Souvenir.drafts.write(sent.draft, "");
    Souvenir.attachments?.sent(sent.files, sent.draft);
    keepDraft();
    error.replaceChildren();
    document.getElementById("welcome")?.remove();
    update();
    Souvenir.showLatest();
    document.querySelector("#chat-search [name=current]").value = fields().conversation;
    // A moment later, so that the reply's first words do not wait behind the list.
    setTimeout(() => htmx.trigger("#chat-search", "submit"), 300);
  });

  document.addEventListener("change", ({ target }) => target.id === "model" && document.getElementById("model-withdrawn")?.remove());
  stop.addEventListener("click", () => htmx.ajax("POST", openReply().dataset.stopUrl, { source: error, swap: "none" }));
  form.addEventListener("click", ({ target }) => target === form && text.focus());
  document.addEventListener("thread-changed", update);
  form.addEventListener("uploads-changed", update);
  addEventListener("resize", () => fit(text));

  document.addEventListener("click", ({ target }) => {
    const opener = target.closest("[data-opener]");
    if (opener) write(opener.dataset.opener.replace(/…$/, " "));
    if (target.closest("[data-keep-draft]")) {
      // The text moves to the next page, which keeps no draft of it if it is incognito.
      sessionStorage.setItem(CARRIED, text.value);
      Souvenir.drafts.write(fields().draft, "");
      Souvenir.attachments?.carry();
    }
  });

  function reportPresence(state) {
    const url = document.querySelector("[data-presence-url]:not([data-erased])")?.dataset.presenceUrl;
    if (url) navigator.sendBeacon(url, new URLSearchParams({ [state]: "", csrfmiddlewaretoken: Souvenir.csrfToken() }));
  }

  document.addEventListener("htmx:beforeOnLoad", ({ target, detail }) => {
    if (target.matches("[data-presence-url]")) target.toggleAttribute("data-erased", detail.xhr.status === 200);
  });
  addEventListener("pagehide", () => reportPresence("closed"));
  // Repeated, since the farewell of a reloaded page, or of another tab, may arrive after this greeting.
  reportPresence("open");
  setInterval(reportPresence, 20_000, "open");

  text.value ||= sessionStorage.getItem(CARRIED) || (Souvenir.drafts.read(fields().draft) ?? "");
  sessionStorage.removeItem(CARRIED);
  keepDraft();
  // On a slow connection, the user may have started on something else by now.
  if (hasKeyboard && !location.hash && document.activeElement === document.body) text.focus();
  update();
})();
