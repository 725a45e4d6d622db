// The search page. book/_tools/extensions/search.py writes SEARCH_ENTRIES, in reading order.

const WORD = /\d+\s?[x×]\s?\d+|\p{Script=Greek}\p{N}*|(?:_?(?!\p{Script=Greek})[\p{L}\p{N}])+/gu;
const GREEK = { α: "alpha", δ: "delta", λ: "lambda", μ: "mu", ρ: "rho", σ: "sigma", τ: "tau" };
const FIELDS = { title: 4, labels: 2, text: 1, code: 0.3 };
const ERROR = /[a-z](Error|Warning|Exception)\b|Traceback/;

// One spelling for a word: 3×2 is 3x2, ρ₁ is rho1, and splits is split. Stop words give "".
function normalizeWord(word) {
  const plain = word.normalize("NFKC").toLowerCase().replace(/\s/g, "").replace("×", "x");
  const token = new lunr.Token(plain.replace(/\p{Script=Greek}/gu, (c) => GREEK[c] ?? c));
  return lunr.stopWordFilter(token) ? lunr.stemmer(token).toString() : "";
}

// A word also stands for its parts: ρ₁ for ρ, and predict_proba for predict.
const formsByWord = new Map();
function getForms(word) {
  if (!formsByWord.has(word)) {
    const parts = /^\p{Script=Greek}/u.test(word) ? [word[0]] : word.split("_");
    formsByWord.set(word, [...new Set([word, ...parts].map(normalizeWord))].filter(Boolean));
  }
  return formsByWord.get(word);
}

const splitWords = (text) => text.match(WORD) ?? [];
const getTerms = (text) => splitWords(text).flatMap((word) => getForms(word).slice(0, 1));
const getBigrams = (list) => list.slice(1).map((second, i) => `${list[i]} ${second}`);
const getFractionIn = (items, set) => items.filter((item) => set.has(item)).length / (items.length || 1);

const index = lunr(function () {
  this.pipeline.reset();
  this.searchPipeline.reset();
  this.tokenizer = (text) => splitWords(text).flatMap(getForms).map((form) => new lunr.Token(form));
  for (const [name, boost] of Object.entries(FIELDS)) this.field(name, { boost });
  SEARCH_ENTRIES.forEach((entry, id) => this.add({ ...entry, id }));
});

// No word is required, since a pasted message has names and numbers of its own.
function search(query) {
  const queryTerms = getTerms(query);
  const uniqueTerms = new Set(queryTerms);
  if (!uniqueTerms.size) return [];
  const hits = index.query((q) => {
    for (const word of uniqueTerms) {
      q.term(word);
      // A short query with a word that the book lacks may be unfinished or misspelt.
      if (uniqueTerms.size < 4 && word.length > 3 && !index.invertedIndex[word]) {
        q.term(word, { wildcard: lunr.Query.wildcard.TRAILING });
        q.term(word, { editDistance: 1 });
      }
    }
  });
  const ranked = hits.map(({ ref, score, matchData }) => {
    const entry = SEARCH_ENTRIES[ref];
    const matched = new Set(Object.keys(matchData.metadata));
    const scorePhrase = (text) => getFractionIn(getBigrams(queryTerms), new Set(getBigrams(getTerms(text))));
    // lunr scores each word alone. Prefer all the words, in their order, and a title made of them.
    score *= 0.2 + getFractionIn([...uniqueTerms], matched);
    score *= 1 + 8 * scorePhrase(`${entry.title} ${entry.labels}`) + 8 * scorePhrase(entry.text);
    const titleFraction = getFractionIn(getTerms(entry.title), uniqueTerms);
    score *= 1 + 2 * titleFraction ** 2;
    // The book explains a term where it first needs it. A quiz or an exercise only asks about it.
    score *= 2 - ref / SEARCH_ENTRIES.length;
    if (/quiz|#exercises/.test(entry.url)) score /= 2;
    // Glossary entries are short, so they score high. Only the query's own term should come first.
    if (entry.url.includes("notation.html#term-") && titleFraction < 1) score /= 4;
    // A pasted error belongs to Troubleshooting, above all if it holds a message listed there.
    if (ERROR.test(query) && entry.url.includes("troubleshooting.html#term-")) {
      score *= 4 + 1000 * titleFraction ** 4;
    }
    return { entry, matched, score };
  });
  return ranked.sort((a, b) => b.score - a.score);
}

// The stretch of the text that holds the most matches, with each one marked.
function makeSnippet(entry, matched, length = 220) {
  const findMatches = (text) =>
    [...text.matchAll(WORD)].filter(([word]) => getForms(word).some((form) => matched.has(form)));
  const text = [entry.text, entry.code].find((text) => findMatches(text).length) ?? entry.text;
  const matches = findMatches(text);
  const getMatchesFrom = (from) => matches.filter(({ index }) => index >= from && index < from + length);
  const countDistinctTerms = (from) => new Set(getMatchesFrom(from).map(([word]) => getForms(word)[0])).size;
  const starts = matches.map(({ index }) => (index < 60 ? 0 : text.lastIndexOf(" ", index - 60) + 1));
  const start = starts.reduce((a, b) => (countDistinctTerms(b) > countDistinctTerms(a) ? b : a), starts[0] ?? 0);
  const end = `${text} `.indexOf(" ", Math.min(start + length, text.length));
  const pieces = [start ? "… " : ""];
  let position = start;
  for (const { 0: word, index } of getMatchesFrom(start)) {
    pieces.push(text.slice(position, index), makeElement("mark", word));
    position = index + word.length;
  }
  return [...pieces, text.slice(position, end), end < text.length ? " …" : ""];
}

function makeElement(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

function showResults(query, maxResults = 30) {
  document.querySelector(".bd-search-container input").value = query;
  if (!query) return;
  const hits = search(query);
  const items = hits.slice(0, maxResults).map(({ entry, matched }) => {
    const link = Object.assign(makeElement("a", entry.title), { href: entry.url });
    const chapter = makeElement("small", entry.url.includes("#") ? entry.chapter : "");
    return makeElement("li", link, chapter, makeElement("p", ...makeSnippet(entry, matched)));
  });
  document.getElementById("search-hits").replaceChildren(...items);
  document.getElementById("search-status").textContent = hits.length
    ? `Results found: ${hits.length}.${hits.length > maxResults ? ` These are the best ${maxResults}.` : ""}`
    : "Nothing was found. Try other words, or the Troubleshooting page for an error message.";
}

showResults(new URLSearchParams(location.search).get("q")?.trim() ?? "");
