const form = document.querySelector("form");
const MOST_SHOWN = 400; // laying out thousands of matches at each keystroke would stall a phone
const textOf = new WeakMap();

function matches(article, words, { site, figure, silent }) {
  if (site.value && article.dataset.site !== site.value) return false;
  const classes = (figure.checked ? ".figure" : "") + (silent.checked ? ".silent" : "");
  if (classes && !article.querySelector(classes)) return false;
  if (!textOf.has(article)) textOf.set(article, article.textContent.toLowerCase());
  return words.every((word) => textOf.get(article).includes(word));
}

function filter() {
  const controls = form.elements;
  const words = controls.words.value.toLowerCase().split(/\s+/).filter(Boolean);
  const { site, figure, silent } = controls;
  const filtering = Boolean(words.length || site.value || figure.checked || silent.checked);
  let found = 0;
  for (const section of document.querySelectorAll("main section")) {
    let own = 0;
    for (const article of section.querySelectorAll("article")) {
      article.hidden = filtering && !(matches(article, words, controls) && ++own <= MOST_SHOWN);
    }
    for (const part of [section, ...section.querySelectorAll(".group, .fold")]) {
      part.hidden = filtering && !part.querySelector("article:not([hidden])");
      if (part.matches(".fold")) part.open = filtering && !part.hidden;
    }
    found += own;
  }
  document.body.classList.toggle("filtering", filtering);
  const shown = document.querySelectorAll("article:not([hidden])").length;
  const count = `${found.toLocaleString("en")} found`;
  const cut = shown < found ? `, ${shown.toLocaleString("en")} shown` : "";
  form.querySelector("output").value = filtering ? count + cut : "";
}

if (form) {
  form.hidden = false;
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
}
