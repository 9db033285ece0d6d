// On a phone the contents are a drawer, which the theme leaves open over the section that was chosen.
addEventListener("click", (event) => event.target.closest("dialog a[href]")?.closest("dialog").close());

// The sidebar keeps its place from page to page, even when the present page has left its view.
addEventListener("load", () => {
  const here = document.querySelector(".bd-sidebar-primary a.current"), sidebar = here?.closest(".bd-sidebar-primary");
  const top = here?.getBoundingClientRect().top;
  if (top < 80 || top > innerHeight - 80) sidebar.scrollBy({ top: top - innerHeight / 2, behavior: "instant" });
});
