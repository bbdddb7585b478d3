// Draw plots that follow the width of the screen or the paper.

const PAPER_WIDTH = 660; // of A4 or Letter, within the margins
const CONFIG = { displaylogo: false, scrollZoom: false, doubleClick: "autosize" };
const LEGEND = {
  orientation: "h", yref: "container", yanchor: "bottom", y: 0, x: 0, xref: "container",
  itemsizing: "constant", maxheight: 2000, font: { size: 11 },
};
const byId = (id) => document.getElementById(id);
const charts = [];
let printing = false;

class Chart {
  // `describe(zoom)` gives {data, layout, names}. `start` draws the chart for the first time.
  constructor(element, describe) {
    Object.assign(this, { element, describe, legendHeight: 0, zoom: null, turn: 0, listeners: {} });
    charts.push(this);
    // Plotly would take a swipe for a zoom. A tap still reaches it, as a click.
    for (const type of ["touchstart", "touchmove", "touchend"]) {
      element.addEventListener(type, (event) => event.stopPropagation(), { capture: true, passive: true });
    }
    element.addEventListener("pointermove", (event) => this.followFinger(event));
    this.offerDownloads(element.closest("figure").querySelector("figcaption"));
  }

  start() {
    if (this.started) return;
    const { element } = this;
    this.started = true;
    this.draw();
    this.listeners.plotly_relayout = (changes) => this.followZoom(changes);
    Object.entries(this.listeners).forEach(([event, listener]) => element.on(event, listener));
    new ResizeObserver(() => printing || element.clientWidth === this.width || this.draw()).observe(element);
  }

  draw() {
    if (!this.started) return;
    const width = printing ? PAPER_WIDTH : this.element.clientWidth, plot = this.describe(this.zoom);
    const { data, layout: own, names = [] } = plot.data[0]?.type === "heatmap" ? heatmapAt(width, plot) : plot;
    this.element.querySelector(".still")?.remove();
    if (printing && own.scene) return this.holdStill();
    this.width = width;
    const layout = { ...structuredClone(own), width: this.width, dragmode: this.element._fullLayout?.dragmode };
    if (layout.scene) {
      this.element.classList.add("solid"); // with :has(canvas), every redraw is three times as slow
      Object.assign(layout.scene, { aspectmode: "cube", camera: this.camera(), uirevision: width < 450 ? 1 : 2 });
      layout.margin = { t: 0, r: 0, b: 0, l: 0 };
    }
    for (const axis in this.zoom) layout[axis].range = [...this.zoom[axis]];
    const area = names.reduce((sum, name) => sum + nameWidth(name.text) * NAME_HEIGHT, 0);
    const usual = printing && !layout.yaxis.tickvals ? 380 : layout.height; // Two plots fit on a page.
    const height = Math.max(usual, Math.min(820, 70 + ((width < 450 ? 5 : 4) * area) / (width - 70)));
    const react = () => {
      this.react(data, names, { ...layout, height: height + this.legendHeight, legend: { ...LEGEND } });
      return layout.showlegend ? Math.ceil(this.element._fullLayout.legend?._height ?? 0) : 0;
    };
    const needed = react();
    if (needed !== this.legendHeight) {
      this.legendHeight = needed;
      react();
    }
    this.hasNames = names.length > 0;
    if (this.hasNames) Plotly.relayout(this.element, this.naming(own, names));
    for (const svg of this.element.querySelectorAll(".main-svg")) { // Narrower paper can then shrink the plot.
      svg.setAttribute("viewBox", `0 0 ${svg.getAttribute("width")} ${svg.getAttribute("height")}`);
    }
  }

  // Update the markers and names but keep the axes, which takes half the time of `draw`.
  touchUp() {
    if (!this.started) return;
    const { data, layout: own, names } = this.describe(this.zoom), { layout } = this.element;
    const { annotations, "xaxis.range": x, "yaxis.range": y } = this.naming(own, names);
    const [xaxis, yaxis] = [[layout.xaxis, x], [layout.yaxis, y]].map(([axis, range]) => (
      { ...axis, range, autorange: false }
    ));
    this.hasNames = names.length > 0;
    this.react(data, names, { ...layout, annotations, xaxis, yaxis });
  }

