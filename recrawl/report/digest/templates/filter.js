const form = document.querySelector("form");
const MOST_SHOWN = 400; // laying out thousands of matches at each keystroke would stall a phone
const textOf = new WeakMap();
const folds = JSON.parse(form?.dataset.folds ?? "{}");

// Without case, accents or width, as search and watch rules compare words.
function fold(text) {
  const apart = text.normalize("NFKD").toLowerCase().normalize("NFKD");
  return apart.replace(/[^\0-\x7f]/gu, (each) => folds[each] ?? each).normalize("NFC");
}

function matches(article, words, { site, tag }) {
  if (site.value && article.dataset.site !== site.value) return false;
  const hasTag = (note) => note.dataset.tags.split(",").includes(tag.value);
  if (tag.value && ![...article.querySelectorAll(".note")].some(hasTag)) return false;
  if (!textOf.has(article)) textOf.set(article, fold(article.textContent));
  return words.every((word) => textOf.get(article).includes(word));
}

function filter() {
  const controls = form.elements;
  const words = fold(controls.words.value).split(/\s+/).filter(Boolean);
  const filtering = Boolean(words.length || controls.site.value || controls.tag.value);
  let found = 0;
  for (const section of document.querySelectorAll("main section")) {
    let own = 0;
    for (const article of section.querySelectorAll("article")) {
      article.hidden = filtering && !(matches(article, words, controls) && ++own <= MOST_SHOWN);
      for (const rest of article.hidden ? [] : article.querySelectorAll("details")) {
        rest.open = words.some((word) => fold(rest.textContent).includes(word));
      }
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
