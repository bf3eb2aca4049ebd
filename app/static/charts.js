// Draws the figures that the server put in the page, in the page's own colours, and follows links to them.

const CONFIG = {
  responsive: true,
  displaylogo: false,
  showSendToCloud: false,
  modeBarButtons: [["toImage", "resetScale2d"]],
};

function themed(layout, element) {
  const { color, borderTopColor: grid, backgroundColor, fontFamily } = getComputedStyle(element);
  const axis = { gridcolor: grid, linecolor: grid, zerolinecolor: grid, automargin: true };
  return {
    ...layout,
    xaxis: { ...axis, ...layout.xaxis },
    yaxis: { ...axis, ...layout.yaxis },
    font: { color, family: fontFamily, size: 12 },
    paper_bgcolor: backgroundColor,
    plot_bgcolor: backgroundColor,
    margin: { t: 28, r: 16, b: 48, l: 56 },
    showlegend: true,
    legend: { orientation: "h", xref: "container", x: 0.02, yref: "container", y: 0, yanchor: "bottom", tracegroupgap: 0, maxheight: 0.5 },
    // On a touch screen, dragging should scroll the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
  };
}

export function drawCharts() {
  for (const figure of document.querySelectorAll(".panel:not([hidden]) figure")) {
    const element = figure.querySelector(".chart");
    const { data, layout } = JSON.parse(figure.querySelector("script").textContent);
    const isNew = !element.on;
    Plotly.react(element, data, themed(layout, element), CONFIG);
    // A point may carry the address of its run.
    if (isNew) element.on("plotly_click", ({ points }) => points[0].customdata && location.assign(points[0].customdata));
  }
}

export function forgetCharts() {
  document.querySelectorAll(".js-plotly-plot").forEach((element) => Plotly.purge(element));
}

function showPanel(panel) {
  const section = panel.closest(".charts");
  const tabs = section.querySelectorAll(".tabs button");
  section.querySelectorAll(".panel").forEach((each, index) => {
    each.hidden = each !== panel;
    tabs[index]?.setAttribute("aria-pressed", each === panel);
  });
}

export function show(figureId) {
  const figure = document.getElementById(figureId);
  if (figure?.matches("figure")) showPanel(figure.closest(".panel"));
  return figure;
}

function followLink() {
  const target = show(location.hash.slice(1));
  drawCharts();
  target?.scrollIntoView();
}

document.addEventListener("click", ({ target }) => {
  if (!target.matches(".tabs button")) return;
  const index = [...target.parentNode.children].indexOf(target);
  showPanel(target.closest(".charts").querySelectorAll(".panel")[index]);
  drawCharts();
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawCharts);
addEventListener("hashchange", followLink);
followLink();
