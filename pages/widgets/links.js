// A link in plain HTML would load the whole app again. Streamlit follows the browser's history,
// so a new entry there opens the page in place.
document.onclick = (event) => {
  const link = event.target.closest("a.inner");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", link.href);
  dispatchEvent(new PopStateEvent("popstate"));
};
