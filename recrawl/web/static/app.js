// Keys, marking without a reload, and word of new changes. Every page works without this.
"use strict";

const NEWS_EVERY_MS = 10000;
const AWAIT_EVERY_MS = 2000;
const TOAST_MS = 10000;
const PLACES = { u: "", b: "?show=starred", h: "?show=all", f: "sites", s: "rules" };
const OPPOSITES = { read: "unread", unread: "read", star: "unstar", unstar: "star" };

const one = (selector, within = document) => within?.querySelector(selector);
const root = document.documentElement.dataset.root;
const toast = one(".toast");
const keys = one("#keys");
let current = one("[data-current]");

// Messages

let toastTimer;
function say(text, undo = "") {
  one("[data-said]", toast).textContent = text;
  one("form", toast).hidden = !undo;
  one("[name=marking]", toast).value = undo;
  toast.toggleAttribute("data-empty", !text);
  clearTimeout(toastTimer);
  if (text && !undo) toastTimer = setTimeout(say, TOAST_MS, "");
}

async function ask(address, options = {}) {
  const response = await fetch(address, { ...options, headers: { Accept: "application/json" } });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// Marks

function show(card, button) {
  const act = button.value;
  if (act === "note") {
    const note = one("[data-note]", card);
    note.textContent = one("textarea", card).value.trim();
    note.hidden = !note.textContent;
    one("details", card).open = false;
    return card.focus();
  }
  const isOn = !act.startsWith("un");
  button.value = OPPOSITES[act];
  button.setAttribute("aria-pressed", isOn);
  if (act.endsWith("read")) card.classList.toggle("is-read", isOn);
  const total = one(`[data-total=${act.endsWith("read") ? "unread" : "starred"}]`);
  if (total) {
    const step = isOn === act.endsWith("star") ? 1 : -1;
    total.textContent = (Number(total.textContent.replaceAll(",", "")) + step).toLocaleString("en");
    document.title = document.title.replace(/\(.*?\)/, `(${total.textContent})`);
  }
}

// One after another, so that the server stores quick presses in the order in which they were made.
let marking = Promise.resolve();
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("[data-marks]")) return;
  event.preventDefault();
  marking = marking.then(async () => {
    const body = new URLSearchParams(new FormData(form, event.submitter));
    try {
      const answer = await ask(form.action, { method: "POST", body });
      show(form.closest(".card"), event.submitter);
      say(answer.say, answer.undo);
    } catch (error) {
      say(`That was not saved: ${error instanceof TypeError ? "the server does not answer." : error.message}`);
    }
  });
});

// Keys

function select(item) {
  current?.removeAttribute("data-current");
  current = item;
  item.setAttribute("data-current", "");
}

function goTo(index) {
  const items = document.querySelectorAll("[data-item]");
  const item = items[Math.max(0, Math.min(index, items.length - 1))];
  if (!item) return;
  item.focus({ preventScroll: true });
  item.scrollIntoView({ block: "nearest" });
}

function step(by) {
  goTo(current ? [...document.querySelectorAll("[data-item]")].indexOf(current) + by : 0);
}

function press(key) {
  const selector = `[data-key="${key}"]`;
  const own = one(selector, current);
  const control = own ?? [...document.querySelectorAll(selector)].find((e) => !e.closest("[data-item], [hidden]"));
  control?.click();
  return control;
}

const ACTIONS = {
  j: () => step(1), n: () => step(1), k: () => step(-1), p: () => step(-1),
  G: () => goTo(Infinity),
  m: () => press("m") && step(1),
  M: () => press("m") && step(-1),
  e: () => press("e") && one("textarea", current).focus(),
  z: () => marking.then(() => press("z")),
  h: () => press("h") ?? history.back(),
  "/": () => (one("[type=search]") ? one("[type=search]").select() : location.assign(`${root}search`)),
  "?": () => keys.showModal(),
};

let afterG = false;
function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || keys.open || key === "Shift") return;
  if (target.matches("input:not([type=checkbox]), textarea, select")) {
    if (key === "Escape") (target.closest("[data-item]") ?? one("main")).focus();
    return;
  }
  if (one("[data-keys-off]").checked) return;
  const wasG = afterG;
  afterG = key === "g" && !wasG;
  if (wasG && key === "g") goTo(0);
  else if (wasG && key in PLACES) location.assign(root + PLACES[key]);
  else if (key === "Enter" && target === current) press("o");
  else if (Object.hasOwn(ACTIONS, key)) ACTIONS[key]();
  else if (!(/^[ovcfxAl]$/.test(key) && press(key))) return;
  event.preventDefault();
}

// What happens meanwhile

function watchForNews(region) {
  const link = one("a", region);
  setInterval(async () => {
    let text;
    try {
      const { count } = await ask(region.dataset.news);
      text = count ? `${count.toLocaleString("en")} new ${count > 1 ? "changes" : "change"}: show` : "";
    } catch {
      text = "The server does not answer, so new changes are not shown. Try again";
    }
    if (link.textContent !== text) link.textContent = text;
    link.hidden = !text;
  }, NEWS_EVERY_MS);
}

// The page says that it waits for something. Load it again once it would no longer say so.
async function awaitOutcome() {
  const html = await fetch(location.href).then((response) => response.text(), () => null);
  if (html && !one("[data-await]", new DOMParser().parseFromString(html, "text/html"))) location.reload();
  else setTimeout(awaitOutcome, AWAIT_EVERY_MS);
}

if (keys) {
  const off = one("[data-keys-off]");
  off.checked = localStorage.getItem("recrawl-keys") === "off";
  off.addEventListener("change", () => localStorage.setItem("recrawl-keys", off.checked ? "off" : "on"));
  for (const [button, action] of [["[data-open-keys]", ACTIONS["?"]], ["[data-dismiss]", () => say("")]]) {
    one(button).hidden = false;
    one(button).addEventListener("click", action);
  }
  document.addEventListener("keydown", onKey);
  document.addEventListener("focusin", ({ target }) => {
    if (target.closest("[data-item]")) select(target.closest("[data-item]"));
  });
  say(one("[data-said]", toast).textContent, one("[name=marking]", toast).value);
  if (one("[data-news]")) watchForNews(one("[data-news]"));
  if (one("[data-await]")) setTimeout(awaitOutcome, AWAIT_EVERY_MS);
}
