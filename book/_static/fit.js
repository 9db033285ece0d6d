// Narrow screens. Equations shrink, tables of sentences stack, and whatever still scrolls says so.
(() => {
  const SMALLEST = 0.7; // of an equation's usual size
  const SENTENCE = 50; // characters
  const all = (selector) => [...document.querySelectorAll(`article :is(${selector})`)];
  // An italic letter hangs over the end of an inline formula, and that is no overflow.
  const needs = (box) => (box.matches("span.math") ? box.querySelector("mjx-math").offsetWidth : box.scrollWidth);
  const overflows = (box) => needs(box) > box.clientWidth + 1;

  // A centred equation leaves room for its number on both sides, which a phone cannot spare.
  document.addEventListener("readystatechange", () => {
    if (!window.MathJax) return;
    if (innerWidth <= 540) MathJax.chtml = { displayAlign: "left" };
    // Or the Tab key would stop at every formula.
    MathJax.options = { ...MathJax.options, menuOptions: { settings: { inTabOrder: false } } };
  }, { once: true }); // MathJax's script is deferred, so it has not read its settings yet.

  function labelCells(table) {
    const cells = [...table.querySelectorAll("td")];
    if (!cells.some((cell) => cell.textContent.length > SENTENCE && !cell.querySelector(".math"))) return;
    table.classList.add("wordy");
    for (const cell of cells) cell.dataset.column = table.tHead?.rows[0].cells[cell.cellIndex].textContent.trim() ?? "";
  }

  // All the measuring comes before all the changing, so that the page is laid out only a few times.
  function fit() {
    const equations = all(".math:has(mjx-container)");
    equations.forEach((box) => (box.style.fontSize = ""));
    const shares = equations.map((box) => (overflows(box) ? (0.98 * box.clientWidth) / needs(box) : 1));
    equations.forEach((box, i) => shares[i] < 1 && (box.style.fontSize = `${Math.max(shares[i], SMALLEST)}em`));

    const boxes = [...equations, ...all("pre, .pst-scrollable-table-container, .sig")];
    const cut = boxes.map(overflows);
    boxes.forEach((box, i) => box.classList.toggle("scrolls", cut[i]));
  }

  addEventListener("load", async () => {
    if (!document.querySelector("article")) return; // The search page has none.
    await window.MathJax?.startup.promise;
    all("table.table").forEach(labelCells);
    fit();
    let frame;
    const refit = () => (cancelAnimationFrame(frame), (frame = requestAnimationFrame(fit)));
    new ResizeObserver(refit).observe(document.querySelector("article")); // The sidebars slide, too.
    addEventListener("toggle", refit, true); // Folded code and solutions may have no size until they open.
  });
})();
