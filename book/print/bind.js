// Joins the site's pages into one document, which Chromium prints as a book.
const all = (root, selector) => [...root.querySelectorAll(selector)];
const make = (tag, className, ...children) => {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
};

let anchors = 0;
// Pages repeat each other's ids, so whatever is linked to gets a new one.
function anchor(element) {
  const target = element.matches("article, section") ? element.querySelector(".chapter, .section, .subsection") : element;
  if (!target.id.startsWith("place-")) target.id = `place-${++anchors}`;
  return `#${target.id}`;
}

const elsewhere = (what, name) => make("p", "elsewhere", `${what} in the book’s site, at `, make("code", "", `${name}.html`), ".");

// Put a still in the place of whatever moves, and say where the real thing is.
function freeze(article, { name, still }) {
  const where = (what) => elsewhere(what, name);
  if (still) {
    const picture = Object.assign(new Image(), { src: still.picture, alt: still.caption });
    const figure = make("figure", "", picture, where(`${still.caption} You can try it`));
    article.querySelector(still.selector).replaceWith(figure);
  }
  for (const film of all(article, "picture")) {
    const picture = Object.assign(film.querySelector("img"), { src: film.querySelector("source").srcset });
    film.replaceWith(make("figure", "", picture, where("This is the last frame of an animation, which plays")));
  }
  article.querySelector("#idea")?.append(where("This picture moves"));
}

// Paper has no folds. Plotting code and searches are left out, and all else is laid open.
function unfold(article, { name }) {
  all(article, ".cell_output > details").forEach((fold) => fold.replaceWith(elsewhere("The search for these settings is", name)));
  all(article, ".tag_hide-input > details.above-input").forEach((fold) => fold.remove());
  for (const fold of all(article, "details")) {
    const summary = fold.querySelector("summary"), title = summary.textContent.trim();
    const hidesAnswer = fold.matches(":not([open], .hide), .tag_hide-cell > *");
    summary.remove();
    if (hidesAnswer && !fold.matches(".hide")) fold.prepend(make("p", "solution-title", title));
    fold.replaceWith(make("div", hidesAnswer ? "solution" : "", ...fold.childNodes));
  }
  all(article, ".cell").filter((cell) => !cell.textContent.trim() && !cell.querySelector("img")).forEach((cell) => cell.remove());
}

// Chromium nests its bookmarks by the headings' levels, so a part pushes its chapters down by one.
function rankHeadings(article, { part }) {
  for (const heading of all(article, "h1, h2, h3, h4, h5")) {
    const level = Number(heading.tagName[1]), kind = ["chapter", "section"][level - 1] ?? "subsection";
    heading.replaceWith(make(`h${part ? level + 1 : level}`, kind, ...heading.childNodes));
  }
  if (!part) article.querySelector(".chapter").textContent = "Preface"; // Its own title is the book's.
}

// A page may end only between stanzas: at a blank line of code, or else after a dozen lines or so.
function groupCode(article) {
  const LONGEST = 14; // lines
  function divide(lines) {
    if (lines.length <= LONGEST) return [lines];
    return [lines.slice(0, lines.length / 2), lines.slice(lines.length / 2)].flatMap(divide);
  }
  for (const listing of all(article, ".highlight > pre")) {
    const paragraphs = listing.innerHTML.split(/(?<=\n\n)(?!\n)/); // Pygments closes its tags on each line.
    const stanzas = paragraphs.flatMap((paragraph) => divide(paragraph.split(/(?<=\n)/)));
    listing.innerHTML = stanzas.map((lines) => `<span class="stanza">${lines.join("")}</span>`).join("");
  }
}

// A line should not end inside `--a-flag`, or in the middle of `a @ W`.
function joinWords(article) {
  const SHORT = 24; // characters
  const word = (text) => (text.trim() && text.length <= SHORT ? make("span", "word", text) : text);
  for (const code of all(article, "code")) {
    const text = code.textContent;
    code.replaceChildren(...(text.length <= SHORT ? [text] : text.split(/( )/)).map(word));
  }
}

