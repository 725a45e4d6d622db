// What the theme lacks on paper and on a phone.

// Paper is white, so print in the light colours.
let screenTheme;
addEventListener("beforeprint", () => {
  screenTheme ??= document.documentElement.dataset.theme;
  document.documentElement.dataset.theme = "light";
  // A plot is drawn for the screen's width. With a viewBox, book.css can scale it to the page.
  for (const layer of document.querySelectorAll(".slider .main-svg")) {
    const size = ["width", "height"].map((side) => layer.getAttribute(side));
    layer.setAttribute("viewBox", `0 0 ${size.join(" ")}`);
  }
});
addEventListener("afterprint", () => {
  document.documentElement.dataset.theme = screenTheme ?? document.documentElement.dataset.theme;
  screenTheme = undefined;
  for (const layer of document.querySelectorAll(".slider .main-svg")) {
    layer.removeAttribute("viewBox");
  }
});

// On a phone, the contents are a dialog over the page. Following a link closes it.
addEventListener("click", (event) => event.target.closest("dialog a[href]")?.closest("dialog").close());

// Mark the column that book.css keeps in view: the first one, or the last level of a pandas index.
function markRowLabels(table) {
  const levelCount = table.querySelectorAll("tbody tr:first-child th").length || 1;
  for (const row of table.rows) {
    const isHeader = row.parentElement.tagName === "THEAD";
    const label = isHeader ? row.cells[levelCount - 1] : [...row.querySelectorAll("th")].at(-1);
    (label ?? row.cells[0])?.classList.add("row-label");
  }
}

// Phones hide scroll bars. Mark what scrolls sideways, so that book.css can say so.
function markWideBoxes() {
  document.querySelectorAll("article table").forEach(markRowLabels);
  const mark = (box) => {
    const hidden = box.scrollWidth - box.clientWidth;
    box.classList.toggle("is-wide", hidden > 2);
    box.classList.toggle("is-scrolled", box.scrollLeft > 2);
    box.classList.toggle("has-more", hidden - box.scrollLeft > 2);
  };
  const boxes =
    ".pst-scrollable-table-container, .text_html:has(table), pre, div.math mjx-container";
  for (const box of document.querySelectorAll(`article :is(${boxes})`)) {
    new ResizeObserver(() => requestAnimationFrame(() => mark(box))).observe(box);
    box.addEventListener("scroll", () => mark(box), { passive: true });
  }
}

// A tap on a figure shows it at a readable size, and another tap closes it.
function enlargeFigures() {
  const dialog = Object.assign(document.createElement("dialog"), {
    className: "enlarged",
    ariaLabel: "Enlarged figure",
    innerHTML: '<button type="button">Close</button><div></div>',
  });
  dialog.addEventListener("click", () => dialog.close());
  dialog.addEventListener("keydown", (event) => event.key === "Escape" && dialog.close());
  document.body.append(dialog);
  for (const image of document.querySelectorAll("article img:not(a img)")) {
    const open = (event) => {
      event.preventDefault();
      const copy = Object.assign(new Image(), { src: image.src, alt: image.alt });
      dialog.lastChild.replaceChildren(copy);
      dialog.showModal();
    };
    Object.assign(image, { tabIndex: 0, title: "Enlarge" }).classList.add("can-enlarge");
    image.addEventListener("click", open);
    image.addEventListener("keydown", (event) => event.key === "Enter" && open(event));
  }
}

// A line may break after a formula. Move the punctuation into it, so that no line starts with one.
function attachPunctuation() {
  for (const formula of document.querySelectorAll("article span.math")) {
    const text = formula.nextSibling;
    if (text instanceof Text && /^[.,;:?)]/.test(text.data)) {
      formula.append(text.data[0]);
      formula.style.whiteSpace = "nowrap";
      text.deleteData(0, 1);
    }
  }
}

// sphinx-togglebutton gives every button the same name. Name each after its box.
function nameToggleButtons() {
  for (const button of document.querySelectorAll(".admonition-title > .toggle-button")) {
    button.ariaLabel = button.parentElement.textContent.replace(/\s+/g, " ").trim();
  }
}

addEventListener("load", async () => {
  nameToggleButtons();
  enlargeFigures();
  await window.MathJax?.startup?.promise;
  attachPunctuation();
  markWideBoxes();
});
