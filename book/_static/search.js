// Search: the results on the search page, and the marks on the passage that a result leads to.
// tools/search.py writes PASSAGES. Stemmer and stopwords are Sphinx's, from language_data.js.
addEventListener("DOMContentLoaded", () => {
  const WORD = /\d+(?:[.,]\d+)+|[\p{L}\p{N}]+/gu; // 1.67 and 10,000 are words.
  const CHAPTER = /^notebooks\/[\dA]_/; // These teach a term, where other pages only use it.
  const BEFORE = 70, EXCERPT = 240; // characters
  // The query and the text are both respelt, so a rule does no harm where it overreaches.
  const AMERICAN = [
    [/([iy])s(?=[aei])/g, "$1z"], [/(?<=...)our/, "or"], [/(?<=..[tb])re(?=s?$)/, "er"], [/centr(?=ed|ing)/, "center"],
    [/ogue/, "og"], [/^grey/, "gray"], [/^artefact/, "artifact"], [/^licence/, "license"],
    [/^backprop$/, "backpropagation"], // the field's own short form
  ];
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

  const stemmer = new Stemmer(), known = new Map();
  function forms(word) {
    if (!known.has(word)) {
      const plain = word.toLowerCase().normalize("NFD").replace(/[\p{M},]/gu, "");
      const spelt = AMERICAN.reduce((text, rule) => text.replace(...rule), plain);
      known.set(word, { spelt, stem: stemmer.stemWord(spelt) });
    }
    return known.get(word);
  }
  const words = (text) => (text.match(WORD) ?? []).map(forms);

  function termsOf(query) {
    const telling = (query.match(WORD) ?? []).filter((word) => !stopwords.includes(word.toLowerCase()));
    return telling.length ? telling.map(forms) : words(query);
  }

  // 2 for the same word, 1 for another form of it or a longer word that it begins, and otherwise 0.
  function likeness(word, term) {
    if (word.spelt === term.spelt) return 2;
    return +(word.stem === term.stem || (/^\D{4}/.test(term.spelt) && word.spelt.startsWith(term.spelt)));
  }
  const closest = (text, term) => Math.max(0, ...text.map((word) => likeness(word, term)));
  const phraseAt = (text, phrase) => text.findIndex((_, at) => phrase.every((term, i) => text[at + i]?.stem === term.stem));
  const hits = (text, terms) => [...text.matchAll(WORD)].filter(([word]) => terms.some((term) => likeness(forms(word), term)));

  // Each term must be in the passage or its headings. A heading or a term in bold is a definition.
  function score(passage, headings, terms, phrase) {
    const text = words(passage.text), found = terms.map((term) => closest(text, term));
    if (!found.some(Boolean) || terms.some((term, i) => !found[i] && !closest(headings, term))) return 0;
    const stressed = passage.kind === "heading" ? [words(passage.text.replace(/^[\d.]+ /, ""))] : passage.bold.map(words);
    const exact = (name) => terms.every((term) => closest(name, term)) * (1 + terms.every((term) => closest(name, term) === 2));
    const defines = Math.max(0, ...stressed.map((name) => exact(name) * (1 + terms.length / (name.length || 1))));
    const likenesses = found.reduce((total, each) => total + each) / terms.length;
    return (likenesses + 2 * (phraseAt(text, phrase) >= 0) + defines) * (passage.kind === "code" ? 0.4 : 1);
  }

  // The best passage of each section that has one. Equals stay in the order of the book.
  function search(query) {
    const terms = termsOf(query), phrase = words(query), results = [];
    for (const [page, passages] of Object.entries(PASSAGES)) {
      const weight = CHAPTER.test(page) ? 2 : 1;
      let best;
      passages.forEach((passage, i) => {
        if (passage.kind === "heading" || !best) {
          const title = i ? `${passages[0].text} › ${passage.text}` : passage.text;
          results.push((best = { page, title, headings: words(title), score: 0 }));
        }
        const points = weight * (i ? 1 : 1.2) * score(passage, best.headings, terms, phrase); // The first is the title.
        if (points <= best.score) return;
        const shown = passage.kind === "heading" ? passages.slice(i).find((x) => x.kind === "prose") : passage;
        Object.assign(best, { score: points, id: passage.id, shown: shown ?? passage });
      });
    }
    return results.filter((result) => result.score).sort((a, b) => b.score - a.score);
  }

  function excerpt(text, query) {
    const phrase = [...text.matchAll(WORD)][phraseAt(words(text), words(query))];
    const at = (phrase ?? hits(text, termsOf(query))[0])?.index ?? 0;
    const start = at > BEFORE ? text.lastIndexOf(" ", at - BEFORE) + 1 : 0, end = text.indexOf(" ", start + EXCERPT);
    return (start ? "… " : "") + (end < 0 ? text.slice(start) : `${text.slice(start, end)} …`);
  }

  function mark(element, query) {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), texts = [], terms = termsOf(query);
    while (walker.nextNode()) if (!walker.currentNode.parentElement.closest(".math")) texts.push(walker.currentNode);
    for (const text of texts) {
      for (const { 0: word, index } of hits(text.data, terms).reverse()) {
        const range = new Range();
        range.setStart(text, index);
        range.setEnd(text, index + word.length);
        range.surroundContents(make("mark"));
      }
    }
  }

  // A word such as "minibatch" takes the hyphen that the book gives it.
  function hyphenated(query) {
    const text = Object.values(PASSAGES).flat().filter((x) => x.kind !== "code").map((x) => x.text).join(" ");
    const compounds = new Map(text.match(/\p{L}+-\p{L}+/gu).map((x) => [forms(x.replace("-", "")).stem, x]));
    return query.replace(WORD, (word) => compounds.get(forms(word).stem) ?? word);
  }

  function showResults(place, typed) {
    document.querySelectorAll("input[name=q]").forEach((box) => (box.value = typed));
    const query = search(hyphenated(typed)).length > search(typed).length ? hyphenated(typed) : typed;
    const results = search(query), list = make("ol");
    for (const { page, id, title, shown } of results) {
      list.appendChild(make("li")).append(
        make("a", { href: `${page}?${new URLSearchParams({ find: query })}#${id}`, textContent: title }),
        make("p", { className: shown.kind, textContent: excerpt(shown.text, query) }),
      );
    }
    mark(list, query);
    const count = results.length === 1 ? "1 section matches." : `${results.length} sections match.`;
    place.append(make("p", { role: "status", textContent: results.length ? count : "Nothing matches. Try fewer words." }), list);
  }

  function showPassage(passage, query) {
    mark(passage, query);
    const first = passage.querySelector("mark") ?? passage;
    for (let fold = first; (fold = fold.parentElement.closest("details")); ) fold.open = true;
    addEventListener("load", async () => {
      await window.MathJax?.startup.promise;
      if (performance.getEntriesByType("navigation")[0]?.type === "navigate") first.scrollIntoView();
    });
  }

  const { q, find } = Object.fromEntries(new URLSearchParams(location.search));
  const place = document.getElementById("search-results"), passage = find && document.getElementById(location.hash.slice(1));
  if (place && q?.trim()) showResults(place, q);
  if (passage) showPassage(passage, find);
});
