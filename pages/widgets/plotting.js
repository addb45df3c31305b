// A Plotly figure that is redrawn in place. Streamlit's own chart is built anew for every change,
// which flickers under a slider, and it ignores clicks while the lasso is in hand.

let loading;

function loadPlotly(src) {
  return (loading ??= new Promise((onload, onerror) =>
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror })),
  ));
}

function template(plot, size) {
  const page = getComputedStyle(plot);
  const themed = (name) => page.getPropertyValue(`--st-${name}`);
  const [paper, rule] = [themed("background-color"), themed("border-color")];
  const font = { color: themed("text-color"), family: themed("font"), size };
  const axis = {
    automargin: true,
    gridcolor: "rgba(146,149,158,0.18)",
    zerolinecolor: "rgba(146,149,158,0.5)",
    ticks: "",
    title: { font, standoff: 10 },
  };
  return {
    layout: {
      font,
      paper_bgcolor: paper,
      plot_bgcolor: paper,
      xaxis: { ...axis, showgrid: false, zeroline: false },
      yaxis: { ...axis, ticklabelstandoff: 6 },
      hoverlabel: { bgcolor: paper, bordercolor: rule, font },
      modebar: { bgcolor: paper, color: "#92959e", activecolor: font.color },
    },
    data: { heatmap: [{ colorbar: { outlinewidth: 0, ticks: "" } }] },
  };
}

function buttons({ name, tools }) {
  const save = (format, icon) => ({
    name: `Save as ${format.toUpperCase()}`,
    icon,
    click: (plot) => Plotly.downloadImage(plot, { format, filename: name, scale: 2, width: null, height: null }),
  });
  const fullScreen = {
    name: "Full screen",
    icon: Plotly.Icons.autoscale,
    click: (plot) => (document.fullscreenElement ? document.exitFullscreen() : plot.parentElement.requestFullscreen()),
  };
  const saving = [save("png", Plotly.Icons.camera), save("svg", Plotly.Icons.disk)];
  return [[...tools, "zoom2d", "pan2d", "resetScale2d", ...saving, fullScreen]];
}

// Draws into the frame's `.chart`, and again whenever the frame changes width.
function draw(frame, traces, layout, options) {
  const plot = frame.querySelector(".chart");
  // Another config would make Plotly start again.
  plot.config ??= { displaylogo: false, showTips: false, modeBarButtons: buttons(options) };
  const look = { ...layout, template: template(plot, options.textSize) };
  plot.draw = () => {
    const height = document.fullscreenElement === frame ? innerHeight : layout.height;
    return Plotly.react(plot, traces, { ...look, width: frame.clientWidth, height }, plot.config);
  };
  plot.draw();
  if (plot.observer) return;
  plot.observer = new ResizeObserver(() => {
    if (frame.clientWidth && frame.clientWidth !== plot.layout.width) plot.draw();
  });
  plot.observer.observe(frame);
  plot.removeAttribute("aria-busy");
}

function dispose(plot) {
  if (plot.isConnected) return;
  plot.observer.disconnect();
  Plotly.purge(plot);
}
