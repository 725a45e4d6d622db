title: Choosing a Classifier When Cross-Validation Is Noisy
author: the vrsel project
only_build_toc_files: true
exclude_patterns: [".*", "book/assignments", "book/assignments/**", "dist", "notebooks", "tests", "vrsel"]
bibtex_bibfiles: [book/references.bib]

execute:
  execute_notebooks: cache  # book/_tools/extensions/cache_invalidation.py drops the cache when it may be stale
  run_in_temp: true
  timeout: 1800  # for a cell; in CI, chapter_seconds limits each cell and the whole chapter
  stderr_output: warn  # and `make book` makes every warning fatal

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

latex:
  use_jupyterbook_latex: false

sphinx:
  local_extensions:
    book._tools.extensions: .
  recursive_update: true
  config:
    # The whole list, so as to leave out Jupyter Book's sphinx_thebe, whose script fails on load.
    extensions:
      - jupyter_book
      - myst_nb
      - sphinx.ext.autodoc
      - sphinx.ext.mathjax
      - sphinx.ext.napoleon
      - sphinx-mathjax-offline
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_exercise
      - sphinx_external_toc
      - sphinx_proof
      - sphinx_togglebutton
      - sphinxcontrib.bibtex
      - book._tools.extensions
      - book._tools.grader.release.sphinx_hook
      - book._tools.lab.builder
    chapter_seconds: 60
    language: en
    html_show_copyright: false
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [book.js]
    html_theme_options:
      navbar_persistent: []  # without this the sidebar button and the mobile menu are dead
      use_fullscreen_button: false
    autodoc_typehints: none
    toc_object_entries_show_parents: hide
    napoleon_custom_sections: [[Attributes, params_style]]
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    myst_heading_anchors: 3
    nb_execution_show_tb: true
    nb_merge_streams: true
    # A slider also carries JupyterLab's own format, which the site does not use.
    suppress_warnings: [myst.domains, mystnb.unknown_mime_type]