function read(page) {
  const article = new DOMParser().parseFromString(page.html, "text/html").querySelector("article");
  all(article, "script, noscript, .headerlink, .toctree-wrapper").forEach((element) => element.remove());
  for (const [selector, key] of [["img", "src"], ["a[href], link", "href"]]) {
    all(article, selector).forEach((element) => (element[key] = new URL(element.getAttribute(key), page.url)));
  }
  freeze(article, page);
  unfold(article, page);
  groupCode(article);
  joinWords(article);
  rankHeadings(article, page);
  return article;
}

// A link to any other local file would point into the disk of whoever made the PDF.
function relink(articles) {
  const links = all(document, "a[href^='file:']");
  const targets = links.map((link) => {
    const article = articles.get(link.pathname);
    return (link.hash && article?.querySelector(`#${CSS.escape(decodeURIComponent(link.hash.slice(1)))}`)) || article;
  });
  links.forEach((link, i) => (targets[i] ? (link.href = anchor(targets[i])) : link.replaceWith(...link.childNodes)));
}

// Each chapter gets a kind of page of its own, whose margins hold its running head.
function addRunningHead(article, part, name) {
  const [left, right] = [part, article.querySelector(".chapter").textContent].map(CSS.escape);
  article.style.page = name;
  document.head.append(make("style", "", `@page ${name} { @top-left { content: "${left}" } @top-right { content: "${right}" } }`));
}

function listContents() {
  const entries = all(document, "article :is(.part, .chapter, .section)").map((heading) => {
    const title = make("span", "", ...heading.cloneNode(true).childNodes);
    all(title, "a").forEach((link) => link.replaceWith(...link.childNodes));
    return Object.assign(make("a", `to-${heading.className}`, title, make("span", "number")), { href: anchor(heading) });
  });
  document.querySelector(".entries").append(...entries);
}

// Chromium would shrink every page of the book to fit the one thing that is too wide.
function fitWidths() {
  const tooWide = (selector) => all(document, selector).filter((box) => box.scrollWidth > box.clientWidth + 1);
  all(document, "img").forEach((picture) => picture.style.setProperty("--pixels", picture.naturalWidth));
  tooWide(":has(> table)").forEach((box) => box.classList.add("tight"));
  tooWide(":has(> table)").forEach((box) => box.classList.add("tighter"));
  tooWide("div.math").forEach((box) => (box.style.fontSize = `${box.clientWidth / box.scrollWidth}em`));
}

// Keeping a long one on a single page would leave too large a gap on the page before.
function keepShortBlocksWhole() {
  const FIFTH_OF_A_PAGE = 200, THREE_LINES = 75; // pixels
  const within = (height, selector) => all(document, selector).filter((box) => box.offsetHeight < height);
  const short = [...within(FIFTH_OF_A_PAGE, "pre, table"), ...within(THREE_LINES, "p")];
  const leads = within(THREE_LINES, ".stanza:first-child:not(:last-child)");
  short.forEach((box) => box.classList.add("whole"));
  leads.forEach((box) => box.classList.add("lead"));
}

async function bind({ title, author, repository, pages }) {
  document.title = document.querySelector("#cover .title").textContent = title;
  document.querySelector("#cover .author").textContent = author;
  if (repository) document.querySelector("#cover .repository").textContent = `, ${repository}`;

  const articles = new Map();
  pages.forEach((page, i) => {
    const article = document.body.appendChild(read(page));
    if (page.part && page.part !== pages[i - 1]?.part) article.prepend(make("h1", "part", page.part));
    addRunningHead(article, page.part, `chapter-${i}`);
    articles.set(new URL(page.url).pathname, article);
  });
  relink(articles);
  listContents();

  await MathJax.startup.promise;
  await MathJax.typesetPromise([document.body]);
  await Promise.all([...document.images].map((picture) => picture.complete || new Promise((done) => (picture.onload = picture.onerror = done))));
  document.body.offsetHeight; // Fonts are fetched only when the page is laid out.
  await document.fonts.ready;
  fitWidths();
  keepShortBlocksWhole();
}

// The numbers have a column of fixed width, so that filling it moves nothing.
function numberContents(pageOf) {
  for (const entry of all(document, ".entries a")) entry.lastChild.textContent = pageOf[entry.hash.slice(1)];
}
