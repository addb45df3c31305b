// Sliders that step through scenes, without asking the server. It follows plotting.js.

function buildSliders(row, sliders) {
  row.replaceChildren(
    ...sliders.map(({ label, values, start }) => {
      const own = row.nextElementSibling.content.firstElementChild.cloneNode(true);
      own.querySelector("span").textContent = label;
      Object.assign(own.querySelector("input"), { max: values.length - 1, value: start, ariaLabel: label });
      return own;
    }),
  );
}

// The scene at the sliders' positions. The last slider changes fastest.
function position(row, sliders) {
  return sliders.reduce((scene, { values }, number) => {
    const input = row.children[number].querySelector("input");
    input.ariaValueText = row.children[number].querySelector("b").textContent = values[input.value];
    return scene * values.length + input.valueAsNumber;
  }, 0);
}

export default async function ({ parentElement, data }) {
  const [row, charts, card] = [".sliders", ".charts", ".finding"].map((name) => parentElement.querySelector(name));
  await loadPlotly(data.script);
  if (!row.isConnected) return;
  const { sliders, widths, scenes, pieces } = JSON.parse(data.reel);
  if (row.shows !== JSON.stringify(sliders)) buildSliders(row, sliders);
  row.shows = JSON.stringify(sliders);
  while (charts.children.length < widths.length) charts.append(charts.firstElementChild.cloneNode(true));
  charts.style.gridTemplateColumns = widths.map((width) => `minmax(0, ${width}fr)`).join(" ");

  row.oninput = () => {
    const scene = scenes[position(row, sliders)];
    card.innerHTML = scene.card;
    scene.figures.forEach((own, number) => {
      // Plotly writes into what it is given, so each drawing gets its own copy.
      const [layout, ...traces] = own.map((piece) => JSON.parse(pieces[piece]));
      draw(charts.children[number], traces, layout, { ...data, name: data.names[number], tools: [] });
    });
  };
  row.oninput();
  return () => charts.querySelectorAll(".chart").forEach(dispose);
}
