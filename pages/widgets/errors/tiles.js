// The ticks are the browser's own until the key changes, so a slow answer never undoes a quick click.
export default function ({ data, parentElement, setStateValue, setTriggerValue }) {
  const grid = parentElement.querySelector(".tiles");
  if (grid.dataset.key !== data.key) {
    grid.dataset.key = data.key;
    grid.style.setProperty("--tile", data.width);
    grid.innerHTML = data.html;
  }
  grid.onchange = () =>
    setStateValue("ticked", [...grid.querySelectorAll(":checked")].map((box) => box.value));
  grid.onclick = ({ target }) => {
    const button = target.closest("button");
    if (button) setTriggerValue("opened", button.value);
  };
}
