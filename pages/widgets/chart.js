// One figure, which reports the points that are selected. It follows plotting.js.

function reportSelections(plot, setStateValue) {
  let reported = "[]";
  const report = (points) => {
    const ids = [...new Set(points.filter((one) => one.customdata).map((one) => one.customdata[0]))];
    if (reported !== JSON.stringify(ids)) setStateValue("ids", ids);
    reported = JSON.stringify(ids);
  };
  plot.on("plotly_selected", (event) => event && report(event.points));
  plot.on("plotly_deselect", () => report([]));
}

export default async function ({ parentElement, data, setStateValue }) {
  const plot = parentElement.querySelector(".chart");
  await loadPlotly(data.script);
  // The page may have moved on while the library was loading.
  if (!plot.isConnected) return;
  const { data: traces, layout } = JSON.parse(data.figure);
  const isNew = !plot.observer;
  draw(plot.parentElement, traces, { ...layout, ...data.layout }, data);
  if (isNew) reportSelections(plot, setStateValue);
  return () => dispose(plot);
}