  react(data, names, layout) {
    const modeBarButtons = [layout.scene ? ["resetViews"] : ["zoom2d", "pan2d", "autoScale2d"]];
    const traces = [...data, ...roomFor(names)];
    Plotly.react(this.element, traces, layout, { ...CONFIG, modeBarButtons });
  }

  naming(layout, names) {
    const { xaxis, yaxis } = this.element._fullLayout;
    return {
      annotations: [...(layout.annotations ?? []), ...annotationsFor(this.element, names)],
      "xaxis.range": [...xaxis.range], // Fixed ranges keep the names from moving the axes.
      "yaxis.range": [...yaxis.range],
    };
  }

  // The user's zoom outlasts a redraw, and the names are placed anew within it.
  followZoom(changes) {
    const keys = Object.keys(changes).join(), { xaxis, yaxis } = this.element._fullLayout;
    if (changes.annotations || !/^[xy]axis.*range/.test(keys)) return;
    this.zoom = keys.includes("autorange") ? null : { xaxis: [...xaxis.range], yaxis: [...yaxis.range] };
    if (!this.zoom || this.hasNames) setTimeout(() => this.draw());
    this.onZoom?.();
  }

  camera() {
    const far = this.width < 450 ? 3.1 : 2.4, angle = Math.PI / 4 + this.turn; // A closer camera cuts off a title on a phone.
    return { eye: { x: far * Math.cos(angle), y: far * Math.sin(angle), z: 0.9 }, center: { z: -0.2 } };
  }

  // A sideways swipe turns a 3-D plot. A vertical swipe is left to the browser, which scrolls.
  followFinger({ pointerType, pointerId, clientX }) {
    if (pointerType !== "touch" || !this.element.layout?.scene) return;
    if (this.finger?.pointerId === pointerId) {
      this.turn -= (clientX - this.finger.clientX) / 100;
      Plotly.relayout(this.element, { "scene.camera": this.camera() });
    }
    this.finger = { pointerId, clientX };
  }

  // A WebGL canvas prints blank, so a copy of it lies on top.
  holdStill() {
    const scene = this.element._fullLayout.scene._scene?.glplot;
    if (!scene) return;
    scene.redraw();
    const { width, height } = scene.canvas, still = make("canvas", [], { width, height, className: "still" });
    still.getContext("2d").drawImage(scene.canvas, 0, 0);
    scene.canvas.after(still);
  }

  offerDownloads(caption) {
    const filename = caption.firstElementChild.textContent.replace(/[^\p{L}\p{N}]+/gu, "-");
    for (const button of caption.querySelectorAll("button")) {
      const options = { format: button.value, filename, scale: button.value === "png" ? 3 : 1 };
      button.onclick = () => Plotly.downloadImage(this.element, options);
    }
  }
}

// Add invisible points beyond the arrows' tips, so that the tips and their names stay in view.
function roomFor(names) {
  const tips = names.filter((name) => name.arrow);
  const [x, y] = ["x", "y"].map((axis) => [0, ...tips.map((tip) => 1.2 * tip[axis])]);
  return tips.length ? [{ x, y, mode: "markers", opacity: 0, hoverinfo: "skip", showlegend: false }] : [];
}

function setPrinting(value) {
  charts.forEach((chart) => chart.start());
  printing = value;
  charts.forEach((chart) => chart.draw());
  document.querySelectorAll("details").forEach((details) => (details.open = value));
}

function make(tag, content = [], properties = {}) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...[content].flat());
  return element;
}

// Draw one chart at a time to keep the page responsive. The explorer is first and WebGL is last.
function startCharts() {
  const rank = ({ element }) => ({ scores: -1, scores_3d: 1 })[element.dataset.view] ?? 0;
  const next = [...charts].sort((a, b) => rank(a) - rank(b)).find((chart) => !chart.started);
  if (!next) return;
  setTimeout(startCharts);
  next.start();
}

addEventListener("DOMContentLoaded", startCharts);
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
document.querySelectorAll(".plot:not([data-view])").forEach((element, i) => new Chart(element, () => plots[i]));
