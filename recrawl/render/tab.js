// Runs in every document before its own scripts, and gives render/tab.py three calls.
//
// Long timers are parked, and fire only when `advance` is called. So nobody sleeps through them,
// a page that polls falls still, and our pauses between requests set off none of its time-outs.
(() => {
  const LONG_MS = 500;
  const HORIZON_MS = 5000; // later timers never fire
  const POLL_MS = 50;
  const FEW_LETTERS = 40;
  const BLANK_FACTOR = 4;
  const HTML = "http://www.w3.org/1999/xhtml";
  const { setTimeout, setInterval, clearTimeout } = window;
  const address = location.href;
  const parked = new Map();
  let now = 0;

  const parking = (start, repeats) => (work, delay, ...rest) => {
    if (!(delay >= LONG_MS)) return start(work, delay, ...rest);
    const id = setTimeout(() => {});
    const fire = () => setTimeout(work, 0, ...rest);
    parked.set(id, { due: now + Number(delay), every: repeats ? Number(delay) : 0, fire });
    return id;
  };
  window.setTimeout = parking(setTimeout, false);
  window.setInterval = parking(setInterval, true);
  window.clearTimeout = window.clearInterval = (id) => {
    parked.delete(id);
    clearTimeout(id);
  };

  // Fires the earliest parked timers. False if there are none.
  const advance = () => {
    const due = [...parked.values()].reduce((least, each) => Math.min(least, each.due), Infinity);
    if (due > HORIZON_MS) return false;
    now = due;
    for (const [id, timer] of [...parked].filter(([, each]) => each.due === due)) {
      if (timer.every) timer.due += timer.every;
      else parked.delete(id);
      timer.fire();
    }
    return true;
  };

  const shadows = new Map();
  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    shadows.set(this, root);
    return root;
  };

  // Without its digits, so that a clock or a counter does not keep a page from being still.
  const words = () =>
    [document.body, ...shadows.values()].map((root) => root?.textContent).join().replace(/\d+/g, "");

  // A page with nothing to show and no timer to wait for may be computing, as in a worker.
  const isBlank = () =>
    !shadows.size && !parked.size && !(document.body?.innerText.length > FEW_LETTERS);

  // Returns once the page has loaded and its words have stood for `quietMs`, or after `mostMs`.
  // Time is counted in polls, so that a busy machine or a long script does not shorten the wait.
  const still = async (quietMs, mostMs) => {
    for (let last, stood = 0, waited = 0; waited < mostMs; waited += POLL_MS) {
      const seen = document.readyState === "complete" ? words() : undefined;
      stood = seen !== undefined && seen === last ? stood + POLL_MS : 0;
      if (stood >= quietMs && (stood >= BLANK_FACTOR * quietMs || !isBlank())) return;
      last = seen;
      await new Promise((wake) => setTimeout(wake, POLL_MS));
    }
  };

  // Copies a node as it is shown: with shadow trees in their hosts' places, and slots filled.
  const copy = (node, parent) => {
    if (node.localName === "noscript") return;
    const isSlot = node.localName === "slot" && node.getRootNode() !== document;
    const own = isSlot ? parent : parent.appendChild(parent.ownerDocument.importNode(node));
    const shadow = shadows.get(node) ?? node.shadowRoot;
    const children = isSlot ? node.assignedNodes({ flatten: true }) : (shadow ?? node).childNodes;
    for (const child of children) copy(child, own);
  };

  // The markup and the text of the page, or null if it is longer than `most`.
  const read = (most) => {
    const inert = document.implementation.createHTMLDocument();
    const holder = inert.createElement("div");
    copy(document.documentElement, holder);
    // Without this, a link to a hash route would be taken for one within the page.
    for (const link of holder.querySelectorAll('a[href^="#/"], a[href^="#!"]')) {
      link.setAttribute("href", new URL(link.getAttribute("href"), document.baseURI).href);
    }
    const hasMoved = location.href.split("#")[0] !== address.split("#")[0];
    if (hasMoved && !holder.querySelector("base[href]")) {
      const base = inert.createElementNS(HTML, "base");
      base.setAttribute("href", location.href);
      holder.querySelector("head")?.prepend(base);
    }
    const markup = holder.innerHTML.toWellFormed();
    for (const each of holder.querySelectorAll("head, script, style")) each.remove();
    const text = holder.textContent.toWellFormed();
    return markup.length > most ? null : { markup, text };
  };

  window.name = ""; // it outlives a document, as does this:
  try {
    if (window === top) sessionStorage.clear();
  } catch {
    // An empty tab has no storage.
  }
  Object.defineProperty(window, "__recrawl", { value: Object.freeze({ advance, still, read }) });
})();
