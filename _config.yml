title: The Forward-Forward Book
author: The Forward-Forward Book contributors
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [_build, book/instructor, ".*", "**.ipynb_checkpoints"]
bibtex_bibfiles: [book/references.bib]

# Where the project is published, as https://github.com/owner/name. Once it is set, and
# `make notebooks` has run, each notebook has buttons that open it on Colab and Binder.
repository:
  url: ""
  branch: main

# papermill executes the notebooks. The build's own cache would miss changes to fflib.
execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [amsmath, colon_fence, dollarmath, deflist]

sphinx:
  local_extensions:
    tools.extension: book
  config:
    # Named in full to leave out Jupyter Book's sphinx_thebe, whose script fails on every page.
    extensions:
      - jupyter_book
      - myst_nb
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx-mathjax-offline
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_external_toc
      - sphinxcontrib.bibtex
      - tools.extension
    nb_merge_streams: true
    language: en
    html_static_path: [book/_static]
    html_css_files: [book.css, draw.css]
    html_js_files: [downloads.js, drawer.js, figures.js, fit.js, search.js]
    html_theme_options:
      navbar_persistent: []
      show_toc_level: 2
      use_download_button: true
    myst_heading_anchors: 3
    nb_render_markdown_format: myst
    bibtex_cite_id: "{key}"
    bibtex_default_style: plain
    bibtex_reference_style: author_year
    autodoc_member_order: bysource
    autodoc_typehints: none
    autodoc_preserve_defaults: true
    napoleon_use_ivar: true
    napoleon_attr_annotations: false
    default_role: literal
